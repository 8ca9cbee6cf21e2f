"""Lesson 2: category means, smoothing, folds."""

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
        "You divided by n. Each category has its own count.": (
            lambda codes, y, k: np.bincount(codes, y) / len(y)
        ),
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
        "You shrank towards 0. The imaginary rows sit at the mean of y.": (
            lambda codes, y, k, weight: _shrunk(codes, y, k, weight, 0)
        ),
        "You shrank towards the mean of the category means. Use the mean of all rows.": (
            lambda codes, y, k, weight: _shrunk(
                codes, y, k, weight, _means(codes, y, codes.max() + 1).mean()
            )
        ),
        "You divided by the count of a category with no rows. The first form of the formula "
        "never does.": lambda codes, y, k, weight: np.where(
            np.bincount(codes, minlength=k), _shrunk(codes, y, k, weight, y.mean()), np.nan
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
    codes: Codes, y: Array, k: int, folds: Codes, weight: float, slip: str = ""
) -> Array:
    x = np.empty(len(y))
    for fold in np.unique(folds):
        inside = folds == fold
        seen = inside if slip == "own fold" else ~inside
        centre = y.mean() if slip == "overall mean" else y[seen].mean()
        x[inside] = _shrunk(codes[seen], y[seen], k, weight, centre)[codes[inside]]
    return x


Exercise(
    "out_of_fold",
    2,
    _folded,
    _out_of_fold,
    {
        "A row sees its own target: you took the means over all rows. Leave the row's fold out.": (
            lambda codes, y, k, folds, weight: _shrunk(codes, y, k, weight, y.mean())[codes]
        ),
        "A row sees its own target: you took the means inside its fold. Use the other folds.": (
            partial(_out_of_fold, slip="own fold")
        ),
        "Nearly. The overall mean still holds the row's own target: take it, too, from the "
        "other folds.": (partial(_out_of_fold, slip="overall mean")),
        "Your result was cut to whole numbers. np.zeros_like(codes) makes an array of integers.": (
            lambda *arguments: _out_of_fold(*arguments).astype(int)
        ),
        "The last fold was never encoded: range(folds.max()) stops one short.": (
            lambda *arguments: _out_of_fold(*arguments) * (arguments[3] < arguments[3].max())
        ),
        "You left out one row at a time. Leave out its whole fold.": (
            lambda codes, y, k, folds, weight: _out_of_fold(codes, y, k, np.arange(len(y)), weight)
        ),
    },
)
