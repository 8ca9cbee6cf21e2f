"""A ramp rises from 0 to 1 between two knots of a number, and is level outside them.

A column's ramps are the paper's order indicator matrix with sloping steps. A weighted sum of them
is a broken line, which is held at its ends beyond the first and the last knot.
"""

import numpy as np

from ...core.arrays import Array


def knots_of(column: Array, most: int) -> Array:
    """The ends of at most this many ramps: quantiles of the column, or all of its few values.

    >>> knots_of(np.arange(101.0), 4).tolist()
    [0.0, 25.0, 50.0, 75.0, 100.0]
    """
    values = np.unique(column)
    if len(values) <= most + 1:
        return values
    return np.unique(np.quantile(column, np.linspace(0, 1, most + 1), method="nearest"))


def ramps_climbed(column: Array, knots: Array) -> Array:
    """(n,): the sum of each row's ramps. 2.25 is a quarter of the way up the third."""
    return np.interp(column, knots, np.arange(len(knots)))


def ramps(column: Array, knots: Array) -> Array:
    """(n, knots - 1).

    >>> ramps(np.array([5.0, 15.0, 99.0]), np.array([0.0, 10.0, 30.0])).tolist()
    [[0.5, 0.0], [1.0, 0.25], [1.0, 1.0]]
    """
    return np.clip(ramps_climbed(column, knots)[:, None] - np.arange(len(knots) - 1), 0, 1)
