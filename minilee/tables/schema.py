"""The one reader of columns: it learns a training table's layout, and reads others the same way."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import Mixed
from ..core.arrays import Array, Codes
from .columns import as_numbers, library_of
from .containers import Key, Table, as_record, as_table
from .dates import date_columns, days_since_1970, factorize_dates, find_placeholders
from .kinds import label_positions
from .labels import Categories, factorize
from .names import no_such_column
from .warning import UnseenLabels, warn
from .zones import UTC, on_clock, warn_of_new_offset, zones_of

_ADVICE = "correct it, or name the column in categorical=[...]"


@dataclass
class Schema:
    """Rows come out as codes (-1 if unseen) and numbers.

    The numbers are the number columns (the mean for a gap), a 0/1 flag for each that had gaps in
    training, and the days since 1970 of each date column.
    """

    names: list[Key] | None
    labels: list[int]  # the positions of the label columns
    numbers: list[int]  # and of the number columns
    categories: list[Categories]  # for each label column
    means: list[float]  # for each number column
    flagged: list[int]  # which of `numbers` had gaps in training
    dates: Sequence[Any] = ()  # [position, order] of the label columns that hold dates
    # For each date column. Without zones, every moment is read in UTC.
    zones: Sequence[Any] = ()  # the time zones of its training rows
    placeholders: Sequence[Any] = ()  # its dates that count as gaps, such as 9999-12-31

    @classmethod
    def learn(
        cls, X: Any, categorical: Any, ordinal: Iterable[Any] = (), dates: Any = None
    ) -> tuple["Schema", Mixed]:
        table = as_table(X)
        if len(table) == 0:
            raise ValueError("X has no rows (0 samples): pass at least one")
        orders = date_columns(table, dates)
        labels = label_positions(table, categorical, [*ordinal, *(table.keys[j] for j in orders)])
        numbers = [j for j in range(len(table.columns)) if j not in labels]
        schema = cls(table.names, labels, numbers, [], [], [])
        codes = np.empty((len(table), len(labels)), np.int32)
        for c, j in enumerate(labels):
            column = table.columns[j].values
            if j in orders:
                categories, codes[:, c] = schema._learn_dates(column, j, orders[j])
            else:
                categories, codes[:, c] = factorize(column)
            schema.categories.append(categories)
        values = schema._as_numbers(table)
        for c, column in enumerate(values):
            known = column[~np.isnan(column)]
            schema.means.append(float(np.sum(known / len(known))))
            if len(known) < len(column):
                schema.flagged.append(c)
        dated = map(labels.index, orders)
        days = [schema._days(c, schema.categories[c])[codes[:, c]] for c in dated]
        return schema, Mixed(codes, schema._filled(len(table), values, days))

    def read(
        self,
        X: Any,
        code: Callable[[Categories], Codes] | None = None,
        new: Sequence[int] = (),
        keep_gaps: bool = False,
    ) -> Mixed:
        """Read new rows. `code` may replace the vocabulary, as hashing does.

        The label columns in `new` are expected to hold no known label. With `keep_gaps`, a gap
        stays NaN if its column had none in training.
        """
        table = self._aligned(as_table(as_record(X) if self._is_row(X) else X))
        codes = np.empty((len(table), len(self.labels)), np.int32)
        dated = [j for j, _ in self.dates]
        days = []
        for c, j in enumerate(self.labels):
            column = table.columns[j].values
            if j in dated:
                found, rows = self._read_dates(column, dated.index(j))
                days.append(self._days(c, found, keep_gaps)[rows])
            else:
                found, rows = factorize(column, self.categories[c].label_of)
                found = self.categories[c].respelt(found)
            known = self.categories[c].find(found)
            if len(table) >= 20 and known.max() < 0 and j not in dated and c not in new:
                self._warn_of_no_known_label(c, found.labels[0])
            codes[:, c] = (code(found) if code else known)[rows]
        return Mixed(codes, self._filled(len(table), self._as_numbers(table), days, keep_gaps))

    def translated(self, x: Mixed, other: "Schema") -> Mixed:
        """Rows that this schema read, as the schema of other rows of the table would read them."""
        codes = np.empty_like(x.codes)
        for c, (ours, theirs) in enumerate(zip(self.categories, other.categories, strict=True)):
            codes[:, c] = np.append(theirs.find(ours), -1)[x.codes[:, c]]
        plain = len(self.numbers)
        numbers = list(x.numbers.T[:plain])
        for flag, c in enumerate(self.flagged, plain):
            numbers[c] = np.where(x.numbers[:, flag], np.nan, numbers[c])
        days = list(x.numbers.T[plain + len(self.flagged) :])
        return Mixed(codes, other._filled(len(x), numbers, days))

    def places_of_date(self, d: int) -> tuple[int, int]:
        """Where date column d is among a row's codes, and among its numbers."""
        return self.labels.index(self.dates[d][0]), d - len(self.dates)

    def days_of(self, c: int) -> Array | None:
        """The days since 1970 of each category of label column c; None if it holds no dates."""
        dated = any(j == self.labels[c] for j, _ in self.dates)
        return self._days(c, self.categories[c]) if dated else None

    @property
    def keys(self) -> list[Key]:
        return self.names or list(range(len(self.labels) + len(self.numbers)))

    @property
    def label_keys(self) -> list[Key]:
        return [self.keys[j] for j in self.labels]

    def number_names(self, names: list[Any]) -> list[Any]:
        """A name for each column of `numbers`, given one for each column of the table."""
        plain = [names[j] for j in self.numbers]
        flags = [f"{plain[c]}_missing" for c in self.flagged]
        return plain + flags + [f"{names[j]}_days" for j, _ in self.dates]

    def table_order(self, widths: list[int]) -> Codes:
        """Sorts [a block for each label column | all the numbers] into the table's own order."""
        owners = [*np.repeat(self.labels, widths), *self.numbers]
        added = len(self.flagged) + len(self.dates)
        return np.argsort(owners + [len(self.keys)] * added, kind="stable")

    def _warn_of_no_known_label(self, c: int, example: Any) -> None:
        message = (
            f"every label in column {self.label_keys[c]!r} is unseen (such as {example!r}, where "
            f"training had {self.categories[c].labels[0]!r}): check that it is the right column, "
            "spelt the same way"
        )
        if re.match(r"\d{4}-\d\d-\d\d", str(example)):
            message += ". LEE forecasts new dates if it is named in dates=[...]"
        warn(message, UnseenLabels)

    def _is_row(self, X: Any) -> bool:
        """A pandas Series is a column, unless its index holds the names of the columns."""
        series = library_of(X) == "pandas" and getattr(X, "ndim", 0) == 1 and hasattr(X, "index")
        return series and all(isinstance(key, str) and key in X.index for key in self.keys)

    def _aligned(self, table: Table) -> Table:
        if self.names and table.names and not self._by_position(table):
            # A file, polars and Arrow turn the name 0 into "0".
            columns: dict[Key, Any] = dict(zip(map(str, table.names), table.columns, strict=True))
            columns.update(zip(table.names, table.columns, strict=True))
            for name in self.names:
                if str(name) not in columns:
                    hint = no_such_column(name, table.names)
                    raise ValueError(f"X lacks a column that was there in training: {hint}")
            return Table(self.names, [columns.get(key, columns[str(key)]) for key in self.names])
        if len(table.columns) != len(self.keys):
            raise ValueError(
                f"X has {len(table.columns)} features, but minilee is expecting {len(self.keys)} "
                "features as input, as in training. Reshape your data if it is a single row"
            )
        return table

    def _by_position(self, table: Table) -> bool:
        """Names that a library made up give way to positions, unless they contradict them."""
        ours = list(map(str, self.keys))
        theirs = list(map(str, table.keys))
        shared = set(ours) & set(theirs)
        if not table.made_up_names:
            return not shared and self.names == list(range(len(ours)))
        in_place = {a for a, b in zip(ours, theirs, strict=False) if a == b}
        return shared == in_place and (len(shared) < len(ours) or self.keys[0] == 0)

    def _learn_dates(self, column: Array, j: int, order: str | None) -> tuple[Categories, Codes]:
        what = f"column {self.keys[j]!r}"
        found, rows, order = factorize_dates(column, what, order)
        if found.labels == [None]:
            raise ValueError(f"{what} is empty in every row: take it out of dates=[...]")
        zones = zones_of(column, found)
        found, rows = on_clock(found, rows, zones)
        self.dates = [*self.dates, [j, order]]
        self.zones = [*self.zones, zones]
        self.placeholders = [*self.placeholders, find_placeholders(found, what)]
        return found, rows

    def _read_dates(self, column: Array, d: int) -> tuple[Categories, Codes]:
        """New rows of date column d."""
        j, order = self.dates[d]
        zones = self.zones[d] if self.zones else UTC
        what = f"column {self.keys[j]!r}"
        found, rows, _ = factorize_dates(column, what, order)
        warn_of_new_offset(found, zones, what)
        return on_clock(found, rows, zones)

    def _days(self, c: int, found: Categories, keep_gaps: bool = False) -> Array:
        """For each of the dates found in label column c; a gap gets the training mean."""
        d = [j for j, _ in self.dates].index(self.labels[c])
        gaps = set(self.placeholders[d] if self.placeholders else ())
        days = days_since_1970(found.labels, gaps)
        if np.isnan(days).any():
            seen = days_since_1970(self.categories[c].labels, gaps)
            known = ~np.isnan(seen)
            mean = np.average(seen[known], weights=self.categories[c].counts[known])
            days[np.isnan(days)] = np.nan if keep_gaps and known.all() else mean
        return days

    def _as_numbers(self, table: Table) -> list[Array]:
        return [
            as_numbers(table.columns[j].values, f"column {self.keys[j]!r}", _ADVICE, copy=False)
            for j in self.numbers
        ]

    def _filled(
        self, n: int, numbers: list[Array], days: list[Array], keep_gaps: bool = False
    ) -> Array:
        columns = [*numbers, *(np.isnan(numbers[c]) for c in self.flagged), *days]
        values = np.stack(columns, axis=1) if columns else np.empty((n, 0))
        for c in self.flagged if keep_gaps else range(len(self.means)):
            values[np.isnan(values[:, c]), c] = self.means[c]
        return values
