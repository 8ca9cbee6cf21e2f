"""What `minilee fit` concludes and shows, on tables whose truth is known."""

import csv
import html
import os
import re
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import minilee
from minilee.commands.cli import main
from minilee.commands.report import conclusions
from minilee.commands.report.assessment import Assessment
from minilee.commands.report.calibration import bands_of
from minilee.commands.report.columns import column_of, residuals_of
from minilee.commands.report.section import Section
from minilee.commands.report.units import Units
from minilee.commands.roles.training import Rows
from minilee.commands.study.designs import rows_to_test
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
    page = fit(X | {"other": rng.random(1000), "y": 2 * a * b + noise})
    for text in (page, capsys.readouterr().out):
        assert (
            "The network buys something" in text and "strongest interaction is of a and b" in text
        )
    assert "Which columns act together" in page and "and other" not in page
    said = r"when b goes from c(.) to c(.), .*? by (\S+) if a is c(.), but by (\S+) if it is c(.)"
    start, end, one, first, other, second = map(float, re.search(said, page).groups())
    assert [one, other] == pytest.approx(2 * (end - start) * np.array([first, second]), abs=1.5)
    assert abs(one - other) > 15

    page = fit(X | {"y": 2 * a + b + noise})
    assert "Which columns act" not in page and "interaction" not in page + capsys.readouterr().out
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
        held = rows_to_test(Splitter(np.zeros(1200), school), None, 1, rng)[0]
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

    def spy(self, X, y, **given):
        seen.append(len(set(given["groups"])))
        return real(self, X, y, **given)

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
    verdict, reason = conclusions.on_promise(doubled, bands_of(doubled))
    assert (
        "do not hold" in verdict and "1.5% of those rows to be of class fraud, and 3.4%" in reason
    )
    assert "class fraud" in verdict and "too low" in verdict
    assert "probabilities hold" in conclusions.on_promise(alike, bands_of(alike))[0]


@pytest.mark.parametrize("others", [2, 13])
def test_probabilities_that_fail_are_named_by_the_worst_class(others, rng):
    """The likeliest class is too high, and so a line on that alone would point the wrong way."""
    classes = labels(np.arange(10, 12 + others))
    rest = np.full(others, 0.2 / others)
    model = standing_in(lambda X: np.tile([0.62, 0.18, *rest], (2000, 1)), classes_=classes)
    y = rng.choice(classes, 2000, p=[0.52, 0.35, *(0.65 * rest)])
    test = Assessment(model, Rows({}, y), Rows({}, y), None)
    verdict, reason = conclusions.on_promise(test, bands_of(test))
    assert verdict.endswith("do not hold: they are too low for class c11.")
    assert f"18% of those rows to be of class c11, and {np.mean(y == 'c11'):.0%} were" in reason


def test_true_probabilities_of_many_rare_classes_hold(rng):
    classes, shares, failed = labels(np.arange(10, 50)), 0.85 ** np.arange(40), 0
    shares /= shares.sum()
    model = standing_in(lambda X: np.tile(shares, (500, 1)), classes_=classes)
    for _ in range(60):
        test = Assessment(
            model, Rows({}, classes), Rows({}, rng.choice(classes, 500, p=shares)), None
        )
        failed += "do not hold" in conclusions.on_promise(test, bands_of(test))[0]
    assert failed <= 8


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
    assert "There is no map: it would show only" in page and "orange raises" not in page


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
    assert f"The base rate is {base:#.5g} y per unit of years" in page
    assert f"c0 {exposure[0]:,.1f} ×{factors[0]:.3f}" in page


def test_a_tariff_prices_any_policy_or_says_how(rng):
    n = 4000
    code, day = np.arange(n) % 800, rng.integers(0, 30, n)
    y = rng.poisson(np.exp(rng.normal(size=800)[code] / 2))
    X = {"postcode": labels(code, "p"), "day": np.datetime64("2025-01-01") + day}
    page = fit(X | {"years": np.ones(n), "y": y}, "--exposure years --dates day")
    effects = read("results/effects_postcode.csv")
    for label, factor in zip(effects["label"], effects["additive_effect"], strict=True):
        assert f"{label} 5.0 ×{float(factor):.3f}" in page
    new = float(effects["new_label"][0])
    assert f"never had gets ×{new:.3f}" in page
    assert "A new date has no factor" in page and "PREDICTED.csv --additive" in page
    first_day = float(read("results/effects_day.csv")["additive_effect"][0])
    additive = minilee.load("results/model.minilee").additive_
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        (rate,) = additive.predict({"postcode": ["elsewhere"], "day": ["2025-01-01"]})
    assert float(effects["base_rate"][0]) * new * first_day == pytest.approx(rate)
    markup = Path("results/report.html").read_text("utf-8")
    assert markup.count("<details") == markup.count("<details open") == 2  # or print drops them


def test_a_headline_follows_the_better_model_and_names_it(rng, capsys):
    """Room c1 is cheap, but in the season c1, where most of it is sold, it is expensive."""
    season = rng.integers(0, 2, 2000)
    room = 1 * (rng.random(2000) < 0.05 + 0.5 * season)
    y = np.where(season, 20, -60) * room + rng.normal(size=2000)
    page = fit({"season": labels(season), "room": labels(room), "y": y})
    said = r"In the (.*?), the category c(.) changes the predicted y by (\S+) [^\n]*effects_room"
    model, code, effect = re.search(said, page).groups()
    effects = read("results/effects_room.csv")
    assert model == "network" and "--additive" not in page
    assert float(effect) == pytest.approx(float(effects["effect"][int(code)]), abs=0.06)
    assert abs(float(effect) - float(effects["additive_effect"][int(code)])) > 5

    capsys.readouterr()
    y = 3 * room + rng.normal(size=2000)
    noise = {f"x{j}": rng.random(2000) for j in range(10)}
    table = {name: a[:150] for name, a in (noise | {"room": labels(room), "y": y}).items()}
    page = fit(table)
    model, code, effect = re.search(said, page).groups()
    assert model == "additive model" and "the additive model missed by" in page
    additive = read("results/effects_room.csv")["additive_effect"]
    assert float(effect) == pytest.approx(float(additive[int(code)]), abs=0.006)
    assert "PREDICTED.csv --additive" in page and "flag --additive" in capsys.readouterr().out


def test_numbers_and_names_are_as_people_write_them_and_sections_go_by_importance(rng):
    names = np.array(["東京\u3000都", "New\u00a0York", "می\u200cرود", "👩\u200d🔬", LONG * 2])
    city, year = rng.integers(0, 5, 1000), rng.integers(1990, 2020, 1000)
    area, kind = rng.lognormal(4, 0.5, 1000).round(), rng.integers(0, 3, 1000)
    area[0] = 9999
    y = 1e9 * (kind / 4 + (year - 1990) / 20 + city + 8 * np.log(area) + rng.normal(size=1000) / 9)
    page = fit({"kind": labels(kind), "year": year, "city": names[city], "area": area, "y": y})
    assert all(name in page for name in names) and not re.search(r"\\[ux]\w\w", page)
    assert not re.search(r"\de[-+]\d|[12],[09]\d\d\b(?! rows| steps)", page.replace("1,000", ""))
    assert re.search(r"\+\d\.\d\d billion", page) and "2010" in page
    assert re.findall(r"full table is effects_(\w+)", page) == ["area", "city", "year", "kind"]
    low, high, share = map(int, re.search(r"from (\d+) to (\d+) hold (\d+)%", page).groups())
    assert share == int(100 * np.mean((low <= area) & (area <= high))) > 60 and high < 200


@pytest.mark.filterwarnings("ignore:the target has a wild outlier")
def test_one_large_sale_is_no_finding(rng):
    """Eight shops of 10 sales and two of 300 are all alike, but the amounts are skewed."""
    shop = np.repeat(np.arange(10), [10] * 8 + [300] * 2)

    def section_of(y):
        rows = Rows({"shop": labels(shop).astype(object)}, y)
        additive = minilee.AdditiveRegressor().fit(rows.X, y)
        model = SimpleNamespace(additive_=additive, effects=additive.averaged_effects)
        table = SimpleNamespace(rows=rows, kind_of=lambda name: "label")
        column = column_of(model, table, "shop", "", residuals_of(additive, rows))
        return Section(column, Units("y", False, [0], []), "additive model")

    sections = [section_of(rng.lognormal(0, 1.2, 680)) for _ in range(60)]
    assert sum(each.clearly_differs(tests=10) for each in sections) <= 1
    for each in sections:  # by the model's own bounds alone
        each.column.errors[:] = 0
    assert sum(each.clearly_differs(tests=10) for each in sections) > 1

    y = rng.lognormal(0, 1.2, 680) + 10 * (shop == 3)
    y[0] = 250  # which gives shop 0 the largest mean
    section = section_of(y)
    assert "c0" not in section.sentence()
    y[0] = 1
    assert section_of(y).clearly_differs(tests=10) and "c3" in section_of(y).sentence()


def test_an_id_is_left_out_and_a_leak_is_named(rng, capsys):
    area, y = rng.integers(500, 4000, 400), np.sort(rng.normal(size=400).round(3))
    ids = {"order": labels(rng.permutation(400)), "row": 1000 + np.arange(400)}
    codes = {"district": rng.choice(rng.integers(10_000, 99_999, 50), 400)}
    page = fit(ids | codes | {"area": area, "gross": 1.2 * y, "y": y}, QUICK)
    for text in (page, capsys.readouterr().out):
        assert re.findall(r"Column (\w+) was left out", text) == ["order", "row"]
        assert "--categorical order." in text and "--numeric row." in text
        assert re.findall(r"Column (\w+) gives the answer away", text) == ["gross"]
        assert re.findall(r"(\w+) +number[ \d]*whole numbers: codes\?", text) == ["district"]
    assert "no warnings" not in page
    model = minilee.load("results/model.minilee")
    assert list(model.feature_names_in_) == ["district", "area", "gross"]
    assert main(["predict", "results", "table.csv", "--out", "out.csv"]) == 0


def test_a_year_that_is_the_whole_signal_stays_without_a_warning(rng):
    years = np.arange(1801, 2021)
    page = fit(
        {"year": years, "y": (10 * (years - 1800) + rng.normal(size=220)).round().astype(int)}
    )
    assert "There were no warnings" in page and "relies most on year" in page
    model = minilee.load("results/model.minilee")
    assert not model.categorical_ and model.score({"year": years}, 10 * (years - 1800)) > 0.9


def test_tallies_are_tested_case_by_case():
    yes = np.arange(1, 21) * 4
    table = {"district": labels(np.arange(40) // 2), "y": ["yes", "no"] * 20}
    page = fit(table | {"n": np.c_[yes, 100 - yes].ravel()}, "--weights n")
    assert "beats a constant guess. On 400 held-out rows" in page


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
    signal = place / 5 + 2 * size + 3 * (place % 2 - 0.5) * (size - 0.5)
    noisy = signal + rng.normal(size=1500) / 2
    y = {
        "numbers": 1e9 * noisy,
        "counts": rng.poisson(years * np.exp(signal - 3)),
        "two classes": np.where(noisy > 3.5, "a rather long name for a class", "other"),
        "five classes": labels(np.digitize(noisy, [1, 2, 3, 4]), "a_class_with_a_long_name_"),
    }[kind]
    table = {"place": np.array(NAMES)[place], "size": size, "years": years, "y": y}
    assert "東京" in fit(table, "--exposure years" if kind == "counts" else "")
    # A4 is 718 px wide between margins of 1 cm.
    for width, media in ((1280, "screen"), (360, "screen"), (718, "print")):
        with browser.new_context(viewport={"width": width, "height": 800}) as context:
            page = context.new_page()
            page.goto(Path("results/report.html").resolve().as_uri())
            page.emulate_media(media=media)
            page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
            assert page.locator("table").count() > 4 and page.evaluate(CUT_OFF) == []


BROKEN = """() => [...document.querySelectorAll('td bdi')].filter(each =>
    !each.textContent.includes(' ') && each.getClientRects().length > 1
).map(each => each.textContent)"""
KEY = """() => [...document.querySelector('figcaption:has(.key)').querySelectorAll('.key')].map(
    each => [...each.children].map(part => part.getBoundingClientRect())
).map(([dot, name]) => [name.left - dot.right, name.top - dot.top])"""


@pytest.mark.slow
def test_words_stay_whole_and_each_dot_of_a_key_stands_before_its_name(browser, rng):
    place = rng.integers(0, 14, 1500)
    codes = np.digitize(place / 3 + rng.normal(size=1500) / 2, [1, 2, 3, 4])
    english = np.array(["corporate", "government", "international", "leisure", "educational"])
    arabic = np.array(["أحمر", "أخضر", "أزرق", "أصفر", "أسود"])
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        page = context.new_page()
        for classes in (english, arabic):
            fit({"place": np.array(NAMES)[place], "y": classes[codes]}, QUICK)
            page.goto(Path("results/report.html").resolve().as_uri())
            assert set(page.evaluate(BROKEN)) <= {"x" * 70}
            gaps = np.array(page.evaluate(KEY))
            assert len(gaps) == 5 and np.abs(gaps[:, 0]).max() < 1
