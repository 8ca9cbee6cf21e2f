"""The additive model with a link and few rows in a group: against lme4, and the observed means."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats
from scipy.special import expit

from minilee import AdditiveClassifier, AdditiveRegressor
from minilee.core import CrossEntropy, Gamma, Poisson
from minilee.core.target import Target
from minilee.methods.additive.outputs import outputs_for

CASES = json.loads((Path(__file__).parents[1] / "reference/glmer.json").read_text())["cases"]


@pytest.mark.parametrize("name", CASES)
def test_tau_and_a_ratio_are_within_15_percent_of_lme4s(name):
    case = CASES[name]
    ratios = []
    for table in case["tables"]:
        y = np.array(table["y"].split(), int)
        group = np.arange(len(y)) // case["rows"]
        X = {"treated": group % 2}
        if case["raters"]:
            X["rater"] = np.arange(len(y)) % case["raters"]
        is_count = case["family"] == "poisson"
        model = AdditiveRegressor("poisson") if is_count else AdditiveClassifier()
        model.set_params(categorical=list(X)).fit(X, y, groups=group)
        effects = model.effects("treated", reference=0)
        ratio, high = effects.values.flat[-1], effects.high.flat[-1]
        ours = [ratio, np.log(high / ratio) / 1.645, *model.deviations_.values()]
        theirs = [table["ratio"], table["standard_error"], *reversed(table["tau"].values())]
        ratios.append(np.divide(ours, theirs))
    assert_allclose(np.mean(ratios, axis=0), 1, atol=0.15)


@pytest.mark.parametrize(
    ("kind", "loss"),
    [
        (CrossEntropy, lambda link: np.logaddexp(0, link) - link),
        (Poisson, lambda link: np.exp(link) - link),
        (Gamma, lambda link: np.exp(-link) + link),
    ],
)
@pytest.mark.parametrize("v", [0.05, 1.0, 4.0])
def test_a_rows_loss_and_slope_are_averages_over_its_link(kind, loss, v):
    def mean_loss(out):
        return integrate.quad(lambda z: loss(out + v**0.5 * z) * stats.norm.pdf(z), -12, 12)[0]

    outputs = outputs_for(kind, Target(np.array([1.0, 0.5])))
    row = np.array([-1.0]), np.array([v]), np.array([1.0])
    assert_allclose(outputs.losses(*row), mean_loss(-1), atol=1e-3)
    slope = (mean_loss(-1.001) - mean_loss(-0.999)) / 0.002
    assert_allclose(outputs.derivatives(*row)[0], slope, atol=1e-3)


@pytest.mark.slow
def test_three_classes_with_three_rows_a_group_get_their_odds_ratio_and_tau():
    rng = np.random.default_rng(0)
    group = np.arange(9000) // 3
    treated = group[:, None] % 2
    y = rng.gumbel(treated * np.log([1, 3, 1]) + rng.normal(0, 1.5, (3000, 3))[group]).argmax(1)
    model = AdditiveClassifier([0]).fit(treated, y, groups=group)
    factors = model.effects(0, reference=0).values[1]
    assert factors[1] / np.sqrt(factors[0] * factors[2]) == pytest.approx(3, rel=0.15)
    assert_allclose(model.deviations_["groups"], 1.5, rtol=0.15)
    observed = [np.bincount(y[treated[:, 0] == t]) / 4500 for t in (0, 1)]
    assert_allclose(model.predict_proba([[0], [1]]), observed, atol=0.025)


@pytest.mark.parametrize("clinic_is", ["groups", "a column", "both"])
@pytest.mark.parametrize("shape", ["normal", "two kinds"])
def test_a_new_clinic_gets_the_mean_probability(clinic_is, shape):
    rng = np.random.default_rng(3)
    clinic = np.repeat(np.arange(150), 30)
    effects = rng.normal(0, 2, 150) if shape == "normal" else rng.choice([-1, -1, -1, 4], 150)
    X = {"arm": rng.integers(2, size=4500), "clinic": clinic}
    y = rng.logistic(-3 + X["arm"] + effects[clinic]) > 0
    observed = [y[X["arm"] == arm].mean() for arm in (0, 1)]
    if clinic_is == "groups":
        del X["clinic"]
    model = AdditiveClassifier(list(X)).fit(
        X, y, groups=None if clinic_is == "a column" else clinic
    )
    predicted = model.predict_proba({"arm": [0, 1], "clinic": [-1, -2]})[:, 1]
    assert_allclose(predicted, observed, atol=0.015)
    assert model.base_[1] < 0.75 * y.mean()  # the tariff is that of a typical clinic


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
@pytest.mark.parametrize("shop_is", ["groups", "a column", "both"])
def test_a_new_shop_gets_the_mean_and_not_the_median(loss, shop_is):
    rng = np.random.default_rng(4)
    shop = np.repeat(np.arange(200), 15)
    mean = np.exp(rng.normal(1, 1.1, 200))[shop]
    y = rng.poisson(mean) if loss == "poisson" else rng.gamma(3, mean / 3)
    X = {"shop": 0 * shop if shop_is == "groups" else shop}
    model = AdditiveRegressor(loss, ["shop"])
    model.fit(X, y, groups=None if shop_is == "a column" else shop)
    assert model.predict({"shop": [-1]})[0] == pytest.approx(y.mean(), rel=0.05)


@pytest.mark.parametrize("loss", ["poisson", "two classes", "three classes"])
def test_known_labels_of_few_rows_are_predicted_at_the_observed_rate(loss):
    rng = np.random.default_rng(0)
    X = np.arange(4500)[:, None] // 3
    link = rng.normal(-3, 1.2, (1500, 2))[X[:, 0]]
    if loss == "poisson":
        y = rng.poisson(np.exp(link[:, 0]))
        predicted = AdditiveRegressor(loss, [0]).fit(X, y).predict(X).mean()
        assert predicted == pytest.approx(y.mean(), rel=0.01)
    else:
        y = rng.gumbel(np.c_[0 * X, link[:, : 1 if loss == "two classes" else 2]]).argmax(1)
        predicted = AdditiveClassifier([0]).fit(X, y).predict_proba(X).mean(axis=0)
        assert_allclose(predicted, np.bincount(y) / len(y), rtol=0.03)


@pytest.mark.parametrize("patient_is", ["groups", "a column"])
def test_a_difference_in_probability_is_that_over_all_patients(patient_is):
    rng = np.random.default_rng(0)
    patient = np.arange(8000) // 2
    X = {"dose": rng.integers(2, size=8000), "patient": patient}
    frailty = rng.normal(0, 2, 4000)
    y = rng.logistic(frailty[patient] + 2 * X["dose"] - 1) > 0
    if patient_is == "groups":
        del X["patient"]
    model = AdditiveClassifier(list(X)).fit(X, y, groups=patient)
    found = np.diff(model.averaged_effects(X, "dose").values[:, 1])
    assert_allclose(found, np.mean(expit(frailty + 1) - expit(frailty - 1)), atol=0.025)


def test_tallies_give_each_district_its_own_share():
    rng = np.random.default_rng(5)
    trials = rng.integers(200, 2000, 40)
    yes = rng.binomial(trials, expit(rng.normal(-1, 0.8, 40)))
    X = np.tile(np.arange(40), 2)[:, None]
    model = AdditiveClassifier([0]).fit(X, np.repeat([1, 0], 40), np.r_[yes, trials - yes])
    assert_allclose(model.predict_proba(X[:40])[:, 1], yes / trials, atol=0.02)
