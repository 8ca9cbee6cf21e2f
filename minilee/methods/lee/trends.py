"""A network bends a date's trend too little, and cannot tell a jump from a steady rise.

The additive model does both, given two years of rows. So its trend is added to the networks'
output, as an offset, and they learn what is left. If it was steady, it goes on beyond their dates.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...core.arrays import Array
from ...core.target import Target
from ...tables.calendar import YEAR
from ..additive.fitted import AdditiveModel
from ..additive.terms import TWO_YEARS
from ..common.supervised import Sample
from ..common.trend import days_beyond


@dataclass
class Trend:
    """A broken line over the dates that a network was trained on, in that network's units."""

    column: int  # among the numbers
    days: Array  # its corners, from the first day to the last
    heights: Array  # at those days
    slopes: Array  # (outputs,): the rise in a day, beyond them

    def at(self, numbers: Array) -> Array:
        """(n, outputs)."""
        days = numbers[:, self.column]
        beyond = days_beyond(days, self.days[0], self.days[-1])
        return np.interp(days, self.days, self.heights)[:, None] + beyond[:, None] * self.slopes


def may_have_a_trend(rows: Sample) -> bool:
    places = (rows.schema.places_of_date(d) for d in range(len(rows.schema.dates)))
    return any(np.ptp(rows.x.numbers[:, column]) >= TWO_YEARS * YEAR for _, column in places)


def trends_of(additive: AdditiveModel | None, rows: Sample) -> list[Trend]:
    """Each is cut to the dates of these rows, so that later held-out rows are a true forecast."""
    if additive is None:
        return []
    unit = (rows.y_scale.deviation or 1) if rows.kind.standardises else 1
    trends = []
    for j, _ in rows.schema.dates:
        column = additive.columns[j]
        if column.onward is None:
            continue
        term = column.terms[1]  # the first is that of the date's label
        assert term.knots is not None
        seen = rows.x.numbers[:, term.column]
        days = np.unique(term.knots.clip(seen.min(), seen.max()))
        # An offset is one number for a row, so it cannot serve classes. Their networks learn the
        # whole trend, and only the slope beyond it is added.
        heights = np.zeros(len(days))
        if rows.classes is None:
            heights = term.places_of(days).look_up(column.tables[1])[:, 0]
        slopes = np.zeros(rows.n_outputs)
        slopes[-len(column.onward) :] = column.onward  # of two classes, it has only the second
        trends.append(Trend(term.column, days, heights / unit, slopes / unit))
    return trends


def with_trends(rows: Sample, trends: list[Trend]) -> Target:
    """The rows' target, with the trends in its offset."""
    if not trends or rows.classes is not None:
        return rows.y
    total = np.sum([trend.at(rows.x.numbers) for trend in trends], axis=0)
    return replace(rows.y, offset=rows.y.added_to(total)[:, 0])
