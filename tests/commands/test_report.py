"""What `minilee fit` concludes and shows, on tables whose truth is known."""

import csv
import html
import os
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import minilee
from minilee.commands.cli import main
from minilee.commands.report import conclusions
from minilee.commands.report.assessment import Assessment
from minilee.commands.report.leaks import how_it_leaks
from minilee.commands.roles.training import Rows
from minilee.commands.study.designs import held_out_folds
from minilee.evaluation.splitting import Splitter
from minilee.evaluation.verdicts import clearly_better

pytestmark = pytest.mark.usefixtures("short_ladder")
QUICK = "--epochs 60 "


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def write(path, columns):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def read(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def fit(columns, flags=""):
    """The page's text."""
    line = f"fit {write('table.csv', columns)} --target y --hidden 16 --members 1 {flags}"
    assert main(line.split()) == 0
    body = Path("results/report.html").read_text("utf-8").partition("<body>")[2]
    return html.unescape(re.sub("<[^>]*>", "", body.replace("</t", " </t")))


def labels(codes, prefix="c"):
    return np.char.add(prefix, codes.astype(str))


def test_the_network_buys_something_only_where_columns_act_together(rng, capsys):
    a, b = rng.integers(0, 4, (2, 1000))
    X, noise = {"a": labels(a), "b": labels(b)}, rng.normal(size=1000)
    assert "The network buys something" in fit(X | {"y": 2 * a * b + noise})
    assert "The network buys something" in capsys.readouterr().out
    page = fit(X | {"y": 2 * a + b + noise})
    assert "The network buys nothing" in page and "network additive model constant" in page
    effects = read("results/effects_a.csv")
    assert list(effects)[:5] == ["label", "count", "effect", "low", "high"]
    truth = 2 * (np.arange(4) - a.mean())
    assert np.array(effects["additive_effect"], float) == pytest.approx(truth, abs=0.2)
    assert "There is no additive model" in fit(X | {"y": a + noise}, QUICK)


def test_a_number_gets_a_curve_and_a_column_of_noise_gets_one_line(rng):
    x, other = rng.uniform(-2, 2, 800).round(3), labels(rng.integers(0, 9, 800))
    page = fit({"x": x, "other": other, "y": x**2 + rng.normal(size=800) / 2})
    curve = {name: np.array(a, float) for name, a in read("results/effects_x.csv").items()}
    assert curve["additive_effect"] == pytest.approx(curve["label"] ** 2 - 4 / 3, abs=0.4)
    assert "other shows no clear effect: see effects_other.csv" in page and "c3" not in page
    assert "<polyline" in Path("results/report.html").read_text("utf-8").partition("<h3>")[2]


def test_repeated_noise_is_no_finding(rng):
    table = {"a": labels(rng.integers(0, 150, 300)), "x": rng.random(300), "y": rng.random(300)}
    table = {name: np.tile(column, 3) for name, column in table.items()}
    page = fit(table)
    assert len(re.findall("than a constant|beats a constant", page)) == 1 and "beats" not in page
    assert "none is ranked" in page and "no effect is shown as a finding" in page
    assert "map" not in page and "relies most" not in page and "answer away" not in page
    y = table.pop("y")
    result = minilee.compare(table, y, methods=["constant", "morals", "additive"], verbose=False)
    assert "constant" in result.leaders and result.ranking[-1] == "morals"


def standing_in(predict, **attributes):
    """A model with known predictions."""
    return SimpleNamespace(
        loss="squared",
        additive_=None,
        predict=lambda X, exposure: predict(X),
        predict_proba=predict,
        unseen=lambda X: {},
        **attributes,
    )


def test_it_is_groups_that_count_and_not_their_rows(rng):
    """Two predictions that are equally far off, for 30 schools of 40 pupils."""
    school, wins = np.arange(1200) // 40, np.zeros(2)
    for _ in range(200):
        y = rng.normal(size=30)[school] + rng.normal(size=1200)
        held = held_out_folds(Splitter(np.zeros(1200), school), 1, rng)[0]
        train, test = Rows({}, np.array([0.5])), Rows({}, y[held])
        model = standing_in(lambda X: np.full(240, -0.5))
        for i, units in enumerate((np.unique(school[held], return_inverse=True)[1], None)):
            wins[i] += Assessment(model, train, test, units).beats("network", "constant")
    assert wins[0] < 0.06 * 200 and wins[1] > 0.2 * 200


def test_one_huge_gain_does_not_hide_all_the_others(rng):
    """Predictions within 5% of a long-tailed target. A t test alone calls that luck."""
    y = np.append(rng.lognormal(size=59), 100)
    model, train = standing_in(lambda X: 1.05 * y), Rows({}, rng.lognormal(size=240))
    test = Assessment(model, train, Rows({}, y), None)
    assert not clearly_better(test.losses["network"], test.losses["constant"])
    assert conclusions.on_quality(test)[0] == "The model beats a constant guess."


def test_split_by_reaches_both_commands_fits(rng, monkeypatch):
    seen, real = [], minilee.LEERegressor.fit

    def spy(self, X, y, **beside):
        seen.append(len(set(beside["groups"])))
        return real(self, X, y, **beside)

    monkeypatch.setattr(minilee.LEERegressor, "fit", spy)
    table = {"school": labels(np.arange(100) // 10), "x": rng.random(100), "y": rng.random(100)}
    assert "2 whole groups of school" in fit(table, QUICK + "--split-by school")
    line = "compare table.csv --target y --split-by school --methods lee --splits 1 --hidden 2"
    assert main(line.split()) == 0 and seen[0] == seen[-1] == 8 and len(seen) > 1


def test_probabilities_of_a_rare_class_that_has_doubled_do_not_hold():
    model = standing_in(
        lambda X: np.tile([0.015, 0.985], (1000, 1)), classes_=np.array(["fraud", "ok"])
    )
    train, *tests = (Rows({}, np.where(np.arange(1000) < n, "fraud", "ok")) for n in (15, 34, 17))
    doubled, alike = (Assessment(model, train, test, None) for test in tests)
    for test in (doubled, alike):
        test.y = np.random.default_rng(0).permutation(test.y)
    verdict, reason = conclusions.on_promise(doubled, doubled.bands())
    assert (
        "do not hold" in verdict and "1.5% of those rows to be of class fraud, and 3.4%" in reason
    )
    assert conclusions.on_promise(alike, alike.bands())[0].startswith("Its probabilities hold")


def test_a_class_that_training_lacks_makes_no_test_of_the_others():
    model = standing_in(lambda X: np.tile([0.999, 0.001], (50, 1)), classes_=np.array(["a", "b"]))
    train, test = Rows({}, np.array(list("aaab"))), Rows({}, np.array(["a"] * 49 + ["c"]))
    assert "cannot be judged" in conclusions.on_quality(Assessment(model, train, test, None))[0]


def test_of_two_classes_the_effects_are_on_the_rarer_and_in_points(rng):
    a = rng.integers(0, 2, 2000)
    page = fit({"a": labels(a), "y": np.where(rng.random(2000) < 0.05 + 0.2 * a, "fraud", "ok")})
    points = re.search(r"changes the probability of class fraud by ([-+.\d]+) points", page)[1]
    assert abs(float(points)) == pytest.approx(10, abs=2) and "class ok" not in page
    effects = read("results/effects_a.csv")
    assert float(effects["additive_effect_fraud"][1]) == pytest.approx(0.1, abs=0.02)


def test_every_class_is_looked_at(rng):
    a = rng.integers(0, 3, 1500)
    y = np.where(
        rng.random(1500) < 1 / 3, "A", np.where(rng.random(1500) < 0.1 + 0.4 * a, "B", "C")
    )
    page = fit({"a": labels(a), "y": y})
    assert re.search(r"changes the probability of class [BC] by [-+]2\d\.\d points", page)
    assert "clear effect" not in page and "The class that each category favours" in page


def test_a_class_keeps_its_colour_and_the_strongest_column_comes_first(rng):
    a, x = rng.integers(0, 3, 600), rng.normal(size=600).round(2)
    y = labels(np.digitize(2 * x + a + rng.normal(size=600) / 2, [-1, 0, 1, 2]))
    page = fit({"a": labels(a, "a"), "x": x, "y": y}, QUICK)
    assert re.findall("●.(c.)", page) == ["c0", "c1", "c2", "c3", "c4"] * 2
    assert page.index("effects_x.csv") < page.index("effects_a.csv")


def test_a_map_that_shows_little_is_left_out(rng):
    days = rng.integers(0, 365, 800)
    y = 5 * np.cos(days / 58) + rng.normal(size=800)
    page = fit({"day": np.datetime64("2025-01-01") + days, "y": y}, QUICK + "--dates day")
    assert "There is no map: it would show only" in page and "Orange raises" not in page


def test_the_files_are_a_tariff(rng):
    region, age = rng.integers(0, 3, 3000), rng.integers(18, 80, 3000)
    years = np.where(region == 0, 0.1, 1.0)
    y = rng.poisson(years * np.exp(0.5 * region - age / 50))
    X = {"region": labels(region), "age": age}
    page = fit(X | {"years": years, "y": y}, "--exposure years")
    regions, ages = read("results/effects_region.csv"), read("results/effects_age.csv")
    factors, exposure = (np.array(regions[a], float) for a in ("additive_effect", "exposure"))
    curve = np.array(ages["label"], float), np.log(np.array(ages["additive_effect"], float))
    base = float(regions["base_rate"][0])
    rates = base * factors[region] * np.exp(np.interp(age, *curve))
    assert rates == pytest.approx(minilee.load("results/model.minilee").additive_.predict(X))
    assert exposure == pytest.approx(np.bincount(region, years))
    assert exposure @ np.log(factors) == pytest.approx(0, abs=1e-6)
    assert f"The base rate is {base:.5g} y per unit of years" in page
    assert f"c0 {exposure[0]:,.1f} ×{factors[0]:.3f}" in page


def test_a_column_that_gives_the_answer_away_is_found(rng):
    y, sick, noise = rng.lognormal(size=300), rng.random(300) < 0.1, rng.normal(size=300)
    for column in (1.2 * y, np.log(y).round(2), -y, labels(np.argsort(np.argsort(y)) // 20)):
        assert "almost exactly" in how_it_leaks(
            column.astype(object) if column.dtype.kind == "U" else column, y, False
        )
    for column in (np.where(sick, noise, np.nan), np.where(sick & (noise > 0), "treated", None)):
        assert "filled only where the target is True" in how_it_leaks(column, sick, True)
    refund, claims = np.where(sick & (noise > 0), y, 0), rng.poisson(0.5, 300) * 1.0
    assert "other than 0 only where the target is True" in how_it_leaks(refund, sick, True)
    for blank in (0, np.nan):
        cost = np.where(claims > 0, y, blank)
        assert "only where the target is not 0" in how_it_leaks(cost, claims, False)
        assert not how_it_leaks(rng.permutation(cost), claims, False)
    for column in (noise, np.log(y) + noise / 3, np.where(noise > 2, noise, np.nan), np.ones(300)):
        assert not how_it_leaks(column, y, False) and not how_it_leaks(column, sick, True)


def test_leaks_and_ids_are_named_and_ids_get_no_effects(rng, capsys):
    area, y = rng.integers(500, 4000, 400), rng.normal(size=400).round(3)
    ids = {"order": labels(rng.permutation(400)), "row": 1000 + np.arange(400)}
    codes = {"district": rng.choice(rng.integers(10_000, 99_999, 50), 400)}
    page = fit(ids | codes | {"area": area, "gross": 1.2 * y, "y": y}, QUICK)
    for text in (page, capsys.readouterr().out):
        assert re.findall(r"--ignore (\w+)\.", text) == ["order", "row", "gross"]
        assert "gross gives the answer away" in text and "row looks like an id" in text
        assert re.findall(r"(\w+) +number[ \d]*whole numbers: codes\?", text) == ["district"]
    assert "no warnings" not in page
    assert not {"effects_order.csv", "effects_row.csv"} & set(os.listdir("results"))


def test_an_id_may_have_gaps_or_be_a_date_and_spoils_a_tariff(rng):
    rows, gap = np.arange(200), rng.random(200) < 0.2
    table = {"ref": np.where(gap, "", labels(rows)), "day": np.datetime64("2025-01-01") + rows}
    table |= {"policy": np.maximum(rows, 2), "zone": labels(rows % 2), "years": 1 + rows % 3}
    page = fit(table | {"y": rng.poisson(1, 200)}, "--exposure years")
    assert re.findall(r"Column (\w+) looks like an id", page) == ["ref", "day", "policy"]
    assert "--ignore day. If it holds dates" in page and "--ignore policy. If it is a m" in page
    assert "do not multiply to the model's rate" in page and "The base rate is" not in page


@pytest.mark.parametrize("town", [labels(np.arange(300) % 30), np.arange(300) % 30 * 1.0])
def test_a_column_that_determines_the_others_is_no_id(town, rng):
    table = {"town": town, "region": labels(np.arange(300) % 3)}
    for y in (rng.normal(size=300), np.arange(300) % 2):
        assert "an id" not in fit(table | {"y": y}, "--epochs 1")


def test_a_second_fit_leaves_its_own_files_and_the_users(rng):
    table = {"a": labels(np.arange(40) % 2), "b": labels(np.arange(40) % 3), "y": rng.random(40)}
    fit(table, QUICK)
    Path("results/effects_a copy.csv").write_bytes(Path("results/effects_a.csv").read_bytes())
    fit(table, QUICK + "--ignore a")
    expected = ["effects_a copy.csv", "effects_b.csv", "model.minilee", "report.html"]
    assert sorted(os.listdir("results")) == expected


def test_classes_come_back_as_written():
    classes = ["1.1", "1.10", "+1", "NA"]
    page = fit({"key": list("abcd") * 30, "y": classes * 30}, "--epochs 300 --task classification")
    assert "one number" not in page
    assert main(["predict", "results", write("new.csv", {"key": "abc"}), "--out", "out.csv"]) == 0
    out = read("out.csv")
    assert out["prediction"] == classes[:3] and "probability_1.10" in out and len(out) == 5


LONG = "The {} district of a region whose name is long, and goes on for a while before it ends"
NAMES = ["東京", "大阪", "x" * 70, *(LONG.format(a) * 2 for a in ("north", "south")), *"abcdefghi"]
CUT_OFF = """() => [...document.querySelectorAll('table, td, th, svg, p')].filter(each =>
    each.getBoundingClientRect().right > document.documentElement.clientWidth + 0.5
    || (each.matches('td, th') && each.scrollWidth > each.clientWidth + 1)
).map(each => each.outerHTML)"""


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["numbers", "counts", "two classes", "five classes"])
def test_no_table_is_cut_off_on_a_desk_a_phone_or_paper(kind, browser, rng):
    place, size, years = rng.integers(0, 14, 1500), rng.random(1500), rng.uniform(0.5, 2, 1500)
    signal = place / 5 + 2 * size
    noisy = signal + rng.normal(size=1500) / 2
    y = {
        "numbers": 1e6 * noisy,
        "counts": rng.poisson(years * np.exp(signal - 3)),
        "two classes": np.where(noisy > 3.5, "a rather long name for a class", "other"),
        "five classes": labels(np.digitize(noisy, [1, 2, 3, 4]), "a_class_with_a_long_name_"),
    }[kind]
    table = {"place": np.array(NAMES)[place], "size": size, "years": years, "y": y}
    assert "東京" in fit(table, "--exposure years" * (kind == "counts"))
    # A4 is 718 px wide between margins of 1 cm.
    for width, media in ((1280, "screen"), (360, "screen"), (718, "print")):
        with browser.new_context(viewport={"width": width, "height": 800}) as context:
            page = context.new_page()
            page.goto(Path("results/report.html").resolve().as_uri())
            page.emulate_media(media=media)
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert page.locator("table").count() > 4 and page.evaluate(CUT_OFF) == []
