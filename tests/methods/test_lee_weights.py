"""Weights, exposures, counts and amounts, against closed forms."""

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import accuracy_score, mean_poisson_deviance, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from minilee import AdditiveClassifier, LEEClassifier, LEERegressor
from minilee.core import Gamma

pytestmark = pytest.mark.filterwarnings("ignore:the fit is no better")


def disputed(n=2000):
    """In group a the heavy rows say 1, and in b the light ones: weighted means of 0.9 and 0.1."""
    X, y = np.array(["a", "a", "b", "b"] * (n // 4))[:, None], np.arange(n) % 2
    return X, y, np.tile([1.0, 9.0, 9.0, 1.0], n // 4)


@pytest.mark.parametrize("engine", ["fused", "numpy"])
@pytest.mark.parametrize("loss", ["squared", "poisson", "gamma", "classes"])
def test_a_fit_reaches_the_weighted_means(loss, engine):
    X, y, weights = disputed()
    options = {"epochs": 40, "engine": engine, "random_state": 0}
    if loss == "classes":
        found = LEEClassifier(**options).fit(X, y, weights).predict_proba([["a"], ["b"]])[:, 1]
    else:
        found = (
            LEERegressor(loss=loss, **options).fit(X, y + 1, weights).predict([["a"], ["b"]]) - 1
        )
    assert_allclose(found, [0.9, 0.1], atol=0.03)


def test_only_the_ratios_of_weights_count_and_counts_are_their_sums(short_ladder):
    X, y, weights = disputed(400)
    small, large = (LEERegressor(random_state=0).fit(X, y, weights * f) for f in (1, 2.0**40))
    assert_array_equal(small.predict_interval(X), large.predict_interval(X))
    assert_array_equal(small.quantifications_[0].counts, [1000, 1000])
    plain, even = (LEERegressor(random_state=0).fit(X, y, w) for w in (None, np.full(400, 3)))
    assert_array_equal(plain.predict(X), even.predict(X))


def test_a_row_of_weight_0_is_absent(short_ladder):
    X, y, weights = disputed(400)
    more = np.vstack([[["ghost"]], X]), np.append(np.nan, y), np.append(0, weights)
    without, with_it = (LEERegressor(random_state=0).fit(*each) for each in ((X, y, weights), more))
    assert with_it.quantifications_[0].labels == ["a", "b"]
    assert_array_equal(with_it.predict_interval(X), without.predict_interval(X))
    more[1][7] = np.nan
    with pytest.raises(ValueError, match="row 7"):
        LEERegressor().fit(*more)


@pytest.mark.parametrize(
    ("kind", "metric"), [(LEERegressor, r2_score), (LEEClassifier, accuracy_score)]
)
def test_weights_pass_through_score_a_pipeline_and_a_grid_search(kind, metric):
    X, y, weights = disputed(800)
    model, grid = kind(epochs=30, random_state=0), {"p": [1, 2]}
    expected = metric(y, sklearn.clone(model).fit(X, y, weights).predict(X), sample_weight=weights)
    assert expected > 0.6
    pipeline = make_pipeline(model).fit(
        X, y, **{f"{kind.__name__.lower()}__sample_weight": weights}
    )
    assert pipeline.score(X, y, sample_weight=weights) == pytest.approx(expected)
    assert GridSearchCV(model, grid, cv=2).fit(X, y, sample_weight=weights).best_score_ > 0.6
    with sklearn.config_context(enable_metadata_routing=True):
        model.set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        assert GridSearchCV(model, grid, cv=2).fit(X, y, sample_weight=weights).best_score_ > 0.6


def policies(n, seed):
    rng = np.random.default_rng(seed)
    zone, age, years = rng.integers(0, 100, n), rng.normal(size=n), rng.uniform(0.2, 8, n)
    rate = 3 * np.exp(np.random.default_rng(9).normal(0, 0.5, 100)[zone] - 0.3 * age)
    return {"zone": zone.astype(str), "age": age}, rate, years, rng


def test_counts_with_exposure_reach_the_true_rates_and_the_observed_total():
    X, rate, years, rng = policies(8000, 0)
    y = rng.poisson(rate * years)
    model = LEERegressor(loss="poisson", random_state=0).fit(X, y, exposure=years)
    assert model.predict(X, exposure=years).sum() == pytest.approx(y.sum())
    X, rate, years, rng = policies(8000, 1)
    y, predicted = rng.poisson(rate * years), model.predict(X, exposure=years)
    assert_allclose(predicted, model.predict(X) * years)
    assert mean_poisson_deviance(y, predicted) < 1.05 * mean_poisson_deviance(y, rate * years)
    low, high = model.predict_interval(X, exposure=years).T
    assert low.min() >= 0 and not np.any(high % 1)
    assert 0.89 < np.mean((low <= y) & (y <= high)) < 0.96  # whole numbers cover a little more


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
def test_intervals_follow_a_skewed_and_wide_spread(loss):
    def draw(seed):
        X, rate, _, rng = policies(8000, seed)
        y = rng.gamma(2, 50 * rate)
        return X, rng.poisson(y) if loss == "poisson" else y

    (X, y), (X_new, y_new) = draw(0), draw(1)
    model = LEERegressor(loss=loss, random_state=0).fit(X, y)
    balance = (
        y.sum() / model.predict(X).sum() if loss == "poisson" else np.mean(y / model.predict(X))
    )
    assert balance == pytest.approx(1)
    low, high = model.predict_interval(X_new).T
    assert 0.025 < np.mean(y_new < low) < 0.075 and 0.025 < np.mean(y_new > high) < 0.075


@pytest.mark.parametrize(
    ("loss", "name", "value", "message"),
    [
        ("poisson", "y", -1, "y is -1 in row 3"),
        ("gamma", "y", 0, "y is 0 in row 3"),
        ("squared", "sample_weight", -2, "sample_weight is -2 in row 3"),
        ("squared", "sample_weight", np.nan, "sample_weight is missing .* in row 3"),
        ("poisson", "sample_weight", np.inf, "sample_weight .* row 3"),
        ("poisson", "exposure", 0, "exposure is 0 in row 3"),
        ("poisson", "exposure", -1, "exposure is -1 in row 3"),
        ("squared", "exposure", 1, 'needs loss="poisson"'),
    ],
)
def test_a_bad_value_is_named_with_its_row(loss, name, value, message):
    given = {"y": np.arange(1.0, 7), name: np.ones(6)}
    given[name][3] = value
    with pytest.raises(ValueError, match=message):
        LEERegressor(loss=loss).fit({"x": list("ababab")}, **given)


def test_the_deviation_of_a_very_skewed_amount_is_its_deviation():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 10, (10_000, 1))
    model = LEERegressor(loss="gamma", random_state=0).fit(X, rng.gamma(0.25, 1 + X[:, 0]))
    mean, deviation = model.predict(X, return_std=True)
    assert np.mean(deviation / mean) == pytest.approx(0.25**-0.5, rel=0.15)


@pytest.mark.filterwarnings("ignore:no rows were held out")
@pytest.mark.parametrize("prior", [True, False])
def test_a_likelihood_of_ones_own_gets_intervals_from_its_errors(prior):
    class Cold(Gamma):
        name = "cold gamma"

        def temperature(self, mean_loss):
            return 1.0

    rng = np.random.default_rng(0)
    X = rng.integers(0, 5, (3000, 1))
    y = rng.gamma(100, 1 + X[:, 0])
    model = LEERegressor(loss=Cold.name, prior=prior, epochs=40, random_state=0).fit(X, y)
    low, high = model.predict_interval(X).T
    assert 0.86 < np.mean((low <= y) & (y <= high)) < 0.95


def districts(most):
    """A yes row and a no row for each of 40 districts, with their counts."""
    rng = np.random.default_rng(0)
    trials = rng.integers(most // 10, most, 40)
    yes = rng.binomial(trials, rng.uniform(0.1, 0.7, 40))
    return np.arange(80)[:, None] % 40, np.repeat([1, 0], 40), np.append(yes, trials - yes)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("model", [LEEClassifier(random_state=0), AdditiveClassifier()], ids=str)
@pytest.mark.parametrize(("most", "gap"), [(2000, 0.03), (2_000_000, 0.01)])
def test_tallies_give_each_district_its_own_share(model, most, gap, monkeypatch):
    monkeypatch.setattr("minilee.methods.common.tallies.MOST_ROWS", 50_000)
    X, y, counts = districts(most)
    found = model.fit(X, y, counts).predict_proba(X[:40])[:, 1]
    assert_allclose(found, counts[:40] / (counts[:40] + counts[40:]), atol=gap)


def test_tallies_are_their_rows_repeated(short_ladder):
    X, y, counts = districts(100)
    rows, model = np.repeat(np.arange(80), counts), LEEClassifier(random_state=0)
    assert model.fit_transform(X, y, counts).shape == (80, 4)
    assert_allclose(model.predict_proba(X), model.fit(X[rows], y[rows]).predict_proba(X), 1e-6)


@pytest.mark.parametrize("change", ["fractions", "a cell and class twice", "one class in most"])
def test_other_weights_stay_ratios(change):
    X, y, weights = districts(100)
    if change == "fractions":
        weights = weights + 1 / 3
    elif change == "a cell and class twice":
        X[1] = X[0]
    else:
        X[:25, 0] += 40
    small, large = (AdditiveClassifier().fit(X, y, weights * f).predict_proba(X) for f in (1, 64))
    assert_allclose(small, large)
