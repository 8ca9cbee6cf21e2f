import json
import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from minilee import HOMALS, MORALS, PRINCALS, LEERegressor, order_indicators, read_csv
from minilee.methods.scaling import burt, directions
from minilee.util import progress

REFERENCE = Path(__file__).parents[1] / "reference"


def gifi_case(name):
    about = json.loads((REFERENCE / f"{name}.json").read_text())
    table = read_csv(REFERENCE / about["csv"])
    orders = {each["name"]: each["order"] for each in about["columns"] if "order" in each}
    return table, table.pop("y", None), orders, about["reference"]


def assert_same_tables(ours, theirs):
    assert list(ours) == list(theirs)
    for name, rows in theirs.items():
        assert_allclose(
            [ours[name][label] for label in rows], np.vstack([*rows.values()]), atol=1e-5
        )


def random_table(seed, n=120, sizes=(3, 5, 8)):
    rng = np.random.default_rng(seed)
    common = rng.integers(0, 8, n)  # the columns are related, or one sweep would be enough
    X = np.column_stack(
        [np.where(rng.random(n) < 0.3, common % k, rng.integers(0, k, n)) for k in sizes]
    )
    return X, sum(rng.normal(size=k)[x] for k, x in zip(sizes, X.T, strict=True)) + rng.normal(
        size=n
    )


def dummies(X):
    return np.hstack([column[:, None] == np.unique(column) for column in X.T]).astype(float)


def least_squares(design, y):
    return design @ np.linalg.lstsq(design, y, rcond=None)[0]


@pytest.mark.parametrize("name", ["a2_shops", "b2_flats", "c2_ratings"])
def test_morals_matches_gifi(name):
    X, y, orders, truth = gifi_case(name)
    model = MORALS(response_order=orders.pop("y", None), ordinal=orders).fit(X, y)
    assert model.r2_ == pytest.approx(truth["r_squared"], abs=1e-8)
    assert model.score(X, y) == pytest.approx(model.r2_, abs=1e-8)
    assert_allclose(model.coef_, list(truth["beta"].values()), atol=1e-5)
    assert_same_tables(model.quantifications_, truth["quantifications"])
    standardised = truth["fitted_standardised_first10"]
    assert_allclose(model.transform(X)[:10] @ model.coef_, standardised, atol=1e-5)
    assert_allclose(model.predict(X)[:10], truth.get("fitted_first10", standardised), atol=1e-5)
    assert np.all(np.diff(model.losses_) < 1e-12)
    if "response_quantification" in truth:
        assert_same_tables(
            {"y": model.response_quantifications_}, {"y": truth["response_quantification"]}
        )


def test_homals_matches_gifi():
    X, _, _, truth = gifi_case("d2_survey")
    model = HOMALS(p=2).fit(X)
    assert_allclose(model.eigenvalues_, truth["eigenvalues"], atol=1e-8, rtol=0)
    assert model.losses_[-1] == pytest.approx(truth["loss"], abs=1e-8)
    assert_same_tables(model.quantifications_, truth["quantifications"])
    assert_allclose(
        [*model.discrimination_.values()], [*truth["discrimination"].values()], atol=1e-5
    )
    assert_allclose(model.object_scores_[:10], truth["object_scores_first10"], atol=1e-5)
    assert_allclose(model.transform(X), model.object_scores_, atol=1e-8)


def test_a_copy_lifts_the_order_constraint_and_nothing_more():
    X, y, orders, _ = gifi_case("b2_flats")
    model = MORALS(ordinal=orders, copies=3).fit(X, y)
    assert model.r2_ == pytest.approx(0.727961347849, abs=1e-8)
    assert_allclose(model.predict(X), MORALS().fit(X, y).predict(X), atol=1e-8)
    assert model.coef_.shape == (9,) and model.transform(X).shape == (300, 9)
    assert all(np.all(np.diff(q.values[:, 0]) >= 0) for q in model.quantifications_.values())


@pytest.mark.parametrize("seed", range(8))
def test_nominal_morals_is_least_squares_on_dummies_and_numbers(seed):
    X, y = random_table(seed)
    number = np.random.default_rng(seed).normal(size=len(y)) + X[:, 0]
    table = np.column_stack([X[:, 0], number, X[:, 1:]])
    model = MORALS(categorical=[0, 2, 3]).fit(table, y)
    assert_allclose(model.predict(table), least_squares(np.c_[dummies(X), number], y), atol=1e-7)
    assert_allclose(model.transform(table).std(axis=0), 1)
    assert_allclose(model.transform(table)[:, 1], (number - number.mean()) / number.std())


@pytest.mark.parametrize("seed", range(12))
def test_ordinal_morals_is_the_best_nnls_on_order_indicators(seed):
    X, y = random_table(seed)
    orders = {j: list(range(k)) for j, k in enumerate((3, 5, 8))}
    blocks = [order_indicators(X[:, j], order) for j, order in orders.items()]
    errors = []
    for signs in product((1, -1), repeat=3):
        design = np.hstack([sign * block for sign, block in zip(signs, blocks, strict=True)])
        errors.append(nnls(design - design.mean(axis=0), y - y.mean())[1] ** 2)
    r2 = 1 - min(errors) / (len(y) * y.var())
    assert MORALS(ordinal=orders).fit(X, y).r2_ == pytest.approx(r2, abs=1e-8)


def test_many_ordinal_predictors_find_their_directions():
    rng = np.random.default_rng(0)
    X, signs = rng.integers(0, 4, (400, 8)), np.array([1, -1] * 4)
    model = MORALS(ordinal=dict.fromkeys(range(8), range(4))).fit(X, X**2 @ signs)
    assert model.r2_ == pytest.approx(1) and np.array_equal(np.sign(model.coef_), signs)


def test_an_absent_level_is_interpolated_and_a_missing_one_is_free():
    X, y = {"size": ["S", "S", "L", "L", None, None]}, [0, 2, 4, 6, -9, -9]
    model = MORALS(ordinal={"size": ["S", "M", "L", "XL"]}).fit(X, y)
    assert_allclose(model.predict({"size": ["M", "XL", None, "?"]}), [3, 5, -9, -1], atol=1e-9)


@pytest.mark.parametrize("seed", range(8))
def test_homals_is_the_svd_of_the_scaled_indicators(seed):
    X, _ = random_table(seed)
    G = dummies(X)
    U, S, _ = np.linalg.svd((G - G.mean(axis=0)) / np.sqrt(3 * G.sum(axis=0)), full_matrices=False)
    model = HOMALS(p=3).fit(X)
    assert_allclose(model.eigenvalues_, S[:3] ** 2, atol=1e-10)
    assert_allclose(np.abs(model.object_scores_), np.abs(U[:, :3]) * np.sqrt(len(X)), atol=1e-6)


def test_homals_on_numbers_is_principal_components():
    X = np.random.default_rng(0).normal(size=(50, 4)).cumsum(axis=1)
    assert_allclose(HOMALS().fit(X).eigenvalues_, np.linalg.eigvalsh(np.corrcoef(X.T))[:1:-1] / 4)


def test_lee_with_no_hidden_layer_reaches_the_morals_fit():
    X, y, _, _ = gifi_case("a2_shops")
    options = {"p": 2, "hidden": (), "prior": False, "batch_size": 300, "epochs": 3000}
    lee, morals = LEERegressor(**options, random_state=0).fit(X, y), MORALS().fit(X, y)
    assert lee.score(X, y) == pytest.approx(morals.r2_, abs=1e-4)
    ours, theirs = (model.quantifications_["district"].values[:, 0] for model in (lee, morals))
    assert abs(np.corrcoef(ours, theirs)[0, 1]) > 0.9999


@pytest.mark.parametrize("method", [MORALS, HOMALS, PRINCALS])
def test_the_cap_on_sweeps_gives_a_warning(method):
    with pytest.warns(UserWarning, match="still moving after 2 sweeps"):
        method(max_iter=2).fit(*random_table(0))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MORALS(ordinal={"size": ["S"]}), "holds 'L', which is not in its order"),
        (MORALS(ordinal={"sise": ["S", "L"]}), "did you mean 'size'"),
        (MORALS(ordinal={"size": {"S", "L"}}), "must be a list"),
        (MORALS(ordinal=["size"]), "must give each order"),
        (MORALS(response_order=[1]), "the response holds '2'"),
        (HOMALS(p=2), "at most 1 dimensions"),
    ],
)
def test_a_bad_order_or_dimension_is_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit({"size": ["S", "L", "L"]}, [1, 2, 2])


def test_homals_keeps_its_scores_orthonormal_beyond_the_rank_of_the_table():
    twice = {"a": list("xxyyzzxy"), "b": list("xxyyzzxy")}
    model = HOMALS(p=4).fit(twice)
    Z = model.object_scores_
    assert_allclose(model.eigenvalues_, [1, 1, 0, 0], atol=1e-12)
    assert_allclose(Z.T @ Z, 8 * np.eye(4), atol=1e-10)
    assert_allclose(Z.mean(axis=0), 0, atol=1e-12)


def homals_by_svd(X, numbers):
    G = dummies(X)
    scaled = np.c_[(G - G.mean(axis=0)) / np.sqrt(G.sum(axis=0)), numbers - numbers.mean(axis=0)]
    scaled[:, G.shape[1] :] /= np.linalg.norm(scaled[:, G.shape[1] :], axis=0)
    U, S, _ = np.linalg.svd(scaled, full_matrices=False)
    return U * np.sqrt(len(X)), S**2 / (X.shape[1] + numbers.shape[1])


@pytest.mark.filterwarnings("ignore:dimension . only isolates")
@pytest.mark.parametrize("built", [False, True])
@pytest.mark.parametrize(
    ("sizes", "width", "p"),
    [((30, 5, 8), 2, 3), ((30, 2), 0, 3), ((9,), 1, 1), ((9,), 0, 2), ((4, 4, 4), 0, 9)],
)
def test_every_route_of_homals_finds_the_largest_eigenvalues(sizes, width, p, built, monkeypatch):
    monkeypatch.setattr(burt._Burt, "_worth_building", lambda self: built)
    X, _ = random_table(1, sizes=sizes)
    numbers = np.random.default_rng(0).normal(size=(len(X), width)) + X[:, :1] % 3
    model = HOMALS(p=p, categorical=range(len(sizes))).fit(np.c_[X, numbers])
    _, eigenvalues = homals_by_svd(X, numbers)
    assert_allclose(model.eigenvalues_, eigenvalues[:p], atol=1e-10)
    assert_allclose(model.explained_, eigenvalues[:p] / eigenvalues.sum(), atol=1e-10)
    assert_allclose(model.transform(np.c_[X, numbers]), model.object_scores_, atol=1e-7)
    assert np.all(np.diff(model.losses_) < 1e-12)


def correlated_items(seed, n, m):
    rng = np.random.default_rng(seed)
    trait = rng.normal(size=(n, 1))
    X = np.digitize(trait * rng.choice([-1, 1], m) + rng.normal(size=(n, m)), [-1, 0, 1])
    return X, trait[:, 0] + rng.normal(size=n)


@pytest.mark.parametrize("seed", range(3))
def test_no_single_turn_improves_a_long_questionnaire(seed):
    X, y = correlated_items(seed, 150, 16)
    model = MORALS(ordinal=range(16)).fit(X, y)
    blocks = [order_indicators(column, range(4)) for column in X.T]

    def r2(signs):
        design = np.hstack([sign * block for sign, block in zip(signs, blocks, strict=True)])
        return 1 - nnls(design - design.mean(axis=0), y - y.mean())[1] ** 2 / (len(y) * y.var())

    signs = np.where(model.coef_ < 0, -1, 1)
    assert model.r2_ == pytest.approx(r2(signs), abs=1e-8)
    assert max(r2(signs * turn) for turn in 1 - 2 * np.eye(16)) < model.r2_ + 1e-8


def test_turning_one_at_a_time_also_fits_an_ordinal_response(monkeypatch):
    X, y, orders, truth = gifi_case("c2_ratings")
    monkeypatch.setattr(directions, "FEW", 0)
    model = MORALS(response_order=orders.pop("y"), ordinal=orders).fit(X, y)
    assert model.r2_ == pytest.approx(truth["r_squared"], abs=1e-8)


@pytest.mark.parametrize("name", ["b2_flats", "c2_ratings"])
def test_pratts_importance_is_coefficient_times_correlation_over_r_squared(name):
    X, y, orders, truth = gifi_case(name)
    model = MORALS(response_order=orders.pop("y", None), ordinal=orders).fit(X, y)
    t = [truth["response_quantification"][a] for a in y] if model.response_order else y
    r = np.corrcoef(np.c_[t, model.transform(X)].T)[0, 1:]
    table = model.summary().tables["Coefficients"]
    assert table["column"] == list(X) and f"R² = {model.r2_:.4f}" in str(model.summary())
    assert_allclose(table["importance"], model.coef_ * r / truth["r_squared"], atol=1e-5)


def test_bootstrap_errors_match_the_spread_over_new_samples():
    def fitted(seed):
        rng = np.random.default_rng(seed)
        w, size, zone = rng.normal(size=200), *rng.integers(0, 4, (2, 200))
        zone[0] = 9  # a category that many resamples lack
        y = 2 * w - size + zone % 2 + rng.normal(size=200)
        return MORALS(ordinal=["size"], categorical=["zone"]).fit(
            {"w": w, "size": size, "zone": zone}, y
        )

    tables = [fitted(seed).summary().tables["Coefficients"] for seed in range(100)]
    table = fitted(100).summary(bootstrap=150).tables["Coefficients"]
    for name, error in (("coefficient", "standard error"), ("importance", "its standard error")):
        assert_allclose(table[error], np.std([each[name] for each in tables], axis=0), rtol=0.3)


def test_a_pickle_of_morals_holds_no_rows_and_still_has_a_summary():
    model = MORALS().fit(*random_table(0, n=5000))
    stored = pickle.dumps(model)
    assert len(stored) < 5000 and str(pickle.loads(stored).summary()) == str(model.summary())
    with pytest.raises(ValueError, match="fit it again"):
        pickle.loads(stored).summary(bootstrap=10)


@pytest.mark.parametrize("method", [MORALS, HOMALS, PRINCALS])
def test_a_fit_that_lasts_shows_progress(method, monkeypatch, capsys):
    method().fit(*random_table(0))
    clock = iter(range(0, 10**9, 10))
    monkeypatch.setattr(progress, "time", type("Slow", (), {"monotonic": lambda: next(clock)}))
    method(verbose=False).fit(*random_table(0))
    assert capsys.readouterr().err == ""
    method().fit(*random_table(0))
    assert f"fitting {method.__name__}: 100%" in capsys.readouterr().err
