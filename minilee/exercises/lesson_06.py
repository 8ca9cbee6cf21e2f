"""Lesson 6: backward passes, and finite differences to test them."""

from collections.abc import Callable

import numpy as np

from ..core.arrays import Array
from .checker import Case, Exercise, close


def _predictions(rng: np.random.Generator) -> list[Case]:
    return [
        {"out": np.array([[3.0], [1.0]]), "y": np.array([2.0, 4.0])},
        {"out": rng.normal(size=(5, 1)), "y": rng.normal(size=5)},
    ]


def _sse(out: Array, y: Array) -> Array:
    return 2 * (out - y[:, None])


Exercise(
    "sse_backward",
    6,
    _predictions,
    _sse,
    {
        "NumPy broadcasts the shape (n, 1) minus the shape (n,) to (n, n): every prediction minus "
        "every target. Make y a column first, with y[:, None].": lambda out, y: 2 * (out - y),
        "A factor of 2 is missing: the derivative of e ** 2 is 2 e.": (
            lambda out, y: _sse(out, y) / 2
        ),
        "You divided by n. SSE is a sum, not a mean.": lambda out, y: _sse(out, y) / len(y),
        "The sign is reversed. A prediction that is too high has a positive gradient.": (
            lambda out, y: -_sse(out, y)
        ),
        "The numbers are right, but a gradient has the shape of its array: (n, 1).": (
            lambda out, y: _sse(out, y)[:, 0]
        ),
    },
)


def _dense_cases(rng: np.random.Generator) -> list[Case]:
    def whole(*shape: int) -> Array:
        return rng.integers(-3, 4, shape).astype(float)

    return [
        {
            "x": np.array([[1.0, 2.0], [3.0, 0.0]]),
            "W": np.array([[1.0, -1.0], [2.0, 0.0]]),
            "d_out": np.array([[1.0, 2.0], [0.0, 4.0]]),
        },
        {"x": whole(4, 3), "W": whole(3, 2), "d_out": whole(4, 2)},
    ]


def _dense(x: Array, W: Array, d_out: Array) -> tuple[Array, Array, Array]:
    return x.T @ d_out, d_out.sum(axis=0), d_out @ W.T


Exercise(
    "dense_backward",
    6,
    _dense_cases,
    _dense,
    {
        "d_W is transposed. It must have the shape of W, (n_in, n_out).": (
            lambda x, W, d: (d.T @ x, d.sum(axis=0), d @ W.T)
        ),
        "d_b is summed along the wrong axis. A bias is used in every row, so sum over the rows.": (
            lambda x, W, d: (x.T @ d, d.sum(axis=1), d @ W.T)
        ),
        "d_b is one number, but there is a bias for each output. Sum over the rows only.": (
            lambda x, W, d: (x.T @ d, d.sum(), d @ W.T)
        ),
        "You divided d_b by n. Add the rows' gradients; do not average them.": (
            lambda x, W, d: (x.T @ d, d.mean(axis=0), d @ W.T)
        ),
        "You divided d_W and d_b by n. Add the rows' gradients; do not average them.": (
            lambda x, W, d: (x.T @ d / len(x), d.mean(axis=0), d @ W.T)
        ),
        "The arrays are right, but the order is d_W, d_b, d_x.": (
            lambda x, W, d: (d @ W.T, x.T @ d, d.sum(axis=0))
        ),
        "d_x needs W transposed: going back, W maps n_out numbers to n_in.": (
            lambda x, W, d: (x.T @ d, d.sum(axis=0), d @ W)
        ),
    },
)


def _elu_cases(rng: np.random.Generator) -> list[Case]:
    return [
        {"x": np.array([[2.0, -1.0]]), "d_out": np.array([[3.0, 10.0]])},
        {"x": np.array([[0.0, -0.5, 0.5]]), "d_out": np.array([[2.0, -1.0, -4.0]])},
        {"x": rng.normal(size=(4, 3)), "d_out": rng.normal(size=(4, 3))},
    ]


Exercise(
    "elu_backward",
    6,
    _elu_cases,
    lambda x, d_out: d_out * np.exp(np.minimum(x, 0)),
    {
        "This is the slope alone. The chain rule multiplies it by the gradient that arrives.": (
            lambda x, d_out: np.exp(np.minimum(x, 0))
        ),
        "Where x <= 0 you used exp(x) - 1, which is the function. Its slope is exp(x).": (
            lambda x, d_out: d_out * np.where(x > 0, 1, np.expm1(x))
        ),
        "Where x > 0 you used x, which is the function. Its slope is 1.": (
            lambda x, d_out: d_out * np.where(x > 0, x, np.exp(x))
        ),
        "You took the slope at d_out. Take it at x, the input of the forward pass.": (
            lambda x, d_out: d_out * np.exp(np.minimum(d_out, 0))
        ),
    },
)


def _functions(rng: np.random.Generator) -> list[Case]:
    def cubes(v: Array) -> float:
        """the function that returns np.sum(v ** 3)"""
        return float(np.sum(v**3))

    def square(v: Array) -> float:
        """the function that returns np.sum(v) ** 2"""
        return float(np.sum(v) ** 2)

    return [
        {"f": cubes, "v": np.array([2.0]), "step": 0.1},
        {"f": square, "v": np.array([1.0, 2.0]), "step": 0.1},
        {"f": cubes, "v": rng.normal(size=4), "step": 0.01},
    ]


def _central(f: Callable[[Array], float], v: Array, step: float) -> Array:
    return np.array([f(v + change) - f(v - change) for change in step * np.eye(len(v))]) / (
        2 * step
    )


def _never_restored(f: Callable[[Array], float], v: Array, step: float) -> Array:
    left = step * np.tri(len(v), k=-1)
    return np.array([_central(f, v - left[i], step)[i] for i in range(len(v))])


Exercise(
    "central_differences",
    6,
    _functions,
    _central,
    {
        "The two points are 2 * step apart, so divide by that.": (
            lambda f, v, step: 2 * _central(f, v, step)
        ),
        "Python reads / 2 * step as (/ 2) * step. Write / (2 * step).": (
            lambda f, v, step: _central(f, v, step) * step**2
        ),
        "This is the one-sided difference. Take a step down as well as a step up.": (
            lambda f, v, step: np.array([f(v + e) - f(v) for e in step * np.eye(len(v))]) / step
        ),
        "You changed all the entries at once. Each needs its own pair of calls to f.": (
            lambda f, v, step: (f(v + step) - f(v - step)) / (2 * step)
        ),
        "An entry stays changed while you measure the next. Restore it first.": _never_restored,
    },
    same=lambda got, expected, case: close(np.atleast_1d(got), np.atleast_1d(expected)),
)
