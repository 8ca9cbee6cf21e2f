"""`minilee fit` and `minilee predict`, on tables whose truth is known."""

import csv
import os
import re
import shlex
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

import minilee
from minilee.commands.cli import main

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.filterwarnings("ignore:no rows were held out")

QUICK = ["--epochs", "300", "--hidden", "8"]
HOSTILE = ["<script>alert(1)</script>", "=1+1", r"$\x$ & <b>", "Łódź"]
WORTH = dict(zip(["00185", "185", *HOSTILE], [-25, -15, -5, 5, 15, 25], strict=True))


def write(path, columns, encoding="utf-8", header=True, **form):
    with open(path, "w", newline="", encoding=encoding) as file:
        rows = list(zip(*columns.values(), strict=True))
        csv.writer(file, **form).writerows([list(columns)] * header + rows)
    return str(path)


def read(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def numbers(cells):
    return np.array(cells, float)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), set(), [], ""
        self.descriptions = []
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag in ("svg", "img"):
            self.descriptions.append(dict(attributes).get("aria-label"))
        self.ids.add(dict(attributes).get("id"))
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def houses(n, seed):
    rng = np.random.default_rng(seed)
    zips, area = rng.choice(list(WORTH), n), rng.integers(300, 999, n) / 10
    price = np.array([WORTH[each] for each in zips]) + area + rng.normal(size=n)
    return {"id": list(range(n)), "<i>zip": zips, "area": area, "price": price.round(2)}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    table = write(folder / "houses.csv", houses(1000, 0), "cp1250")
    flags = ["--target", "price", "--ignore", "id", "--missing=-999", "--encoding", "cp1250"]
    assert main(["fit", table, *flags, *QUICK, "--out", str(folder / "out")]) == 0
    return folder / "out"


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def predict(model, table, *flags):
    assert main(["predict", str(model), table, "--out", "predicted.csv", *flags]) == 0
    return read("predicted.csv")


def test_fit_writes_a_model_a_page_and_the_true_effects(fitted):
    tables = ["effects_area.csv", "effects_i_zip.csv"]
    assert sorted(os.listdir(fitted)) == [*tables, "model.minilee", "report.html"]
    labels, counts, effects, *_ = read(fitted / "effects_i_zip.csv").values()
    truth = numbers([WORTH[label.removeprefix("'")] for label in labels])
    assert "'=1+1" in labels and numbers(counts).sum() == 1000
    centred = truth - np.average(truth, weights=numbers(counts))
    np.testing.assert_allclose(numbers(effects), centred, atol=1)


def test_the_page_is_one_file_in_which_text_stays_text(fitted):
    page = Page(fitted / "report.html")
    assert not page.tags & {"script", "i", "link"}
    assert {each.removeprefix("#") for each in page.links} <= page.ids
    assert len(page.descriptions) > 3 and all(page.descriptions)
    assert all(text in page.text for text in [*WORTH, "<i>zip", "1,000 rows", "Left out: id"])
    assert "The model beats a constant guess. On 200 held-out rows" in page.text


def test_the_page_does_not_believe_a_model_that_learned_noise():
    """On its own training rows this model looks excellent."""
    rng = np.random.default_rng(0)
    noise = {name: rng.normal(size=200).round(4) for name in "abcdefghijklmnopqrsy"}
    flags = ["--target", "y", "--epochs", "600", "--hidden", "32"]
    assert main(["fit", write("noise.csv", noise), *flags]) == 0
    y = noise.pop("y")
    assert minilee.load("results/model.minilee").score(noise, y) > 0.8
    text = Page("results/report.html").text
    assert "worse than a constant" in text and "intervals are too narrow" in text


def test_the_figures_of_the_page_are_those_of_predict():
    train, test = write("a.csv", houses(300, 0)), write("b.csv", houses(200, 1))
    assert main(["fit", train, "--target", "price", "--ignore", "id", "--test", test, *QUICK]) == 0
    out, text = predict(Path("results"), test), Page("results/report.html").text
    y, mean, low, high = (numbers(out[name]) for name in ("price", "prediction", "low", "high"))
    constant = np.mean((y - houses(300, 0)["price"].mean()) ** 2)
    assert f"squared error{np.mean((y - mean) ** 2):#.4g}{constant:#.4g}" in text
    assert f"missed by {np.mean(np.abs(y - mean)):#.4g} on average" in text
    assert f"the true value in {np.mean((low <= y) & (y <= high)):.0%} of those" in text


def test_a_test_whose_rows_are_all_of_one_class_proves_nothing(capsys):
    table = {"day": range(100), "x": [0, 1] * 10 + [0] * 80, "y": ["a", "b"] * 10 + ["a"] * 80}
    assert (
        main(["fit", write("t.csv", table), "--target", "y", "--test-latest", "day", *QUICK]) == 0
    )
    assert "The model cannot be judged" in capsys.readouterr().out


def test_awkward_column_names_get_a_file_each_inside_the_folder():
    names = ["../a/b", "a_b", "A_B", "=SUM(A1)", "?"]
    table = {name: [f"{name} {i % 2}" for i in range(20)] for name in names} | {"y": range(20)}
    assert main(["fit", write("t.csv", table), "--target", "y", *QUICK]) == 0
    files = list(Path("results").glob("effects_*.csv"))
    assert sorted(os.listdir()) == ["results", "t.csv"]
    assert len({each.name.casefold() for each in files}) == len(names)
    text = Page("results/report.html").text
    for file in files:  # the page sends its reader to the column's own file
        name = read(file)["label"][0].removeprefix("'").removesuffix(" 0")
        assert re.search(rf"\n{re.escape(name)} shows no clear effect: see {file.name}", text)


@pytest.mark.filterwarnings("ignore:column .area. is far outside")
def test_predict_keeps_every_cell_and_gives_the_models_numbers(fitted, capsys):
    new = {
        "=note": ["a,b", 'say "hi"', "two\nlines", "@cmd", "-3,5"],
        "area": ["50.0", "6e1", "", "-999", "700"],
        "<i>zip": ["185", "00185", "185", "185", "99"],
        "low": ["007", "", "NA", "x", "y"],
    }
    out = predict(fitted, write("new.csv", new))
    assert list(out) == ["'=note", "area", "<i>zip", "low", "prediction_2", "low_2", "high_2"]
    assert list(out.values())[:4] == [
        ["a,b", 'say "hi"', "two\nlines", "'@cmd", "-3,5"],
        *list(new.values())[1:],
    ]
    X = {"<i>zip": new["<i>zip"], "area": [50, 60, np.nan, np.nan, 700]}
    model = minilee.load(fitted / "model.minilee")
    assert numbers(out["prediction_2"]).tolist() == model.predict(X).tolist()
    assert numbers([out["low_2"], out["high_2"]]).T.tolist() == model.predict_interval(X).tolist()
    said = capsys.readouterr().out
    assert "'<i>zip' has an unseen label in 1 of 5 rows: '99'" in said
    assert re.search("'area' is far outside the fit's 30.* in 1 of 5 rows, such as 700", said)
    assert "'area' has no number in 2 of 5 rows" in said


def test_a_label_or_number_that_was_probably_garbled_is_pointed_out(fitted, capsys):
    predict(fitted, write("new.csv", {"<i>zip": ["x", "ŁÓDŹ"], "area": [50, 0.05]}))
    said = capsys.readouterr().out
    assert "If 'ŁÓDŹ' is the model's 'Łódź'" in said and "such as 0.05" in said


def test_a_model_saved_by_the_first_release_predicts_a_file():
    model = minilee.load(path := ROOT / "tests/saved/v1_regressor.minilee")
    X = {
        name: model.quantifications_[name].labels[:1] if name in model.categorical_ else [1.5]
        for name in model.feature_names_in_
    }
    assert numbers(predict(path, write("new.csv", X))["prediction"]) == model.predict(X)


@pytest.mark.parametrize(
    ("form", "flags"),
    [
        ({"delimiter": ";", "encoding": "utf-16"}, []),
        ({"delimiter": "\t", "encoding": "cp1250"}, []),  # as the fit was told
        ({"header": False}, ["--header-line", "0"]),
    ],
)
def test_another_form_of_file_gives_the_same_predictions(fitted, form, flags):
    new = {name: column for name, column in houses(30, 1).items() if name != "price"}
    clean = predict(fitted, write("clean.csv", new))
    new["area"] = [str(each).replace(".", ",") for each in new["area"]]
    other = new if flags else dict(reversed(new.items()))
    assert (
        predict(fitted, write("other.csv", other, **form), *flags)["prediction"]
        == clean["prediction"]
    )


def test_the_fits_decimal_mark_settles_an_open_question_but_never_overrules(capsys):
    km = np.arange(1001, 1041)
    table = {"km": [f"1.{each % 1000:03}" for each in km], "y": km}
    flags = ["--target", "y", "--numeric", "km", "--decimal", "comma", *QUICK]
    assert main(["fit", write("km.csv", table, delimiter=";"), *flags]) == 0
    expected = minilee.load("results/model.minilee").predict({"km": km}).tolist()
    assert numbers(predict(Path("results"), "km.csv")["prediction"]).tolist() == expected
    assert main(["predict", "results/model.minilee", write("b.csv", table), "--out", "x.csv"]) == 2
    assert "give --decimal here too" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("MODEL few.csv --out x.csv", "few.csv lacks the model's column 'area'"),
        ("MODEL words.csv --out x.csv", "line 3, column 'area': 'big' is not a number"),
        ("MODEL wild.csv --out x.csv", "line 3, column 'area' holds inf"),
        ("MODEL twice.csv --out x.csv", "two columns named 'area'"),
        ("MODEL new.csv --out alias.csv", "would overwrite the input new.csv"),
        ("MODEL new.csv --out ./new.csv", "would overwrite the input new.csv"),
        ("MODEL new.csv --out link.csv", "would overwrite the input new.csv"),
        ("MODEL new.csv --out MODEL", "would overwrite the input"),
        ("MODEL new.csv --out .", "it is a folder"),
        ("MODEL nowhere.csv --out x.csv", "nowhere.csv: No such file"),
        ("MODEL new.csv --out x.csv --exposure area", "poisson or gamma"),
        ("MODEL example:hotels --out x.csv", "example:hotel_rates"),
        ("new.csv new.csv --out x.csv", "new.csv"),
    ],
)
def test_a_mistake_in_predict_gives_one_line_and_changes_nothing(fitted, line, message, capsys):
    write("few.csv", {"<i>zip": ["185"], "size": [1]})
    write("words.csv", {"<i>zip": ["185"] * 2, "area": [1, "big"]})
    write("wild.csv", {"<i>zip": ["185"] * 2, "area": [1, "inf"]})
    write("twice.csv", {"<i>zip": ["185"], "area": [1], "area ": [2]})
    os.symlink("new.csv", "alias.csv")
    os.link(write("new.csv", houses(5, 1)), "link.csv")
    before = {path: path.read_bytes() for path in [*Path().iterdir(), *fitted.iterdir()]}
    words = [str(fitted / "model.minilee") if each == "MODEL" else each for each in line.split()]
    with pytest.raises(SystemExit) as stopped:
        raise SystemExit(main(["predict", *words]))
    error = capsys.readouterr().err
    assert stopped.value.code == 2 and message in error and error.count("\n") == 1
    assert before == {path: path.read_bytes() for path in [*Path().iterdir(), *fitted.iterdir()]}


def policies(n=1500):
    rng = np.random.default_rng(0)
    zone, years = rng.choice(["a", "b"], n), rng.integers(1, 9, n) / 4
    claims = rng.poisson(np.where(zone == "a", 0.5, 2.0) * years)
    return {"zone": zone, "years": years, "w": np.ones(n), "claims": claims}


def test_counts_with_exposure_and_weights(capsys):
    table = policies()
    table["claims"][:100], table["w"][:100] = 50, 0
    flags = ["--target", "claims", "--exposure", "years", "--weights", "w", *QUICK]
    assert main(["fit", write("policies.csv", table), *flags]) == 0
    assert "100 more left out for a weight of 0" in capsys.readouterr().out
    a, b = numbers(list(read("results/effects_zone.csv").values())[2])
    assert b / a == pytest.approx(4, rel=0.15)
    out = predict(Path("results"), write("new.csv", {"years": [1, 10], "zone": ["b", "b"]}))
    assert numbers(out["prediction"]) == pytest.approx([2, 20], rel=0.1)
    assert (
        main(["predict", "results/model.minilee", write("n.csv", {"zone": "a"}), "--out", "x"]) == 2
    )
    assert "lacks the model's exposure 'years'" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("column", "value", "flags", "message"),
    [
        ("w", -1, "--weights w", "line 9, column 'w' holds -1, but a weight"),
        ("years", 0, "--exposure years", "line 9, column 'years' holds 0, but an exposure"),
        ("years", np.nan, "--exposure years", "line 9, column 'years' is empty"),
        ("claims", -2, "--loss poisson", "line 9, column 'claims' holds -2, but a count"),
        ("years", np.inf, "", "line 9, column 'years' holds inf"),
        ("w", 1, "--loss gamma", "needs amounts above 0"),
        ("w", 1, "--weights weight", "there is no column 'weight'"),
        ("w", 1, "--weights claims", "is also in --weights"),
        ("w", 1, "--exposure years --loss squared", "--exposure needs --loss poisson"),
        ("w", 1, "--loss poisson --task classification", "not for --task classification"),
        ("w", 1, "--dates zone", "which is not a date"),
        ("w", 1, "--out policies.csv", "is not a folder"),
    ],
)
def test_a_mistake_in_fit_is_found_before_the_fit(column, value, flags, message, capsys):
    table = policies(40)
    table[column][7] = value
    assert main(["fit", write("policies.csv", table), "--target", "claims", *flags.split()]) == 2
    error = capsys.readouterr().err
    assert message in error and error.count("\n") == 1 and os.listdir() == ["policies.csv"]


def test_classes_come_with_their_probabilities():
    pets = {"pet": ["cat", "dog", "cow"] * 40, "sound": ["purr", "=bark", "moo"] * 40}
    assert main(["fit", write("pets.csv", pets), "--target", "sound", *QUICK]) == 0
    out = predict(Path("results"), write("new.csv", {"pet": ["dog", "cow"]}))
    assert out["prediction"] == ["'=bark", "moo"]
    shares = numbers([out[f"probability_{each}"] for each in ("=bark", "moo", "purr")])
    assert shares.sum(axis=0) == pytest.approx(1) and min(shares[0, 0], shares[1, 1]) > 0.8
    assert "Whether its probabilities hold" in Page("results/report.html").text


def test_dates_are_tested_on_the_latest_rows_and_keep_their_order(capsys):
    days = np.datetime64("2025-01-06") + np.arange(1400) % 700  # from a Monday
    price = 10.0 * (np.arange(1400) % 7 == 5) + np.random.default_rng(0).normal(size=1400)
    table = {"day": [each.strftime("%d/%m/%Y") for each in days.tolist()], "price": price}
    flags = ["--target", "price", "--dates", "day", "--test-latest", "day", *QUICK]
    assert main(["fit", write("days.csv", table), *flags]) == 0
    assert "beats a constant guess. On 280 held-out rows" in capsys.readouterr().out
    new = write("new.csv", {"day": ["06/02/2027"]})  # a Saturday; 2 June is a Wednesday
    saturday, wednesday = (
        float(predict(Path("results"), new, *more)["prediction"][0])
        for more in ([], ["--date-order", "mdy"])
    )
    assert saturday - wednesday == pytest.approx(10, abs=3)


@pytest.mark.parametrize("names", [None, ["zip", "area"], ["zip", 2019]])
def test_a_model_fitted_in_python_predicts_a_file(names):
    def table(zips, area):
        return dict(zip(names, (zips, area), strict=True)) if names else np.c_[zips, area]

    zips, area = np.arange(60) % 3 + 184, np.linspace(0, 1, 60)
    options = {"epochs": 300, "hidden": (), "categorical": [0], "random_state": 0}
    model = minilee.LEERegressor(**options).fit(table(zips, area), zips + area)
    model.save("python.minilee")
    file = write("new.csv", dict(zip(names or "ab", (["185.0", "186"], [0.5, 1]), strict=True)))
    expected = model.predict(table([185, 186], [0.5, 1])).tolist()
    assert numbers(predict("python.minilee", file)["prediction"]).tolist() == expected


def test_the_readmes_two_commands_run(monkeypatch):
    """As they stand, but for a shorter training, and effects that average over fewer rows."""
    monkeypatch.setattr("minilee.methods.common.effects.PASSES", 1000)
    manual = (ROOT / "README.md").read_text("utf-8")
    fit, use = (
        re.search(rf"minilee ({name} .*example:.*)", manual)[1] for name in ("fit", "predict")
    )
    assert main([*shlex.split(fit), "--epochs", "10"]) == 0 and main(shlex.split(use)) == 0
    out = read(shlex.split(use)[-1])
    y, predicted = numbers(out["avg_price_per_room"]), numbers(out["prediction"])
    assert "This is no test of a forecast" in Page("hotel/report.html").text
    assert len(y) == 15_402 and np.mean((y - predicted) ** 2) < 0.15 * y.var()
