"""The two layers that learn: the lookup and the dense layer."""

from typing import Any

import numpy as np
from numpy.random import Generator, default_rng

from ...core.arrays import Array, Codes
from ..checker import Case, Exercise
from ..describing import slips
from .kit import listed, own, two_passes
from .pieces import Dense, Embedding

_PILES_UP = (
    "The gradients add up from one batch to the next. Each backward pass must replace them, and "
    "not add to what is there."
)
_NOT_RNG = (
    "The starting values do not come from `rng`, so a run could not be repeated. Use rng.normal."
)


def _value(parameter: Any, name: str) -> Array:
    if not hasattr(parameter, "value"):
        raise TypeError(f"self.{name} must be a Parameter. Wrap the array: Parameter(array)")
    return parameter.value


def _start(kind: Any, name: str, rows: int, columns: int) -> dict[str, Any]:
    """How the random array of a large layer is drawn, rounded so that luck does not show."""
    made = [getattr(kind(rows, columns, default_rng(seed)), name) for seed in (0, 0, 1)]
    one, same, other = (_value(each, name) for each in made)
    if one.ndim != 2:
        raise ValueError(
            ". rng.normal takes a mean and a standard deviation first, so name the shape: "
            "size=(rows, columns)"
        )
    spread, new = float(one.std()), f"{name} in a new layer of sizes {rows} and {columns}"
    return {
        f"shape of {new}": str(one.shape),
        f"mean of {new}": round(float(one.mean()), 1) + 0.0,
        f"standard deviation of {new}": round(spread, 1 if spread > 0.25 else 2),
        f"{name} is drawn from rng": not spread
        or (np.array_equal(one, same) and not np.array_equal(one, other)),
    }


def _lookups(rng: Generator) -> list[Case]:
    return [
        {
            "C": np.array([[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]),
            "codes": np.array([1, 0, 1]),
            "d_out": np.array([[1.0, 2.0], [3.0, 4.0], [10.0, 20.0]]),
        },
        {
            "C": rng.normal(size=(5, 3)).round(1),
            "codes": rng.integers(0, 5, 8),
            "d_out": rng.normal(size=(8, 3)).round(1),
        },
    ]


@own
def _run_embedding(kind: Any, C: Array, codes: Codes, d_out: Array) -> dict[str, Any]:
    facts, layer = _start(kind, "C", 400, 100), kind(*C.shape, default_rng(0))
    layer.C.value = C.copy()
    facts["parameters"] = listed(layer.parameters, {"C": layer.C})
    facts |= two_passes(layer, ["C"], codes, d_out)
    return facts | {"C.value is left as it was": np.array_equal(layer.C.value, C)}


class _SlipInEmbedding(Embedding):
    def __init__(self, k: int, p: int, rng: Generator, slip: str) -> None:
        super().__init__(k, p, default_rng(0) if slip == "seed" else rng)
        self.slip = slip
        if slip == "uniform":
            self.C.value = rng.random((k, p))
        if slip == "values":
            self.parameters = [self.C.value]  # type: ignore[list-item]

    def backward(self, d_out: Array) -> None:
        before = self.C.grad
        super().backward(d_out)
        if self.slip == "piles":
            self.C.grad += before
        if self.slip == "once":
            self.C.grad[self.codes] = d_out
        if self.slip == "value":
            self.C.value += self.C.grad
        if self.slip in ("lost", "value"):
            self.C.grad = before
        if self.slip == "none":
            self.C.grad = None  # type: ignore[assignment]


_VALUES = "`parameters` should hold the Parameters themselves, not their values: Adam needs `grad`."

Exercise(
    "own_embedding",
    12,
    _lookups,
    Embedding,
    slips(
        _SlipInEmbedding,
        {
            "once": (
                "A repeated category was counted once, as `grad[codes] += d` does. Add the "
                "gradient of every row: use self.scatter."
            ),
            "piles": _PILES_UP + " Start from zeros.",
            "lost": "C.grad is still all zeros. Leave the result in self.C.grad; nobody reads "
            "what this method returns.",
            "value": "You scattered into C.value. Fill C.grad: the optimiser will move the value.",
            "none": "self.scatter returns None. It adds into its first argument: pass C.grad.",
            "uniform": "C starts uniform between 0 and 1. The paper draws it from N(0, 1).",
            "seed": _NOT_RNG,
            "values": _VALUES,
        },
    ),
    run=_run_embedding,
)


def _products(rng: Generator) -> list[Case]:
    def whole(*shape: int) -> Array:
        return rng.integers(-3, 4, shape).astype(float)

    return [
        {
            "x": np.array([[1.0, 2.0], [3.0, 0.0]]),
            "W": np.array([[1.0, -1.0], [2.0, 0.0]]),
            "b": np.array([10.0, 20.0]),
            "d_out": np.array([[1.0, 2.0], [0.0, 4.0]]),
        },
        {"x": whole(4, 3), "W": whole(3, 2), "b": whole(2), "d_out": whole(4, 2)},
    ]


@own
def _run_dense(kind: Any, x: Array, W: Array, b: Array, d_out: Array) -> dict[str, Any]:
    layer = kind(*W.shape, default_rng(0))
    sizes = (25, 2500) if len(W) == 2 else (100, 625)  # no fixed deviation suits both
    facts = _start(kind, "W", *sizes) | {"b at the start": _value(layer.b, "b")}
    facts["parameters"] = listed(layer.parameters, {"W": layer.W, "b": layer.b})
    layer.W.value, layer.b.value = W, b
    return facts | two_passes(layer, ["W", "b"], x, d_out)


class _SlipInDense(Dense):
    def __init__(self, n_in: int, n_out: int, rng: Generator, slip: str) -> None:
        super().__init__(n_in, n_out, default_rng(0) if slip == "seed" else rng)
        self.slip = slip
        scales = {"variance": n_in**-0.5, "unscaled": n_in**0.5, "n_out": (n_in / n_out) ** 0.5}
        self.W.value *= (scales | {"zeros": 0, "times": n_in, "0.1": 0.1 * n_in**0.5}).get(slip, 1)
        if slip == "no b":
            self.parameters = [self.W]
        if slip == "values":
            self.parameters = [self.W.value, self.b.value]  # type: ignore[list-item]

    def forward(self, x: Array) -> Array:
        out = super().forward(x)
        if self.slip == "W @ x":
            return self.W.value @ x + self.b.value
        if self.slip == "*":
            return x * self.W.value + self.b.value
        return out - self.b.value * (self.slip == "no bias")

    def backward(self, d_out: Array) -> Any:
        before = self.W.grad, self.b.grad
        d_x = super().backward(d_out)
        if self.slip == "piles":
            self.W.grad, self.b.grad = self.W.grad + before[0], self.b.grad + before[1]
        if self.slip == "mean":
            self.W.grad, self.b.grad = self.W.grad / len(d_out), self.b.grad / len(d_out)
        sums = {"mean b": d_out.mean(axis=0), "axis": d_out.sum(axis=1), "total": d_out.sum()}
        self.b.grad = (sums | {"unsummed": d_out}).get(self.slip, self.b.grad)
        if self.slip == "lost":
            self.W.grad, self.b.grad = before
        if self.slip == "x":
            self.W.grad = self.x @ d_out
        if self.slip == "transposed":
            self.W.grad = self.W.grad.T
        if self.slip == "W":
            return d_out @ self.W.value
        return {"no d_x": None, "three": (self.W.grad, self.b.grad, d_x)}.get(self.slip, d_x)


Exercise(
    "own_dense",
    12,
    _products,
    Dense,
    slips(
        _SlipInDense,
        {
            "variance": (
                "You gave W the standard deviation 1 / n_in. That should be its variance, and "
                "rng.normal takes the standard deviation."
            ),
            "unscaled": (
                "W starts with variance 1, so each layer would make its input much larger. "
                "Divide it by the square root of n_in."
            ),
            "times": "You multiplied W by the square root of n_in. Divide by it.",
            "n_out": "You scaled W by the number of outputs. A unit adds up n_in terms.",
            "0.1": (
                "W starts with the standard deviation 0.1, which is right for 100 inputs only. "
                "Make it depend on n_in."
            ),
            "zeros": "W starts at 0, or too near it. Draw it with variance 1 / n_in.",
            "seed": _NOT_RNG,
            "no b": "b is not in `parameters`, so it would never be trained.",
            "values": _VALUES,
            "no bias": "The forward pass leaves out the bias.",
            "W @ x": (
                "The two matrices of the product are in the wrong order. Each row of x is an "
                "input: x @ W."
            ),
            "*": "* multiplies entry by entry. The matrix product is @.",
            "lost": "Both grads are still all zeros. Leave them in self.W.grad and self.b.grad.",
            "x": "W.grad needs x transposed, so that the product sums over the rows.",
            "unsummed": (
                "b.grad has a row for each row of the batch. A bias is used in all of them, so "
                "sum over the rows."
            ),
            "piles": _PILES_UP,
            "mean": (
                "You divided the gradients by n. Add the rows' gradients; do not average them."
            ),
            "mean b": ("You divided b.grad by n. Add the rows' gradients; do not average them."),
            "axis": (
                "b.grad is summed along the wrong axis. A bias is used in every row, so sum "
                "over the rows."
            ),
            "total": "b.grad is one number, but each output has a bias. Sum over the rows only.",
            "transposed": "W.grad is transposed. It must have the shape of W, (n_in, n_out).",
            "W": "d_x needs W transposed: going back, W maps n_out numbers to n_in.",
            "three": "Unlike in lesson 6, return d_x alone. The other two stay in the Parameters.",
            "no d_x": "backward must return d_x. Without it, nothing reaches the layers before.",
        },
    ),
    run=_run_dense,
)
