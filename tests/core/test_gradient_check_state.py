"""Layers that change or keep what they should not, and right layers that are easily misjudged."""

import numpy as np
import pytest

from minilee.core import SSE, Dense, Embedding, Layer, Network, Parameter, check_gradients

rng = np.random.default_rng(0)
X, Y, CODES = rng.normal(size=(6, 3)), rng.normal(size=6), np.array([0, 1, 2, 3, 4, 5])


def wrong(verdict):
    return {line.split()[0] for line in repr(verdict).splitlines() if "WRONG" in line}


class Steps(Dense):
    """It takes the optimiser's step itself, as layers in many tutorials do."""

    def __init__(self, name, rate, in_place):
        super().__init__(3, 3, seed=0)
        self.name, self.rate, self.in_place = name, rate, in_place

    def backward(self, d_out):
        super().backward(d_out)
        stepped = getattr(self, self.name)
        if self.in_place:
            stepped.value -= self.rate * stepped.grad
        else:
            stepped.value = stepped.value - self.rate * stepped.grad
        return d_out @ self.W.value.T


@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize("rate", [0.1, 1e-9])
@pytest.mark.parametrize("name", ["W", "b"])
def test_a_backward_that_changes_a_parameter_is_wrong_and_names_it(name, rate, in_place):
    layer = Steps(name, rate, in_place)
    verdict = check_gradients(layer, X)
    line = next(line for line in repr(verdict).splitlines() if line.startswith(name))
    assert not verdict and "backward changed its value" in line
    inside = check_gradients(Network([layer, Dense(3, 1, seed=0)]), X, Y)
    assert inside.changed == {f"layers[0].{name}"}


class KeepsItsFirstMask(Layer):
    mask = None

    def forward(self, x):
        if self.mask is None or self.mask.shape != x.shape:
            self.mask = x > 0
        return x * self.mask

    def backward(self, d_out):
        return d_out * self.mask


class KeepsItForBackward(KeepsItsFirstMask):
    def forward(self, x):
        super().forward(x)
        return np.maximum(x, 0)


class OneBatchLate(Layer):
    def __init__(self):
        self.masks = []

    def forward(self, x):
        self.masks = [*self.masks[-1:], x > 0]
        return np.maximum(x, 0)

    def backward(self, d_out):
        return d_out * self.masks[0]


class KeepsItsFirstInput(Dense):
    def forward(self, x):
        first = getattr(self, "x", x)
        out = super().forward(x)
        self.x = first
        return out


class KeepsItsFirstCodes(Embedding):
    def forward(self, codes):
        self.codes = getattr(self, "codes", codes)
        return self.C.value[codes]


@pytest.mark.parametrize("x", [X, abs(X), X[:1]], ids=["mixed", "positive", "one row"])
@pytest.mark.parametrize(
    ("layer", "name"),
    [
        (KeepsItsFirstMask(), "forward"),
        (KeepsItForBackward(), "input"),
        (OneBatchLate(), "input"),
        (KeepsItsFirstInput(3, 2, seed=0), "W"),
    ],
)
def test_a_layer_that_keeps_something_of_an_earlier_batch_is_wrong(layer, name, x):
    verdict = check_gradients(layer, x)
    assert not verdict and wrong(verdict) == {name}


def test_stale_state_is_found_in_a_lookup_and_inside_a_network():
    assert wrong(check_gradients(KeepsItsFirstCodes(6, 2, seed=0), CODES)) == {"C"}
    net = Network([Dense(3, 4, seed=0), KeepsItsFirstMask(), Dense(4, 1, seed=0)])
    assert not check_gradients(net, X, Y)


class KeepsARunningMean(Layer):
    """As batch normalisation does: it is for later, and plays no part in training."""

    running = 0.0

    def forward(self, x):
        self.running = 0.9 * self.running + 0.1 * x.mean(axis=0)
        return x - x.mean(axis=0)

    def backward(self, d_out):
        return d_out - d_out.mean(axis=0)


def test_a_memory_that_the_output_does_not_use_is_no_fault():
    assert check_gradients(KeepsARunningMean(), X)


class RowBias(Layer):
    def __init__(self, n, slip=1):
        self.b, self.slip = Parameter(np.zeros((n, 1))), slip

    def forward(self, x):
        return x + self.b.value

    def backward(self, d_out):
        self.b.grad = self.slip * d_out.sum(axis=1, keepdims=True)
        return d_out


class RowWeights(SSE):
    def losses(self, out, y):
        return super().losses(out, y) * np.arange(6)

    def slopes(self):
        return super().slopes() * np.arange(6)[:, None]


class LosesRepeats(Embedding):
    def backward(self, d_x):
        self.C.grad = np.zeros_like(self.C.value)
        self.C.grad[self.codes] += d_x


@pytest.mark.parametrize("n", [1, 2, 6])
def test_a_layer_that_is_made_for_its_number_of_rows_is_judged_like_any_other(n):
    assert check_gradients(RowBias(n), X[:n])
    assert check_gradients(Network([Embedding(6, 1), RowBias(n)]), CODES[:n], Y[:n])
    assert wrong(check_gradients(RowBias(n, slip=2), X[:n])) == {"b"}


def test_a_fixed_number_of_rows_shelters_no_lost_repeat_and_fails_no_loss():
    assert not check_gradients(Network([LosesRepeats(6, 2), RowBias(6)]), CODES)
    assert check_gradients(RowWeights(), X[:, :1], Y)


class Function(Layer):
    def __init__(self, f, slope):
        self.f, self.slope = f, slope

    def forward(self, x):
        self.x = x
        return self.f(x)

    def backward(self, d_out):
        return d_out * self.slope(self.x)


LOG = Function(np.log, lambda x: 1 / x)
ROOT = Function(np.sqrt, lambda x: 0.5 / np.sqrt(x))
ARCSINE = Function(np.arcsin, lambda x: (1 - x**2) ** -0.5)


@pytest.mark.parametrize(
    ("layer", "value", "words"),
    [
        (LOG, -1.2, "x is outside the layer's domain"),
        (LOG, 0, "x is outside the layer's domain"),
        (ROOT, -1, "x is outside the layer's domain"),
        (ARCSINE, 2, "x is outside the layer's domain"),
        (Function(np.exp, np.exp), 1000, "x is outside the layer's domain"),
        (Dense(2, 2), np.nan, "x is outside the layer's domain"),
        (ROOT, 0, "x is on the edge"),
        (ARCSINE, 1, "x is on the edge"),
    ],
)
def test_a_right_layer_is_not_blamed_for_an_x_outside_its_domain(layer, value, words):
    assert check_gradients(layer, [[0.5, 0.2], [0.9, 0.7]])
    with pytest.raises(ValueError, match=words):
        check_gradients(layer, [[0.5, value], [0.9, 0.7]])
