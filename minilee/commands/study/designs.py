"""Which rows `fit` and `compare` test on. `evaluation.splitting` deals them."""

from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np

from ...core.arrays import Array, Codes
from ...evaluation.splitting import Splitter
from ...tables.columns import as_column, as_numbers
from ...tables.containers import Table
from ...tables.dates import as_days
from ...tables.kinds import position
from ...tables.labels import factorize
from ...tables.targets import too_many_classes

FOLDS = 5
FEWEST_ROWS = 10


class Design(Enum):
    """Where the test rows come from."""

    RANDOM = "random splits"
    GROUPS = "splits by group"
    TEST_TABLE = "one test table"
    LATEST = "the latest rows"

    def repeats_one_table(self, splits: int) -> bool:
        """Whether the runs share their test rows, and differ only in their seeds."""
        return splits == 1 if self is Design.RANDOM else self is not Design.GROUPS


def check_testable(y: Array, of_classes: bool) -> None:
    """Whether some rows of this target could be learned from, and others predicted."""
    values = factorize(y)[0].labels
    n = len(y)
    if n < FEWEST_ROWS:
        raise ValueError(f"there are {n} rows, and a test needs at least {FEWEST_ROWS}")
    if len(values) == 1:
        raise ValueError(f"the target is {values[0]!r} in every row: there is nothing to predict")
    if of_classes and too_many_classes(len(values), n):
        raise ValueError(
            f"the target would be {len(values):,} classes in {n:,} rows, too many to compare or "
            "test on: merge rare classes, or if it holds numbers, choose the task regression"
        )


def column_of(table: Table, given: Any, option: str) -> Array:
    """The option's values: it names a column of the table, or holds one value for each row."""
    by_key = isinstance(given, str | int | np.integer)
    column = table.columns[position(table, given)] if by_key else as_column(given, option)
    if len(column.values) != len(table):
        raise ValueError(f"{option} has {len(column.values)} values for {len(table)} rows")
    return column.values


def rows_to_test(
    splitter: Splitter, when: Array | None, splits: int, rng: np.random.Generator
) -> list[Array]:
    """For each split, True for its test rows: the latest by `when`, or else a random fifth."""
    if when is not None:
        return [_latest_rows(splitter, when)] * splits
    return _random_folds(splitter, splits, rng)


def _latest_rows(splitter: Splitter, when: Array) -> Array:
    """About a fifth of the rows, all of them later than the rest. `when` holds dates or numbers."""
    what = "the column that says which rows are the latest"
    try:
        times = as_numbers(when, what, "")
    except ValueError:
        times = as_days(when, what)
    gaps = np.isnan(times).sum()
    if gaps:
        raise ValueError(f"{what} is empty in {gaps:,} of them: fill those in, or leave them out")
    if np.ptp(times) == 0:
        raise ValueError(f"{what} has one value, so no row is later than another")
    rows = splitter.whole_units(replace(splitter, times=times).latest(1 / FOLDS))
    if len(rows) - rows.sum() < 2:
        raise ValueError("the latest rows are nearly all the rows, which leaves none to train on")
    return rows


def group_codes(labels: Array | None) -> Codes | None:
    """The rows whose label is missing are one group."""
    return None if labels is None else factorize(labels)[1]


def groups_for_fit(codes: Codes | None) -> Codes | None:
    """Of two groups, one is left to train on, and a fit can hold none of that out."""
    return None if codes is None or np.ptp(codes) == 0 else codes


def _random_folds(splitter: Splitter, splits: int, rng: np.random.Generator) -> list[Array]:
    """The test rows of each split. Five folds are dealt, and dealt again if more are wanted."""
    if splitter.n_units < 2:
        raise ValueError("the column to split by has one value, so no group can be held out")
    masks: list[Array] = []
    while len(masks) < splits:
        folds = splitter.folds(FOLDS, rng)
        masks += [folds == fold for fold in range(folds.max() + 1)]
        if splitter.n_units <= FOLDS:
            break  # each group is a fold already: dealing again would count the same splits twice
    if min((~mask).sum() for mask in masks) < 2:
        raise ValueError("one group holds nearly every row, which leaves none to train on")
    return masks[:splits]
