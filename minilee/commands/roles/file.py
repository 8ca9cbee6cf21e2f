"""A CSV file, with what the user said of how it is written."""

import os
import unicodedata
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...tables.csv.layout import Layout
from ...tables.csv.reader import open_table, read_csv, read_header
from ...tables.dates import factorize_dates
from ...tables.names import quoted

Columns = dict[str, Array]


def is_empty(column: Array) -> Array:
    return np.equal(column, None) if column.dtype == object else np.isnan(column)  # type: ignore


def plain(label: str) -> str:
    """One form for labels that differ only in case, spacing, a last point or accents' coding."""
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")


@dataclass
class CsvFile:
    path: str
    delimiter: str | None
    encoding: str | None
    header_line: int | None
    decimal: str | None
    missing: list[str]

    def can_be_reread(self) -> bool:
        """A pipe cannot."""
        return os.path.isfile(os.path.expanduser(self.path))

    def open(self) -> AbstractContextManager[Layout]:
        return open_table(self.path, self.delimiter, self.encoding, self.header_line)

    def header(self) -> list[str]:
        form: Any = {name: vars(self)[name] for name in ("delimiter", "encoding", "header_line")}
        return read_header(self.path, **form) if self.can_be_reread() else []

    def names_in(self, values: list[str]) -> list[str]:
        """A flag's names are separated by commas, unless a column has that very name."""
        header = self.header() if "," in "".join(values) else []
        parts = ([each] if each in header else each.split(",") for each in values)
        return [name.strip() for part in parts for name in part if name.strip()]

    def read(self, **kinds: Any) -> Columns:
        return read_csv(**vars(self), **kinds)

    def refuse(self, name: str, values: Array, wrong: Array, rule: str) -> None:
        """An error for the first of a number column's rows that is `wrong`."""
        if wrong.any():
            row = int(wrong.argmax())
            found = "is empty" if np.isnan(values[row]) else f"holds {values[row]:g}"
            raise ValueError(f"{self._where(row)}, column {quoted(name)} {found}, but {rule}")

    def check_exposure(self, name: str, values: Array) -> None:
        wrong = ~(np.isfinite(values) & (values > 0))
        self.refuse(name, values, wrong, "an exposure must be above 0")

    def check_finite(self, columns: Columns) -> None:
        for name, values in columns.items():
            if values.dtype != object:
                self.refuse(name, values, np.isinf(values), "a number must be finite")

    def _where(self, row: int) -> str:
        if not self.can_be_reread():
            return f"{self.path}: row {row + 1} of the data"
        with self.open() as layout:
            return f"{self.path}: line {next(islice(layout.rows, row, None))[0]}"

    def iso_dates(self, column: Array, name: str, order: str | None) -> tuple[Array, str | None]:
        """The dates as 2026-12-25, which no subset of them can make ambiguous, and their order."""
        words = np.array([label in self.missing for label in column], bool)
        what, given = f"column {quoted(name)}", np.where(words, None, column)  # type: ignore
        dates, codes, order = factorize_dates(given, what, order, self._where)
        return np.array(dates.labels, object)[codes], order
