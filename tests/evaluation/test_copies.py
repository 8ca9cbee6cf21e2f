"""Independent rows are never taken for copies, and plain copies of a noisy table are."""

import csv
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import minilee
from minilee import AdditiveClassifier, AdditiveRegressor, LEEClassifier, LEERegressor
from minilee.commands.cli import main
from minilee.core import Mixed
from minilee.evaluation.copies import find_copies, kappa
from minilee.evaluation.fingerprints import distinct, fingerprints
from minilee.tables.warning import collected

pytestmark = pytest.mark.filterwarnings("ignore:.*of the rows repeat another")


def labels(*columns):
    return Mixed(np.column_stack(columns), np.empty((len(columns[0]), 0)))


def independent_labels(layout, n, rng):
    k = int(rng.choice([12, 40, 300, 1500]))
    popularity = rng.pareto(1.5, k) + 0.1 if rng.random() < 0.5 else np.ones(k)
    fine = rng.choice(k, n, p=popularity / popularity.sum())
    plan = rng.integers(0, rng.choice([2, 3, 12]), n)
    if layout == "nested":
        return [fine, fine // 4, fine // 12]
    if layout == "nested and crossed":
        return [fine, fine // 10, plan]
    if layout == "correlated":
        others = [np.where(rng.random(n) < 0.8, fine % m, rng.integers(0, m, n)) for m in (7, 30)]
        return [fine, *others]
    return [fine, plan, rng.integers(0, 8, n)]


def independent_target(kind, columns, rng):
    effect = sum(rng.normal(size=column.max() + 1)[column] for column in columns)
    if kind == "rare class":
        return 1 * (rng.logistic(effect - rng.choice([3, 5, 8])) > 0)
    if kind == "nearly settled class":
        return 1 * (rng.logistic(10 * effect) > 0)
    if kind == "small counts":
        return rng.poisson(np.exp(effect / 2 - rng.choice([0, 3])))
    if kind == "price":
        return rng.lognormal(size=columns[0].max() + 1).round(2)[columns[0]]
    return {"no noise": effect, "rounded": np.round(effect + rng.normal(0, 0.2, len(effect)))}[kind]


LAYOUTS = ["nested", "nested and crossed", "correlated", "crossed"]
TARGETS = ["rare class", "nearly settled class", "small counts", "price", "no noise", "rounded"]


@pytest.mark.parametrize(("layout", "kind"), list(product(LAYOUTS, TARGETS)))
def test_independent_rows_are_never_taken_for_copies(layout, kind):
    rng = np.random.default_rng(0)
    for n in [200, 500, 1500, 5000] * 8 + [30_000]:
        columns = independent_labels(layout, n, rng)
        y = independent_target(kind, columns, rng)
        assert find_copies(labels(*columns), y) is None, n


COPIED = {
    "thrice": np.arange(1500) % 500,
    "bootstrap": np.random.default_rng(1).integers(0, 500, 500),
    "some": np.arange(600) % 500,
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("target", ["whole", "classes", "continuous"])
@pytest.mark.parametrize("copied", COPIED)
def test_copies_are_found(target, copied):
    rng, rows = np.random.default_rng(0), COPIED[copied]
    x = labels(rng.integers(0, 60, 500), rng.integers(0, 3, 500), rng.integers(18, 80, 500))
    y = rng.normal(0, 5, 500)
    y = {"whole": y.round(), "classes": y > 0, "continuous": y}[target]
    assert find_copies(x, y) is None
    assert len(set(zip(rows, find_copies(x[rows], y[rows]), strict=True))) == len(set(rows))


def test_measurements_show_copies_however_unevenly_a_join_made_them():
    rng = np.random.default_rng(0)
    x, y = Mixed(rng.integers(0, 9, (500, 1)), rng.normal(size=(500, 2))), rng.random(500) < 0.2
    rows = np.repeat(np.arange(500), rng.geometric(0.2, 500))
    assert find_copies(x[rows], y[rows]).max() == 499


def test_a_continuous_target_shows_copies_among_rows_of_few_labels():
    rng, twice = np.random.default_rng(0), np.arange(2000) % 1000
    x, y = labels(rng.integers(0, 20, 1000)), rng.normal(size=1000)
    assert find_copies(x[twice], y[twice]).max() == 999


def test_where_copies_cannot_be_told_a_warning_names_groups():
    rng, thrice = np.random.default_rng(0), np.arange(3000) % 1000
    code = rng.integers(0, 300, 1000)
    for y in (np.sin(code), rng.integers(0, 2, 1000)):
        with pytest.warns(UserWarning, match="groups="):
            assert find_copies(labels(code)[thrice], y[thrice]) is None


def test_copies_that_differ_in_an_id_get_the_warning_and_other_rows_with_one_do_not():
    rng, twice, ids = np.random.default_rng(0), np.arange(1000) % 500, np.arange(1000)
    town, age, y = rng.integers(0, 60, 1000), rng.integers(18, 80, 1000), rng.normal(size=1000)
    with collected() as warnings:
        assert find_copies(labels(town, age, ids), y.round()) is None
    assert not warnings
    with pytest.warns(UserWarning, match="every column but an id.*groups="):
        assert find_copies(labels(town[twice], age[twice], ids), y.round()[twice]) is None


def test_kappa_is_that_of_all_pairs_counted_one_by_one():
    rng = np.random.default_rng(0)
    a = rng.integers(0, 10, 400)
    b = np.where(rng.random(400) < 0.7, a % 3, 5)
    same_a, same_b = ((each[:, None] == each)[np.triu_indices(400, 1)] for each in (a, b))
    expected = (same_b[same_a].mean() - same_b.mean()) / (1 - same_b.mean())
    found = kappa(fingerprints([b], first=1), given=fingerprints([a]))
    assert found == pytest.approx(expected, abs=1e-3)


def test_fingerprints_tell_all_rows_of_a_grid_apart():
    assert distinct(list(np.indices((100, 100, 50)).reshape(3, -1))) == 500_000
    assert distinct([np.array([0.0, -0.0])]) == 1


def branches(n):
    """Four regions, 40 branches within them, three plans, and a rare class."""
    rng = np.random.default_rng(0)
    branch, plan = rng.integers(0, 40, n), rng.integers(0, 3, n)
    chance = 1 / (1 + np.exp(2.8 - rng.normal(0, 0.7, 40)[branch] - 0.3 * plan))
    X = {"region": branch // 10, "branch": branch, "plan": plan}
    return {name: np.char.add("x", c.astype(str)) for name, c in X.items()}, chance, rng


@pytest.mark.slow
@pytest.mark.parametrize("kind", [LEEClassifier, AdditiveClassifier])
def test_nested_labels_and_a_rare_class_reach_the_true_probabilities(kind):
    X, chance, rng = branches(20_000)
    model = kind(random_state=0) if kind is LEEClassifier else kind()
    found = model.fit(X, rng.random(20_000) < chance).predict_proba(X)[:, 1]
    assert np.mean((found - chance) ** 2) < 0.1 * chance.var()


def test_small_counts_are_fitted_as_with_a_group_for_each_row(short_ladder):
    X, rate, rng = branches(5000)
    y, model = rng.poisson(rate), LEERegressor(loss="poisson", random_state=0)
    assert_array_equal(model.fit(X, y).predict(X), model.fit(X, y, groups=range(5000)).predict(X))


@pytest.mark.slow
@pytest.mark.parametrize("model", [LEERegressor(random_state=0), AdditiveRegressor()], ids=str)
def test_a_price_list_is_learned_in_full(model):
    rng = np.random.default_rng(0)
    product = rng.integers(0, 300, 6000)
    X, y = np.column_stack([product, product // 10]), rng.lognormal(2, 0.5, 300)[product]
    assert model.fit(X, y).score(X, y) > 0.995


def test_the_commands_take_independent_rows_for_independent(tmp_path, monkeypatch, short_ladder):
    monkeypatch.chdir(tmp_path)
    X, chance, rng = branches(8000)
    y = np.where(rng.random(8000) < chance, "yes", "no")
    with open("table.csv", "w", newline="") as file:
        csv.writer(file).writerows([[*X, "left"], *zip(*X.values(), y, strict=True)])
    assert main(["fit", "table.csv", "--target", "left"]) == 0
    assert "copies" not in (tmp_path / "results" / "report.html").read_text("utf-8")
    found = minilee.load("results/model.minilee").predict_proba(X)[:, 1]
    assert np.mean((found - chance) ** 2) < 0.25 * chance.var()
    compared = [
        minilee.compare(X, y, methods=["additive"], splits=1, verbose=False, split_by=split_by)
        for split_by in (None, np.arange(8000))
    ]
    assert_allclose(*(each.results[0]["test_loss"] for each in compared), rtol=1e-3)
