"""Conformal intervals: the textbook's order statistics, and coverage where the shape is odd."""

import numpy as np
import pytest

from minilee import LEERegressor
from minilee.evaluation.conformal import upper_quantile

pytestmark = pytest.mark.filterwarnings("ignore:the fit is no better")
N, NEW = 6000, slice(6000, None)


def covers(model, X, y, level, exposure=None):
    low, high = model.predict_interval(X, level, exposure).T
    return (low <= y) & (y <= high)


@pytest.mark.parametrize(("n", "tail"), [(19, 0.05), (100, 0.05), (199, 0.005), (57, 0.25)])
def test_a_quantile_is_the_order_statistic_of_split_conformal_prediction(n, tail):
    scores = np.random.default_rng(0).normal(size=n)
    rank = int(np.ceil(round((n + 1) * (1 - tail), 9)))
    assert upper_quantile(scores, np.ones(n), tail) == np.sort(scores)[rank - 1]


def test_weights_weight_the_quantile():
    scores, weights = np.arange(1000.0), np.repeat([9.0, 1.0], 500)
    assert upper_quantile(scores, weights, 0.1) == pytest.approx(500, abs=2)


@pytest.fixture
def zones(short_ladder):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 30, (N + 20_000, 1))
    return X, np.linspace(-1, 1, 30)[X[:, 0]], rng


def test_exponential_amounts_over_several_orders_are_covered_at_every_level(zones):
    X, effect, rng = zones
    y = rng.exponential(100**effect)
    model = LEERegressor(loss="gamma", random_state=0).fit(X[:N], y[:N])
    assert np.mean(y[:N] / model.predict(X[:N])) == pytest.approx(1)
    for level in (0.5, 0.8, 0.95):
        assert covers(model, X[NEW], y[NEW], level).mean() == pytest.approx(level, abs=0.04)


def test_rare_claims_given_as_rates_are_covered_at_99_percent(zones):
    X, effect, rng = zones
    years = rng.uniform(0.1, 1, len(X))
    y = rng.poisson(0.06 * np.exp(effect / 2) * years) / years
    model = LEERegressor(loss="poisson", random_state=0).fit(X[:N], y[:N])
    assert covers(model, X[NEW], y[NEW], 0.99).mean() > 0.988


def test_zeros_are_not_shut_out_where_the_mean_is_high(zones):
    X, effect, rng = zones
    y = rng.poisson(30 * np.exp(effect)) * (rng.random(len(X)) < 0.8)
    model = LEERegressor(loss="poisson", random_state=0).fit(X[:N], y[:N])
    assert covers(model, X[NEW], y[NEW], 0.9)[effect[NEW] > 0.7].mean() > 0.88


@pytest.mark.parametrize("epochs", [None, 100])
@pytest.mark.filterwarnings("ignore:no rows were held out")
def test_one_event_in_a_tiny_exposure_leaves_the_other_rows_unharmed(zones, epochs):
    X, effect, rng = zones
    y, years = rng.poisson(2 * np.exp(effect)), np.ones(1000)
    y[0], years[0] = 1, 1e-6
    model = LEERegressor(loss="poisson", epochs=epochs, random_state=0)
    model.fit(X[:1000], y[:1000], exposure=years)
    assert 0.89 < covers(model, X[NEW], y[NEW], 0.9).mean() < 0.98
    mean, deviation = model.predict(X[NEW], return_std=True)
    assert np.mean(deviation**2 / mean) == pytest.approx(1, abs=0.3)


def test_each_third_of_the_predictions_is_covered_though_the_skew_turns(zones):
    X, effect, rng = zones
    y = 10 * effect + np.sign(effect) * (rng.exponential(size=len(X)) - 1)
    model = LEERegressor(random_state=0).fit(X[N:], y[N:])  # each third needs many scores
    inside, third = covers(model, X[:N], y[:N], 0.9), X[:N, 0] // 10
    assert all(0.86 < inside[third == each].mean() < 0.94 for each in range(3))


def test_too_few_scores_for_a_level_give_a_warning_and_a_wider_interval(zones):
    X, effect, rng = zones
    model = LEERegressor(random_state=0).fit(X[:60], rng.normal(effect[:60]))
    narrow = model.predict_interval(X[:60], 0.95)
    with pytest.warns(UserWarning, match="60 held-out rows are too few .* far too small"):
        wide = model.predict_interval(X[:60], 0.99)
    assert np.all(wide[:, 0] <= narrow[:, 0]) and np.all(narrow[:, 1] <= wide[:, 1])


@pytest.mark.parametrize("n", [200, 450, 520])
def test_a_noisier_quarter_is_covered_in_a_table_of_any_size(n, short_ladder):
    rng = np.random.default_rng(1)
    noisy, x = rng.random(n + 5000) < 0.25, rng.normal(size=n + 5000)
    X, y = np.column_stack([noisy, x]), rng.normal(2 * x, np.where(noisy, 5, 1))
    model = LEERegressor(categorical=[0], random_state=0).fit(X[:n], y[:n])
    inside = covers(model, X[n:], y[n:], 0.9)
    assert 0.8 < inside[noisy[n:]].mean() < 0.98 and 0.8 < inside[~noisy[n:]].mean() < 0.97
