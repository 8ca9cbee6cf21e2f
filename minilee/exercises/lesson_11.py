"""Lesson 11: a layer of one's own, a split in time, and a rule for choosing."""

from typing import Any

import numpy as np

from ..core import Layer
from ..core.arrays import Array, Codes
from .checker import Case, Exercise, close
from .describing import both_passes, slips


class Distance(Layer):
    """The length of the line between two points: (n, 2, p) -> (n, 1)."""

    def forward(self, x: Array) -> Array:
        self.gap = x[:, 0] - x[:, 1]
        self.length = np.linalg.norm(self.gap, axis=1, keepdims=True)
        return self.length

    def backward(self, d_out: Array) -> Array:
        d_first = d_out * self.gap / self.length
        return np.stack([d_first, -d_first], axis=1)


class _SlipInDistance(Distance):
    def __init__(self, slip: str) -> None:
        self.slip = slip

    def forward(self, x: Array) -> Array:
        d = super().forward(x)
        return d[:, 0] if self.slip == "flat" else d

    def backward(self, d_out: Array) -> Array:
        given = {"undivided": d_out * self.length, "slope": d_out**0, "sign": -d_out}
        d_x = super().backward(given.get(self.slip, d_out))
        return {"alike": d_x[:, [0, 0]], "axis": d_x.swapaxes(0, 1)}.get(self.slip, d_x)


def _pairs(rng: np.random.Generator) -> list[Case]:
    return [
        {"x": np.array([[[4.0, 5.0], [1.0, 1.0]]]), "d_out": np.array([[10.0]])},
        {"x": rng.normal(size=(4, 2, 3)).round(1), "d_out": rng.normal(size=(4, 1)).round(1)},
    ]


Exercise(
    "distance_layer",
    11,
    _pairs,
    Distance,
    slips(
        _SlipInDistance,
        {
            "alike": "Both points got the same gradient. For their distance to grow, they must "
            "move in opposite directions.",
            "sign": "The two points are swapped. The gradient for a points away from b.",
            "undivided": "You did not divide by the distance d. The gradient of d for a point is a "
            "vector of length 1: (a - b) / d.",
            "slope": "This is only the derivative of d. The chain rule multiplies it by d_out.",
            "axis": "The two points are stacked on the first axis. Give np.stack axis=1.",
            "flat": "The output should be a column, (n, 1): keepdims=True keeps that axis.",
        },
    ),
    run=both_passes,
)


def _calendars(rng: np.random.Generator) -> list[Case]:
    return [
        {"days": np.array([1, 1, 2, 3, 3, 3, 4, 5, 5, 6, 7, 7, 8, 8, 8]), "horizon": 3},
        {"days": np.array([1, 1, 2, 2, 3, 4, 4, 5, 6, 6, 9, 9, 10]), "horizon": 3},
        {"days": np.sort(rng.integers(100, 120, 60)), "horizon": 5},
        {"days": np.array([9, 2, 6, 5, 1, 7, 3, 8]), "horizon": 3},
    ]


def _looks_ahead(held_out: Any, days: Codes) -> bool:
    """Whether training and test days are mixed, each with some days before the other's."""
    test, training = days[held_out], days[~held_out]
    return bool(test.min() < training.max() and training.min() < test.max())


def _same_split(got: Any, expected: Array, case: Case) -> bool:
    """Every random split is the same mistake, whatever its seed."""
    if expected.dtype == bool and _looks_ahead(expected, case["days"]):
        return _looks_ahead(got, case["days"])
    return close(got, expected)


Exercise(
    "future_rows",
    11,
    _calendars,
    lambda days, horizon: days > days.max() - horizon,
    {
        "This is a random split, but the test rows must be the latest. Here the model would train "
        "on days after its test rows.": lambda days, horizon: np.arange(len(days)) % 3 == 1,
        "You marked one day too many: the final day is one of the `horizon` days.": (
            lambda days, horizon: days >= days.max() - horizon
        ),
        "You marked the last rows, not the last days. A day can have many rows.": (
            lambda days, horizon: np.arange(len(days)) >= len(days) - horizon
        ),
        "You counted only the days that occur. A day with no rows is still a day.": (
            lambda days, horizon: days >= np.unique(days)[-horizon]
        ),
        "You used the last row's day as the final day. The rows may be in any order.": (
            lambda days, horizon: days > days[-1] - horizon
        ),
        "These are the rows' positions. Return True or False for every row.": (
            lambda days, horizon: np.flatnonzero(days > days.max() - horizon)
        ),
        "You marked the training rows. True means a test row.": (
            lambda days, horizon: days <= days.max() - horizon
        ),
    },
    same=_same_split,
)


def _scores(rng: np.random.Generator) -> list[Case]:
    luck = np.array([10.0, 20.0, 30.0, 40.0])
    extra = np.array([[0, 0, 0, 0], [1, -1, 2, -1], [2, 2.5, 2, 2.5], [30, 31, 30, 31]])
    return [
        {"losses": luck + extra, "sizes": np.array([900, 50, 20, 1])},
        {"losses": luck + extra[::-1], "sizes": np.array([1, 20, 50, 30])},
        {"losses": luck + np.array([[1, 5, 1, 5], [0, 0, 0, 0]]), "sizes": np.array([5, 80])},
        {"losses": luck + np.array([[0, 0, 0, 0], [0.2, 4, 0.2, 4]]), "sizes": np.array([80, 5])},
        {"losses": luck + np.array([[0, 0, 0, 0], [0, 4, 0, 4]]), "sizes": np.array([80, 5])},
        {
            "losses": luck + np.array([[0, 0, 0, 0], [-1, 5, -1, 5], [9, 9, 9, -6]]),
            "sizes": np.array([80, 50, 5]),
        },
        {
            "losses": (luck + rng.normal(0, 1, (6, 4)) + rng.uniform(0, 3, (6, 1))).round(2),
            "sizes": 10 * rng.permutation(6) + 10,
        },
    ]


def _simplest(losses: Array, sizes: Codes, slip: str = "") -> int:
    means = losses.mean(axis=1)
    leader = losses[means.argmax() if slip == "worst" else means.argmin()]
    gaps = losses - (losses.min(axis=0) if slip == "each run" else leader)
    spreads = (losses if slip == "unpaired" else gaps).std(axis=1, ddof=int(slip != "ddof"))
    count = {"deviation": 1, "methods": len(losses)}.get(slip) or len(leader)
    limits = (1 if slip == "one" else 2) * spreads / np.sqrt(count)
    near = np.flatnonzero((np.less if slip == "<" else np.less_equal)(gaps.mean(axis=1), limits))
    best = sizes[near].argmin()
    wrong = {"lowest": means.argmin(), "position": best, "size": sizes[near[best]]}
    return int(wrong.get(slip, near[best]))


Exercise(
    "choose_method",
    11,
    _scores,
    lambda losses, sizes: np.array(_simplest(losses, sizes)),  # an array, so 1.0 is no index
    slips(
        _simplest,
        {
            "lowest": "You returned the leader. But a method with fewer parameters is close to it, "
            "so the rule chooses that one.",
            "worst": "You took the smallest method of all. It must first be close to the leader, "
            "which is the one with the lowest mean loss.",
            "each run": "You subtracted the best loss of each run. Subtract the losses of one "
            "method, the leader, in every run.",
            "unpaired": "You used the standard deviation of each method's own losses. That mostly "
            "measures how hard each split was. Subtract the leader's losses first.",
            "deviation": "You used the standard deviation of the gaps. For the standard error of "
            "their mean, divide it by the square root of the number of runs.",
            "methods": "You divided by the square root of the number of methods. Use the number "
            "of runs.",
            "one": "You allowed one standard error. The rule allows two.",
            "ddof": "The runs are a sample, so the standard deviation needs ddof=1.",
            "<": "The leader's gap is 0, and so is its standard error. Use <=, so that the leader "
            "counts as close.",
            "position": "This is a position among the close methods. Return the index among all "
            "of them.",
            "size": "This is the method's size. Return its index.",
        },
    ),
)
