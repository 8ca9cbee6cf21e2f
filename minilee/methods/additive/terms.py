"""A term of the sum is a table of effects, and a rule that gives each row its place in the table.

A label's place is its category. A number's lies between two knots, so its effect is a broken line.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...tables import calendar
from ...tables.scaling import Scale
from ...tables.schema import Schema
from ...util.parallel import checkpoint
from ..common.ramps import knots_of, ramps, ramps_climbed

FEW = 12  # so few categories cannot tell the deviation of their effects
FEWEST_RAMPS, MOST_RAMPS, ROWS_PER_RAMP = 6, 20, 200
CYCLES = {"season": calendar.place_in_year, "time of day": calendar.time_of_day}
CYCLE_KNOTS, WAVES = np.linspace(0, 1, 49), 8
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
        return (
            [(0, 1.0)] if self.fractions is None else [(0, 1 - self.fractions), (1, self.fractions)]
        )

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

    def places(self, x: Mixed) -> Places:
        if self.part == "label":
            return Places(x.codes[:, self.column])
        gaps = None if self.flag is None else x.numbers[:, self.flag] > 0
        return self.places_of(x.numbers[:, self.column], gaps)

    def places_of(self, values: Array, gaps: Array | None = None) -> Places:
        if self.part in DAYS:
            return Places(DAYS[self.part][0](values).astype(np.uint8))
        assert self.knots is not None
        place = ramps_climbed(
            CYCLES[self.part](values) if self.part in CYCLES else values, self.knots
        )
        if gaps is not None:
            place[gaps] = self.size - 1
        if not np.any(place % 1):  # every row is on a knot
            return Places(place.astype(np.uint8))
        codes = np.minimum(place, self.size - 2).astype(np.uint8)
        return Places(codes, place - codes)

    def values(self) -> list[Any]:
        """What each row of a number's table stands for."""
        assert self.knots is not None
        return self.knots.tolist() + [None] * (self.flag is not None)

    def suits(self, sizes: list[int], width: int) -> bool:
        """Whether it can read rows with label columns of these sizes, and `width` numbers."""
        if self.part == "label":
            return 0 <= self.column < len(sizes) and self.size == sizes[self.column]
        if not (0 <= self.column < width and 0 <= (self.flag or 0) < width):
            return False
        if self.knots is None:
            return self.part in DAYS and self.size == DAYS[self.part][1]
        rising = bool(np.all(self.knots[1:] > self.knots[:-1]))
        return rising and self.size == len(self.knots) + (self.flag is not None)

    def basis(self) -> tuple[Array | None, Array]:
        """table = basis @ coefficients, and which coefficients have a learned prior.

        Categories need no basis: each has a coefficient of its own.
        """
        if self.knots is None:
            return None, np.full(self.size, self.part != "label" or self.size > FEW)
        if self.part in CYCLES:
            per_cycle = np.arange(1, WAVES + 1)
            angles = 2 * np.pi * self.knots[:, None] * per_cycle
            waves = np.hstack([np.sin(angles) / per_cycle, np.cos(angles) / per_cycle])
            return waves, np.full(2 * WAVES, True)
        line = Scale.of(self.knots).apply(self.knots)
        bends = ramps(self.knots, self.knots) if len(line) > 2 else np.empty((len(line), 0))
        basis = np.column_stack([line, bends - bends.mean(axis=0)])
        learned = np.arange(basis.shape[1]) > 0
        if self.flag is not None:
            basis, learned = np.pad(basis, (0, 1)), np.append(learned, False)
            basis[-1, -1] = 1
        return basis, learned


def number_term(x: Mixed, column: int, flag: int | None = None, most: int = MOST_RAMPS) -> Term:
    values = x.numbers[:, column]
    known = values if flag is None or x.numbers[:, flag].all() else values[x.numbers[:, flag] == 0]
    knots = knots_of(known, min(max(len(known) // ROWS_PER_RAMP, FEWEST_RAMPS), most))
    return Term("number", column, len(knots) + (flag is not None), knots, flag)


def calendar_terms(x: Mixed, column: int) -> list[Term]:
    """The trend, and each part of the calendar that varies.

    A season needs about a year of rows. Only a second year can tell it from a trend that bends.
    """
    days, terms = np.unique(x.numbers[:, column]), [number_term(x, column)]
    years = np.ptp(days) / calendar.YEAR
    if 0.9 <= years < 1.9:
        terms = [Term("number", column, 2, days[[0, -1]])]
    if years >= 0.9:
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
