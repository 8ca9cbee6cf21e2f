"""Where a number's broken line may bend.

Knots are quantiles, so each ramp between two of them has about as many rows. Two kinds of value
would bend that line for all other rows, and so are *separate*: each has an effect of its own.

    a heap       one value that very many rows have, such as 0 for "nothing" (a "spike at zero")
    a far value  one that lies far from all others, such as 9999 for "unknown"
"""

import numpy as np

from ...core.arrays import Array
from ..common.ramps import knots_of

ROWS_PER_RAMP = 200  # the prior smooths the ramps, so more of them would cost time and add little
FEWEST_RAMPS = 6  # a small table still needs enough of them to draw a curve
MOST_RAMPS = 20
HEAP = 5  # times the rows of the next value on either side. Smooth counts never fall so fast
FAR = 3  # a gap of so many times the range before it. Even a log-normal tail seldom has one
THIN = 1 / 3  # of a ramp's width. If rows are evenly spread, a quarter of them takes a quarter


def choose_knots(column: Array) -> tuple[Array, list[int]]:
    """The knots, and the positions of those among them that are separate.

    >>> knots, separate = choose_knots(np.array([1.0, 2, 3, 4, 5, 9999]))
    >>> knots[separate].tolist()
    [9999.0]
    """
    values, counts = np.unique(column, return_counts=True)
    start = len(values) - _count_up_to_gap(-values[::-1])
    stop = _count_up_to_gap(values)
    ordinary = np.full(len(values), False)
    ordinary[start:stop] = True
    if stop - start > _ramps_for(len(column)) + 1:  # otherwise every value is a knot anyway
        neighbours = np.maximum(np.append(0, counts[:-1]), np.append(counts[1:], 0))
        ordinary &= counts <= np.maximum(HEAP * neighbours, len(column) / MOST_RAMPS)

    rows = np.repeat(values[ordinary], counts[ordinary])  # sorted
    knots = knots_of(rows, _ramps_for(len(rows)))
    if len(knots) > 1:
        upper_tail = _tail_knots(rows, knots[-2])
        lower_tail = -_tail_knots(-rows[::-1], -knots[1])
        knots = np.concatenate([knots, upper_tail, lower_tail])

    # The line may jump between an ordinary value and a separate one, so both are knots.
    jumps = np.flatnonzero(ordinary[:-1] != ordinary[1:])
    knots = np.union1d(knots, values[[0, -1, *jumps, *(jumps + 1)]])
    return knots, np.flatnonzero(np.isin(knots, values[~ordinary])).tolist()


def _ramps_for(rows: int) -> int:
    return min(max(rows // ROWS_PER_RAMP, FEWEST_RAMPS), MOST_RAMPS)


def _count_up_to_gap(values: Array) -> int:
    """How many of these sorted values come before any far ones in their top quarter."""
    quarter = (len(values) - 1) // 4
    top = values[len(values) - 1 - quarter :]
    is_far = np.diff(top) / FAR > top[:-1] - values[quarter]
    if not is_far.any():
        return len(values)
    return len(values) - quarter + int(is_far.argmax())


def _tail_knots(rows: Array, knot: float) -> Array:
    """More knots above this one, for as long as the sorted rows thin out.

    In a long tail, most rows of the last ramp lie at its start. They would set its slope, and
    the line would miss the few rows at its end. So the last quarter gets a ramp of its own.
    """
    knots = []
    tail = rows[rows > knot]
    while len(tail) > 1:
        cut = tail[-1 - max(len(tail) // 4, 1)]
        if tail[-1] - cut <= THIN * (tail[-1] - knot):
            break
        knots.append(cut)
        knot = cut
        tail = tail[tail > knot]
    return np.array(knots)


def interpolation_errors(knots: Array, effects: Array) -> Array:
    """By about how much a broken line, fitted to a smooth curve, misses it at each knot.

    With ramps of width h, least squares misses by f'' h ** 2 / 12. That is a sixth of the distance
    from the knot's effect to the straight line between its two neighbours.
    """
    if len(knots) < 3:
        return np.zeros(len(knots))
    along = (knots[1:-1] - knots[:-2]) / (knots[2:] - knots[:-2])
    straight = effects[:-2] + along * (effects[2:] - effects[:-2])
    return np.pad(np.abs(effects[1:-1] - straight) / 6, 1, mode="edge")
