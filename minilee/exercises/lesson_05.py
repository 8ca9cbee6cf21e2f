"""Lesson 5: the gradient of a lookup, and gradient descent."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.arrays import Array, Codes
from .checker import Answer, Case, Exercise, close


def _sums(codes: Codes, d: Array, k: int) -> Array:
    return np.eye(k)[codes].T @ d


def _last_only(codes: Codes, d: Array, k: int) -> Array:
    out = np.zeros((k, *d.shape[1:]))
    out[codes] += d
    return out


_ONCE = (
    "A repeated category was counted only once. `out[codes] += d` reads the old rows, adds, and "
    "then writes, so each repeat overwrites the one before. Add the gradient of every row."
)


def _fits(rng: np.random.Generator) -> list[Case]:
    return [
        {"c": np.array([1.0, 2.0]), "codes": np.array([1, 0, 1]), "y": np.array([5.0, 0.0, 3.0])},
        {"c": np.array([1.0, 0.0, 4.0]), "codes": np.array([0, 1]), "y": np.array([3.0, 1.0])},
        {"c": rng.normal(size=4), "codes": rng.integers(0, 4, 9), "y": rng.normal(size=9)},
    ]


def _gradient(c: Array, codes: Codes, y: Array) -> Array:
    return _sums(codes, 2 * (c[codes] - y), len(c))


Exercise(
    "category_gradient",
    5,
    _fits,
    _gradient,
    {
        "A factor of 2 is missing: the derivative of a squared error is twice the error.": (
            lambda c, codes, y: _gradient(c, codes, y) / 2
        ),
        "The sign is reversed. The error is the prediction minus y, not y minus the prediction.": (
            lambda c, codes, y: -_gradient(c, codes, y)
        ),
        "You divided by n. This loss is the sum of the squared errors, not their mean.": (
            lambda c, codes, y: _gradient(c, codes, y) / len(y)
        ),
        "Your gradient ends at the largest code that occurs. It needs the length of c: a category "
        "with no rows has an entry too, and it is 0.": lambda c, codes, y: _gradient(c, codes, y)[
            : codes.max() + 1
        ],
        _ONCE: lambda c, codes, y: _last_only(codes, 2 * (c[codes] - y), len(c)),
    },
)


def _bowls(rng: np.random.Generator) -> list[Case]:
    def round_bowl(c: Array) -> Array:
        """the function that returns 2 * (c - 4)"""
        return 2 * (c - 4)

    def long_bowl(c: Array) -> Array:
        """the function that returns [2, 6] * (c - [2, 5])"""
        return np.array([2, 6]) * (c - np.array([2, 5]))

    return [
        {"gradient": round_bowl, "c": np.array([0.0]), "rate": 0.25, "steps": 1},
        {"gradient": round_bowl, "c": np.array([0.0]), "rate": 0.25, "steps": 2},
        {"gradient": long_bowl, "c": rng.normal(size=2), "rate": 0.1, "steps": 5},
    ]


def _descend(gradient: Callable[[Array], Array], c: Array, rate: float, steps: int) -> Array:
    for _ in range(steps):
        c = c - rate * gradient(c)
    return c


Exercise(
    "descent_steps",
    5,
    _bowls,
    _descend,
    {
        "Your steps raise the loss. The loss rises along the gradient, so subtract the gradient.": (
            lambda gradient, c, rate, steps: _descend(gradient, c, -rate, steps)
        ),
        "Every step used the gradient at the start. Compute it again at each new c.": (
            lambda gradient, c, rate, steps: c - steps * rate * gradient(c)
        ),
        "You took a single step. Is the `return` inside the loop?": (
            lambda gradient, c, rate, steps: _descend(gradient, c, rate, 1)
        ),
        "You did not use the rate. A step is the gradient times the rate.": (
            lambda gradient, c, rate, steps: _descend(gradient, c, 1, steps)
        ),
    },
)


def _batches(rng: np.random.Generator) -> list[Case]:
    d_X = np.array([[1.0, 2.0], [3.0, 4.0], [10.0, 20.0]])
    return [
        {"codes": np.array([1, 0, 1]), "d_X": d_X, "k": 2},
        {"codes": np.array([1, 0, 1]), "d_X": d_X, "k": 3},
        {"codes": rng.integers(0, 4, 9), "d_X": rng.normal(size=(9, 3)), "k": 5},
    ]


Exercise(
    "scatter_rows",
    5,
    _batches,
    _sums,
    {
        _ONCE: _last_only,
        "You averaged each category's rows. The loss is a sum, so their gradients add.": (
            lambda codes, d_X, k: (
                _sums(codes, d_X, k) / np.maximum(np.bincount(codes, minlength=k), 1)[:, None]
            )
        ),
        "Your d_C ends at the largest code that occurs. It needs k rows, as C has.": (
            lambda codes, d_X, k: _sums(codes, d_X, codes.max() + 1)
        ),
    },
)


def _running_sums(rng: np.random.Generator) -> list[Case]:
    return [
        {"out": np.full((k, d_X.shape[1]), start), "codes": codes, "d_X": d_X}
        for start, case in zip((0.0, 100.0, 1.0), _batches(rng), strict=True)
        for codes, d_X, k in [case.values()]
    ]


def _overwrite(out: Array, codes: Codes, d_X: Array) -> Array:
    out[codes] = d_X
    return out


def _in_place(answer: Answer, out: Array, codes: Codes, d_X: Array) -> Any:
    """An answer that fills another array is told so, whatever that array holds."""
    result = answer(out, codes, d_X)
    return (
        "a new array, not `out`" if np.shape(result) == out.shape and result is not out else result
    )


Exercise(
    "scatter_loop",
    5,
    _running_sums,
    lambda out, codes, d_X: np.add(out, _sums(codes, d_X, len(out)), out=out),
    {
        _ONCE: lambda out, codes, d_X: np.add(out, _last_only(codes, d_X, len(out)), out=out),
        "You assigned with = where you should add with +=.": _overwrite,
        "You made a new array. Add to what `out` already holds, in place.": (
            lambda out, codes, d_X: _sums(codes, d_X, len(out))
        ),
    },
    same=lambda got, expected, case: (
        got == expected if isinstance(expected, str) else close(got, expected)
    ),
    run=_in_place,
)
