"""Effects, importance and dates, on simulations whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from minilee import LEEClassifier, LEERegressor
from minilee.methods.lee import model as lee_model

far_ahead = pytest.mark.filterwarnings("ignore:column 'day' is far outside")


def houses(n=12_000, k=300, deviation=0.5):
    """Some zones are common and many rare. Returns X, each zone's effect, and the other terms."""
    rng = np.random.default_rng(0)
    share = rng.pareto(2, k) + 0.3
    zone, size = rng.choice(k, n, p=share / share.sum()), rng.normal(size=n)
    X = {"zone": zone.astype(str), "size": size, "door": rng.choice(list("abc"), n)}
    return X, zone, rng.normal(0, deviation, k), 0.8 * size, rng


@pytest.mark.parametrize("loss", ["squared", "poisson", "gamma", "classes"])
def test_effects_are_the_true_ones_and_their_bounds_hold(loss):
    X, zone, truth, rest, rng = houses()
    total, share = truth[zone] + rest, np.bincount(zone, minlength=len(truth)) / len(zone)
    model = LEERegressor(loss=loss, random_state=0)
    if loss == "squared":
        y, truth = 1000 * rng.normal(total), 1000 * (truth - share @ truth)
    elif loss == "classes":
        model, y = LEEClassifier(random_state=0), rng.logistic(total) > 0
        truth = np.mean(1 / (1 + np.exp(-truth[:, None] - rest[:2000])), axis=1)
        truth -= share @ truth
    else:
        y = rng.poisson(np.exp(total)) if loss == "poisson" else rng.gamma(2, np.exp(total))
        truth = np.exp(truth) / (share @ np.exp(truth))
    effects = model.fit(X, y).effects(X, "zone")
    truth = truth[list(map(int, effects.labels))]
    found, low, high = (
        each[:, 1] if loss == "classes" else each
        for each in (effects.values, effects.low, effects.high)
    )
    assert np.average(found, weights=effects.counts) == pytest.approx(1 * effects.is_factor)
    assert np.corrcoef(found, truth)[0, 1] > (0.7 if loss == "classes" else 0.88)
    assert 0.84 < np.mean((low <= truth) & (truth <= high)) < 0.96


@pytest.fixture(scope="module")
def fitted():
    X, zone, truth, rest, rng = houses(900, 20)
    y = rng.normal(truth[zone] + rest, 0.5)
    return LEERegressor(random_state=0).fit(X, y), X, y


def test_an_effect_is_the_mean_prediction_with_the_column_set(fitted):
    model, X, _ = fitted
    effects = model.effects(X, "zone")
    means = np.array([model.predict(X | {"zone": [z] * 900}).mean() for z in effects.labels])
    assert_allclose(effects.values, means - np.average(means, weights=effects.counts), atol=1e-9)


def test_effects_and_quantifications_go_into_a_data_frame(fitted):
    model, X, _ = fitted
    effects, q = model.effects(X, "zone"), model.quantifications_["zone"]
    assert list(pd.DataFrame(effects)) == ["label", "count", "effect", "low", "high"]
    numbers = np.column_stack([effects.values, effects.low, effects.high])
    for table, values in ((effects, numbers), (q, q.values)):
        frame = pd.DataFrame(table)
        assert frame["label"].tolist() == q.labels
        assert_allclose(frame.iloc[:, 1:], np.column_stack([q.counts, values]))


def test_a_numbers_curve_is_the_mean_prediction_with_the_column_set(fitted):
    model, X, _ = fitted
    curve = model.effects(X, "size")
    means = np.array([model.predict(X | {"size": [v] * 900}).mean() for v in curve.labels])
    assert_allclose(curve.values, means - np.average(means, weights=curve.counts), atol=1e-9)
    truth = 0.8 * (np.array(curve.labels) - X["size"].mean())
    assert np.mean((curve.low <= truth) & (truth <= curve.high)) > 0.8
    assert np.median(curve.high - curve.low) < 0.3


def test_the_bounds_lie_around_the_value_and_follow_the_level(fitted):
    model, X, _ = fitted
    wide, narrow = (model.effects(X, "zone", level=level) for level in (0.9, 0.5))
    assert_allclose(wide.high - wide.values, wide.values - wide.low)
    assert_allclose((wide.high - wide.low) / (narrow.high - narrow.low), 1.6449 / 0.6745, 1e-3)
    assert np.all(wide.high - wide.values >= 0.999 * half_width(model.additive_.effects("zone")))
    with pytest.raises(ValueError, match="level must be between 0 and 1"):
        model.effects(X, "zone", level=90)


def half_width(effects):
    return (effects.high - effects.low) / 2


def test_on_rows_where_a_column_has_no_effect_its_bounds_hold_zero():
    rng = np.random.default_rng(0)
    shop, closed, truth = rng.integers(0, 40, 4000), rng.random(4000) < 0.3, rng.normal(size=40)
    X = np.column_stack([shop, closed])
    model = LEERegressor(random_state=0).fit(X, rng.normal(truth[shop] * ~closed))
    none, full = model.effects(X[closed], 0), model.effects(X[~closed], 0)
    truth -= truth[shop].mean()
    assert np.mean((none.low < 0) & (none.high > 0)) > 0.85
    assert np.mean((full.low < truth) & (truth < full.high)) > 0.8
    assert half_width(none).mean() < 1.645 / np.sqrt(30)  # that of a plain mean of its 30 rows


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("options", [{"prior": False}, {"epochs": 30}], ids=str)
def test_any_fit_gets_bounds_that_allow_for_correlated_columns(options, monkeypatch):
    rng, solved = np.random.default_rng(0), []
    a, (first, second) = rng.integers(0, 100, 3000), rng.normal(size=(2, 100))
    b = (a + rng.integers(0, 5, 3000)) % 100
    X, y = np.column_stack([a, b]), rng.normal(first[a] + second[b])
    solve = lee_model.fit_tariff
    monkeypatch.setattr(lee_model, "fit_tariff", lambda *given: solved.append(1) or solve(*given))
    model = LEERegressor(random_state=0, **options).fit(X, y)
    assert not solved
    found, _, truth = model.effects(X, 0), model.effects(X, 1), first - first[a].mean()
    assert 0.8 < np.mean((found.low < truth) & (truth < found.high)) < 0.99
    assert len(solved) == 1 and model.additive_ is None


def test_without_an_additive_model_the_bounds_are_nan_with_the_reason():
    X = {"zone": list("abcdefghijk") * 20, "size": [1.0, 2.0, 3.0, np.nan] * 55}
    model = LEEClassifier(epochs=300, random_state=0).fit(X, X["zone"])
    with pytest.warns(UserWarning, match="NaN.*more than 10 classes"):
        zone, size = model.effects(X, "zone"), model.effects(X, "size")
    assert np.isnan([zone.low, zone.high]).all() and size.labels == [1, 2, 3, None]
    assert_allclose(zone.values, np.eye(11) - 1 / 11, atol=0.1)
    assert "nan" in str(zone)


def test_every_average_over_rows_takes_the_weights(short_ladder):
    """An offer adds 10 in large firms and -10 in small ones, with weights 9 and 1."""
    rng = np.random.default_rng(0)
    offer, large = rng.random((2, 2000)) < 0.5
    X, weights = {"offer": offer, "large": large}, np.where(large, 9, 1)
    y = rng.normal(offer * np.where(large, 10, -10))
    model = LEERegressor(categorical=list(X), random_state=0).fit(X, y, weights)
    assert np.diff(model.effects(X, "offer", weights).values) == pytest.approx(8, abs=0.5)
    assert np.diff(model.additive_.effects("offer").values) == pytest.approx(8, abs=0.5)
    # Shuffled, `large` changes in 18% of the weight, and half of that has an error of 20.
    assert model.importance(X, y, weights)["large"] == pytest.approx(0.18 * 400 / 2, rel=0.15)


def test_a_misspelt_column_is_named(fitted):
    model, X, _ = fitted
    with pytest.raises(ValueError, match="did you mean 'zone'"):
        model.effects(X, "zones")


def test_a_label_that_settles_the_class_has_narrow_bounds():
    X = {"x": list("abc") * 100}
    effects = LEEClassifier(random_state=0).fit(X, X["x"]).effects(X, "x")
    assert np.all(np.diag(effects.low) > 0.5)


def test_shuffling_a_term_adds_twice_its_variance(fitted):
    model, X, y = fitted
    _, zone, truth, rest, _ = houses(900, 20)
    rises = model.importance(X, y)
    assert list(rises) == ["size", "zone", "door"]
    assert_allclose(list(rises.values()), [2 * rest.var(), 2 * truth[zone].var(), 0], 0.15, 0.02)


@far_ahead
def test_dates_forecast_the_season_and_the_weekend_of_an_unseen_year():
    rng = np.random.default_rng(0)
    day = np.datetime64("2021-01-01") + np.sort(rng.integers(0, 4 * 365, 8000))
    y = 3 * np.sin(day.astype(int) * 2 * np.pi / 365.25) + 2 * ~np.is_busday(day)
    y, past = rng.normal(y), day < np.datetime64("2024-01-01")
    model = LEERegressor(dates=["day"], random_state=0).fit({"day": day[past].astype(str)}, y[past])
    future, y = {"day": day[~past]}, y[~past]
    assert np.mean((model.predict(future) - y) ** 2) < 1.15
    assert model.held_out_.latest_loss == pytest.approx(1, abs=0.2)
    assert "as a forecast" in str(model.held_out_)
    low, high = model.predict_interval(future).T
    assert 0.85 < np.mean((low <= y) & (y <= high)) < 0.95


@far_ahead
def test_under_a_year_of_dates_a_trend_does_not_turn_back_as_a_season():
    rng = np.random.default_rng(0)
    first, days = np.datetime64("2020-01-01"), rng.integers(0, 120, 3000)
    model = LEERegressor(dates=["day"], random_state=0)
    model.fit({"day": first + days}, rng.normal(days / 40, 0.3))
    assert_allclose(model.predict({"day": first + np.array([125, 210, 350])}), 3, atol=0.3)


@pytest.mark.parametrize("uneven", ["exposure", "tiny exposure", "weights"])
def test_the_bounds_hold_on_uneven_rows_in_any_unit(uneven):
    rng = np.random.default_rng(0)
    X, truth = rng.integers(0, 100, (6000, 1)), np.exp(rng.normal(0, 0.5, 100))
    years = 10 ** rng.uniform(2, 4, 6000) if uneven != "weights" else np.full(6000, 1000)
    y = rng.poisson(rng.gamma(10, 0.01 * years * truth[X[:, 0]]))
    weights = rng.lognormal(0, 1, 6000) if uneven == "weights" else None
    model = LEERegressor(loss="poisson", random_state=0)
    effects = model.fit(X, y, weights, years * (1e-6 if "tiny" in uneven else 1)).effects(X, 0)
    truth /= np.average(truth, weights=effects.exposure)
    assert 0.8 < np.mean((effects.low <= truth) & (truth <= effects.high)) < 0.98
