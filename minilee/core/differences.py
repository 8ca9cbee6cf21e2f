"""The machinery of the gradient check: a layer's loss, its claimed slopes and its measured ones."""

import copy
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import numpy as np

from .arrays import Array
from .blind_spots import (
    another_batch,
    as_floats_if_numbers,
    loose_numbers,
    whole_gradient,
    with_repeats,
)
from .columns import Mixed
from .layers import Parameter
from .parts import deal_noise, layers_in, parameters, parts, total_noise_width, total_penalty
from .target import Target

# Larger steps feel the curvature, smaller ones the rounding. The first nearly always serves.
STEPS = (1e-5, 1e-3, 1e-9, 1e-7)
MOST = 1000  # of a larger array, a sample of the entries is checked
REFUSALS = (ValueError, ArithmeticError, AssertionError)  # how a layer rejects a value


class Trial:
    """A layer with its input, as one number that depends on some arrays."""

    def __init__(self, layer: Any, x: Any, y: Any, rng: np.random.Generator) -> None:
        self.layer = layer
        self.rng = rng
        self.notes: list[str] = []
        self.changed: set[str] = set()  # the parameters whose values `backward` has changed
        x = as_floats_if_numbers(layer, x if isinstance(x, Mixed) else np.asarray(x), self.notes)
        y = y if y is None or isinstance(y, Target) else np.asarray(y)
        self.x, self.y = with_repeats(layer, x, y, self.notes)
        floats = not isinstance(x, Mixed) and x.dtype.kind == "f"
        self.input = Parameter(self.x if floats else [])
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
        self.noise = rng.standard_normal((len(self.x), total_noise_width(layer)))
        deal_noise(layers_in(layer), self.noise)
        held = [each for _, part in parts(layer) for each in getattr(part, "__dict__", {}).values()]
        generators = [each.bit_generator for each in held if isinstance(each, np.random.Generator)]
        self.generators = [(each, each.state) for each in generators]

        # The layer meets another batch first, as it would in training. A twin meets x alone.
        expected = copy.deepcopy(layer).forward(copy.deepcopy(self.x))
        self.upstream = rng.standard_normal(np.shape(expected))
        self.other = another_batch(layer, self.x, self.y)
        self.loss(*self.other)
        self.remembers = not _same(self.forward(), expected)
        if not np.isfinite(self.loss()):
            raise ValueError(
                f"forward gives NaN or infinity, so {'x' if y is None else 'x or y'} is outside "
                "the layer's domain, as a negative number is for a logarithm. There is no slope "
                "to check there: give values at which forward is finite"
            )
        if abs(self.loss() - self.loss()) > 1e-9 * abs(self.loss()):
            raise ValueError(
                "forward gives another result each time. If it draws random numbers, take them "
                "from an np.random.Generator that the layer holds, which the check can rewind"
            )

    def plain_weights(self) -> list[str]:
        """Note the arrays outside any Parameter, and return those that seem to have a gradient."""

        def loose() -> dict[str, Any]:
            return dict(loose_numbers(self.layer, set(map(id, self.arrays.values()))))

        self.loss(*self.other)
        before = copy.deepcopy(loose())
        self.backward()
        now = loose()
        written = [name for name in now if not np.array_equal(now[name], before.get(name, []))]
        sizes = {np.size(now[name]) for name in written}
        weights = []
        constants = []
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
        start = array.copy()
        held = SimpleNamespace(value=array)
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

    def forward(self, x: Any = None) -> Array:
        for generator, state in self.generators:
            generator.state = state
        if x is None:
            x = self.input.value if self.input.value.size else self.x
        return self.layer.forward(copy.deepcopy(x))  # the layer may work in place

    def loss(self, x: Any = None, y: Any = None) -> float:
        """Of the trial's own batch, unless another is given."""
        out = self.forward(x)
        if self.y is None:
            fit = np.sum(out * self.upstream)
        else:
            fit = self.layer.loss.forward(out, copy.deepcopy(self.y if y is None else y))
        return float(fit) + total_penalty(self.layer)

    def backward(self) -> Any:
        """d_x. Any value that the layer changes on the way is noted, and put back."""
        before = {name: each.value.copy() for name, each in self.arrays.items()}
        d_out = self.upstream.copy() if self.y is None else self.layer.loss.backward()
        d_x = self.layer.backward(d_out)
        if isinstance(d_x, tuple | dict) and self.input.value.size:
            raise ValueError("backward must return d_x alone: keep each weight in a Parameter")
        for name, each in self.arrays.items():
            if not np.array_equal(each.value, before[name], equal_nan=True):
                self.changed.add(name)
                each.value = before[name]
        return d_x

    def loss_at(self, array: Any, where: Any, value: Any) -> float:
        """Leave `value` there. NaN if the layer refuses it, as it may a negative variance."""
        array.value[where] = value
        try:
            return self.loss()
        except REFUSALS:
            return np.nan

    def move(self, goals: dict[str, Array]) -> None:
        """Take each parameter as near to its goal as the layer allows."""
        for name, each in self.arrays.items():
            each.value[...] = self.start[name]
        for name, each in self.arrays.items():
            start = self.start[name]
            goal = goals[name]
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
        with suppress(*REFUSALS):  # another batch first: it should leave no trace
            self.loss(*self.other)
            self.backward()
        self.loss()
        self.input.grad = self.backward()
        return {name: whole_gradient(each) for name, each in self.arrays.items()}

    def is_on_an_edge(self) -> bool:
        """Whether a slope is not finite where the domain ends, as a square root's is at 0."""
        if all(np.isfinite(claim).all() for claim in self.claims().values() if claim.ndim):
            return False
        return any(np.isnan(self.change(each.value, 1e-9)) for each in self.arrays.values())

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
            value = array.value[where]
            gap = np.inf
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


def _same(first: Any, second: Any) -> bool:
    return np.shape(first) == np.shape(second) and np.allclose(first, second, equal_nan=True)
