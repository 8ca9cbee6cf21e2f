"""A table from the reader's CSV file. The file stays in the memory of the browser's worker."""

import gzip
import io
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Array, Codes
from ...tables.csv.reader import read_csv
from ...tables.labels import factorize
from ...tables.names import quoted
from ...tables.warning import collected
from .tables import GRID, Column, Rows, Table

# The limits keep each step of the page to a few seconds in a browser, where Python is slow.
MAX_BYTES = 5_000_000
MAX_ROWS = 20_000  # of a longer file, a random sample is used
MAX_CATEGORIES = 5_000
MIN_ROWS = 20
TEST_SHARE = 0.25
TOO_LARGE = (
    f"is over the playground's limit of {MAX_BYTES // 1_000_000} MB. Save a sample of its rows, "
    "or give the whole file to the command `minilee fit`."
)


class OwnFile:
    """A file that `read_csv` has read, with any of its options, and the columns that it offers."""

    def __init__(self, path: Path, **options: Any) -> None:
        if _unpacked_size(path.read_bytes()) > MAX_BYTES:
            raise ValueError(f"{path.name} {TOO_LARGE}")
        self.name = path.name
        with collected() as warnings:
            self.values = read_csv(path, **options)
        self.warnings = [str(warning) for warning in warnings]
        if len(self.values) < 3:
            raise ValueError(
                f"{self.name} needs three columns, a target and two columns of labels, "
                f"but it has {len(self.values)}."
            )
        # As labels, numbers keep their spelling: 1.1 and 1.10 are two categories.
        all_as_text: dict[str, Any] = options | {"categorical": list(self.values), "numeric": ()}
        with collected():
            self.texts = read_csv(path, **all_as_text)
        self.sizes = {name: len(set(column) - {None}) for name, column in self.texts.items()}
        numbers = [name for name, column in self.values.items() if column.dtype != object]
        self.targets = [name for name in self.values if name in numbers or self.sizes[name] == 2]
        if not self.targets:
            raise ValueError(
                f"{self.name} has no column that can be the target. "
                "A target holds numbers, or just two labels such as yes and no."
            )

    def suggestion(self) -> list[str]:
        """The last column of numbers as the target, and the two richest columns of labels."""

        def is_text(name: str) -> bool:
            return self.values[name].dtype == object

        def merit(name: str) -> tuple[bool, bool, int]:
            is_usable = 2 <= self.sizes[name] <= min(MAX_CATEGORIES, len(self.texts[name]) / 2)
            return is_usable, is_text(name), self.sizes[name]

        numbers = [name for name in self.targets if not is_text(name)]
        target = (numbers or self.targets)[-1]
        others = [name for name in self.values if name != target]
        return [target, *sorted(others, key=merit, reverse=True)[:2]]

    def table(self, target: str, first: str, second: str, seed: int) -> Table:
        if len({target, first, second}) < 3:
            raise ValueError("Pick three different columns: a target and two columns of labels.")
        y, target_name = self._target(target)
        usable = np.flatnonzero(np.isfinite(y))
        if len(usable) < MIN_ROWS:
            raise ValueError(
                f"The target {quoted(target)} has a value in {len(usable)} rows, "
                f"and the playground needs at least {MIN_ROWS}."
            )
        used = np.random.default_rng(seed).permutation(usable)[:MAX_ROWS]
        labels, codes = zip(*(self._labels(name, used) for name in (first, second)), strict=True)
        rows = Rows(np.column_stack(codes), y[used])
        is_test = np.arange(len(used)) < TEST_SHARE * len(used)
        train = rows[~is_test]
        if train.y.min() == train.y.max():
            raise ValueError(f"The target {quoted(target)} is the same in every training row.")
        if not 1e-100 < np.abs(rows.y).max() < 1e100:
            raise ValueError(
                f"The values of {quoted(target)} are too large or too small to be squared. "
                "Give them in another unit."
            )

        columns = [
            Column(name, labels[j], _commonest_by_mean(train.codes[:, j], train.y))
            for j, name in enumerate((first, second))
        ]
        description = (
            f"{self.name}: {len(train.y):,} rows to learn from, {is_test.sum():,} to test."
        )
        if len(used) < len(usable):
            description += f" They are a random sample of its {len(usable):,} rows."
        if len(usable) < len(y):
            description += f" Rows left out for a missing target: {len(y) - len(usable):,}."
        if max(map(len, labels)) > GRID:
            description += f" The pictures show the {GRID} commonest categories."
        return Table(description, target_name, columns, train, rows[is_test], seen=train)

    def _target(self, name: str) -> tuple[Array, str]:
        """Its numbers, and what to call them. Of two labels, the second counts as 1."""
        column = self.values[name]
        if column.dtype != object:
            return column.astype(float), name
        no, yes = sorted(set(column) - {None})
        numbers = {no: 0.0, yes: 1.0, None: np.nan}
        return np.array([numbers[label] for label in column]), f"{name} = {yes}"

    def _labels(self, name: str, used: Codes) -> tuple[list[str], Codes]:
        categories, codes = factorize(self.texts[name][used])
        if not 2 <= len(categories) <= MAX_CATEGORIES:
            raise ValueError(
                f"The playground takes from 2 to {MAX_CATEGORIES:,} categories in a column, "
                f"and {quoted(name)} has {len(categories):,}. Pick another column."
            )
        return ["(missing)" if label is None else label for label in categories.labels], codes


def _unpacked_size(data: bytes) -> int:
    """`read_csv` also takes gzip. Unpack no more than it takes to see that the limit is passed."""
    with suppress(OSError, EOFError, zlib.error):  # not packed, or damaged, as read_csv will say
        return len(gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1))
    return len(data)


def _commonest_by_mean(codes: Codes, y: Array) -> Codes:
    """The categories to draw, from the lowest mean of y to the highest."""
    counts = np.bincount(codes)
    commonest = np.argsort(-counts, kind="stable")[: min(GRID, np.count_nonzero(counts))]
    means = np.bincount(codes, y)[commonest] / counts[commonest]
    return commonest[np.argsort(means, kind="stable")]
