"""Does `backward` agree with `forward`? Nudge each number, and watch the loss."""

import copy
import inspect
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from .arrays import Array, Seed
from .blind_spots import as_floats_if_numbers, loose_numbers, with_a_repeat_in_a_row
from .columns import Mixed
from .layers import Parameter
from .network import Network
from .parts import deal_noise, layers_in, parameters, parts, total_noise_width, total_penalty
from .target import Target

# Larger steps feel the curvature, smaller ones the rounding. The first nearly always serves.
STEPS = (1e-5, 1e-3, 1e-9, 1e-7)
MOST, MOST_ELSEWHERE = 1000, 50  # larger arrays are sampled
FLOAT32_TOLERANCE = 1e-2  # what differences can confirm of a layer that rounds


@dataclass
class Verdict:
    """The relative error of each array's gradient. True if all are within the tolerance.

    An array that has a gradient, but could not be checked, has an error of NaN.
    """

    errors: dict[str, float]
    tolerance: float
    right_at_first: frozenset[str] = frozenset()  # before the values were moved
    rounded: frozenset[str] = frozenset()  # forward sees less than a float64 of these
    notes: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return all(error <= self.tolerance for error in self.errors.values())

    def __repr__(self) -> str:
        width = max(map(len, self.errors))
        lines = [
            f"{name:<{width}}  {e:8.1e}  {self._word(name)}" for name, e in self.errors.items()
        ]
        return "\n".join([*lines, *self.notes])

    def _word(self, name: str) -> str:
        error = self.errors[name]
        if error <= self.tolerance:
            return "ok"
        if np.isnan(error):
            return "not checked"
        if name in self.rounded and error <= FLOAT32_TOLERANCE:
            return "not confirmed: precision is the likely cause"
        if name in self.right_at_first and name not in self.rounded:
            return "WRONG: right at the values given, but not at others"
        return "WRONG" + ": missing, not finite, or of another shape" * (error == np.inf)


@np.errstate(all="ignore")
def check_gradients(
    layer: Any, x: Any, y: Any = None, *, tolerance: float = 1e-6, seed: Seed = 0
) -> Verdict:
    """Compare a layer's gradients at `x` with central differences, on a float64 copy.

    Give a network `y` to check its loss too, or give a loss alone with `out` and `y`. Otherwise
    the loss is a random weighting of the output, as equal weights would hide rows in the wrong
    order. Any penalty counts. A gain of 1 or a bias of 0 hides mistakes too, so the check is
    repeated with the parameters at random values, of either sign. Print the verdict: it also
    says what was not checked.

    >>> from minilee.core import SSE, Embedding
    >>> bool(check_gradients(Embedding(3, 2), [0, 2])), bool(check_gradients(SSE(), [1, 4], [2, 2]))
    (True, True)
    """
    rng, layer = np.random.default_rng(seed), copy.deepcopy(layer)
    if not inspect.signature(layer.backward).parameters:  # a loss, whose backward starts the chain
        if y is None:
            raise ValueError("a loss needs its targets: check_gradients(loss, out, y)")
        layer, x = Network([], layer), np.asarray(x, float)
    if y is not None and not hasattr(layer, "loss"):
        raise ValueError("this layer has no `loss` to compare with y: leave y out")
    if y is not None and len(y) != len(x):
        raise ValueError(f"x has {len(x)} rows, but y has {len(y)}")

    trial = _Trial(layer, x, y, rng)
    rounded, unchecked = trial.rounded(), trial.plain_weights()
    errors = trial.errors(tolerance, MOST, excuse_kinks=True)
    right_at_first = frozenset(name for name in errors if errors[name] <= tolerance)
    for distance in (0.5, 3.0):
        goals = {name: at + distance * _shift(at, rng) for name, at in trial.start.items()}
        for sign in (1, -1):
            trial.move({name: sign * goal for name, goal in goals.items()})
            for name, error in trial.errors(tolerance, MOST_ELSEWHERE).items():
                errors[name] = max(errors[name], error)
        trial.y = None  # farther out, many a sound loss overflows or clips
    if any(errors[name] > tolerance for name in rounded):
        trial.notes.append(
            "forward rounds to float32 or less, and differences need the precision of float64: "
            f"leave the cast out, or pass tolerance={FLOAT32_TOLERANCE}"
        )
    errors |= dict.fromkeys(unchecked, np.nan)
    return Verdict(errors, tolerance, right_at_first, rounded, tuple(trial.notes))


def _shift(value: Array, rng: np.random.Generator) -> Array:
    """Noise as large as the values, or as large as a layer's weights usually are."""
    usual = len(value) ** -0.5 if value.ndim > 1 else 1.0
    return rng.normal(0, max(np.sqrt(np.mean(value**2)), usual), value.shape)


class _Trial:
    """A layer with its input, as one number that depends on some arrays."""

    def __init__(self, layer: Any, x: Any, y: Any, rng: np.random.Generator) -> None:
        self.layer, self.rng = layer, rng
        self.notes: list[str] = []
        x = as_floats_if_numbers(layer, x if isinstance(x, Mixed) else np.asarray(x), self.notes)
        floats = not isinstance(x, Mixed) and x.dtype.kind == "f"
        # The first row comes twice: without a repeated code, `grad[codes] += d` would pass.
        rows = np.append(np.arange(len(x)), 0)
        self.x: Any = with_a_repeat_in_a_row(layer, x[rows], self.notes)
        rows = np.append(rows, 0)[: len(self.x)]
        self.y = y if y is None else (y if isinstance(y, Target) else np.asarray(y))[rows]
        self.input = Parameter(np.asarray(self.x) if floats else [])
        self.arrays: dict[str, Parameter] = {}
        for name, each in [*parameters(layer).items(), ("input", self.input)]:
            if np.size(each.value) and not any(each is seen for seen in self.arrays.values()):
                self.arrays[name] = each
        if not self.arrays:
            raise ValueError("nothing to check: the layer has no Parameter, and x is not floats")
        for name, each in self.arrays.items():
            each.value = np.array(each.value, float)
            if each.value.size > MOST:
                self.notes.append(f"{name} is large, so only a sample of its entries was checked")
        self.start = {name: each.value.copy() for name, each in self.arrays.items()}

        # Chance is held still: the batch's noise, and any generator that a layer draws from.
        self.noise = rng.standard_normal((len(rows), total_noise_width(layer)))
        deal_noise(layers_in(layer), self.noise)
        held = [each for _, part in parts(layer) for each in getattr(part, "__dict__", {}).values()]
        generators = [each.bit_generator for each in held if isinstance(each, np.random.Generator)]
        self.generators = [(each, each.state) for each in generators]
        self.upstream = rng.standard_normal(np.shape(self.forward()))
        if abs(self.loss() - self.loss()) > 1e-9 * abs(self.loss()):
            raise ValueError(
                "forward gives another result each time. If it draws random numbers, take them "
                "from an np.random.Generator that the layer holds, which the check can rewind"
            )

    def plain_weights(self) -> list[str]:
        """Note the arrays outside any Parameter, and return those that seem to have a gradient."""

        def loose() -> dict[str, Any]:
            return dict(loose_numbers(self.layer, set(map(id, self.arrays.values()))))

        self.loss()
        before = copy.deepcopy(loose())
        self.backward()
        now = loose()
        written = [name for name in now if not np.array_equal(now[name], before.get(name, []))]
        sizes = {np.size(now[name]) for name in written}
        weights, constants = [], []
        for name, each in now.items():
            floats = isinstance(each, np.ndarray) and each.dtype.kind == "f"
            if floats and (np.shares_memory(each, self.noise) or self.change(each, 1e-3) == 0):
                continue
            if np.size(each) in sizes and (floats or name not in written):
                weights.append(name)
            elif floats or (isinstance(each, list | tuple) and name not in written):
                constants.append(name)
        if names := ", ".join(weights + constants):
            self.notes.append(f"not checked: {names}. Keep whatever is learned in a Parameter")
        return weights

    def change(self, array: Array, step: float) -> float:
        """How far the loss moves, as all the entries cross their values by about this step."""
        start, held = array.copy(), SimpleNamespace(value=array)
        nudge = step * np.maximum(abs(start), 1) * np.random.default_rng(0).random(start.shape)
        change = self.loss_at(held, ..., start + nudge) - self.loss_at(held, ..., start - nudge)
        array[...] = start
        return abs(change)

    def rounded(self) -> frozenset[str]:
        """The arrays in which the loss has a slope, yet misses a step that a float64 would feel."""
        least = 1e-6 * abs(self.loss())
        return frozenset(
            name
            for name, each in self.arrays.items()
            if self.change(each.value, 1e-12) == 0 and self.change(each.value, 1e-3) > least
        )

    def forward(self) -> Array:
        for generator, state in self.generators:
            generator.state = state
        x = self.input.value if self.input.value.size else self.x
        return self.layer.forward(copy.deepcopy(x))  # the layer may work in place

    def loss(self) -> float:
        out, y = self.forward(), copy.deepcopy(self.y)
        fit = np.sum(out * self.upstream) if y is None else self.layer.loss.forward(out, y)
        return float(fit) + total_penalty(self.layer)

    def backward(self) -> Any:
        d_out = self.upstream.copy() if self.y is None else self.layer.loss.backward()
        d_x = self.layer.backward(d_out)
        if isinstance(d_x, tuple | dict) and self.input.value.size:
            raise ValueError("backward must return d_x alone: keep each weight in a Parameter")
        return d_x

    def loss_at(self, array: Any, where: Any, value: Any) -> float:
        """Leave `value` there. NaN if the layer refuses it, as it may a negative variance."""
        array.value[where] = value
        try:
            return self.loss()
        except (ValueError, ArithmeticError, AssertionError):
            return np.nan

    def move(self, goals: dict[str, Array]) -> None:
        """Take each parameter as near to its goal as the layer allows."""
        for name, each in self.arrays.items():
            each.value[...] = self.start[name]
        for name, each in self.arrays.items():
            start, goal = self.start[name], goals[name]
            if each is self.input:  # the caller chose x, so it only steps off any kink
                goal = start - np.where(start, start, -1) * self.rng.uniform(0, 0.05, start.shape)
            nearer = (start + (goal - start) / 4**i for i in range(1, 8))
            for value in (goal, abs(goal), *nearer, start):
                if np.isfinite(self.loss_at(each, ..., value)):
                    break

    def claims(self) -> dict[str, Any]:
        """The gradients, by `backward`."""
        for each in self.arrays.values():
            each.grad = np.zeros(np.shape(each.grad))
        for _ in range(2):  # the second pass shows gradients that pile up
            self.loss()
            self.input.grad = self.backward()
        return {name: _whole_gradient(each) for name, each in self.arrays.items()}

    def errors(self, tolerance: float, most: int, excuse_kinks: bool = False) -> dict[str, float]:
        return {
            name: self.error(self.arrays[name], claim, tolerance, most, excuse_kinks)
            for name, claim in self.claims().items()
        }

    def error(
        self, array: Parameter, claim: Array, tolerance: float, most: int, excuse_kinks: bool
    ) -> float:
        """The largest gap between the claimed and the measured slope, over the largest claim."""
        loss = self.loss()
        if claim.shape != array.value.shape or not np.isfinite(loss + claim.sum()):
            return np.inf
        scale = max(np.abs(claim).max(), 1e-4 * abs(loss), 1e-4)  # below that, it is all rounding
        anywhere = self.rng.permutation(claim.size)[:most]
        claimed = self.rng.permutation(np.flatnonzero(claim))[:most]
        worst = 0.0
        for entry in np.union1d(anywhere, claimed):
            where = np.unravel_index(entry, claim.shape)
            value, gap = array.value[where], np.inf
            for step in max(abs(value), 1) * np.array(STEPS):
                left = (loss - self.loss_at(array, where, value - step)) / step
                right = (self.loss_at(array, where, value + step) - loss) / step
                array.value[where] = value
                for slope in ((left + right) / 2, left, right):  # beside a kink, one side is true
                    gap = np.fmin(gap, abs(claim[where] - slope) / max(scale, abs(slope)))
                if gap <= max(tolerance, worst):
                    break
            else:
                if excuse_kinks and not abs(left - right) <= 1e-3 * scale:
                    continue  # on a kink, as ReLU is at 0, there is no slope to be wrong about
            worst = max(worst, float(gap))
        return worst


def _whole_gradient(array: Any) -> Array:
    """A copy. A Parameter of a student's own making has only `grad`."""
    return np.array(array.dense_grad() if hasattr(array, "dense_grad") else array.grad, float)
