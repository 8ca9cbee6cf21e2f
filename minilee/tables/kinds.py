"""Which columns are labels, and which are numbers."""

import numbers
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from .columns import Column
from .containers import Table
from .labels import is_missing
from .names import no_such_column
from .warning import warn

_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?")  # 007 is a code


def position(table: Table, key: Any) -> int:
    """Where the column with this name, or failing that this position, is."""
    is_integer = isinstance(key, numbers.Integral) and not isinstance(key, bool)
    if not (is_integer or isinstance(key, str)):
        raise ValueError(f"columns are given by name or position, not as {key!r}")
    if key in table.keys:
        return table.keys.index(key)
    width = len(table.columns)
    if is_integer and -width <= key < width:
        return int(key) % width
    if is_integer or table.names is None:
        raise ValueError(f"there is no column {key!r}: use a position from 0 to {width - 1}")
    raise ValueError(no_such_column(key, table.names))


def as_keys(option: Any) -> list[Any]:
    """An option's columns: one stands for a list of one."""
    several = isinstance(option, Iterable) and not isinstance(option, str)
    return list(option) if several else [] if option is None else [option]


def label_positions(table: Table, categorical: Any, ordinal: Iterable[Any] = ()) -> list[int]:
    """The label columns: those named, and those that can be nothing else."""
    kinds = [column.kind() for column in table.columns]
    named = {position(table, key) for key in ordinal}
    if categorical is None:
        return _guess(table, kinds, named)
    named |= {position(table, key) for key in as_keys(categorical)}
    return [
        j
        for j, (kind, column) in enumerate(zip(kinds, table.columns, strict=True))
        if j in named or (kind == "label" and not _meant_as_numbers(column))
    ]


def _guess(table: Table, kinds: list[str], named: set[int]) -> list[int]:
    wanted = "integer" if set(kinds) == {"integer"} else "label"
    labels = [j for j, kind in enumerate(kinds) if kind == wanted or j in named]
    guessed = [j for j in range(len(kinds)) if j not in named]
    if table.keys != list(range(len(kinds))):
        confirm = f"To confirm that, pass categorical={[table.keys[j] for j in labels]}"
        integers = [table.keys[j] for j in guessed if kinds[j] == "integer"]
        if integers:
            read_as, change = ("labels", "drop") if wanted == "integer" else ("numbers", "add")
            warn(
                f"the integer columns {integers} were read as {read_as}. {confirm}; "
                f"to change it, {change} their names"
            )
        gappy = [table.keys[j] for j in guessed if _codes_with_gaps(table.columns[j])]
        if gappy:
            warn(
                f"the columns {gappy} hold long whole numbers and gaps, and were read as numbers. "
                f"{confirm}; if they are codes, add their names"
            )
    elif wanted == "integer" and not named and _never_repeats(table):
        warn(
            "every column is integer, so all were read as labels, but no label occurs twice. "
            "If they are numbers, pass categorical=[]"
        )
    for j in labels:
        if j not in named and _mostly_fractions(table.columns[j]):
            warn(
                f"column {table.keys[j]!r} is mostly numbers, but holds text too and was read as "
                "labels: correct the text, or confirm it with categorical=[...]"
            )
    return labels


def _mostly_fractions(column: Column) -> bool:
    first = column.values[: 1000 if column.values.dtype == object else 0]
    fractions = sum(isinstance(value, float) and value % 1 > 0 for value in first)
    return not column.declared_label and fractions > len(first) / 2


def _codes_with_gaps(column: Column) -> bool:
    """One gap turns a column of postal codes into floats."""
    values = column.values
    if column.declared_label or values.dtype.kind != "f" or not np.isnan(values).any():
        return False
    known = values[np.isfinite(values)]
    return bool(len(known) and known.min() >= 1000 and not np.any(known % 1))


def _never_repeats(table: Table) -> bool:
    """Judged on the first rows alone, and then on all, which few tables get to."""
    parts = (each.values[:rows] for rows in (1000, None) for each in table.columns)
    return len(table) >= 20 and all(len(set(part)) == len(part) for part in parts)


def _meant_as_numbers(column: Column) -> bool:
    """For a column left out of `categorical`: numbers written as text, or beside a stray word."""
    if column.values.dtype.kind not in "OU":
        return False
    present = [value for value in column.values[:1000] if not is_missing(value)]
    real = sum(
        isinstance(v, numbers.Real) and not isinstance(v, bool | np.timedelta64) for v in present
    )
    if column.declared_label or not present:
        return False
    if real > len(present) / 2:
        return True
    return all(
        is_missing(value) or (not isinstance(value, np.bool_) and _NUMBER.fullmatch(str(value)))
        for value in column.values
    )
