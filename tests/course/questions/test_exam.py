"""The answers of tutorials/teacher/exam_answers.md, by computation."""

import numpy as np
from pytest import approx
from scipy import optimize, stats
from sklearn.isotonic import isotonic_regression

from minilee import MORALS, LeaveOneOutEncoder, TargetEncoder
from minilee.core import Dense, Embedding, Network


def test_1_means():
    shops, sales = {"shop": list("AAABBC")}, [4, 6, 8, 1, 3, 14]
    plain, smoothed = (TargetEncoder(smoothing=w, cv=None).fit(shops, sales) for w in (0, 2))
    assert plain.transform({"shop": list("ABC")})[:, 0] == approx([6, 2, 14])
    assert smoothed.transform({"shop": list("ABCD")})[:, 0] == approx([6, 4, 8.67, 6], abs=0.005)
    assert LeaveOneOutEncoder().fit_transform(shops, sales)[:3, 0] == approx([7, 6, 5])


def test_2_sums():
    district, size, y = np.array([0, 0, 1, 1]), np.array([0, 0, 0, 1]), np.array([8.0, 10, 5, 13])
    assert np.bincount(district, y - 9) == approx([0, 0])
    assert np.bincount(size, y - 9) / [3, 1] == approx([-4 / 3, 4])
    model = MORALS(categorical=[0, 1]).fit(np.column_stack([district, size]), y)
    assert model.predict([[0, 0], [1, 0], [1, 1], [0, 1]]) == approx([9, 5, 13, 17])
    assert isotonic_regression([3, 8, 2, 9], sample_weight=[2, 1, 2, 1]) == approx([3, 4, 4, 9])


def test_3_gradients():
    table, unit = Embedding(3, 2), Dense(2, 1, bias=False)
    table.C.value[...], unit.W.value[...] = [[1, 0], [0, 1], [1, 1]], [[1], [2]]
    loss = Network([table, unit]).loss_and_backward(np.array([0, 1, 0]), np.array([0, 3, 2.5]))
    assert loss == 4.25 and unit.W.grad.tolist() == [[-1], [-2]]
    assert table.C.dense_grad().tolist() == [[-1, -2], [-2, -4], [0, 0]]


def test_4_an_embedding_with_no_hidden_layer_is_morals():
    table, unit = Embedding(3, 2), Dense(2, 1)
    table.C.value[...] = [[3, 0], [1, 1], [-1, 0]]
    unit.W.value[...] = [[1], [2]]
    unit.b.value[...] = 1
    predicted = Network([table, unit]).predict(np.array([0, 1, 2, 2]))
    assert predicted.tolist() == [4, 4, 0, 0]
    morals = MORALS().fit({"town": list("ABDD")}, predicted)
    assert morals.quantifications_["town"].values[:, 0] == approx([1, 1, -1])
    assert [predicted.mean(), morals.coef_[0] * predicted.std()] == approx([2, 2])
    steps = np.diff(table.C.value, axis=0)  # from A to B, and from B to D
    assert np.linalg.norm(steps, axis=1) == approx([5**0.5, 5**0.5])
    assert np.linalg.norm(steps @ unit.W.value, axis=1) == approx([0, 4])


def test_5_floors_and_evidence():
    cells, means = {"first": list("aabb"), "second": list("abab")}, np.array([0.0, 0, 0, 8])
    additive = MORALS().fit(cells, means).predict(cells)
    assert [means.var() + 1, np.mean((additive - means) ** 2) + 1] == approx([13, 5])
    gaps = [0.5, 0.1, 0.7, -0.1]
    test = stats.ttest_1samp(gaps, 0)
    assert [stats.sem(gaps), test.statistic] == approx([0.18, 1.64], abs=0.005)
    assert list(test.confidence_interval()) == approx([-0.3, 0.9], abs=0.05)


def test_6_a_prior():
    def best(charges):
        """The mu and sigma of five rows of mean 1.8 that pay this many divergences, with s = 2."""

        def loss(point):
            mu, sigma = point[0], np.exp(point[1])
            divergence = (mu**2 + sigma**2 - 1) / 2 - np.log(sigma)
            return 5 * ((1.8 - mu) ** 2 + sigma**2) + 2 * 2**2 * charges * divergence

        mu, rho = optimize.minimize(loss, [0, 0]).x
        return mu, np.exp(rho)

    assert best(1) == approx((1, 2 / 3), abs=1e-4)
    assert np.hypot(2, best(1)[1]) == approx(2.11, abs=0.005)
    assert best(5)[0] == approx(1.8 / (1 + 4), abs=1e-4)
