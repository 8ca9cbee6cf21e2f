"""Two slopes that are read from a fitted curve: one to report, and one to go on with."""

import numpy as np

from ...core import Mixed
from ...core.arrays import Array
from ...tables.calendar import YEAR
from ...tables.scaling import Scale
from ..common.effects import mean_of
from ..common.trend import checkpoints, steady_slopes
from .design import Block
from .fitted import ColumnEffects
from .terms import TWO_YEARS


def onward_slope(column: ColumnEffects) -> Array | None:
    """Beyond its knots, a number's line or a date's trend goes on if it has been steady."""
    for term, table in zip(column.terms, column.tables, strict=True):
        if term.part == "number":
            line, knots = term.line()
            is_trend = term is not column.terms[0]
            if len(knots) == 1 or (is_trend and np.ptp(knots) < TWO_YEARS * YEAR):
                return None
            points = checkpoints(knots[0], knots[-1])
            levels = np.column_stack([np.interp(points, knots, each) for each in table[line].T])
            return steady_slopes(points, levels)
    return None


def fitted_slope(column: ColumnEffects, block: Block, x: Mixed, volumes: Array) -> Array | None:
    """The least-squares slope of the rows' effects on a number, and its standard error.

    It is a weighted sum of the number's table. Gaps and separate values take no part.
    """
    term = column.terms[0]
    assert term.knots is not None
    _, knots = term.line()
    if len(knots) == 1:
        return None
    values = x.numbers[:, term.column]
    on_line = (knots[0] <= values) & (values <= knots[-1])
    on_line &= ~np.isin(values, term.knots[term.separate])
    if term.flag is not None:
        on_line &= x.numbers[:, term.flag] == 0
    weights = volumes * on_line
    scale = Scale.of(knots)
    centred = scale.apply(values.clip(knots[0], knots[-1]))
    centred -= np.average(centred, weights=weights)
    by_knot = block.places.counts(weights * centred, block.k) / np.sum(weights * centred**2)
    errors = [spread.standard_error(by_knot) for spread in column.spreads]
    return np.array([mean_of(column.tables[0], by_knot), errors]) / scale.deviation
