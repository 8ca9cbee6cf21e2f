"""What the additive model makes of a few categories, of awkward numbers, and of gaps."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from minilee import AdditiveClassifier, AdditiveRegressor
from minilee.methods.additive.knots import choose_knots


def test_a_farm_of_one_row_is_shrunk_but_its_bounds_allow_for_that_row():
    rng = np.random.default_rng(7)
    farm = np.r_[np.repeat(np.arange(9), 30), 9]
    y = np.append(rng.normal(rng.normal(0, 0.3, 9)[farm[:-1]]), 3)
    model = AdditiveRegressor(categorical=[0]).fit(farm[:, None], y)
    ratio = (model.deviations_[0] / model.noise_) ** 2
    blup = model.quantifications_[0].unseen[0] + model.base_
    blup += (3 - blup) * ratio / (1 + ratio)
    assert model.predict([[9]])[0] == pytest.approx(blup, abs=0.03) and blup < 0.6
    effects = model.effects(0)
    assert effects.low[9] < 0 < effects.values[9] < 3 < effects.high[9]


def test_shrinking_does_not_jump_with_the_number_of_categories():
    kept = []
    for k in range(5, 17):
        means = np.arange(k) / np.arange(k).std(ddof=1) * 0.5
        y = (means[:, None] + np.linspace(-1.6, 1.6, 10)).ravel()
        X = np.repeat(np.arange(k), 10)[:, None]
        effects = AdditiveRegressor(categorical=[0]).fit(X, y).effects(0).values
        kept.append(np.ptp(effects) / np.ptp(means))
    assert min(kept) > 0.5 and max(kept) < 0.8 and np.abs(np.diff(kept)).max() < 0.05


@pytest.mark.slow
@pytest.mark.parametrize("k", [5, 12])
def test_the_bounds_of_one_category_that_alone_differs_cover(k):
    rng = np.random.default_rng(0)
    X = np.arange(30 * k)[:, None] % k
    covered = []
    for difference in np.linspace(0.2, 0.9, 150):
        y = rng.normal(difference * (X[:, 0] == 0))
        effects = AdditiveRegressor(categorical=[0]).fit(X, y).effects(0)
        covered.append(effects.low[0] <= difference * (1 - 1 / k) <= effects.high[0])
    assert 0.85 <= np.mean(covered) <= 0.97


@pytest.mark.parametrize("share", [0.04, 0.6])
@pytest.mark.parametrize("signs", [[1], [-1], [1, -1]])
def test_a_heap_at_zero_differs_from_all_other_values(share, signs):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(5000) < share, rng.lognormal(6, 1, 5000), 0) * rng.choice(signs, 5000)
    model = AdditiveRegressor().fit(x[:, None], rng.normal(10 * (x != 0)))
    assert_allclose(model.predict(x[:, None]), 10 * (x != 0), atol=1)
    assert_allclose(model.predict([[0], [400 * signs[0]]]), [0, 10], atol=0.3)


@pytest.mark.parametrize("far", [[9999], [-999] * 40, [-1e9, 997, 998, 999]])
@pytest.mark.parametrize("decimals", [0, 6])
def test_far_values_leave_the_line_of_the_others_alone(far, decimals):
    rng = np.random.default_rng(1)
    x = rng.uniform(0, 10, 600).round(decimals)
    y = rng.normal(2 * x)
    x[: len(far)] = far
    model = AdditiveRegressor().fit(x[:, None], y)
    grid = np.linspace(0.1, 9.9, 15)
    assert_allclose(model.predict(grid[:, None]), 2 * grid, atol=0.3)
    assert_allclose(model.summary().tables["Slopes"]["slope"], 2, atol=0.05)


@pytest.mark.parametrize("n", [30, 300, 5000])
def test_smooth_columns_seldom_have_a_separate_value(n):
    rng = np.random.default_rng(0)
    draws = [
        lambda: rng.normal(size=n),
        lambda: rng.uniform(size=n),
        lambda: rng.exponential(size=n),
        lambda: rng.lognormal(size=n),
        lambda: rng.poisson(3, n),
        lambda: rng.geometric(0.2, n),
        lambda: rng.normal(40, 12, n).round(),
        lambda: rng.integers(2, size=n),
        lambda: rng.integers(1, 6, n),
    ]
    found = [bool(choose_knots(draw().astype(float))[1]) for draw in draws for _ in range(40)]
    assert np.mean(found) < 0.02


def test_the_bounds_hold_a_logarithm_to_the_end_of_its_long_tail():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(40):
        x = rng.lognormal(0, 1, 2000)
        curve = AdditiveRegressor().fit(x[:, None], rng.normal(np.log(x), 0.5)).effects(0)
        truth = np.log(curve.labels) - np.log(x).mean()
        holds = (curve.low <= truth) & (truth <= curve.high)
        covered.append([holds.mean(), holds[-1]])
    overall, at_the_end = np.mean(covered, axis=0)
    assert 0.85 < overall < 0.97 and at_the_end >= 0.8


def test_a_straight_line_goes_on_until_a_prediction_warns():
    x = np.linspace(0, 100, 500)
    model = AdditiveRegressor().fit({"x": x}, np.random.default_rng(0).normal(2 * x))
    assert_allclose(model.predict({"x": [-49, 149]}), [-98, 298], atol=1)
    assert_allclose(model.intercept_ + model.transform({"x": [149]}), [[298]], atol=1)
    with pytest.warns(UserWarning, match="'x' is far outside the fit's 0 to 100"):
        assert_allclose(model.predict({"x": [151, 1e6]}), 300, atol=1)


def test_a_line_goes_on_under_a_link():
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 2, (5000, 1))
    counts = AdditiveRegressor("poisson").fit(x, rng.poisson(np.exp(x[:, 0])))
    assert_allclose(counts.predict([[2.9]]), np.exp(2.9), rtol=0.1)
    classes = AdditiveClassifier().fit(x, rng.logistic(2 * x[:, 0] - 4) > 0)
    assert classes.predict_proba([[2.9]])[0, 1] == pytest.approx(0.86, abs=0.06)


@pytest.mark.parametrize(
    "shape", [lambda x: np.minimum(x, 60), lambda x: 30.0 * (x > 85), lambda x: abs(x - 40)]
)
def test_a_plateau_a_step_or_a_valley_does_not_go_on(shape):
    x = np.linspace(0, 100, 4000)
    model = AdditiveRegressor().fit({"x": x}, np.random.default_rng(0).normal(shape(x)))
    assert_allclose(*model.predict({"x": [100, 149]}), atol=1)


@pytest.mark.filterwarnings("ignore:.*far outside the fit's dates")
@pytest.mark.parametrize(("days", "goes_on"), [(1095, True), (730, True), (200, False)])
def test_a_steady_trend_goes_on_after_two_years(days, goes_on):
    dates = pd.date_range("2021-01-01", periods=days + 180)
    truth = 100 + 0.2 * np.arange(len(dates))
    y = np.random.default_rng(0).normal(truth[:days], 5)
    model = AdditiveRegressor(dates=["day"]).fit({"day": dates[:days]}, y)
    expected = truth[-1] if goes_on else truth[days]
    assert model.predict({"day": dates[-1:]})[0] == pytest.approx(expected, abs=3)


def test_a_first_gap_gets_the_mean_prediction_over_the_columns_values():
    rng = np.random.default_rng(0)
    day = np.datetime64("2023-01-01") + rng.integers(365, size=3000)
    x = rng.uniform(-2, 2, 3000)
    season = np.cos(2 * np.pi * (day - day.min()).astype(int) / 365)
    y = rng.poisson(np.exp(x**2 / 2 + season))
    model = AdditiveRegressor("poisson", dates=["day"]).fit({"x": x, "day": day}, y)
    gaps = model.predict({"x": [np.nan, 0], "day": ["2023-01-01", None]})
    expected = [np.e * np.exp(x**2 / 2).mean(), np.exp(season).mean()]
    assert_allclose(gaps, expected, rtol=0.12)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_days_of_the_month_that_never_occur_get_a_finite_effect(classes):
    rng = np.random.default_rng(0)
    X = {"day": np.datetime64("2024-01-01") + rng.integers(20, size=400)}
    model = (
        AdditiveClassifier(dates=["day"])
        if classes
        else AdditiveRegressor("poisson", None, ["day"])
    )
    model.fit(X, rng.integers(classes or 5, size=400))
    assert np.abs(model.transform({"day": ["2024-01-22"]})).max() < 0.5
