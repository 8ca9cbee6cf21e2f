"""Passive gaps, varimax and case weights, each against something independent."""

import json
import pickle
from functools import partial
from itertools import product
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose
from scipy.linalg import eigh, null_space
from scipy.optimize import minimize, nnls
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from minilee import HOMALS, MORALS, PRINCALS, plots

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
ITEMS = [f"q{j + 1}" for j in range(6)]


def survey(seed=0, n=120, gaps=0.0, age=False):
    """Six items of four answers on two traits; and perhaps a number."""
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(n, 2)) @ [[1, 0.3], [0, 1]]
    felt = traits[:, np.arange(6) % 2] + 0.7 * rng.normal(size=(n, 6))
    X = pd.DataFrame(np.digitize(felt, [-1, 0, 1]), columns=ITEMS, dtype=float)
    if age:
        X["age"] = 40 + 5 * traits[:, 0] + 5 * rng.normal(size=n)
    return X.mask(rng.random(X.shape) < gaps)


def homals(**options):
    return HOMALS(categorical=ITEMS, **options)


def princals(**options):
    return PRINCALS(ordinal=ITEMS[:5], categorical=ITEMS, **options)


def with_blanks(X, count):
    return X.reindex(range(-count, len(X))).reset_index(drop=True)


def assert_same_map(one, other):
    assert_allclose(one.eigenvalues_, other.eigenvalues_, atol=1e-8)
    assert_allclose(one.explained_, other.explained_, atol=1e-8)
    assert_allclose([*one.loadings_.values()], [*other.loadings_.values()], atol=1e-7)
    for key, q in one.category_points_.items():
        theirs = other.category_points_[key]
        assert q.labels == theirs.labels and np.array_equal(q.counts, theirs.counts)
        assert_allclose(q.values, theirs.values, atol=1e-7)
    assert str(one.summary()) == str(other.summary())


@pytest.mark.parametrize("age", [False, True])
def test_passive_homals_is_the_dense_eigenproblem_of_its_loss(age):
    X = survey(gaps=0.2, age=age)
    blocks = [pd.get_dummies(X[key]).to_numpy(float) for key in ITEMS]
    blocks += [(X[["age"]] - X.age.mean()).fillna(0).to_numpy()] if age else []
    P, M = sum(G @ np.linalg.pinv(G) for G in blocks), np.diag(X.notna().sum(axis=1) * 1.0)
    centred = null_space(M.diagonal()[None])
    values, vectors = eigh(centred.T @ P @ centred, centred.T @ M @ centred)
    Z = centred @ vectors[:, :-3:-1] * np.sqrt(X.size)  # Z.T M Z = n m I

    model = homals(missing="passive").fit(X)
    assert_allclose(model.eigenvalues_, values[:-3:-1])
    assert_allclose(model.explained_, values[:-3:-1] / values.sum())
    assert_allclose(np.abs(model.object_scores_), np.abs(Z), atol=1e-7)
    assert_allclose(model.transform(X), model.object_scores_, atol=1e-7)
    for key, G in zip(ITEMS, blocks, strict=False):
        centroids = np.linalg.pinv(G) @ model.object_scores_
        assert_allclose(model.quantifications_[key].values, centroids, atol=1e-10)


def test_passive_princals_minimises_its_loss_as_a_general_optimiser_does():
    X = survey(n=60, gaps=0.2, age=True)
    known, (n, m) = X.notna().to_numpy(), X.shape
    codes, age = X[ITEMS].fillna(0).to_numpy(int), X.age.fillna(0).to_numpy()
    root = np.sqrt(known.sum(axis=1))[:, None]

    def loss(H, Z, A):
        return sum(np.sum((Z - np.outer(H[:, j], A[j]))[known[:, j]] ** 2) for j in range(m))

    def solved(steps):
        scores = np.c_[np.zeros(6), steps.reshape(6, 3).cumsum(axis=1)]
        H = np.where(known, np.c_[scores[np.arange(6), codes], age], np.nan)
        H = np.nan_to_num(H - np.nanmean(H, axis=0))
        H *= np.sqrt(n) / np.linalg.norm(H, axis=0)
        Z = np.linalg.svd(H / root, full_matrices=False)[0][:, :2] / root * np.sqrt(n * m)
        return H, Z, H.T @ Z / n

    bounds = [(0, None)] * 15 + [(None, None)] * 3
    best = minimize(lambda steps: loss(*solved(steps)), np.ones(18), bounds=bounds, tol=1e-12)
    model = princals(missing="passive").fit(X)
    assert n * (2 * m - model.eigenvalues_.sum()) == pytest.approx(best.fun, abs=1e-5)
    assert_allclose(np.abs(model.object_scores_), np.abs(solved(best.x)[1]), atol=1e-3)
    assert_allclose(model.transform(X), model.object_scores_, atol=1e-9)
    assert np.all(np.diff(model.losses_) < 1e-12)
    assert model.losses_[-1] == pytest.approx(1 - model.explained_.sum())


@pytest.mark.parametrize(
    ("method", "missing"), [(homals, "passive"), (princals, "passive"), (princals, "impute")]
)
@pytest.mark.parametrize("gaps", [0, 0.1])
def test_blank_rows_change_nothing(method, missing, gaps):
    X = survey(gaps=gaps, age=True)
    padded = method(missing=missing).fit(with_blanks(X, 40))
    plain = method(missing=missing if gaps else "category").fit(X)
    assert_same_map(padded, plain)
    expected = np.r_[np.zeros((40, 2)), plain.object_scores_]
    assert_allclose(padded.object_scores_, expected, atol=1e-7)
    stored = pickle.loads(pickle.dumps(padded)).set_params(missing="category")
    assert_allclose(stored.transform(with_blanks(X, 40)), expected, atol=1e-7)


@pytest.mark.parametrize("method", [homals, princals])
def test_a_new_row_is_placed_by_what_it_answered_though_training_had_no_gap(method):
    X = survey(age=True)
    model, row = method(missing="passive").fit(X), X[:1].assign(q6=np.nan, age=np.nan)
    points = [model.category_points_[key][row[key][0]] for key in ITEMS[:5]]
    expected = np.mean(points, axis=0) / model.eigenvalues_ * (7 if method is princals else 1)
    assert_allclose(model.transform(row)[0], expected, atol=1e-9)
    assert_allclose(model.transform(row.assign(q6="unseen"))[0], expected, atol=1e-9)


@pytest.mark.parametrize("method", [homals, princals])
def test_bad_options_and_empty_columns_are_named(method):
    with pytest.raises(ValueError, match="missing must be one of"):
        method(missing="listwise").fit(survey())
    for key in ("q6", "age"):
        with pytest.raises(ValueError, match=f"column '{key}' is missing in every row"):
            method(missing="passive").fit(survey().assign(**{key: np.nan}))
    with pytest.raises(ValueError, match="missing in every row"):
        method(missing="passive").fit(survey() * np.nan)
    with pytest.raises(ValueError, match="rotation must be one of"):
        princals(rotation="promax").fit(survey())


@pytest.mark.parametrize("blanks", [2, 10, 40, 120, 1000])
@pytest.mark.parametrize(
    "model", [homals(), princals(), princals(p=3, rotation="varimax"), PRINCALS(categorical=[])]
)
def test_a_dimension_of_those_who_skipped_names_the_cure_whatever_their_share(model, blanks):
    with pytest.warns(UserWarning) as seen:
        model.set_params(missing="category").fit(with_blanks(survey(), blanks))
    assert f'pass missing="{type(model)().missing}"' in str(seen[0].message)


@pytest.mark.parametrize("method", [homals, princals])
def test_two_forms_of_equal_length_are_noticed_and_scattered_gaps_are_not(method):
    X = survey(n=400)
    X.loc[:199, ["q1", "q2"]], X.loc[200:, ["q3", "q4"]] = np.nan, np.nan
    with pytest.warns(UserWarning, match="1 mostly separates those who skipped.*pass missing"):
        method(missing="category").fit(X)
    method(missing="category").fit(survey(n=400, gaps=0.1))


def test_passive_homals_says_so_if_a_skipped_page_still_makes_a_dimension():
    X = survey(n=400)
    X.loc[:199, ITEMS[:3]], X.loc[200:390, ITEMS[3:]] = np.nan, np.nan
    with pytest.warns(UserWarning, match="1 mostly separates those who skipped.*drop those rows"):
        homals(missing="passive").fit(X)


@pytest.mark.parametrize(("method", "cure"), [(homals, "drop those rows"), (princals, "impute")])
def test_passive_gaps_say_so_if_rows_with_one_answer_make_a_dimension(method, cure):
    X = survey(n=200).assign(height=np.random.default_rng(1).normal(size=200))
    X.loc[:69, ITEMS] = np.nan
    with pytest.warns(UserWarning, match=f"mostly separates those who skipped.*{cure}"):
        method(missing="passive").fit(X)


@pytest.mark.parametrize("p", [2, 3, 4, 5])
def test_varimax_matches_r(p):
    truth = json.loads((Path(__file__).parents[1] / "reference/varimax.json").read_text())
    model = PRINCALS(p=p, rotation="varimax").fit(np.array(truth["X"]))
    theirs = np.array(truth[str(p)])
    theirs = theirs[:, np.argsort(-np.sum(theirs**2, axis=0))]
    theirs *= np.sign(theirs[np.abs(theirs).argmax(axis=0), range(p)])
    assert_allclose([*model.loadings_.values()], theirs, atol=1e-8, rtol=0)


@pytest.mark.parametrize("missing", ["impute", "category", "passive"])
def test_scores_points_summary_and_plots_turn_with_the_loadings(missing):
    X = survey(gaps=0.05)
    plain, turned = (princals(missing=missing, rotation=how).fit(X) for how in (None, "varimax"))
    before, A = (np.array([*each.loadings_.values()]) for each in (plain, turned))
    T = np.linalg.lstsq(before, A, rcond=None)[0]
    assert_allclose(T.T @ T, np.eye(2), atol=1e-10)
    assert np.abs(before).min() > 0.4 > np.abs(A).min(axis=1).max()
    assert np.abs(A).argmax(axis=1).tolist() in ([0, 1] * 3, [1, 0] * 3)
    assert_allclose(turned.object_scores_, plain.object_scores_ @ T, atol=1e-10)
    assert_allclose(turned.transform(X), turned.object_scores_, atol=1e-9)
    points = [each.category_points_["q1"].values for each in (turned, plain)]
    assert_allclose(points[0], points[1] @ T, atol=1e-10)

    summary, variances = turned.summary(), np.sum(A**2, axis=0)
    assert_allclose(summary.tables["Dimensions"]["eigenvalue"], variances)
    assert "Cronbach's alpha" not in summary.tables["Dimensions"]
    assert "fit its own columns with p=1" in str(summary)
    assert_allclose(summary.tables["Loadings"]["dimension 2"], A[:, 1])
    assert f"eigenvalues were {plain.eigenvalues_[0]:.4f}" in str(summary)
    ax = plots.loading_plot(turned, ["q2"])
    assert_allclose(ax.texts[0].xy, A[1])
    assert f"{turned.explained_[1]:.1%}" in ax.get_ylabel()
    plt.close("all")


def test_varimax_leaves_one_dimension_a_constant_and_an_empty_dimension_alone():
    X = survey()
    assert_allclose(*(princals(p=1, rotation=how).fit_transform(X) for how in (None, "varimax")))
    model = princals(rotation="varimax")
    assert_allclose(model.fit_transform(X), model.fit_transform(X.assign(wave=0.5)), atol=1e-9)
    twice = PRINCALS(rotation="varimax").fit({"a": list("xxyyxy"), "b": list("uuvvuv")})
    assert_allclose(twice.eigenvalues_, [2, 0], atol=1e-12)


@pytest.fixture(scope="module")
def tallied():
    """A table, whole weights, and the rows that they stand for. One label has only weight 0."""
    X, weights = survey(gaps=0.05, age=True), np.random.default_rng(0).integers(0, 4, 120)
    X.loc[weights.argmin(), "q6"] = 9
    return X, weights, np.repeat(np.arange(120), weights)


@pytest.mark.filterwarnings("ignore:.*dimension")
@pytest.mark.parametrize(
    ("method", "missing"),
    [
        *product([homals], ["passive", "category"]),
        *product(
            [princals, partial(princals, rotation="varimax")], ["impute", "passive", "category"]
        ),
    ],
)
def test_whole_weights_on_a_map_are_repeated_rows(method, missing, tallied):
    X, weights, rows = tallied
    weighed = method(missing=missing).fit(X, sample_weight=weights)
    repeated = method(missing=missing).fit(X.iloc[rows])
    assert_same_map(weighed, repeated)
    assert_allclose(weighed.object_scores_, repeated.transform(X), atol=1e-6)
    for factor in (1e-9, 1e9):
        scaled = method(missing=missing).fit_transform(X, sample_weight=weights * factor)
        assert_allclose(scaled, weighed.object_scores_, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {"copies": 2}, {"response_order": [0, 1, 2, 3, 4]}])
def test_whole_weights_in_morals_are_repeated_rows(options, tallied):
    X, weights, rows = tallied
    y = np.digitize(survey().sum(axis=1) + np.arange(120) % 5, [6, 9, 12, 15]) * 1.0
    make = lambda: MORALS(ordinal=ITEMS[:2], categorical=ITEMS, **options)  # noqa: E731
    weighed = make().fit(X, np.where(weights > 0, y, np.nan), sample_weight=weights)
    repeated = make().fit(X.iloc[rows], y[rows])
    assert_allclose(weighed.predict(X), repeated.predict(X), atol=1e-7)
    assert_allclose(weighed.transform(X), repeated.transform(X), atol=1e-6)
    assert str(weighed.summary()) == str(repeated.summary())
    assert weighed.score(X, y, sample_weight=weights) == pytest.approx(repeated.r2_)


def test_fractional_weights_in_morals_are_weighted_least_squares():
    X, rng = survey(), np.random.default_rng(0)
    y, weights = X.q1 + X.q2**2 + rng.normal(size=120), rng.exponential(size=120)
    steps = 1.0 * np.hstack([X[[key]].to_numpy() > np.arange(3) for key in ("q1", "q2")])
    design, root = np.c_[steps, np.ones(120), -np.ones(120)], np.sqrt(weights)
    model = MORALS(ordinal=["q1", "q2"]).fit(X[["q1", "q2"]], y, weights)
    assert_allclose(model.predict(X), design @ nnls(design * root[:, None], y * root)[0], atol=1e-7)


def test_the_bootstrap_counts_whole_weights_as_rows_and_others_as_ratios():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 1))
    y = X[:, 0] + 2 * rng.normal(size=100)

    def error(weight):
        summary = MORALS().fit(X, y, weight).summary(bootstrap=200)
        return summary.tables["Coefficients"]["standard error"][0]

    assert error(100) == pytest.approx(error(None) / 10, rel=0.2)
    assert error(100.5) == pytest.approx(error(None))


@pytest.mark.parametrize("model", [MORALS(categorical=[]), HOMALS(categorical=[]), princals()])
def test_bad_weights_are_refused_and_an_error_names_the_users_own_row(model):
    X, y, weights = survey(age=True), np.arange(120.0), np.ones(120)
    for bad, cause in ((-weights, "0 or more"), (weights[1:], "pair up"), (0 * weights, "zero")):
        with pytest.raises(ValueError, match=cause):
            model.fit(X, y, bad)
    weights[:5], X.loc[7, "age"] = 0, np.inf
    with pytest.raises(ValueError, match="in row 7"):
        model.fit(X, y, weights)


def test_a_pipeline_routes_weights_here_only_if_asked(tallied):
    X, weights, y = survey(), tallied[1], np.arange(120.0)
    with sklearn.config_context(enable_metadata_routing=True):
        ridge = Ridge().set_fit_request(sample_weight=True)
        for step, used in (
            (homals(), None),
            (homals().set_fit_request(sample_weight=True), weights),
        ):
            make_pipeline(step, ridge).fit(X, y, sample_weight=weights)
            assert_allclose(step.eigenvalues_, homals().fit(X, None, used).eigenvalues_)
