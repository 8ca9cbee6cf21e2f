"""What training was like, and warnings for rows to predict that are unlike it."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...evaluation.splitting import other_rows
from ...tables.schema import Schema
from ...tables.warning import OutOfRange, UnseenLabels, warn
from .stand_ins import number_stand_ins
from .supervised import Sample

LATEST = 0.1  # with dates, a fit holds this share of the rows out as a forecast


@dataclass
class TrainingDomain:
    """What training was like. What it showed will not hold for rows that are very different."""

    unseen: list[float] = field(default_factory=list)  # the share to expect in each label column
    ranges: list[list[float]] = field(default_factory=list)  # of each number column
    last_day: float | None = None  # of the first column of dates
    reach: float = 0.0  # the days that the latest tenth of the rows spans
    of_groups: list[int] = field(default_factory=list)  # label columns that are new in a new group
    stand_ins: Array | None = None  # for a first gap in a number. Without them it gets the mean
    had_exposure: bool = False

    @classmethod
    def of(cls, rows: Sample, unseen: list[float] | None = None) -> "TrainingDomain":
        """`unseen` is what held-out rows showed, if there were any."""
        x = rows.x
        schema = rows.schema
        # With nothing held out, Good and Turing's estimate: the share of labels seen once.
        once = (float(np.mean(other_rows(codes, rows.groups) == 0)) for codes in x.codes.T)
        ranges = [[float(c.min()), float(c.max())] for c in x.numbers.T[: len(schema.numbers)]]
        domain = cls(unseen or list(once), ranges, stand_ins=number_stand_ins(rows))
        domain.had_exposure = rows.y.offset is not None
        if rows.groups is not None:
            domain.of_groups = [c for c, share in enumerate(domain.unseen) if share == 1]
        if schema.dates:
            days = x.numbers[:, -len(schema.dates)]
            earlier = days[days <= np.quantile(days, 1 - LATEST)]
            domain.last_day = float(days.max())
            domain.reach = float(days.max() - earlier.max())
        return domain

    def read(self, schema: Schema, X: Any) -> Mixed:
        """The rows, with a warning for each way in which they are unlike training's."""
        x = schema.read(X, new=self.of_groups, keep_gaps=self.stand_ins is not None)
        for j, codes, usual in zip(schema.labels, x.codes.T, self.unseen, strict=True):
            if len(x) >= 20 and j not in dict(schema.dates):
                _warn_of_unseen(schema.keys[j], codes, usual)
        for j, values, (low, high) in zip(schema.numbers, x.numbers.T, self.ranges, strict=False):
            warn_of_range(schema.keys[j], values, low, high)
        if self.last_day is not None:
            days = x.numbers[:, -len(schema.dates)]
            ahead = np.nanmax(days, initial=self.last_day) - self.last_day
            if ahead > 2 * self.reach:
                warn(
                    f"column {schema.keys[schema.dates[0][0]]!r} is far outside the fit's dates: "
                    f"up to {ahead:,.0f} days beyond them, where a check can reach "
                    f"{self.reach:,.0f}. The trend may have changed by then, and the intervals "
                    "do not allow for that: do not trust those predictions",
                    OutOfRange,
                )
        return x


def _warn_of_unseen(key: object, codes: Codes, usual: float) -> None:
    share = float(np.mean(codes < 0))  # the schema warns if all are unseen
    luck = 4 * np.sqrt(usual * (1 - usual) / len(codes))
    if share < 1 and share - usual > max(0.2 * (1 - usual), luck):
        warn(
            f"{share:.0%} of the labels in column {key!r} are unseen, where training led us to "
            f"expect {usual:.0%}: these predictions will be worse than usual. If "
            "they are dates, name the column in dates=[...]",
            UnseenLabels,
        )


def warn_of_range(key: object, values: Array, low: float, high: float) -> None:
    """The intervals do not allow for numbers far from training's, or for another unit."""
    slack = (high - low) / 2 + 1e-9 * abs(high)
    tiny = (values > 0) & (values < low / 100)  # as when 2,500 is read as two and a half
    far = (values < low - slack) | (values > high + slack) | tiny
    if far.any():
        warn(
            f"column {key!r} is far outside the fit's {low:g} to {high:g} in {far.sum():,} of "
            f"{len(far):,} rows, such as {values[far][0]:g}: do not trust those predictions",
            OutOfRange,
        )
