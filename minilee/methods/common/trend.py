"""Beyond the dates of training, a steady trend goes on. Any other is held at its last value."""

import numpy as np

from ...core.arrays import Array

PARTS = 4  # of the training period, each with a slope of its own


def checkpoints(first: float, last: float) -> Array:
    """The days at which a model is asked for the level of its trend."""
    return np.linspace(first, last, PARTS + 1)


def steady_slopes(days: Array, levels: Array) -> Array:
    """(outputs,): the rise in a day, given the levels (checkpoints, outputs) on the link's scale.

    A trend is steady if every part goes the same way. It goes on at its median slope, or at its
    last if that is less. So a single jump does not go on, and nor does a rise that has ended.

    >>> days = checkpoints(0, 1000)
    >>> steady_slopes(days, np.column_stack([2 * days, days > 600])).tolist()
    [2.0, 0.0]
    """
    slopes = np.diff(levels, axis=0) / np.diff(days)[:, None]
    direction = np.sign(slopes[-1])
    is_steady = np.all(np.sign(slopes) == direction, axis=0)
    size = np.minimum(np.median(np.abs(slopes), axis=0), np.abs(slopes[-1]))
    return np.where(is_steady, direction * size, 0)


def days_beyond(days: Array, first: float, last: float) -> Array:
    """How far the trend has gone on, or back. It stops after as long again as training lasted."""
    beyond = days - days.clip(first, last)
    return beyond.clip(first - last, last - first)
