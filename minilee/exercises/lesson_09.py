"""Lesson 9: additive fits, error floors, stopping, and comparing over seeds."""

import numpy as np

from ..core.arrays import Array
from .checker import Case, Exercise


def _tables(rng: np.random.Generator) -> list[Case]:
    return [
        {"M": np.array([[10.0, 1.0], [20.0, 1.0]])},
        {"M": rng.integers(0, 9, (3, 3)).astype(float)},
        {"M": rng.integers(0, 9, (2, 4)).astype(float)},
    ]


def _additive(M: Array) -> Array:
    return M.mean(axis=1, keepdims=True) + M.mean(axis=0) - M.mean()


Exercise(
    "additive_table",
    9,
    _tables,
    _additive,
    {
        "You counted the overall mean twice: it is a part of the row's mean, and also of the "
        "column's mean. Subtract it once.": (lambda M: _additive(M) + M.mean()),
        "You added the overall mean to the row's and the column's means. An effect is such a "
        "mean minus the overall mean.": lambda M: _additive(M) + 2 * M.mean(),
        "This is M minus the fit, which is the interaction. Return the fit itself.": (
            lambda M: M - _additive(M)
        ),
        "The row means and the column means lie along the same axis, so you got a vector. The "
        "row means need the shape (rows, 1).": lambda M: M.mean(axis=1) + M.mean(axis=0) - M.mean(),
    },
)


def _cubes(rng: np.random.Generator) -> list[Case]:
    return [
        {"means": np.array([[[10.0, 1.0], [10.0, 1.0]], [[20.0, 1.0], [10.0, 1.0]]]), "sd": 1.5},
        {"means": rng.integers(0, 20, (2, 3, 4)).astype(float), "sd": 0.5},
    ]


def _explained(means: Array, ddof: int = 0) -> float:
    return sum(means.mean(axis=others).var(ddof=ddof) for others in ((1, 2), (0, 2), (0, 1)))


def _floors(means: Array, sd: float, ddof: int = 0) -> tuple[float, float, float]:
    total = means.var(ddof=ddof) + sd**2
    return total, total - _explained(means, ddof), sd**2


def _by_slices(means: Array, sd: float) -> tuple[float, float, float]:
    total = means.var() + sd**2
    return total, total - sum(means.mean(axis=j).var() for j in range(3)), sd**2


Exercise(
    "error_floors",
    9,
    _cubes,
    _floors,
    {
        "You took sd as the variance. It is a standard deviation, and squared errors need its "
        "square: 1.5 gives 2.25.": lambda means, sd: _floors(means, sd**0.5),
        "The noise is missing from the first two floors. The variance of the noise is a part "
        "of every model's error.": (lambda means, sd: (*_floors(means, 0)[:2], sd**2)),
        "Your second number is the variance that the best sum explains. Its floor is what "
        "remains.": lambda means, sd: (means.var() + sd**2, _explained(means), sd**2),
        "The floors are right, but the order is: a constant, a sum, any model.": (
            lambda means, sd: tuple(np.roll(_floors(means, sd), 1))
        ),
        "You averaged over one axis. A variable's effect is the mean over both of the others.": (
            _by_slices
        ),
        "These cells are the whole population, not a sample: divide by their number (ddof=0).": (
            lambda means, sd: _floors(means, sd, ddof=1)
        ),
    },
)


def _curves(rng: np.random.Generator) -> list[Case]:
    return [
        {"validation": np.array([9.0, 5.0, 6.0, 7.0]), "test": np.array([9.5, 5.5, 5.2, 7.5])},
        {"validation": np.array([8.0, 6, 7, 4, 5]), "test": np.array([8.1, 4.2, 6.9, 4.6, 5.3])},
        {"validation": rng.permutation(7) + 3.0, "test": rng.uniform(3, 9, 7).round(2)},
    ]


Exercise(
    "error_to_report",
    9,
    _curves,
    lambda validation, test: test[np.argmin(validation)],
    {
        "You chose the epoch with the lowest test error. The lowest of many noisy errors is "
        "too optimistic, and the test rows have then helped to choose the model. Let the "
        "validation error choose.": lambda validation, test: min(test),
        "This is the validation error. It was used to choose the epoch, so it is too "
        "optimistic. Report the test error at that epoch.": lambda validation, test: min(
            validation
        ),
        "This is the error at the last epoch. Early stopping returns to the epoch with the "
        "lowest validation error.": (lambda validation, test: test[-1]),
    },
)


def _runs(rng: np.random.Generator) -> list[Case]:
    luck = rng.normal(5, 1, 6)
    return [
        {"a": np.array([5.0, 7.0, 9.0]), "b": np.array([4.0, 5.0, 6.0])},
        {"a": (luck + rng.normal(0, 0.2, 6)).round(2), "b": (luck + 0.5).round(2)},
    ]


def _gap(a: Array, b: Array, ddof: int = 1) -> tuple[float, float]:
    return np.mean(a - b), np.std(a - b, ddof=ddof) / np.sqrt(len(a))


Exercise(
    "paired_gap",
    9,
    _runs,
    _gap,
    {
        "You treated the two lists as independent. But a[i] and b[i] come from the same "
        "table. Subtract them first, and then take the standard deviation of the "
        "differences.": lambda a, b: (
            np.mean(a - b),
            np.sqrt((a.var(ddof=1) + b.var(ddof=1)) / len(a)),
        ),
        "This is the standard deviation of a single difference. For the standard error of "
        "their mean, divide it by the square root of the number of seeds.": lambda a, b: (
            np.mean(a - b),
            np.std(a - b, ddof=1),
        ),
        "The seeds are a sample, so the standard deviation needs ddof=1.": (
            lambda a, b: _gap(a, b, ddof=0)
        ),
        "The sign is reversed: the gap is a minus b.": lambda a, b: _gap(b, a),
    },
)
