"""C as a random effect, a latent factor, a word vector and a table in PyTorch."""

from typing import Any

import numpy as np

from ...core import Layer
from ...core.arrays import Array, Codes
from ..checker import Case, Exercise
from ..describing import both_passes, slips


def _groups(rng: np.random.Generator) -> list[Case]:
    flats = {"codes": np.array([0, 1, 1, 1]), "y": np.array([2.0, 8.0, 9.0, 10.0])}
    drawn = {"codes": rng.integers(0, 4, 9), "y": rng.normal(5, 2, 9).round(1)}
    return [
        flats | {"k": 2, "s": 2.0, "tau": 1.0},
        flats | {"k": 3, "s": 1.0, "tau": 2.0},
        drawn | {"k": 4, "s": 1.5, "tau": 0.5},
    ]


def _mixed(
    codes: Codes, y: Array, k: int, s: float, tau: float, slip: str = ""
) -> tuple[float, Array]:
    ratio = {"inverse": (tau / s) ** 2, "roots": s / tau}.get(slip, (s / tau) ** 2)
    if slip in ("row", "number"):
        A = np.column_stack([np.ones(len(y)), np.eye(k)[codes]])
        penalty = ratio * (np.arange(k + 1) >= (slip == "row"))
        solved = np.linalg.solve(A.T @ A + penalty, A.T @ y)
        return solved[0], solved[1:]
    sums, counts = np.bincount(codes, y, k), np.bincount(codes, minlength=k)
    trust = 1 / (counts + ratio)
    # Eliminating c from the equations leaves a weighted mean for b.
    b = y.mean() if slip == "mean" else sums @ trust / (counts @ trust + (slip == "penalised"))
    return float(b), (sums - counts * b) * trust + b * (slip == "plus b")


Exercise(
    "random_effects",
    13,
    _groups,
    _mixed,
    slips(
        _mixed,
        {
            "inverse": (
                "lambda is s ** 2 / tau ** 2, and you have its inverse. More noise should give "
                "more shrinkage."
            ),
            "roots": "lambda is a ratio of variances. Square s and tau.",
            "row": "NumPy added your list of penalties to every row. np.diag puts it on the "
            "diagonal.",
            "number": "You added lambda to every entry. It belongs on the diagonal, after a 0.",
            "penalised": "You penalised b too. The first entry of the diagonal is 0.",
            "mean": "You took the mean of y for b, as lesson 2 did. Here b is solved for with c, "
            "and a large category counts for less than its rows.",
            "plus b": "You added b to c. A random effect is measured from b.",
        },
    ),
)


class Dot(Layer):
    """The dot product of two rows: (n, 2, p) -> (n, 1)."""

    def forward(self, x: Array) -> Array:
        self.x = x
        return np.prod(x, axis=1).sum(axis=1, keepdims=True)

    def backward(self, d_out: Array) -> Array:
        return d_out[:, None] * self.x[:, [1, 0]]


class _SlipInDot(Dot):
    def __init__(self, slip: str) -> None:
        self.slip = slip

    def forward(self, x: Array) -> Array:
        out, a, b = super().forward(x), x[:, 0], x[:, 1]
        return {"flat": out[:, 0], "all pairs": a @ b.T, "no sum": a * b}.get(self.slip, out)

    def backward(self, d_out: Array) -> Array:
        d_x = super().backward(d_out**0 if self.slip == "slope" else d_out)
        wrong = {"own": d_x[:, ::-1], "minus": d_x * [[1], [-1]], "axis": d_x.swapaxes(0, 1)}
        return wrong.get(self.slip, d_x)


def _pairs(rng: np.random.Generator) -> list[Case]:
    return [
        {"x": np.array([[[1.0, 2.0], [3.0, -4.0]]]), "d_out": np.array([[10.0]])},
        {"x": rng.normal(size=(4, 2, 3)).round(1), "d_out": rng.normal(size=(4, 1)).round(1)},
    ]


Exercise(
    "dot_layer",
    13,
    _pairs,
    Dot,
    slips(
        _SlipInDot,
        {
            "own": (
                "Each side got its own row as its slope. The slope of a * b with respect to a is b."
            ),
            "minus": "The film's gradient has a minus sign. That belonged to Distance, with its "
            "a - b.",
            "slope": "This is the slope alone. The chain rule multiplies it by d_out.",
            "axis": ("The two gradients are stacked on the first axis. Give np.stack axis=1."),
            "all pairs": "a @ b.T pairs every customer with every film. Multiply entry by entry, "
            "and sum along each row.",
            "no sum": "These are the p products. Add them up along each row.",
            "flat": "The output should be a column, (n, 1): keepdims=True keeps that axis.",
        },
    ),
    run=both_passes,
)


def _sentences(rng: np.random.Generator) -> list[Case]:
    return [
        {"codes": np.array([7, 4, 9]), "window": 1},
        {"codes": np.array([7, 4, 7]), "window": 2},
        {"codes": np.array([5, 8]), "window": 2},
        {"codes": rng.integers(0, 30, 7), "window": int(rng.integers(2, 4))},
    ]


def _neighbours(codes: Codes, window: int, slip: str = "") -> list[tuple[int, int]]:
    pairs, window = [], len(codes) if slip == "all" else window
    for i in range(len(codes)):
        first = {"after": i, "wraps": i - window, "narrow": max(i - window + 1, 0)}.get(
            slip, max(i - window, 0)
        )
        last = i if slip == "before" else i + window - (slip in ("range", "narrow"))
        for j in range(first, min(last + 1, len(codes))):
            if slip == "itself" or (codes[i] != codes[j] if slip == "same word" else i != j):
                pairs.append((i, j) if slip == "places" else (int(codes[i]), int(codes[j])))
    return list(set(pairs)) if slip == "set" else pairs


def _in_order(answer: Any, codes: Codes, window: int) -> Any:
    """Any collection of pairs will do, and is shown sorted."""
    result = answer(codes, window)
    try:
        return np.array(sorted(tuple(np.asarray(pair).tolist()) for pair in result))
    except (TypeError, ValueError):
        return result


Exercise(
    "context_pairs",
    13,
    _sentences,
    _neighbours,
    slips(
        _neighbours,
        {
            "itself": "Each word is paired with its own place. Skip that one.",
            "after": "Only the words after each one are there. Those before it count too.",
            "before": "Only the words before each one are there. Those after it count too.",
            "all": ("You did not use the window: every word is paired with all the others."),
            "set": "A pair that occurs twice was kept once. It is two training rows.",
            "range": "The window ends one place too soon: range(a, b) stops before b.",
            "narrow": "The window is one place too narrow. A word `window` places away counts.",
            "wraps": "A negative place counts from the end of the sentence. Start at 0 or later.",
            "same word": "You skipped every equal word. Skip only the word's own place: a word "
            "may be near another use of itself.",
            "places": "These are the places in the sentence. Return the codes at those places.",
        },
    ),
    run=_in_order,
)


def _tables(rng: np.random.Generator) -> list[Case]:
    return [
        {
            "C": np.array([[1.0, 2.0], [3.0, 4.0]]),
            "unseen": np.array([9.0, 9.0]),
            "codes": np.array([1, -1, 0]),
        },
        {
            "C": rng.normal(size=(6, 4)).round(1),
            "unseen": rng.normal(size=4).round(1),
            "codes": rng.permutation([-1, -1, 0, 1, 2, 2]),
        },
    ]


def _extended(C: Array, unseen: Array, codes: Codes, row: int) -> tuple[Array, Codes]:
    return np.vstack([C, unseen]), np.where(codes < 0, row, codes)


Exercise(
    "with_unseen_row",
    13,
    _tables,
    lambda C, unseen, codes: _extended(C, unseen, codes, len(C)),
    {
        "The code -1 is still there. NumPy reads it as the last row, but PyTorch refuses it.": (
            lambda C, unseen, codes: _extended(C, unseen, codes, -1)
        ),
        "The new row is number k, counted from 0. There is no row k + 1.": (
            lambda C, unseen, codes: _extended(C, unseen, codes, len(C) + 1)
        ),
        "Unseen labels were sent to row k - 1, the last of the old rows. The new one is k.": (
            lambda C, unseen, codes: _extended(C, unseen, codes, len(C) - 1)
        ),
        "You took p for k. k is the number of rows of C.": (
            lambda C, unseen, codes: _extended(C, unseen, codes, C.shape[1])
        ),
        "np.append flattened the table. Use np.vstack.": (
            lambda C, unseen, codes: (np.append(C, unseen), np.where(codes < 0, len(C), codes))
        ),
        "You took the largest code that occurs for the last category. k is the length of C.": (
            lambda C, unseen, codes: _extended(C, unseen, codes, codes.max() + 1)
        ),
        "Putting the new row first works too, but it renumbers every category. Put it last.": (
            lambda C, unseen, codes: (np.vstack([unseen, C]), codes + 1)
        ),
    },
)
