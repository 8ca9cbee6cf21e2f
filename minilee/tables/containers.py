"""Any table in, plain columns out."""

import numbers
from collections import Counter
from collections.abc import Iterable, Mapping, Sized
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from ..core.arrays import Array
from .columns import Column, as_column, library_of, refuse_lazy

Key: TypeAlias = str | int  # a column's name, or its position where there are no names

_RESHAPE = "Reshape your data: X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row"


@dataclass
class Table:
    names: list[Key] | None
    columns: list[Column]
    made_up_names: bool = False  # they may be a library's, as 0, 1, 2 are, and not the user's

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def __getitem__(self, rows: Any) -> "Table":
        taken = [replace(each, values=each.values[rows]) for each in self.columns]
        return replace(self, columns=taken)

    @property
    def keys(self) -> list[Key]:
        return self.names or list(range(len(self.columns)))


def _is_cell(value: Any) -> bool:
    one = isinstance(value, str | bytes) or getattr(value, "ndim", None) == 0
    many = isinstance(value, Iterable | Sized) or library_of(value) == "polars"
    return one or not many


def as_record(row: Any) -> Mapping[Any, Any] | None:
    """{name: value} for a row that carries its names, and None for any other."""
    if isinstance(row, Mapping):
        return row
    if hasattr(row, "_asdict"):  # a named tuple, or a database's row
        return dict(row._asdict())
    if isinstance(row, np.void) and row.dtype.names:
        return {name: row[name] for name in row.dtype.names}
    if is_dataclass(row):
        return {each.name: getattr(row, each.name) for each in fields(row)}
    if hasattr(row, "keys") and getattr(row, "ndim", 1) == 1:  # pandas' Series, sqlite3's Row
        _refuse_twins(list(row.keys()))
        return dict(zip(row.keys(), row, strict=True))
    return None


def _holds_records(values: Array) -> bool:
    return len(values) > 0 and isinstance(values[0], Mapping)


def _split(X: Any) -> tuple[list[Any] | None, list[Any]]:
    """The names, if any, and the columns as the container keeps them."""
    refuse_lazy(X, "X")
    library = library_of(X)
    if library and len(getattr(X, "shape", ())) == 2:
        if library == "pandas":
            return list(X.columns), [each for _, each in X.items()]
        return (X.columns, X.get_columns()) if library == "polars" else (X.column_names, X.columns)
    if library:
        name = getattr(X, "name", None)
        column = as_column(X, "X")
        if _holds_records(column.values):  # as a struct column does
            return _split_rows(column.values)
        return [name] if name else None, [column]
    if hasattr(X, "toarray"):
        raise TypeError("sparse matrices are not supported: pass the labels, not their dummies")
    named = as_record(X)
    if named is not None:
        one_row = all(map(_is_cell, named.values()))
        return list(named), [[each] if one_row else each for each in named.values()]
    if isinstance(X, list | tuple):
        return _split_rows(X)
    array = X if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
    if array.dtype.names:
        return list(array.dtype.names), [array[name] for name in array.dtype.names]
    if array.ndim == 1 and array.dtype.kind not in "iufc":
        return _split_rows(array) if _holds_records(array) else (None, [array])
    if array.ndim != 2:
        got = f"shape {array.shape}" if array.ndim else type(X).__name__
        raise ValueError(f"X must be a table of rows and columns, got {got}. {_RESHAPE}")
    if array.shape[1] == 0:
        raise ValueError(
            f"X has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    return None, list(array.T)


def _split_rows(rows: Any) -> tuple[list[Any] | None, list[Any]]:
    one_of_each = {type(row): row for row in rows}
    if len(rows) and all(as_record(row) is not None for row in one_of_each.values()):
        records = [as_record(row) or {} for row in rows]
        names = list(dict.fromkeys(name for row in records for name in row))
        return names, [[row.get(name) for row in records] for name in names]
    if any(hasattr(kind, "keys") for kind in one_of_each):
        raise ValueError("some rows of X are not one row with names: give all in one form")
    typed = tuple(
        kind for kind, row in one_of_each.items() if library_of(row) and not _is_cell(row)
    )
    rows = [as_column(row, "a row").values if isinstance(row, typed) else row for row in rows]
    widths = [len(row) if isinstance(row, list | tuple | np.ndarray) else None for row in rows]
    if not any(width is not None for width in widths):
        return None, [rows]  # a flat list is one column
    for i, width in enumerate(widths):
        if width != widths[0]:
            raise ValueError(
                f"row {i} of X has {width or 1} values, but row 0 has {widths[0] or 1}"
            )
    if any(library_of(cell) == "pandas" and not _is_cell(cell) for cell in rows[0]):
        raise ValueError("X holds pairs of an index and a row: pass the frame, or the rows alone")
    return None, list(zip(*rows, strict=True))


def _refuse_twins(names: list[Any]) -> None:
    if len(set(names)) < len(names):
        name, times = Counter(names).most_common(1)[0]
        raise ValueError(f"X has {times} columns named {name!r}: give each its own name")


def as_table(X: Any) -> Table:
    """NumPy, a list of rows, one named row, a dict of columns, pandas, polars or Arrow."""
    if isinstance(X, Table):
        return X
    names, raw = _split(X)
    if names is not None:
        names = [int(each) if isinstance(each, numbers.Integral) else str(each) for each in names]
        _refuse_twins(names)
    if not raw:
        raise ValueError("X has no columns: pass at least one")
    keys = names or range(len(raw))
    columns = [as_column(each, f"column {key!r}") for key, each in zip(keys, raw, strict=True)]
    # `itertuples` calls a column "_1" if its name has a space.
    tuples = isinstance(X, list | tuple) and any(isinstance(each, tuple) for each in (X, *X[:1]))
    table = Table(names, columns, tuples or names == list(range(len(raw))))
    for key, column in zip(keys, columns, strict=True):
        if len(column.values) != len(table):
            raise ValueError(
                f"column {key!r} has {len(column.values)} rows, but {keys[0]!r} has {len(table)}"
            )
    return table
