"""Lesson 2: category means, shrinkage, cross-fitting."""

from functools import partial

import numpy as np

from ..core.arrays import Array, Codes
from .checker import Case, Exercise


def _columns(rng: np.random.Generator) -> list[Case]:
    return [
        {"codes": np.array([0, 1, 0]), "y": np.array([1.0, 8.0, 3.0]), "k": 2},
        {"codes": rng.permutation(np.arange(11) % 4), "y": rng.integers(1, 20, 11) * 1.0, "k": 4},
    ]


def _shrunk(codes: Codes, y: Array, k: int, weight: float, centre: float) -> Array:
    """Means with `weight` more rows at `centre`, which a category with no rows gets."""
    rows = np.bincount(codes, minlength=k) + weight
    return np.where(rows > 0, (np.bincount(codes, y, k) + weight * centre) / rows, centre)


def _means(codes: Codes, y: Array, k: int) -> Array:
    return _shrunk(codes, y, k, 0, y.mean())


Exercise(
    "category_means",
    2,
    _columns,
    _means,
    {
        "These are the sums, G.T @ y. Divide each by its category's count.": (
            lambda codes, y, k: np.bincount(codes, y)
        ),
        "You divided by n, the number of all rows. Divide each category's sum by its own "
        "number of rows.": (lambda codes, y, k: np.bincount(codes, y) / len(y)),
        "This is x, with a number for each row. Return c, with one for each category.": (
            lambda codes, y, k: _means(codes, y, k)[codes]
        ),
    },
)


def _with_weights(rng: np.random.Generator) -> list[Case]:
    small, large = _columns(rng)
    return [small | {"weight": 2.0}, large | {"weight": 0.5}, small | {"k": 3, "weight": 1.0}]


Exercise(
    "smoothed_means",
    2,
    _with_weights,
    lambda codes, y, k, weight: _shrunk(codes, y, k, weight, y.mean()),
    {
        "You shrank towards 0. The target of the imaginary rows is the mean of y, so add "
        "weight * y.mean() to each sum.": (
            lambda codes, y, k, weight: _shrunk(codes, y, k, weight, 0)
        ),
        "You shrank towards the mean of the category means. Use the mean of all rows.": (
            lambda codes, y, k, weight: _shrunk(
                codes, y, k, weight, _means(codes, y, codes.max() + 1).mean()
            )
        ),
        "You divided by 0, the count of a category with no rows. Use the first form of the "
        "formula, which divides only by the count plus the weight.": lambda codes, y, k, weight: (
            np.where(
                np.bincount(codes, minlength=k), _shrunk(codes, y, k, weight, y.mean()), np.nan
            )
        ),
        "A category with no rows is missing from the end. Return k values: np.bincount takes "
        "`minlength`.": (
            lambda codes, y, k, weight: _shrunk(codes, y, codes.max() + 1, weight, y.mean())
        ),
    },
)


def _folded(rng: np.random.Generator) -> list[Case]:
    def case(codes: list[int], y: list[int], k: int, folds: list[int]) -> Case:
        arrays = {"codes": np.array(codes), "y": np.array(y, float)}
        return arrays | {"k": k, "folds": np.array(folds), "weight": 1.0}

    codes, y, folds = (rng.integers(0, top, 14).tolist() for top in (4, 20, 3))
    return [
        case([0, 0, 1, 1], [1, 3, 5, 11], 2, [0, 1, 0, 1]),
        case([0, 0, 0, 1], [2, 4, 9, 5], 2, [0, 0, 1, 1]),
        case([0, 1, 0, 1, 0, 1], [2, 4, 9, 5, 1, 3], 2, [0, 0, 1, 1, 2, 2]),
        case(codes, y, 4, folds) | {"weight": 2.0},
    ]


def _out_of_fold(
    codes: Codes, y: Array, k: int, folds: Codes, weight: float, mistake: str = ""
) -> Array:
    x = np.empty(len(y))
    for fold in np.unique(folds):
        inside = folds == fold
        seen = inside if mistake == "own fold" else ~inside
        centre = y.mean() if mistake == "overall mean" else y[seen].mean()
        x[inside] = _shrunk(codes[seen], y[seen], k, weight, centre)[codes[inside]]
    return x


Exercise(
    "out_of_fold",
    2,
    _folded,
    _out_of_fold,
    {
        "You took the means over all the rows, so each row's number contains its own target. "
        "Leave out the row's fold.": (
            lambda codes, y, k, folds, weight: _shrunk(codes, y, k, weight, y.mean())[codes]
        ),
        "You took the means inside the row's own fold, so each row's number contains its own "
        "target. Use the rows of the other folds.": (partial(_out_of_fold, mistake="own fold")),
        "This is almost right. But your overall mean is that of all the rows, so it still "
        "contains the row's own target. Compute it from the other folds too.": (
            partial(_out_of_fold, mistake="overall mean")
        ),
        "Your result was cut to whole numbers. np.zeros_like(codes) makes an array of integers.": (
            lambda *arguments: _out_of_fold(*arguments).astype(int)
        ),
        "The last fold was not encoded. range(folds.max()) ends before the last fold: use "
        "range(folds.max() + 1).": (
            lambda *arguments: _out_of_fold(*arguments) * (arguments[3] < arguments[3].max())
        ),
        "You left out one row at a time. Leave out its whole fold.": (
            lambda codes, y, k, folds, weight: _out_of_fold(codes, y, k, np.arange(len(y)), weight)
        ),
    },
)
