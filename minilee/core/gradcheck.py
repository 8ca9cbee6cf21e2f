"""Does `backward` agree with `forward`? Nudge each number, and watch the loss."""

import copy
import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Array, Seed
from .differences import MOST, Trial
from .network import Network

MOST_ELSEWHERE = 50  # away from the given values, so many entries of each array are checked
MEMORY = "forward"  # the line of a verdict for a layer that keeps something of an earlier batch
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
    changed: frozenset[str] = frozenset()  # backward changed the values of these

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
        if name in self.changed:
            return "WRONG: backward changed its value. Only the optimiser may do that"
        if name == MEMORY:
            return "WRONG: the output for x depends on the batch that came before it"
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
    rng = np.random.default_rng(seed)
    layer = copy.deepcopy(layer)
    if not inspect.signature(layer.backward).parameters:  # a loss, whose backward starts the chain
        if y is None:
            raise ValueError("a loss needs its targets: check_gradients(loss, out, y)")
        layer = Network([], layer)
        x = np.asarray(x, float)
    if y is not None and not hasattr(layer, "loss"):
        raise ValueError("this layer has no `loss` to compare with y: leave y out")
    if y is not None and len(y) != len(x):
        raise ValueError(f"x has {len(x)} rows, but y has {len(y)}")

    trial = Trial(layer, x, y, rng)
    unchecked = trial.plain_weights()
    if trial.is_on_an_edge():
        raise ValueError(
            "x is on the edge of the layer's domain, as 0 is for a square root, and the slope "
            "there is not finite. Give values that lie inside the domain"
        )
    rounded = trial.rounded()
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
    errors |= dict.fromkeys(trial.changed, np.inf)
    if trial.remembers:
        errors[MEMORY] = np.inf
    notes = tuple(trial.notes)
    return Verdict(errors, tolerance, right_at_first, rounded, notes, frozenset(trial.changed))


def _shift(value: Array, rng: np.random.Generator) -> Array:
    """Noise as large as the values, or as large as a layer's weights usually are."""
    usual = len(value) ** -0.5 if value.ndim > 1 else 1.0
    return rng.normal(0, max(np.sqrt(np.mean(value**2)), usual), value.shape)
