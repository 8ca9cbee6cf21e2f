import numpy as np
import pytest

from minilee.core import (
    ELU,
    Dense,
    Embedding,
    Mixed,
    Network,
    NoisyEmbedding,
    OneHot,
    Parameter,
    check_gradients,
    lee_network,
    one_hot_network,
)

rng = np.random.default_rng(0)
CODES, NUMBERS, Y = rng.integers(0, 4, (12, 2)), rng.normal(size=(12, 3)), rng.normal(size=12)


def with_prior():
    net = lee_network([4, 4], hidden=(5,), seed=0)
    net.layers[0].columns = [NoisyEmbedding([1, 2, 3, 9], 2, seed=j) for j in range(2)]
    for layer in net.layers[0].columns:
        layer.C.value *= 40
        layer.strength = 0.7
    return net


CASES = {
    "embedding": (Embedding(4, 2, seed=0), CODES[:, 0], None),
    "shared table": (Embedding(4, 2, seed=0), CODES, None),
    "one-hot": (Network([OneHot(4), Dense(4, 2, bias=False, seed=0)]), CODES[:, 0], None),
    "dense": (Dense(3, 2, seed=0), NUMBERS, None),
    "elu": (ELU(), NUMBERS, None),
    "noisy lookup": (NoisyEmbedding([1, 2, 3, 9], 2, seed=0), CODES[:, 0], None),
    "equation 3": (lee_network([4, 4], seed=0), CODES, Y),
    "wide": (lee_network([4, 4], hidden=(512,), seed=0), CODES, Y),
    "equation 4": (one_hot_network([4, 4], n_numbers=3, seed=0), Mixed(CODES, NUMBERS), Y),
    "classes": (lee_network([4, 4], n_numbers=3, n_classes=4), Mixed(CODES, NUMBERS), CODES[:, 1]),
    "prior": (with_prior(), CODES, Y),
}


@pytest.mark.parametrize("case", CASES)
def test_every_gradient_matches_finite_differences(case):
    verdict = check_gradients(*CASES[case])
    assert verdict and max(verdict.errors.values()) < 1e-6


def test_a_gradient_matches_a_difference_taken_without_the_checker():
    net = lee_network([4, 4], seed=0)
    loss, C = net.loss_and_backward(CODES, Y), net.layers[0].columns[0].C
    assert loss == pytest.approx(np.sum((net.predict(CODES) - Y) ** 2))
    claimed = C.dense_grad()[CODES[0, 0], 1]
    C.value[CODES[0, 0], 1] += 1e-7
    assert (net.loss_and_backward(CODES, Y) - loss) / 1e-7 == pytest.approx(claimed, rel=1e-4)


def test_each_category_pays_its_closed_form_divergence_once_an_epoch():
    codes = np.array([0, 1, 1, 1])
    layer = NoisyEmbedding(np.bincount(codes), 1)
    layer.C.value[:], layer.rho.value[:] = [[1.0], [0.0]], np.log([[1.0], [2.0]])
    layer.forward(codes)
    assert layer.penalty() == pytest.approx(0.5 + (1.5 - np.log(2)))


class RepeatsKeptOnce(Embedding):
    def backward(self, d_x):
        self.C.grad = np.zeros_like(self.C.value)
        self.C.grad[self.codes] += d_x


class RowsReversed(Embedding):
    def backward(self, d_x):
        super().backward(d_x[::-1])


class WrongTranspose(Dense):
    def backward(self, d_out):
        super().backward(d_out)
        return d_out @ self.W.value


class Square:
    """A student's layer, which inherits nothing."""

    def __init__(self, factor=2, keep=0):
        self.a, self.factor, self.keep = Parameter([1.0, 2.0, 3.0]), factor, keep

    def forward(self, x):
        self.x = x
        return self.a.value * x**2

    def backward(self, d_out):
        self.a.grad = self.keep * self.a.grad + np.sum(d_out * self.x**2, axis=0)
        return d_out * self.factor * self.a.value * self.x


@pytest.mark.parametrize(
    ("layer", "x", "wrong"),
    [
        (RepeatsKeptOnce(4, 2), [0, 1, 2], {"C"}),  # the checker supplies the repeat
        (RowsReversed(4, 2), CODES[:, 0], {"C"}),
        (WrongTranspose(3, 3), NUMBERS, {"input"}),
        (Square(factor=1), NUMBERS, {"input"}),
        (Square(keep=1), NUMBERS, {"a"}),
        (Square(), NUMBERS, set()),
    ],
)
def test_the_checker_names_the_array_with_the_planted_bug(layer, x, wrong):
    verdict = check_gradients(layer, x)
    assert {line.split()[0] for line in repr(verdict).splitlines() if "WRONG" in line} == wrong
    assert bool(verdict) == (not wrong)
