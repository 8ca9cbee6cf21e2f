"""The two parts with nothing to learn: the activation and the loss."""

from typing import Any

import numpy as np
from numpy.random import Generator

from ...core.arrays import Array
from ..checker import Case, Exercise
from ..describing import attempt, slips
from .kit import own, two_passes
from .pieces import ELU, SSE


def _signs(rng: Generator) -> list[Case]:
    return [
        {"x": np.array([[2.0, -1.0]]), "d_out": np.array([[-3.0, 10.0]])},
        {"x": np.array([[0.0, -0.5, 0.5]]), "d_out": np.array([[2.0, -1.0, -4.0]])},
        {"x": rng.normal(size=(4, 3)).round(2), "d_out": rng.normal(size=(4, 3)).round(2)},
    ]


@own
def _run_elu(kind: Any, x: Array, d_out: Array) -> dict[str, Any]:
    kind().forward(x.copy())  # there is no __init__, so a stub here means "not attempted yet"
    return two_passes(kind(), [], x, d_out)


class _SlipInELU(ELU):
    def __init__(self, slip: str) -> None:
        self.slip = slip

    def forward(self, x: Array) -> Array:
        self.x, self.out = x, super().forward(x)
        if self.slip == "maximum":
            return np.maximum(x, np.exp(x) - 1)
        return self.out + (x <= 0) * (self.slip == "no - 1")

    def backward(self, d_out: Array) -> Array:
        unchained = {"slope alone": self.x < np.inf, "left": self.x <= 0, "right": self.x > 0}
        d_out = np.where(unchained.get(self.slip, False), 1, d_out)
        slopes = {
            "exp": np.exp(self.x),
            "function": np.where(self.x > 0, 1, self.out),
            "x": np.where(self.x > 0, self.x, self.slope),
            "at output": np.exp(np.minimum(self.out, 0)),
            "at d_out": np.exp(np.minimum(d_out, 0)),
        }
        return d_out * slopes.get(self.slip, self.slope)


Exercise(
    "own_elu",
    12,
    _signs,
    ELU,
    slips(
        _SlipInELU,
        {
            "no - 1": "Where x <= 0 the output is exp(x) - 1, so that the two pieces meet at 0.",
            "slope alone": "backward returns the slope alone. The chain rule multiplies it by "
            "d_out.",
            "left": "Where x <= 0 backward returns the slope alone. Multiply it by d_out too.",
            "right": "Where x > 0 backward returns 1, the slope alone. Multiply it by d_out too.",
            "maximum": "exp(x) - 1 is never below x, so np.maximum always takes it. Choose by the "
            "sign of x, with np.where.",
            "exp": "backward used exp(x) everywhere. Where x > 0 the slope is 1.",
            "function": "Where x <= 0 backward used exp(x) - 1, the function. Its slope is exp(x).",
            "x": "Where x > 0 backward used x, the function. Its slope is 1.",
            "at output": (
                "backward took exp of the layer's output. The slope is exp of its input. Did "
                "forward keep the wrong array, or overwrite x?"
            ),
            "at d_out": ("You took the slope at d_out. Take it at the x that forward was given."),
        },
    ),
    run=_run_elu,
)


def _errors(rng: Generator) -> list[Case]:
    return [
        {"out": np.array([[3.0], [1.0]]), "y": np.array([2.0, 4.0])},
        {"out": rng.normal(size=(5, 1)).round(1), "y": rng.normal(size=5).round(1)},
    ]


@own
def _run_sse(kind: Any, out: Array, y: Array) -> dict[str, Any]:
    loss = kind()
    return {"forward": loss.forward(out, y), "backward": attempt(loss.backward)}


class _SlipInSSE(SSE):
    def __init__(self, slip: str) -> None:
        self.slip = slip

    def forward(self, out: Array, y: Array) -> float:
        super().forward(out, y)
        if self.slip == "broadcast":
            self.error = out - y
        total = self.error.sum() ** 2 if self.slip == "sum first" else np.sum(self.error**2)
        return total / {"mean": len(y), "mean forward": len(y), "halves": 2}.get(self.slip, 1)

    def backward(self) -> Array:
        factors = {"half": 0.5, "halves": 0.5, "sign": -1, "mean": 1 / len(self.error)}
        d_out = factors.get(self.slip, 1) * super().backward()
        return d_out[:, 0] if self.slip == "flat" else d_out


Exercise(
    "own_sse",
    12,
    _errors,
    SSE,
    slips(
        _SlipInSSE,
        {
            "broadcast": (
                "NumPy broadcasts the shape (n, 1) minus the shape (n,) to (n, n): every "
                "prediction minus every target. Make y a column first, with y[:, None]."
            ),
            "mean": "You divided by n. SSE is a sum, not a mean.",
            "mean forward": "forward takes the mean of the squared errors. It should add them.",
            "sum first": "You squared the sum of the errors. Square each, and then add.",
            "halves": "Some books halve the loss, to cancel the 2 in its slope. We do not.",
            "half": "A factor of 2 is missing from backward: the derivative of e ** 2 is 2 e.",
            "sign": "The sign of backward is reversed. A prediction that is too high has a "
            "positive gradient.",
            "flat": "The numbers are right, but a gradient has the shape of its array: (n, 1).",
        },
    ),
    run=_run_sse,
)
