"""What a network is given. benchmarks/ablation.py shows what each part earns.

codes     the labels; then, with the prior, the bins of each number
numbers   the numbers and each date's calendar, standardised; then, with the prior,
          the encodings of labels and of pairs of labels, and the ramps of each number
"""

from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array
from ...fused.search import bins_of
from ...tables.calendar import YEAR, day_of_month, is_month_end, place_in_year, time_of_day
from ...tables.scaling import Scale
from ..common.ramps import knots_of, ramps
from ..common.supervised import Sample
from .encodings import CLIP, Pair, encode, wanted

# A small network is smooth, but a year, an hour or a weight in carats can act in jumps. So a
# number is also cut at its quantiles, coarsely and finely, and its bins are categories.
BINS, ROWS_PER_BIN = 32, 200
FINE_BINS, ROWS_PER_FINE_BIN = 256, 100
RAMPS = 8  # for a small table, which has few bins (Gorishniy and others, 2022)
# What each column of `calendar` is multiplied by. The place in the year jumps at New Year, so it
# acts through its bins alone. The trend starts faint, so that the season is learned first.
CALENDAR_GAINS = [0.0, 0.3] + [1.0] * 13


class Extra(Enum):
    """Features that help some tables and harm others, so that held-out rows must choose."""

    PAIRS = "target means of pairs of label columns, and of every column with rare labels"
    RAMPS = "eight ramps for each number"


@dataclass
class Features:
    scale: Scale
    limits: Array  # (2, numbers): standardised numbers are held between these
    gains: Array  # and then multiplied by these
    spans: Array  # (dates, 2): each date column's first and last day in training
    edges: list[tuple[int, Array]] = field(default_factory=list)  # with their column of `expanded`
    encodings: dict[int, Array] = field(default_factory=dict)  # by label column; last row: unseen
    pairs: list[Pair] = field(default_factory=list)
    knots: list[tuple[int, Array]] = field(default_factory=list)  # with their number column

    @classmethod
    def plain(cls, x: Mixed, n_dates: int = 0) -> "Features":
        """The paper's: standardised numbers. A calendar is held to the range that training had."""
        plain = x.numbers.shape[1] - n_dates  # a Schema puts the dates after the other numbers
        spans = np.array([[days.min(), days.max()] for days in x.numbers.T[plain:]]).reshape(-1, 2)
        gains = np.array([1.0] * plain + CALENDAR_GAINS * n_dates)
        numbers = expanded(x.numbers, spans)[:, : len(gains)]
        scale = Scale.of(numbers)
        limits = scale.apply(_ranges(numbers)).clip(-CLIP, CLIP)
        limits[:, :plain] = [[-CLIP], [CLIP]]
        return cls(scale, limits, gains, spans)

    @classmethod
    def learn(
        cls, rows: Sample, prior: bool, extra: Extra | None, rng: np.random.Generator
    ) -> tuple["Features", Mixed]:
        """The features, and those of the training rows, whose encodings are out of fold."""
        features = cls.plain(rows.x, len(rows.schema.dates))
        if not prior:
            return features, features.apply(rows.x)
        numbers = expanded(rows.x.numbers, features.spans)
        plain = rows.x.numbers.shape[1] - len(features.spans)
        # However far out a training row lies, the network follows a number that far.
        low, high = features.scale.apply(_ranges(numbers[:, : len(features.gains)]))[:, :plain]
        features.limits[:, :plain] = np.minimum(low, -CLIP), np.maximum(high, CLIP)
        for c in [*range(plain), *np.flatnonzero(features.gains == 0).tolist()]:
            features.edges += [(c, edges) for edges in _binnings(numbers[:, c])]
        for c, (first, last) in enumerate(features.spans, len(features.gains)):
            if last - first > YEAR / 4:  # or a day of the month would only stand for its date
                features.edges.append((c, np.unique(numbers[:, c])[1:]))
        if extra is Extra.RAMPS:
            features.knots = [(c, knots_of(numbers[:, c], RAMPS)) for c in ramped(rows)]
        features.encodings, features.pairs, out_of_fold = encode(rows, extra is Extra.PAIRS, rng)
        return features, features.apply(rows.x, out_of_fold, np.float32)

    def apply(self, x: Mixed, encoded: list[Array] | None = None, dtype: Any = float) -> Mixed:
        numbers = expanded(x.numbers, self.spans)
        bins = [bins_of(numbers[:, c], edges) for c, edges in self.edges]
        if encoded is None:
            encoded = [table[x.codes[:, c]] for c, table in self.encodings.items()]
            encoded += [pair.rows(x.codes) for pair in self.pairs]
        with np.errstate(over="ignore"):
            standard = self.scale.apply(numbers[:, : len(self.gains)]).clip(*self.limits)
        standard *= self.gains
        sloping = [_centred_ramps(numbers[:, c], knots) for c, knots in self.knots]
        codes = np.column_stack([x.codes, *bins]) if bins else x.codes
        return Mixed(codes, np.hstack([standard, *encoded, *sloping], dtype=dtype))

    def means_of(self, c: int) -> slice:
        """Where label column c's target means are among the numbers. Its log count is before."""
        start = len(self.gains)
        for column, table in self.encodings.items():
            if column == c:
                return slice(start + 1, start + table.shape[1])
            start += table.shape[1]
        return slice(0, 0)


def extras_to_try(rows: Sample) -> list[Extra]:
    """Those that would add something. A table with the rows for all its bins needs no ramps."""
    adds = {
        Extra.PAIRS: wanted(rows, pairs=True) != wanted(rows, pairs=False),
        Extra.RAMPS: len(rows) < FINE_BINS * ROWS_PER_FINE_BIN and ramped(rows),
    }
    return [extra for extra in Extra if adds[extra]]


def ramped(rows: Sample) -> list[int]:
    """The number columns that ramps could bend: those of more than two values."""
    columns = rows.x.numbers.T[: len(rows.schema.numbers)]
    return [c for c, column in enumerate(columns) if len(np.unique(column)) > 2]


def expanded(numbers: Array, spans: Array) -> Array:
    """The plain numbers, each date's calendar, and each date's day of the month (31 at its end)."""
    if not len(spans):
        return numbers
    plain, dates = np.hsplit(numbers, [-len(spans)])
    calendars = [calendar(days, *span) for days, span in zip(dates.T, spans, strict=True)]
    return np.hstack([plain, *calendars, np.where(is_month_end(dates), 31, day_of_month(dates))])


def calendar(days: Array, first: float, last: float) -> Array:
    """Days since 1970 become: place in the year, trend, two waves a year, one a day, weekday.

    `first` and `last` are training's. The waves can bridge a quarter of a year that it lacked. In
    a longer gap the season is that of its nearer end, or a trend would turn back as a season.
    """
    season = days
    if last - first < 0.75 * YEAR:
        season = np.where((days - first) % YEAR > last - first, days.clip(first, last), days)
    year = 2 * np.pi * season / YEAR
    day = 2 * np.pi * time_of_day(days)
    waves = [wave(angle) for angle in (year, 2 * year, day) for wave in (np.sin, np.cos)]
    weekdays = np.floor(days)[:, None] % 7 == np.arange(7)
    return np.column_stack([place_in_year(season), days, *waves, weekdays])


def _centred_ramps(column: Array, knots: Array) -> Array:
    """Between quantiles, the first of k ramps has a mean of 1 - 0.5 / k, and the last 0.5 / k."""
    k = len(knots) - 1
    return ramps(column, knots) - (k - 0.5 - np.arange(k)) / k


def _ranges(numbers: Array) -> Array:
    return np.array([numbers.min(axis=0), numbers.max(axis=0)])


def _binnings(column: Array) -> list[Array]:
    """Coarse bins, and fine ones where they add enough: a year or an hour may get a bin a value."""
    n = len(column)
    values = np.unique(column)
    most = min(FINE_BINS, n // ROWS_PER_FINE_BIN)
    coarse = _edges(column, values, min(BINS, n // ROWS_PER_BIN))
    fine = _edges(column, values, most)
    enough = 1.5 * max(len(coarse), 1) if len(values) <= most else 3 * BINS
    binnings = [coarse] if len(coarse) > 1 else []
    if len(fine) > enough:
        binnings.append(fine)
    return binnings


def _edges(column: Array, values: Array, bins: int) -> Array:
    """Where each bin but the first starts: at each value if they are few, or else at quantiles."""
    if len(values) > bins:
        values = np.unique(np.quantile(column, np.arange(bins) / max(bins, 1), method="higher"))
    return values[1:]
