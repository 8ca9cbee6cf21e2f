"""The model answers of tutorials/teacher/lesson_17.md, by computation."""

import numpy as np
import pytest
from pytest import approx
from scipy.linalg import subspace_angles
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from minilee import HOMALS, CatBoostEncoder, datasets
from minilee.core import CrossEntropy, Dense, Embedding, Network
from minilee.exercises.checker import EXERCISES

perplexity, bigram_table, canonical_correlations, attention = (
    EXERCISES[name].solution
    for name in ("perplexity", "bigram_table", "canonical_correlations", "attention")
)


@pytest.fixture(scope="module")
def pairs():
    """The lesson's training and test pairs, with each word as its rank by frequency."""
    labels, codes = np.unique(datasets.novel(), return_inverse=True)
    training, _, test = np.split(codes, [len(codes) * 8 // 10, len(codes) * 9 // 10])
    ranks = np.argsort(np.argsort(-np.bincount(training, minlength=len(labels)), kind="stable"))
    return [np.stack([ranks[part[2:-1]], ranks[part[3:]]]) for part in (training, test)]


@pytest.mark.filterwarnings("ignore:dimension . only isolates")
def test_1_the_gradient_is_the_expected_centroid_less_the_observed_one(pairs):
    x, y = np.minimum(pairs[0][:, :2000], 19)
    net = Network([Embedding(20, 3, seed=0), Dense(3, 20, seed=1)], CrossEntropy())
    net.loss_and_backward(x, y)
    W = net.layers[1].W.value.T
    gradient = net.layers[0].C.dense_grad()[2]
    expected = softmax(net.forward(np.array([2]))[0]) @ W
    assert gradient == approx(np.sum(x == 2) * (expected - W[y[x == 2]].mean(axis=0)))

    homals = HOMALS(categorical=[0, 1]).fit(np.c_[x, y])
    first, following = homals.quantifications_.values()
    centroid = np.mean([following[word] for word in y[x == 2]], axis=0)
    assert centroid == approx(first[2] * (2 * homals.eigenvalues_ - 1))


def test_2_canonical_correlations_ignore_the_basis_and_are_all_1_at_full_rank():
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(2, 12, 11))
    found = canonical_correlations(A[:, :3], B[:, :3])
    angles = subspace_angles(*(each[:, :3] - each[:, :3].mean(axis=0) for each in (A, B)))
    assert found == approx(np.cos(angles)[::-1]) and found[0] < 0.99
    assert canonical_correlations(A[:, :3] @ rng.normal(size=(3, 3)), B[:, :3]) == approx(found)
    assert canonical_correlations(A, B) == approx(np.ones(11))


def test_3_a_smaller_vocabulary_is_an_easier_task(pairs):
    found = {}
    for k in (1, 100, 1000):
        training, (x, y) = (np.minimum(each, k - 1) for each in pairs)
        P = bigram_table(*training, k, 50)
        found[k] = [perplexity(P[x, y][:, None], 0 * y), 100 * np.mean(y == k - 1)]
    assert np.round([*found.values()]).tolist() == [[1, 100], [15, 36], [65, 12]]

    counts = np.bincount(np.minimum(pairs[0][1], 999))
    within = np.append(np.ones(99), counts[99:] / counts[99:].sum())
    P = bigram_table(*np.minimum(pairs[0], 99), 100, 50)
    divided = P[np.minimum(x, 99), np.minimum(y, 99)] * within[y]
    assert round(perplexity(divided[:, None], 0 * y)) == 89


def test_4_attention_on_one_hot_vectors_is_the_mean_of_the_category_so_far():
    words = np.array([0, 1, 0, 0, 1, 2])
    y = np.array([1.0, 10.0, 2.0, 6.0, 20.0, 7.0])
    one_hot = 10 * np.eye(3)[words]
    means = attention(one_hot, one_hot, y[:, None])[:, 0]
    assert means == approx([1, 10, 1.5, 3, 15, 7])
    so_far = np.array([1, 1, 2, 3, 2, 1])
    ordered = CatBoostEncoder(categorical=[0], shuffle=False).fit_transform(words[:, None], y)
    assert ordered[:, 0] == approx((so_far * means - y + y.mean()) / so_far)


@pytest.mark.parametrize(
    ("strength", "low", "high"), [(1, 0, 0.5), (0.01, 0.9, 1), (1e-3, 0.99, 1)]
)
def test_the_open_problem(pairs, strength, low, high):
    k, p = 100, 8
    x, y = np.minimum(pairs[0], k - 1)
    joint = np.bincount(x * k + y, minlength=k * k).reshape(k, k) / len(x)
    first, following = joint.sum(axis=1, keepdims=True), joint.sum(axis=0, keepdims=True)
    independent = first * following
    assert round(np.max(joint / independent)) == 184
    joint = independent + strength * (joint - independent)
    root = np.sqrt(independent)

    def loss(numbers):
        """The cross-entropy, in numbers whose size does not depend on `strength`."""
        C, W, b = (part.reshape(k, -1) for part in np.split(numbers, [k * p, 2 * k * p]))
        scores = strength * (C @ W.T + np.sqrt(first) * b.T) / root + np.log(following)
        log_P = log_softmax(scores, axis=1)
        D = (first * np.exp(log_P) - joint) / root / strength
        gradient = np.r_[(D @ W).ravel(), (D.T @ C).ravel(), (np.sqrt(first).T @ D).ravel()]
        return np.sum(joint * (np.log(joint / first + 1e-300) - log_P)) / strength**2, gradient

    start = np.random.default_rng(0).normal(0, 0.01, 2 * k * p + k)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 300})
    C = best.x[: k * p].reshape(k, p)
    C -= np.sqrt(first) @ (np.sqrt(first).T @ C)
    correspondence = np.linalg.svd((joint - independent) / root)[0][:, :p]
    assert low < np.cos(subspace_angles(C, correspondence)).min() < high
