"""First gaps, unseen labels and later dates, on simulations whose truth is known."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from minilee import AdditiveClassifier, AdditiveRegressor, LEEClassifier, LEERegressor
from minilee.methods.common.trend import checkpoints, steady_slopes

pytestmark = pytest.mark.filterwarnings("ignore:every label|column 'day' is far outside")
FIRST = np.datetime64("2021-01-01")


def lee(kind=LEERegressor, **options):
    return kind(random_state=0, **options)


def coverage(model, X, y):
    """Of the values y, by the interval of the one row X, and by 1.645 of its deviation."""
    low, high = model.predict_interval(X)[0]
    mean, deviation = model.predict(X, return_std=True)
    return np.mean((low <= y) & (y <= high)), np.mean(np.abs(y - mean) < 1.645 * deviation)


@pytest.mark.parametrize("shape", ["uniform", "lognormal"])
def test_the_interval_of_a_first_gap_holds_the_spread_of_the_column(shape, short_ladder):
    rng = np.random.default_rng(0)
    x = 10 * getattr(rng, shape)(size=12_000)
    y = rng.normal(2 * x)
    model = lee().fit({"x": x[:2000]}, y[:2000])
    assert_allclose(coverage(model, {"x": [np.nan]}, y[2000:]), 0.9, atol=0.03)

    rows = {"x": [np.nan, 5.0, np.nan]}
    alone = [model.predict_interval({"x": [each]})[0] for each in rows["x"]]
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict_interval(rows), alone)


@pytest.mark.parametrize("model", [lee(epochs=60), AdditiveRegressor()], ids=str)
def test_a_first_gap_gets_the_mean_prediction_and_not_that_of_the_mean(model):
    x = np.random.default_rng(0).uniform(-3, 3, 2000)
    assert model.fit({"x": x}, x**2).predict({"x": [np.nan]}) == pytest.approx(3, abs=0.2)
    assert np.isfinite(model.transform({"x": [np.nan]})).all()


@pytest.mark.parametrize("model", [lee(LEEClassifier, epochs=60), AdditiveClassifier()], ids=str)
def test_for_classes_the_average_is_of_probabilities(model):
    rng = np.random.default_rng(0)
    x = rng.normal(size=3000)
    y = rng.logistic(4 * x - 4) > 0
    found = model.fit({"x": x}, y).predict_proba({"x": [np.nan]})[0, 1]
    assert found == pytest.approx(y.mean(), abs=0.02)


@pytest.mark.parametrize("model", [lee(epochs=100), AdditiveRegressor()], ids=str)
def test_a_first_gap_in_a_date_gets_the_mean_over_the_seasons(model):
    days = np.arange(730) // 2
    y = np.random.default_rng(0).normal(10 * np.cos(2 * np.pi * days / 365))  # -10 at the mean date
    model.set_params(dates=["day"]).fit({"day": FIRST + days}, y)
    assert model.predict({"day": [None]}) == pytest.approx(0, abs=1)
    if isinstance(model, LEERegressor):
        effects = model.transform({"day": [None, str(FIRST + 182)]})[:, -1]
        assert_allclose(effects, [0, -10], atol=1.5)


@pytest.mark.slow
@pytest.mark.parametrize("k", [10, 40])
def test_the_interval_of_a_new_category_covers_about_90_percent(k):
    rng, codes, found = np.random.default_rng(0), np.arange(50 * k) % k, []
    for _ in range(4):
        model = lee(members=1).fit(codes[:, None], rng.normal(rng.normal(0, 2, k)[codes]))
        found.append(coverage(model, [[k]], rng.normal(0, 5**0.5, 10_000)))
    assert_allclose(np.mean(found, axis=0), 0.9, atol=0.05)


def forecast(years, level):
    """Daily rows with a season: the table, its mean, and which rows are past."""
    days = np.arange(int(365 * years) + 180)
    mean = level(days) + 20 * np.sin(2 * np.pi * days / 365.25)
    return FIRST + days, mean, days < 365 * years


@pytest.mark.parametrize("years", [2, 3])
def test_a_steady_trend_goes_on(years, short_ladder):
    day, mean, past = forecast(years, lambda days: 100 + days / 5)
    y, later = np.random.default_rng(0).normal(mean, 5), {"day": day[~past]}
    model = lee(dates=["day"]).fit({"day": day[past]}, y[past])
    for each in (model, model.additive_, pickle.loads(pickle.dumps(model))):
        assert each.predict(later)[-14:].mean() == pytest.approx(mean[-14:].mean(), abs=4)
    low, high = model.predict_interval(later).T
    assert 0.82 < np.mean((low <= y[~past]) & (y[~past] <= high)) < 0.97


def test_a_rise_that_has_ended_does_not_go_on():
    day, mean, past = forecast(3, lambda days: np.minimum(days, 700) / 5)
    y = np.random.default_rng(0).normal(mean, 5)
    model = lee(dates=["day"], epochs=40).fit({"day": day[past]}, y[past])
    assert model.predict({"day": day[-14:]}).mean() == pytest.approx(mean[-14:].mean(), abs=5)


@pytest.mark.parametrize("target", ["counts", "classes"])
def test_with_a_link_the_trend_goes_on_along_the_link(target):
    rng, days = np.random.default_rng(0), np.arange(40_000) // 25
    link, past = days / 400 - 3, days < 1095
    X, later = {"day": FIRST + days[past]}, {"day": FIRST + days[-500:]}
    if target == "counts":
        model = lee(loss="poisson", dates=["day"], epochs=3).fit(X, rng.poisson(np.exp(link[past])))
        found = np.log(model.predict(later))
    else:
        model = lee(LEEClassifier, dates=["day"], epochs=10).fit(X, rng.logistic(link[past]) > 0)
        found = np.diff(np.log(model.predict_proba(later)))
    assert found.mean() == pytest.approx(link[-500:].mean(), abs=0.35)  # held, it would be 1.2 less


def test_a_jump_or_noise_is_seldom_taken_for_a_steady_trend():
    rng, days = np.random.default_rng(0), checkpoints(0, 1000)
    noise = rng.normal(size=(len(days), 2000))
    assert np.mean(steady_slopes(days, noise) != 0) < 0.03
    jumps = 100 * (days[:, None] > rng.uniform(0, 1000, 2000))
    assert np.abs(steady_slopes(days, jumps + noise)).max() * 1000 < 10


@pytest.mark.parametrize("prior", [True, False])
def test_a_transformed_date_is_as_useful_as_its_dummies(prior, short_ladder):
    rng = np.random.default_rng(0)
    days = rng.integers(0, 500, 6000)
    y = rng.normal(50 * np.sin(2 * np.pi * days / 365) + 40 * (days % 7 == 0), 20)
    X, ours = (FIRST + days).astype(str)[:, None], lee(dates=[0], prior=prior)
    errors = [
        np.mean((make_pipeline(first, Ridge()).fit(X[:4000], y[:4000]).predict(X) - y)[4000:] ** 2)
        for first in (ours, OneHotEncoder(handle_unknown="ignore"))
    ]
    assert errors[0] < 1.02 * errors[1]
    assert ours.get_feature_names_out().tolist()[-2:] == ["x0_days", "x0_effect"]


def test_a_date_has_an_effect_for_each_of_three_classes():
    days = np.arange(900) % 90
    model = lee(LEEClassifier, dates=["day"], epochs=40)
    out = model.fit_transform({"day": FIRST + days}, days // 30)
    assert model.get_feature_names_out()[-1] == "day_effect_2"
    assert np.mean(out[:, -3:].argmax(axis=1) == days // 30) > 0.95
