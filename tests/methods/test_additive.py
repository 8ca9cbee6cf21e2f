"""The additive model, against lme4, dense algebra, and simulations whose truth is known."""

import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import OneHotEncoder

from minilee import AdditiveClassifier, AdditiveRegressor, plots
from minilee.core import Mixed
from minilee.core.target import Target
from minilee.methods.additive import equations
from minilee.methods.additive.fitted import AdditiveModel
from minilee.methods.additive.tariff import fit_variance

REFERENCE = Path(__file__).parents[1] / "reference"


@pytest.fixture(params=["exact", "conjugate gradients"])
def solver(request, monkeypatch):
    if request.param != "exact":
        monkeypatch.setattr(equations, "LONG", 22)
        monkeypatch.setattr(equations, "JOINT", 22)


def mean_factors(rows, lme4):
    """lme4 gives each zone's likeliest effect. This is the log of its posterior mean factor."""
    zones = pd.Series(lme4["effects"]["zone"])
    due = rows.exposure * np.exp(rows.use.map(lme4["effects"]["use"]))
    due *= rows.y.sum() / np.sum(due * np.exp(rows.zone.map(zones)))
    effect = np.linspace(-6, 6, 1201)[:, None]
    prior = -(((effect - zones.mean()) / lme4["deviations"]["zone"]) ** 2) / 2
    events, due = (each.groupby(rows.zone).sum()[zones.index].to_numpy() for each in (rows.y, due))
    posterior = softmax(prior + events * effect - due * np.exp(effect), axis=0)
    means = pd.Series(np.log(np.sum(posterior * np.exp(effect), axis=0)), zones.index)
    return means - rows.zone.map(means).mean()


@pytest.mark.parametrize("name", ["m1_crossed", "m2_counts"])
def test_effects_and_deviations_are_those_of_lme4(name, solver):
    rows = pd.read_csv(REFERENCE / f"{name}.csv")
    lme4 = json.loads((REFERENCE / f"{name}.json").read_text())
    X = rows[lme4["random"] + lme4["fixed"]]
    model = AdditiveRegressor(lme4["loss"]).fit(X, rows.y, exposure=rows.get("exposure"))
    assert model.deviations_ == pytest.approx(
        {c: lme4["deviations"][c] for c in lme4["random"]}, 0.02
    )
    if lme4["loss"] == "poisson":
        lme4["effects"]["zone"] = mean_factors(rows, lme4)
    else:
        assert model.noise_ == pytest.approx(lme4["deviations"]["Residual"], 0.005)
    for column, effects in lme4["effects"].items():
        q = model.quantifications_[column]
        ours = q.values[:, 0] - np.average(q.values[:, 0], weights=q.counts)
        theirs = np.array([effects[label] for label in q.labels])
        assert np.abs(ours - theirs).max() < 0.03 * theirs.std()


def test_the_bounds_against_a_reference_are_those_of_the_dense_equations(solver):
    rows = pd.read_csv(REFERENCE / "m1_crossed.csv")
    tau = json.loads((REFERENCE / "m1_crossed.json").read_text())["deviations"]
    dummies = {c: pd.get_dummies(rows[c]).to_numpy(float) for c in ("shop", "brand", "size")}
    G = np.hstack(list(dummies.values()))
    prior = np.concatenate([[tau.get(c, 1e3) ** -2] * each.shape[1] for c, each in dummies.items()])
    V = np.linalg.inv(G.T @ G / tau["Residual"] ** 2 + np.diag(prior))
    effects = AdditiveRegressor().fit(rows[list(dummies)], rows.y).effects("shop", reference="s01")
    deviations = np.sqrt(np.diag(V) + V[0, 0] - 2 * V[0])[: len(effects)]
    assert_allclose(effects.high - effects.values, 1.645 * deviations, rtol=0.08, atol=1e-6)


@pytest.fixture(scope="module")
def policies():
    rng, n = np.random.default_rng(0), 1500
    zone, age, day = rng.integers(30, size=n), rng.uniform(18, 80, n), rng.integers(500, size=n)
    link = rng.normal(0, 0.5, 30)[zone] + ((age - 50) / 30) ** 2 + 0.3 * (day % 7 == 0)
    X = {
        "age": np.where(rng.random(n) < 0.1, np.nan, age),
        "zone": zone.astype(str),
        "day": np.datetime64("2024-01-01") + day,
        "use": rng.choice(["home", "work"], n),
    }
    return X, link, rng.uniform(0.1, 1, n) * np.where(zone < 10, 0.2, 1), rng


def looked_up(effects, column):
    if not effects.is_curve:
        return effects.values[[effects.labels.index(str(label)) for label in column]]
    curve = np.log(effects.values) if effects.is_factor else effects.values
    found = np.where(
        np.isnan(column), curve[-1], np.interp(column, effects.labels[:-1], curve[:-1])
    )
    return np.exp(found) if effects.is_factor else found


@pytest.mark.parametrize("loss", ["squared", "poisson", "gamma"])
def test_the_base_and_the_effects_are_exactly_the_prediction(policies, loss):
    X, link, years, rng = policies
    y = (
        100 * rng.gamma(5, np.exp(link) * years)
        if loss != "poisson"
        else rng.poisson(np.exp(link) * years)
    )
    exposure = None if loss == "squared" else years
    model = AdditiveRegressor(loss, dates=["day"]).fit(X, y, exposure=exposure)
    parts = np.column_stack([looked_up(model.effects(name), X[name]) for name in X])
    if loss == "squared":
        assert_allclose(model.base_ + parts.sum(axis=1), model.predict(X))
    else:
        assert_allclose(model.base_ * parts.prod(axis=1), model.predict(X))
        parts, zones = np.log(parts), model.effects("zone")
        assert_allclose(zones.exposure, [years[X["zone"] == each].sum() for each in zones.labels])
    assert_allclose(model.transform(X), parts, atol=1e-9)
    assert_allclose(np.average(parts, axis=0, weights=exposure), 0, atol=1e-9)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))


def test_a_reference_is_a_factor_of_1_and_must_exist(policies):
    X, link, _, rng = policies
    model = AdditiveRegressor("poisson", dates=["day"]).fit(X, rng.poisson(np.exp(link)))
    plain, against = model.effects("zone"), model.effects("zone", reference=3)
    assert_allclose(against.values, plain.values / plain.values[3])
    assert_allclose([against.low[3], against.high[3]], 1)
    with pytest.raises(ValueError, match="'north' did not occur in column 'zone'"):
        model.effects("zone", reference="north")
    with pytest.raises(ValueError, match="must be a number from 18"):
        model.effects("age", reference=5)


@pytest.mark.parametrize("classes", [2, 3])
def test_classes_have_factors_on_their_odds_and_differences_in_probability(policies, classes):
    X, link, _, rng = policies
    X, y = (
        {c: X[c][:900] for c in ("zone", "use")},
        np.digitize(rng.logistic(link[:900]), [0, 1][: classes - 1]),
    )
    model = AdditiveClassifier().fit(X, y)
    base = np.exp([-model.intercept_, model.intercept_] if classes == 2 else model.intercept_)
    odds = base * np.prod([looked_up(model.effects(name), X[name]) for name in X], axis=0)
    chances = odds / (1 + odds) if classes == 2 else odds
    assert_allclose(model.predict_proba(X), chances / chances.sum(axis=1, keepdims=True))
    found = model.averaged_effects(X, "zone")
    means = np.array([model.predict_proba(X | {"zone": [z] * 900}).mean(0) for z in found.labels])
    assert_allclose(found.values, means - np.average(means, 0, found.counts), atol=1e-12)


def test_ordered_classes_of_few_categories_get_scikit_learns_multinomial_logit():
    rng = np.random.default_rng(0)
    X = rng.integers([4, 4], size=(2000, 2))
    y = np.digitize(rng.logistic(X.sum(axis=1)), [0.5, 2, 4, 5.5])
    dummies = OneHotEncoder().fit_transform(X)
    theirs = LogisticRegression(C=5**2, tol=1e-8, max_iter=5000).fit(dummies, y)
    ours = AdditiveClassifier(categorical=[0, 1]).fit(X, y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(dummies), atol=0.005)


def test_a_curve_holds_the_truth_and_is_drawn_in_its_band(policies):
    X, link, _, rng = policies
    curve = AdditiveRegressor(dates=["day"]).fit(X, rng.normal(link, 0.5)).effects("age")
    truth = ((np.array(curve.labels[:-1]) - 50) / 30) ** 2
    truth -= np.nanmean(((X["age"] - 50) / 30) ** 2)
    assert np.mean((curve.low[:-1] <= truth) & (truth <= curve.high[:-1])) > 0.75
    assert np.median(curve.high - curve.low) < 0.25
    ax = plots.effects(curve, ax=Figure().subplots())
    assert_allclose(ax.lines[0].get_xydata().T, [curve.labels[:-1], curve.values[:-1]])
    assert ax.collections[0].get_paths()[0].vertices[:, 1].max() == curve.high[:-1].max()
    assert ax.texts[0].get_text() == "missing"


def covers(model, name, truth):
    """For each category, whether its bounds hold the truth, which is on the link's scale."""
    effects = model.effects(name)
    truth = truth - effects.shares() @ truth
    truth = np.exp(truth) if effects.is_factor else truth
    return (effects.low <= truth) & (truth <= effects.high)


def correlated_columns(rng):
    first, other = rng.integers(10, size=(2, 5000))
    second, truth = np.where(rng.random(5000) < 0.95, first, other), rng.normal(size=(2, 10))
    y = rng.normal(truth[0, first] + truth[1, second])
    return covers(AdditiveRegressor(categorical=[0, 1]).fit(np.c_[first, second], y), 0, truth[0])


def four_classes(rng):
    codes, sums = rng.integers(40, size=2000), rng.normal(0, 0.6, (40, 4))
    y = np.argmax(rng.gumbel(sums[codes]), axis=1)
    model = AdditiveClassifier(categorical=[0]).fit(codes[:, None], y)
    effects, truth = model.averaged_effects(codes[:, None], 0), softmax(sums, axis=1)
    truth -= effects.shares() @ truth
    return ((effects.low <= truth) & (truth <= effects.high)).ravel()


def weak_factor(rng):
    X, truth = rng.integers([2, 5], size=(8000, 2)), np.log([1, 0.82])
    model = AdditiveRegressor("poisson", [0, 1]).fit(X, rng.poisson(0.13 * np.exp(truth[X[:, 0]])))
    return covers(model, 0, truth)


def rare_events(rng):
    X, truth = rng.integers(60, size=(4000, 1)), rng.normal(0, 0.4, 60)
    y = rng.poisson(0.12 * np.exp(truth[X[:, 0]]))
    return covers(AdditiveRegressor("poisson", [0]).fit(X, y), 0, truth)


def schools(rng):
    school, truth = np.arange(1200) // 20, rng.normal(size=6)
    y = rng.normal(truth[school % 6] + rng.normal(size=60)[school])
    return covers(
        AdditiveRegressor(categorical=[0]).fit(np.c_[school % 6], y, groups=school), 0, truth
    )


@pytest.mark.parametrize(
    ("simulate", "tables"),
    [
        (correlated_columns, 25),
        (weak_factor, 40),
        (rare_events, 10),
        (schools, 25),
        (four_classes, 5),
    ],
)
def test_the_bounds_cover_about_90_percent(simulate, tables):
    rng = np.random.default_rng(0)
    assert 0.82 < np.mean([simulate(rng) for _ in range(tables)]) < 0.98


def test_copies_of_a_row_are_no_further_evidence(policies):
    X, link, _, rng = policies
    X, y = pd.DataFrame(X).drop(columns="day"), rng.normal(link)
    once = AdditiveRegressor().fit(X, y).effects("zone")
    thrice = AdditiveRegressor().fit(pd.concat([X] * 3), np.tile(y, 3)).effects("zone")
    assert_allclose([thrice.low, thrice.high], [once.low, once.high], atol=1e-6)


def test_groups_that_are_a_column_do_not_take_its_effects(policies):
    X, link, _, rng = policies
    y, X = rng.normal(link), {"zone": X["zone"]}
    plain, grouped = (AdditiveRegressor().fit(X, y, groups=g) for g in (None, X["zone"]))
    assert_array_equal(plain.predict(X), grouped.predict(X))


@pytest.mark.parametrize("k", [5, 200])
def test_columns_that_say_the_same_have_wide_bounds(k):
    rng = np.random.default_rng(0)
    codes = rng.integers(k, size=100 * k)
    y = rng.normal(rng.normal(size=k)[codes])
    alone, twice = (
        AdditiveRegressor(categorical=range(m)).fit(np.c_[(codes,) * m], y).effects(0)
        for m in (1, 2)
    )
    assert np.median((twice.high - twice.low) / (alone.high - alone.low)) > 4


@pytest.mark.filterwarnings("ignore:95% of the rows repeat")
@pytest.mark.parametrize("k", [3, 30, 200])
def test_no_events_and_a_separated_class_give_wide_finite_bounds(k):
    codes = np.arange(20 * k)[:, None] % k
    y = codes[:, 0] % 3 > 0
    for model in (AdditiveRegressor("poisson", [0]), AdditiveClassifier([0])):
        effects = model.fit(codes, y).effects(0)
        assert np.isfinite(np.log([effects.low, effects.high])).all()
        assert np.all((effects.high / effects.low)[0] > 5)


def test_one_event_in_a_tiny_exposure_leaves_the_other_bounds_alone():
    rng = np.random.default_rng(0)
    X, y = {"use": ["home", "work"] * 500}, np.append(1, rng.poisson(1, 999))
    fits = (
        AdditiveRegressor("poisson").fit(X, y, exposure=np.append(first, np.ones(999)))
        for first in (1, 1e-6)
    )
    assert_allclose(*(each.effects("use").high for each in fits), rtol=0.01)


@pytest.mark.parametrize("spike", ["is_month_start", "is_month_end"])
def test_a_forecast_has_the_months_spike_and_a_steady_trend(spike):
    days = pd.date_range("2021-01-01", "2024-12-31")
    past, rng = days.year < 2024, np.random.default_rng(0)
    truth = 50 * getattr(days, spike) + 10 * (days.day_of_week > 4) + np.arange(len(days)) / 50
    truth += 8 * np.sin(2 * np.pi * days.day_of_year.to_numpy() / 365)
    model = AdditiveRegressor(dates=["day"]).fit({"day": days[past]}, rng.normal(truth[past], 2))
    with pytest.warns(UserWarning, match="366 days beyond them"):
        assert np.abs(model.predict({"day": days[~past]}) - truth[~past]).max() < 3


def test_the_variance_model_finds_noisy_rows_and_survives_as_plain_data():
    rng = np.random.default_rng(0)
    x = Mixed(rng.integers([3, 40], size=(3000, 2)), rng.normal(size=(3000, 1)))
    variance = np.where(x.codes[:, 0] == 0, 9, 1)
    plain = fit_variance(x, Target(rng.normal(0, np.sqrt(variance)) ** 2), [3, 50]).plain()
    assert_allclose(
        np.exp(AdditiveModel.from_plain(plain, [3, 50], 1).link(x))[:, 0], variance, rtol=0.25
    )
    for sizes, width in ([3, 49], 1), ([3, 50], 0):
        with pytest.raises(ValueError, match="do not agree"):
            AdditiveModel.from_plain(plain, sizes, width)


@pytest.mark.slow
def test_the_result_does_not_depend_on_the_threads_of_blas():
    code = (
        "import numpy as np, minilee; rng = np.random.default_rng(0);"
        "X = rng.integers([120, 120, 50_000, 1000], size=(12_000, 4));"
        "model = minilee.AdditiveRegressor(categorical=[0, 1, 2]).fit(X, rng.normal(X[:, 0] % 2));"
        "print([model.effects(j).high.tobytes().hex() for j in range(4)])"
    )
    one, two = (
        subprocess.check_output(
            [sys.executable, "-c", code], env=os.environ | {"OPENBLAS_NUM_THREADS": n}
        )
        for n in "12"
    )
    assert one == two
