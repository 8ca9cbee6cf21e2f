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


def _sweep(codes: Codes, y: Array, effects: list[Array], mistake: str = "") -> tuple[Array, ...]:
    new = list(effects)
    for j, column in enumerate(codes.T):
        used = effects if mistake == "stale" else new
        others = [i for i in range(len(new)) if i != j or mistake == "own effect"]
        residual = y if mistake == "y" else y - sum(used[i][codes[:, i]] for i in others)
        new[j] = np.bincount(column, residual) / (1 if mistake == "sums" else np.bincount(column))
    return tuple(new)


Exercise(
    "morals_sweep",
    3,
    _tables,
    _sweep,
    {
        "You averaged y, which is target encoding. Average the partial residual: y minus the "
        "other columns' effects.": partial(_sweep, mistake="y"),
        "You also subtracted the column's own effects. For the partial residual, subtract "
        "only the effects of the other columns.": partial(_sweep, mistake="own effect"),
        "Every column was updated from the old effects. Use each column's new effects as soon "
        "as you have them. Otherwise two related columns both explain the same part of y.": partial(
            _sweep, mistake="stale"
        ),
        "These are sums of the partial residual. Divide by the counts.": (
            partial(_sweep, mistake="sums")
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
        "You included a column of ones. That is the intercept, which is not part of this "
        "matrix: k levels have only k - 1 steps.": (lambda ranks, k: np.tri(k)[ranks]),
        "These are ordinary indicators. A row needs a 1 for every step below its level, and "
        "not only for the last of them.": lambda ranks, k: np.eye(k)[ranks, 1:],
        "Your ones and zeros are exchanged. The lowest level includes no step, so its row is "
        "all zeros.": (lambda ranks, k: 1 - np.tri(k, k - 1, -1)[ranks]),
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
        "After a merge, the new pool's value can be below that of the pool before it. So "
        "compare these two again after each merge.": (_never_looking_back),
        "You sorted the means, which gives one level's mean to another level. Keep the levels "
        "in their places, and merge those that are in the wrong order.": (
            lambda means, counts: np.sort(means)
        ),
        "You only raised the lower value. Least squares moves both values, to their mean "
        "weighted by the counts.": (lambda means, counts: np.maximum.accumulate(means)),
    },
)
