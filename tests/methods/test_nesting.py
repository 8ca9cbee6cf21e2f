"""MORALS with nested columns: one answer, in which the coarser column keeps what it explains."""

from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import nnls

from minilee import MORALS

rng = np.random.default_rng(0)
SCHOOL = rng.integers(0, 36, 600)
DISTRICT = SCHOOL // 3
REGION = DISTRICT // 4
TEACHER = np.where(rng.random(600) < 0.3, SCHOOL % 20, rng.integers(0, 20, 600))  # crossed
Y = 3 * rng.normal(size=12)[DISTRICT] + rng.normal(size=36)[SCHOOL] + rng.normal(size=600)
WEIGHTS = rng.exponential(size=600)


def effects(model, X):
    """Each column's part of each prediction, in standard deviations of y."""
    return dict(zip(X, (model.transform(X) * model.coef_).T, strict=True))


def in_every_order(X, weights=None, **options):
    """The effects, which must not depend on the order of the columns."""
    options = {"categorical": list(X)} | options
    tables = [{key: X[key] for key in order} for order in permutations(X)]
    first, *others = (effects(MORALS(**options).fit(each, Y, weights), each) for each in tables)
    for other in others:
        assert_allclose([other[key] for key in X], [first[key] for key in X], atol=1e-8)
    return first


def group_means(values, codes, weights=None):
    weights = np.ones(len(codes)) if weights is None else weights
    return (np.bincount(codes, weights * values) / np.bincount(codes, weights))[codes]


@pytest.mark.parametrize("order", [("district", "school"), ("school", "district")])
def test_a_district_keeps_its_mean_and_gives_it_to_a_new_school(order):
    X = {key: {"district": DISTRICT, "school": SCHOOL}[key] for key in order}
    model = MORALS(categorical=list(X)).fit(X, Y)
    between = group_means(Y, DISTRICT)
    assert_allclose(model.predict(X), group_means(Y, SCHOOL), atol=1e-8)
    assert_allclose(model.predict({"district": DISTRICT[:9], "school": [99] * 9}), between[:9])
    importance = model.summary().tables["Coefficients"]["importance"][order.index("district")]
    assert importance == pytest.approx(between.var() / Y.var() / model.r2_)


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_three_levels_are_a_hierarchy_even_with_a_crossed_column(weights):
    X = {"region": REGION, "district": DISTRICT, "school": SCHOOL, "teacher": TEACHER}
    found = in_every_order(X, weights)
    assert_allclose(group_means(found["school"], DISTRICT, weights), 0, atol=1e-8)
    assert_allclose(group_means(found["district"], REGION, weights), 0, atol=1e-8)
    G = np.hstack([np.eye(36)[SCHOOL], np.eye(20)[TEACHER]])
    root = np.ones(600) if weights is None else np.sqrt(weights)
    best = G @ np.linalg.lstsq(G * root[:, None], Y * root, rcond=None)[0]
    assert_allclose(MORALS(categorical=list(X)).fit(X, Y, weights).predict(X), best, atol=1e-7)


def test_a_number_and_a_label_that_describe_the_school_keep_their_regression():
    size = np.sqrt(SCHOOL + 0.5)
    X = {"size": size, "kind": SCHOOL % 2, "school": SCHOOL}
    found = in_every_order(X, categorical=["kind", "school"])
    design = np.c_[size, SCHOOL % 2, np.ones(600)]
    best = design @ np.linalg.lstsq(design, Y, rcond=None)[0]
    assert_allclose(found["size"] + found["kind"], (best - Y.mean()) / Y.std(), atol=1e-8)


@pytest.mark.parametrize("sign", [1, -1])
def test_an_ordinal_district_keeps_its_best_monotone_fit(sign):
    found = in_every_order({"district": sign * DISTRICT, "school": SCHOOL}, ordinal=["district"])
    steps = DISTRICT[:, None] > np.arange(11)
    steps = steps - steps.mean(axis=0)
    t = (Y - Y.mean()) / Y.std()
    fits = [each @ nnls(each, t)[0] for each in (steps, -steps)]
    assert_allclose(found["district"], max(fits, key=np.var), atol=1e-8)


def test_a_code_and_a_name_share_their_effect():
    found = in_every_order({"code": SCHOOL, "name": SCHOOL * 7 % 36})
    half = (group_means(Y, SCHOOL) - Y.mean()) / Y.std() / 2
    assert_allclose([found["code"], found["name"]], [half, half], atol=1e-8)


def test_one_pupil_from_another_district_does_not_move_the_effect_to_the_schools():
    district = np.append((DISTRICT[0] + 1) % 12, DISTRICT[1:])
    found = in_every_order({"district": district, "school": SCHOOL})
    apart = ~np.isin(DISTRICT, [DISTRICT[0], district[0]])
    expected = (group_means(Y, DISTRICT) - Y.mean()) / Y.std()
    assert_allclose(found["district"][apart], expected[apart], atol=1e-8)


def test_the_bootstrap_follows_the_same_rule():
    X = {"school": SCHOOL, "district": DISTRICT}
    table = MORALS(categorical=list(X)).fit(X, Y).summary(bootstrap=20).tables["Coefficients"]
    assert table["importance"][1] > 0.7 and 0 < table["its standard error"][1] < 0.05
