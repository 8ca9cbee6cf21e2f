"""A term of the sum is a table of effects, and a rule that gives each row its place in the table.

A label's place is its category. A number's lies between two knots, so its effect is a broken line.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...tables import calendar
from ...tables.scaling import Scale
from ...tables.schema import Schema
from ...util.parallel import checkpoint
from ..common.ramps import ramps, ramps_climbed
from .knots import choose_knots

FEWEST_CATEGORIES = 5  # to learn the deviation of their effects: the usual advice for mixed models
# In years. A season needs about one. Only a second can tell it from a trend that bends.
ONE_YEAR = 0.9
TWO_YEARS = 1.9
END_RAMPS = 2  # times the others' prior deviation: the rows are sparse there, and curves steep
CYCLES = {"season": calendar.place_in_year, "time of day": calendar.time_of_day}
CYCLE_KNOTS = np.linspace(0, 1, 49)
WAVES = 8  # in a cycle. The shortest is about six weeks of a year, or three hours of a day
DAYS = {  # each with its number of categories
    "weekday": (calendar.weekday, 7),
    "day of the month": (calendar.day_of_month, 31),
    "month's end": (calendar.is_month_end, 2),
}


def chunks(n: int, size: int = 8192) -> Iterator[slice]:
    """Some rows at a time, so that memory does not grow with the table, and Ctrl-C is heard."""
    for start in range(0, n, size):
        checkpoint()
        yield slice(start, start + size)


@dataclass
class Places:
    """Row i is at `codes[i]` in a table, or `fractions[i]` of the way from there to the next."""

    codes: Codes
    fractions: Array | None = None

    def __getitem__(self, rows: Any) -> "Places":
        return Places(self.codes[rows], None if self.fractions is None else self.fractions[rows])

    def look_up(self, table: Array) -> Array:
        """G @ table: (k, r) -> (n, r)."""
        found = table.take(self.codes, axis=0)
        if self.fractions is not None:
            rises = (table[1:] - table[:-1]).take(self.codes, axis=0)
            rises *= self.fractions[:, None]
            found += rises
        return found

    def entries(self) -> list[tuple[int, Any]]:
        """What is not 0 in each row of G: how far it stands after the row's code, and its value."""
        if self.fractions is None:
            return [(0, 1.0)]
        return [(0, 1 - self.fractions), (1, self.fractions)]

    def counts(self, weights: Array, k: int) -> Array:
        """G.T @ weights. A row between two knots is shared between them."""
        counts = np.zeros(k)
        for rows in chunks(len(weights), max(k, 2**16)):
            for step, part in self[rows].entries():
                counts += np.bincount(self.codes[rows] + step, weights[rows] * part, k)
        return counts


@dataclass
class Term:
    """`part` is "label", "number", or what is taken from a date: a key of CYCLES or of DAYS."""

    part: str
    column: int  # among the codes for a label, and otherwise among the numbers
    size: int  # the rows of its table
    knots: Array | None = None
    flag: int | None = None  # the column that flags a number's gaps. They take the last row
    separate: list[int] = field(default_factory=list)  # knots with an effect of their own

    def places(self, x: Mixed) -> Places:
        if self.part == "label":
            return Places(x.codes[:, self.column])
        gaps = None if self.flag is None else x.numbers[:, self.flag] > 0
        return self.places_of(x.numbers[:, self.column], gaps)

    def places_of(self, values: Array, gaps: Array | None = None) -> Places:
        if self.part in DAYS:
            return Places(DAYS[self.part][0](values).astype(np.uint8))
        assert self.knots is not None
        if self.part in CYCLES:
            values = CYCLES[self.part](values)
        place = ramps_climbed(values, self.knots)
        if gaps is not None:
            place[gaps] = self.size - 1
        if np.array_equal(place, np.floor(place)):  # every row is on a knot
            return Places(place.astype(np.uint8))
        codes = np.minimum(place, self.size - 2).astype(np.uint8)
        return Places(codes, place - codes)

    def values(self) -> list[Any]:
        """What each row of a number's table stands for."""
        assert self.knots is not None
        return self.knots.tolist() if self.flag is None else [*self.knots.tolist(), None]

    def line(self) -> tuple[Codes, Array]:
        """The knots that a number's line joins: their rows in the table, and their values."""
        assert self.knots is not None
        rows = np.delete(np.arange(len(self.knots)), self.separate)
        return rows, self.knots[rows]

    def suits(self, sizes: list[int], width: int) -> bool:
        """Whether it can read rows with label columns of these sizes, and `width` numbers."""
        if self.part == "label":
            return 0 <= self.column < len(sizes) and self.size == sizes[self.column]
        if not (0 <= self.column < width and 0 <= (self.flag or 0) < width):
            return False
        if self.knots is None:
            return self.part in DAYS and self.size == DAYS[self.part][1]
        rising = bool(np.all(self.knots[1:] > self.knots[:-1]))
        has_line = set(self.separate) < set(range(len(self.knots)))
        return rising and has_line and self.size == len(self.values())

    def basis(self) -> tuple[Array | None, Array]:
        """table = basis @ coefficients, and which coefficients have a learned prior.

        Categories need no basis: each has a coefficient of its own.
        """
        if self.knots is None:
            is_learned = self.part != "label" or self.size >= FEWEST_CATEGORIES
            return None, np.full(self.size, is_learned)
        if self.part in CYCLES:
            per_cycle = np.arange(1, WAVES + 1)
            angles = 2 * np.pi * self.knots[:, None] * per_cycle
            waves = np.hstack([np.sin(angles) / per_cycle, np.cos(angles) / per_cycle])
            return waves, np.full(2 * WAVES, True)

        # A number has a straight line, a ramp between each two knots, and any separate effects.
        rows, knots = self.line()
        n_ramps = len(knots) - 1 if len(knots) > 2 else 0  # a single ramp is the line itself
        curve = np.zeros((self.size, 1 + n_ramps))
        curve[: len(self.knots), 0] = Scale.of(knots).apply(self.knots.clip(knots[0], knots[-1]))
        if n_ramps:
            bends = ramps(self.knots, knots)
            bends[:, [0, -1]] *= END_RAMPS
            curve[: len(self.knots), 1:] = bends - bends.mean(axis=0)
        basis = np.hstack([curve, np.delete(np.eye(self.size), rows, axis=1)])
        learned = np.full(basis.shape[1], False)
        learned[1 : 1 + n_ramps] = True
        return basis, learned


def number_term(x: Mixed, column: int, flag: int | None = None) -> Term:
    values = x.numbers[:, column]
    if flag is not None and not x.numbers[:, flag].all():
        values = values[x.numbers[:, flag] == 0]
    knots, separate = choose_knots(values)
    size = len(knots) if flag is None else len(knots) + 1
    return Term("number", column, size, knots, flag, separate)


def calendar_terms(x: Mixed, column: int) -> list[Term]:
    """The trend, and then each part of the calendar that varies."""
    days = np.unique(x.numbers[:, column])
    years = np.ptp(days) / calendar.YEAR
    if ONE_YEAR <= years < TWO_YEARS:
        terms = [Term("number", column, 2, days[[0, -1]])]
    else:
        terms = [number_term(x, column)]
    if years >= ONE_YEAR:
        terms.append(Term("season", column, len(CYCLE_KNOTS), CYCLE_KNOTS))
    if np.ptp(calendar.time_of_day(days)):
        terms.append(Term("time of day", column, len(CYCLE_KNOTS), CYCLE_KNOTS))
    return terms + [Term(part, column, k) for part, (of, k) in DAYS.items() if np.ptp(of(days))]


def term_of(schema: Schema, x: Mixed, j: int) -> Term:
    """Of the table's column j."""
    if j in schema.labels:
        c = schema.labels.index(j)
        return Term("label", c, len(schema.categories[c]))
    c = schema.numbers.index(j)
    flag = len(schema.numbers) + schema.flagged.index(c) if c in schema.flagged else None
    return number_term(x, c, flag)


def terms_by_column(schema: Schema, x: Mixed) -> list[list[Term]]:
    """In the table's order. Only a date has more than one term: its label's comes first."""
    terms = [[term_of(schema, x, j)] for j in range(len(schema.keys))]
    for d, (j, _) in enumerate(schema.dates):
        terms[j] += calendar_terms(x, len(schema.numbers) + len(schema.flagged) + d)
    return terms
