"""Lesson 3: the sweep of MORALS, order indicators, pooling."""

from functools import partial

import numpy as np

from ..core.arrays import Array, Codes
from ..methods.scaling.sweeps import monotone_fit
from .checker import Case, Exercise


def _tables(rng: np.random.Generator) -> list[Case]:
    small = {"codes": np.array([[0, 0], [0, 1], [1, 1]]), "y": np.array([-4.0, 0.0, 4.0])}
    codes = np.column_stack([rng.permutation(np.arange(12) % k) for k in (2, 3, 4)])
    y, starts = rng.integers(0, 20, 12), [rng.integers(-5, 6, k) for k in (2, 3, 4)]
    return [
        small | {"effects": [np.zeros(2), np.zeros(2)]},
        small | {"effects": [np.array([-2.0, 4.0]), np.array([-2.0, 1.0])]},
        {"codes": codes, "y": y - y.mean(), "effects": [each - each.mean() for each in starts]},
    ]


def _sweep(codes: Codes, y: Array, effects: list[Array], slip: str = "") -> tuple[Array, ...]:
    new = list(effects)
    for j, column in enumerate(codes.T):
        used = effects if slip == "stale" else new
        others = [i for i in range(len(new)) if i != j or slip == "own effect"]
        residual = y if slip == "y" else y - sum(used[i][codes[:, i]] for i in others)
        new[j] = np.bincount(column, residual) / (1 if slip == "sums" else np.bincount(column))
    return tuple(new)


Exercise(
    "morals_sweep",
    3,
    _tables,
    _sweep,
    {
        "You averaged y, which is target encoding. Average the partial residual: y minus the "
        "other columns' effects.": partial(_sweep, slip="y"),
        "You subtracted the column's own effect too. The partial residual takes away only the "
        "others.": partial(_sweep, slip="own effect"),
        "Every column saw the old effects. Use each new effect at once, or two columns will both "
        "claim what they share.": partial(_sweep, slip="stale"),
        "These are sums of the partial residual. Divide by the counts.": (
            partial(_sweep, slip="sums")
        ),
    },
)


def _ranks(rng: np.random.Generator) -> list[Case]:
    return [
        {"ranks": np.array([0, 1, 2]), "k": 3},
        {"ranks": np.array([1, 0]), "k": 4},
        {"ranks": rng.integers(0, 5, 8), "k": 5},
    ]


Exercise(
    "order_indicator_matrix",
    3,
    _ranks,
    lambda ranks, k: np.tri(k, k - 1, -1)[ranks],
    {
        "Your first column is all ones. Column h asks whether the rank is strictly above h.": (
            lambda ranks, k: np.tri(k, k - 1)[ranks]
        ),
        "You kept a column of ones. That is the intercept: k levels have k - 1 steps.": (
            lambda ranks, k: np.tri(k)[ranks]
        ),
        "These are ordinary indicators. A row has a 1 for every step that it has climbed, not "
        "only for the last.": lambda ranks, k: np.eye(k)[ranks, 1:],
        "Your ones and zeros are swapped. The lowest level has climbed no step.": (
            lambda ranks, k: 1 - np.tri(k, k - 1, -1)[ranks]
        ),
    },
)


def _means(rng: np.random.Generator) -> list[Case]:
    return [
        {"means": np.array([4.0, 1.0]), "counts": np.array([1, 2])},
        {"means": np.array([1.0, 2.0, 5.0]), "counts": np.array([3, 1, 2])},
        {"means": np.array([4.0, 5.0, 1.0]), "counts": np.array([1, 1, 1])},
        {"means": np.arange(9.0) + rng.integers(-4, 5, 9), "counts": rng.integers(1, 6, 9)},
    ]


def _never_looking_back(means: Array, counts: Array) -> Array:
    fitted, start = means.copy(), 0
    for h in range(1, len(means)):
        if fitted[h] < fitted[h - 1]:
            pool = slice(start, h + 1)
            fitted[pool] = np.average(means[pool], weights=counts[pool])
        else:
            start = h
    return fitted


def _midpoints(means: Array, counts: Array) -> Array:
    pools: list[tuple[float, int]] = []
    for value in means:
        levels = 1
        while pools and pools[-1][0] > value:
            earlier, more = pools.pop()
            value, levels = (earlier + value) / 2, levels + more
        pools.append((value, levels))
    return np.array([value for value, levels in pools for _ in range(levels)])


Exercise(
    "pool_violators",
    3,
    _means,
    monotone_fit,
    {
        "You pooled without the counts. A pool's value is the mean of its rows, so a level with "
        "more rows weighs more.": lambda means, counts: monotone_fit(means, np.ones_like(counts)),
        "You took the midpoint of two pools. Weight each by its number of rows.": _midpoints,
        "A new pool can fall below the one before it. After each merge, look back again.": (
            _never_looking_back
        ),
        "Sorting hands one level's mean to another. The levels keep their places.": (
            lambda means, counts: np.sort(means)
        ),
        "You only raised the lower value. Least squares moves both, to their weighted mean.": (
            lambda means, counts: np.maximum.accumulate(means)
        ),
    },
)
