import csv

import numpy as np
import pytest
from sklearn.linear_model import Ridge

import minilee
from minilee import datasets
from minilee.commands.study import contenders, paper
from minilee.commands.study.designs import Design
from minilee.commands.study.results import Comparison
from minilee.commands.study.trials import Runs, Trial
from minilee.tables.containers import as_table

SMALL = {"hidden": (8,), "verbose": False, "splits": 2}
METHODS = "constant label hashing target leave-one-out catboost one-hot morals ridge additive lee"
METHODS += " lee-prior"


def customers(n=600):
    rng = np.random.default_rng(0)
    who, size = rng.integers(0, 30, n), rng.normal(size=n)
    return {"who": who.astype(str), "size": size}, 3 * rng.normal(size=30)[who] + size


@pytest.fixture
def one_run(short_ladder, monkeypatch):
    """Options for tests that need every method, but no verdict."""
    monkeypatch.setattr("minilee.commands.study.comparison.FEWEST_RUNS", 1)
    return SMALL | {"splits": 1}


def test_every_method_runs_and_the_cores_do_not_matter(one_run):
    one, two = (minilee.compare(*customers(), n_jobs=jobs, **one_run) for jobs in (1, 2))
    assert one.results == two.results
    assert [row["method"] for row in one.results] == METHODS.split()
    assert set(one.ranking[:2]) == {"morals", "additive"} and one.ranking[-1] == "constant"


def test_classes_are_scored_by_log_loss_and_least_squares_is_skipped(one_run):
    X, y = customers()
    result = minilee.compare(X, (y > np.median(y)).astype(int), **one_run)
    assert result.results[0]["test_loss"] == pytest.approx(np.log(2), abs=1e-3)
    assert set(result.skipped) == {"morals", "ridge"} and "Skipped morals: least" in repr(result)
    ours = [row["test_loss"] for row in result.results if row["method"] == "lee-prior"]
    assert max(ours) < 0.4 * np.log(2)


def test_whole_groups_are_held_out():
    options = {"methods": ["morals"], "verbose": False}
    at_random, by_group = (
        minilee.compare(*customers(), split_by=s, **options) for s in (None, "who")
    )
    assert at_random.results[0]["test_loss"] < 1e-6 and by_group.results[0]["test_loss"] > 1
    rows, _ = by_group._runs.by_rarity()
    assert rows.tolist() == [600, 0, 0, 0, 0]  # each row is tested once, and as unseen


def test_nothing_is_learned_from_the_test_rows(one_run):
    X, X_test, y, y_test = datasets.split(*customers())
    honest, other = (minilee.compare(X, y, test=(X_test, t), **one_run) for t in (y_test, -y_test))
    assert [r["train_loss"] for r in honest.results] == [r["train_loss"] for r in other.results]
    assert honest.results[0]["test_loss"] == pytest.approx(np.mean((y_test - y.mean()) ** 2))


def test_the_shrunken_sweep_is_ridge_regression():
    X, y = datasets.simulation(n=45, k=6)  # too few rows to hold out, so the penalty is 3
    fitted = contenders.ridge(contenders.Setup(as_table(X), y, None, [0, 1, 2], 2, (), 0))
    dummies, new = minilee.OneHotEncoder().fit(X), np.vstack([X, [9, 1, 9]])
    truth = Ridge(3).fit(dummies.transform(X), y).predict(dummies.transform(new))
    np.testing.assert_allclose(fitted.predict(as_table(new)), truth, atol=1e-2)


def test_leaders_that_cannot_be_told_apart_are_named():
    splits = minilee.compare(*customers(), methods="constant", verbose=False)._runs.splits
    losses = {"a": [1, 2, 3, 4, 5], "b": [1.3, 1.8, 3.2, 3.9, 5], "c": [1.1, 2.1, 3.11, 4.1, 5.1]}
    trials = [Trial(m, run, 0, loss) for m, each in losses.items() for run, loss in enumerate(each)]
    result = Comparison(Runs(trials, splits), 5, {}, Design.RANDOM, [])
    assert result.leaders == ["a", "b"] and "a and b cannot be told apart" in repr(result)


def test_labels_and_names_stay_text_and_stay_in_the_folder(tmp_path):
    labels = ["=1+1", "-3", "@x", "+a", "'=1+1", "00185", "a;=2", r"$\x$", "é"]
    X = dict.fromkeys(["../x", "X", "/"], labels * 5)
    result = minilee.compare(X, np.arange(45) % 9, methods=["morals"], splits=1, verbose=False)
    written = result.save(tmp_path / "out")
    assert sorted(written) == sorted(path for path in tmp_path.rglob("*") if path.is_file())
    assert {path.parent.name for path in written} == {"out"}
    assert len({path.name.lower() for path in written}) == 8
    text = (tmp_path / "out" / "quantifications_x.csv").read_text(encoding="utf-8-sig")
    cells = {row[0] for row in csv.reader(text.splitlines()[1:])}
    assert cells == {"'=1+1", "-3", "'@x", "'+a", "''=1+1", "00185", "a;=2", r"$\x$", "é"}


@pytest.mark.slow
def test_table_1():
    result = paper.reproduce(verbose=False)
    median = {method: np.median(result.losses(method)) for method in result.ranking}
    assert median["lee"] <= 4.82 and median["lee"] < median["one-hot"] and median["lee-prior"] <= 4
    assert median["morals"] == pytest.approx(11.3, abs=0.3) and median["target"] < 12
    counts = {row["method"]: row["parameters"] for row in result.results}
    assert [counts[method] for method in ("one-hot", "lee", "target")] == [4839, 1287, 1217]
    assert "The target row does not reproduce" in paper.table_1(result)


def test_two_groups_give_two_splits_and_no_more():
    options = {"split_by": np.arange(600) % 2, "methods": "constant", "verbose": False}
    assert [row["run"] for row in minilee.compare(*customers(), **options).results] == [0, 1]


def test_an_outlier_is_named_by_its_row_in_the_whole_table():
    X, y = customers()
    y[599] = 1e6
    printed = repr(minilee.compare(X, y, methods="lee", **SMALL))
    assert printed.count("wild outlier") == 1 and "in row 599" in printed


def test_classes_that_only_the_test_table_has_are_named():
    X, y, options = {"x": list("ab") * 10}, ["yes", "no"] * 10, {"methods": "constant", **SMALL}
    with pytest.raises(ValueError, match=r"20 of the 20 test rows.*'Yes'"):
        minilee.compare(X, y, test=(X, ["Yes", "No"] * 10), **options)
    assert "such as 'maybe'" in repr(minilee.compare(X, y, test=(X, [*y[1:], "maybe"]), **options))


def test_a_map_whose_letters_the_font_lacks_is_mentioned_once(tmp_path):
    X = {"city": ["\U00013000", "\U00013001"] * 10, "plain": ["é", "Ω", "a\tb", "x"] * 5}
    result = minilee.compare(X, np.arange(20.0), methods="morals", **SMALL)
    with pytest.warns(UserWarning, match="font lacks some letters for map_city.png") as caught:
        result.save(tmp_path)
    assert len(caught) == 1


def test_runs_made_for_the_verdict_change_no_result():
    options = {"methods": ["constant", "morals"], "verbose": False}
    one, five = (minilee.compare(*customers(), splits=n, **options) for n in (1, 5))
    assert one.results == [row for row in five.results if row["run"] == 0]
    assert "morals is ahead" in repr(one) and "2 of the runs served this test" in repr(one)


def test_two_groups_are_said_to_be_too_few():
    X, y = customers()
    halves = np.arange(600) % 2
    options = {"methods": ["constant", "morals"], "split_by": halves, "verbose": False}
    printed = repr(minilee.compare(X, y * (1 + 0.4 * halves), **options))
    assert "Two runs are too few to rank morals and constant" in printed


def test_the_catboost_row_says_that_it_is_the_encoder():
    result = minilee.compare(*customers(60), methods="catboost", **SMALL)
    assert "1  catboost (encoder)" in repr(result) and "not the CatBoost library" in repr(result)
    assert result.ranking == ["catboost"] and result.results[0]["method"] == "catboost"


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%Y%m%d", None])
def test_the_latest_rows_are_tested_and_no_date_is_cut_in_two(form):
    days = np.random.default_rng(0).permutation(np.arange(400) // 8)
    dates = np.datetime64("2025-12-01") + days
    when = [each.strftime(form) for each in dates.tolist()] if form else dates
    result = minilee.compare({"day": when}, days, test_latest="day", methods="constant", **SMALL)
    expected = np.mean((np.arange(40, 50) - np.arange(40).mean()) ** 2)
    assert result.results[0]["test_loss"] == pytest.approx(expected)
    assert "on the latest rows" in repr(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test_latest": "who", "split_by": "who"}, "not several"),
        ({"test_latest": [1] * 600}, "has one value"),
        ({"test_latest": [None, *range(599)]}, "is empty in 1"),
        ({"test_latest": ["soon"] * 600}, "'soon' in row 0, which is not a date"),
    ],
)
def test_rows_that_have_no_order_in_time_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        minilee.compare(*customers(), methods="constant", **options)


def test_a_second_comparison_removes_the_firsts_files_but_not_a_copy(tmp_path):
    def save(name):
        X = {name: list("ab") * 10}
        minilee.compare(X, np.arange(20.0), methods="morals", **SMALL).save(tmp_path)

    save("old")
    (tmp_path / "map_kept.png").write_bytes((tmp_path / "map_old.png").read_bytes())
    save("new")
    names = {path.name for path in tmp_path.glob("*_*")}
    assert names == {"map_kept.png", "map_new.png", "quantifications_new.csv"}
