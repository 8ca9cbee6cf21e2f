"""Rows that are new in some way: new groups, far numbers, later dates. And rows that are not."""

import warnings

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GroupKFold, cross_val_score

import minilee
from minilee import AdditiveRegressor, LEEClassifier, LEERegressor
from minilee.core import Gamma
from minilee.methods.lee.base import refitted

pytestmark = pytest.mark.filterwarnings("ignore:the fit is no better|every label")


def customers(n, seed):
    rng = np.random.default_rng(seed)
    town, plan, age = rng.integers(0, 40, n), rng.integers(0, 3, n), rng.integers(18, 80, n)
    y = np.round(rng.normal(3 * np.sin(town) + plan, 4))
    return {"town": town.astype(str), "plan": plan.astype(str), "age": age * 1.0}, y


def rows(X, which):
    return {name: column[which] for name, column in X.items()}


@pytest.mark.parametrize("prior", [True, False])
def test_three_copies_of_every_row_give_the_fit_of_one(prior, short_ladder):
    (X, y), (new, _), thrice = customers(300, 3), customers(50, 1), np.arange(900) % 300
    assert len(set(zip(*X.values(), y, strict=True))) == 300  # no two agree by chance
    once = LEERegressor(prior=prior, random_state=0).fit(X, y)
    copied = LEERegressor(prior=prior, random_state=0).fit(rows(X, thrice), y[thrice])
    assert copied.held_out_.loss == pytest.approx(once.held_out_.loss, rel=1e-3)
    assert_allclose(copied.predict_interval(new), once.predict_interval(new), atol=0.02)


def visits(patients, seed):
    """The sickest patients have the fewest visits."""
    rng = np.random.default_rng(seed)
    sickness, age = rng.normal(size=(2, patients))
    patient = np.repeat(np.arange(patients), np.clip(np.round(4 - 2 * sickness), 1, 9).astype(int))
    y = rng.normal(sickness[patient] + 0.5 * age[patient], 0.5)
    return {"patient": np.char.add(f"{seed}-", patient.astype(str)), "age": age[patient]}, y


def test_with_groups_new_patients_get_the_error_of_a_mixed_model_and_intervals_that_hold():
    (X, y), (new, y_new) = visits(400, 0), visits(2000, 1)
    model = LEERegressor(random_state=0).fit(X, y, groups=X["patient"])
    mixed = AdditiveRegressor().fit(X, y, groups=X["patient"])
    ours, theirs = (np.mean((each.predict(new) - y_new) ** 2) for each in (model, mixed))
    assert ours < 1.05 * theirs
    assert model.held_out_.loss == pytest.approx(ours, rel=0.15)
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # new patients are what it is for
        low, high = model.predict_interval(new).T
    assert 0.86 < np.mean((low <= y_new) & (y_new <= high)) < 0.94


@pytest.mark.parametrize("options", [{}, {"prior": False}, {"epochs": 20}], ids=str)
def test_groups_reach_the_check_early_stopping_and_cross_fitting(options, short_ladder):
    X, y = visits(100, 0)
    model = LEEClassifier(random_state=0, **options)
    out = model.fit_transform(X, y > 0, groups=X["patient"])
    assert_allclose(out[:, :4], np.tile(model.quantifications_["patient"].unseen, (len(y), 1)))
    assert model.held_out_ is None or model.held_out_.unseen == [1.0]


def test_groups_that_are_routed_to_a_splitter_alone_are_no_error():
    X, y = np.arange(60)[:, None] % 3, np.arange(60.0) % 3
    with sklearn.config_context(enable_metadata_routing=True):
        given = {"cv": GroupKFold(2), "params": {"groups": np.arange(60) // 6}}
        assert cross_val_score(LEERegressor(epochs=60, random_state=0), X, y, **given).min() > 0.9


@pytest.fixture(scope="module")
def line():
    x = np.random.default_rng(0).lognormal(7, 1.3, 3000)
    return LEERegressor(epochs=150, random_state=0).fit({"x": x}, 0.1 * x), x


def test_a_heavy_tailed_number_is_followed_to_the_end_of_its_range(line):
    model, x = line
    far = np.array([0.5, 0.75, 1]) * x.max()
    assert far[0] > x.mean() + 6 * x.std()
    assert_allclose(model.predict({"x": far}), 0.1 * far, rtol=0.05)


def test_a_number_far_outside_its_range_gets_a_warning_even_after_saving(line, tmp_path):
    model, x = line
    model.save(tmp_path / "model")
    for each in (model, minilee.load(tmp_path / "model")):
        with pytest.warns(UserWarning, match="'x' is far outside the fit's .* in 1 of 2 rows"):
            each.predict({"x": [1000.0, 2 * x.max()]})
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            each.predict({"x": x})


@pytest.fixture(scope="module")
def paydays():
    """Three years of a trend, with noise that grows, and a spike on the first of each month."""
    rng, day = np.random.default_rng(0), np.datetime64("2021-01-01") + np.arange(1095)
    y = 50 * (day == day.astype("datetime64[M]")) + np.arange(1095) / 100
    y += rng.normal(0, 1 + np.arange(1095) / 500)
    return LEERegressor(dates=["day"], random_state=0).fit({"day": day}, y)


@pytest.mark.filterwarnings("error")
def test_a_forecast_has_the_spike_of_the_first_of_the_month(paydays):
    day = np.datetime64("2024-01-01") + np.arange(90)
    forecast, first = paydays.predict({"day": day}), day == day.astype("datetime64[M]")
    assert_allclose(forecast[first] - forecast[~first].mean(), 50, atol=8)


def test_far_ahead_the_trend_and_the_width_are_held_and_there_is_a_warning(paydays):
    def mean_ends(year):
        with pytest.warns(UserWarning, match="'day' is far outside the fit's dates"):
            return paydays.predict_interval({"day": year + np.arange(365)}).mean(axis=0)

    near, far = (mean_ends(np.datetime64(f"{year}-01-01")) for year in (2030, 2090))
    assert far == pytest.approx(near, rel=0.02)


@pytest.mark.filterwarnings("error")
def test_even_weights_do_not_change_the_share_of_unseen_labels_to_expect():
    rng = np.random.default_rng(0)
    X = rng.integers(0, 1500, (2000, 1))
    y = X[:, 0] % 2.0
    LEERegressor(epochs=30, random_state=0).fit(X[:1000], y[:1000], np.full(1000, 2)).predict(
        X[1000:]
    )


def test_a_wild_target_is_named_with_the_users_row_after_rows_of_weight_0():
    X, y = customers(400, 0)
    y[123] = 1000
    with pytest.warns(UserWarning, match="1000 in row 123"):
        LEERegressor(epochs=1).fit(X, y, np.arange(400) >= 50)


def test_a_loss_that_is_defined_again_is_the_one_that_is_used():
    def define():
        return type("Mine", (Gamma,), {"name": "defined twice"})

    _, newest = define(), define()
    model = LEERegressor(loss="defined twice", epochs=1).fit([["a"], ["b"]] * 5, [1, 2] * 5)
    assert type(model.network_.loss) is newest


def test_a_refit_keeps_the_length_and_the_calibration(short_ladder, tmp_path):
    (X, y), (new, y_new) = customers(1000, 0), customers(3000, 1)
    X["town"][800:810], X["age"][810:820] = "0 only later", np.nan
    tested = LEERegressor(random_state=0).fit(rows(X, slice(800)), y[:800])
    model = refitted(tested, X, y)
    assert model.held_out_ == tested.held_out_ and model.additive_ is not None
    assert model.quantifications_["town"].counts.sum() == 1000
    low, high = model.predict_interval(new).T
    assert 0.86 < np.mean((low <= y_new) & (y_new <= high)) < 0.94
    model.save(tmp_path / "model")
    assert_array_equal(minilee.load(tmp_path / "model").predict_interval(new).T, [low, high])
