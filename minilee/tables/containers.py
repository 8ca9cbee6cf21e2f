"""Any table in, plain columns out. pandas and polars are recognised without being imported."""

import numbers
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np

from ..core.arrays import Array
from .labels import is_missing

Key: TypeAlias = str | int  # a column's name, or its position where there are no names

_RESHAPE = "Reshape your data: X.reshape(-1, 1) for one column, X.reshape(1, -1) for one row"


@dataclass
class Column:
    values: Array  # one dimension
    declared_label: bool = False  # the container's own type says so

    def kind(self) -> str:
        """ "label", "integer" or "float", going by the types of the values."""
        if self.declared_label or self.values.dtype.kind not in "iufO":
            return "label"
        if self.values.dtype.kind != "O":
            return "float" if self.values.dtype.kind == "f" else "integer"
        if any(isinstance(value, str) for value in self.values[:100]):
            return "label"
        types = {type(value) for value in self.values if not is_missing(value)}
        if not types or bool in types:
            return "label"
        if all(issubclass(each, numbers.Integral) for each in types):
            return "integer"
        is_number = all(issubclass(each, numbers.Real | Decimal) for each in types)
        return "float" if is_number else "label"


@dataclass
class Table:
    names: list[Key] | None
    columns: list[Column]

    def __len__(self) -> int:
        return len(self.columns[0].values)

    def __getitem__(self, rows: Any) -> "Table":
        taken = [Column(each.values[rows], each.declared_label) for each in self.columns]
        return Table(self.names, taken)

    @property
    def keys(self) -> list[Key]:
        return self.names or list(range(len(self.columns)))


def library_of(data: Any) -> str:
    """ "pandas" or "polars" for their objects, subclasses included."""
    modules = {each.__module__.partition(".")[0] for each in type(data).__mro__}
    return next((name for name in ("pandas", "polars") if name in modules), "")


def _objects(values: Any) -> Array:
    """np.array would turn [1, "a"] into text, and round a long integer that stands beside NaN."""
    return np.fromiter(values, object, len(values))


def as_column(data: Any, what: str) -> Column:
    library = library_of(data)
    if library == "pandas" and not isinstance(data.dtype, np.dtype):
        is_label = data.dtype.name == "category" or data.dtype.kind not in "iuf"
        return Column(np.asarray(data.astype(object)), is_label)
    if library == "polars":
        plain = data.dtype.is_float() or (data.dtype.is_integer() and not data.null_count())
        values = data.to_numpy() if plain else _objects(data.to_list())
        return Column(values, not data.dtype.is_numeric())
    if isinstance(data, list | tuple | range | np.ma.MaskedArray):
        return Column(_objects(data.tolist() if isinstance(data, np.ndarray) else data))
    values = np.asarray(data)
    if values.ndim != 1:
        raise ValueError(f"{what} must hold one value for each row, but has shape {values.shape}")
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in {what}")
    return Column(values)


def _split(X: Any) -> tuple[list[Any] | None, list[Any]]:
    """The names, if any, and the columns as the container keeps them."""
    library = library_of(X)
    if library and hasattr(X, "columns"):
        columns = [each for _, each in X.items()] if library == "pandas" else X.get_columns()
        return list(X.columns), columns
    if library:
        name = getattr(X, "name", None)
        return [name] if name else None, [X]
    if isinstance(X, Mapping):
        return list(X), list(X.values())
    if hasattr(X, "toarray"):
        raise TypeError("sparse matrices are not supported: pass the labels, not their dummies")
    if isinstance(X, list | tuple):
        return _split_rows(X)
    array = X if isinstance(X, np.ma.MaskedArray) else np.asarray(X)
    if array.dtype.names:
        return list(array.dtype.names), [array[name] for name in array.dtype.names]
    if array.ndim == 1 and array.dtype.kind not in "iufc":
        return None, [array]
    if array.ndim != 2:
        got = f"shape {array.shape}" if array.ndim else type(X).__name__
        raise ValueError(f"X must be a table of rows and columns, got {got}. {_RESHAPE}")
    if array.shape[1] == 0:
        raise ValueError(
            f"X has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
        )
    return None, list(array.T)


def _split_rows(rows: Any) -> tuple[list[Any] | None, list[Any]]:
    if rows and all(isinstance(row, Mapping) for row in rows):
        names = list(dict.fromkeys(name for row in rows for name in row))
        return names, [[row.get(name) for row in rows] for name in names]
    widths = [len(row) if isinstance(row, list | tuple | np.ndarray) else None for row in rows]
    if not any(width is not None for width in widths):
        return None, [rows]  # a flat list is one column
    for i, width in enumerate(widths):
        if width != widths[0]:
            raise ValueError(
                f"row {i} of X has {width or 1} values, but row 0 has {widths[0] or 1}"
            )
    return None, list(zip(*rows, strict=True))


def as_table(X: Any) -> Table:
    """NumPy, a list of rows, a dict of columns, pandas or polars."""
    if isinstance(X, Table):
        return X
    names, raw = _split(X)
    if names is not None:
        names = [int(each) if isinstance(each, numbers.Integral) else str(each) for each in names]
        name, times = Counter(names).most_common(1)[0] if names else ("", 0)
        if times > 1:
            raise ValueError(f"X has {times} columns named {name!r}: give each its own name")
    if not raw:
        raise ValueError("X has no columns: pass at least one")
    keys = names or range(len(raw))
    columns = [as_column(each, f"column {key!r}") for key, each in zip(keys, raw, strict=True)]
    table = Table(None if names == list(range(len(raw))) else names, columns)
    for key, column in zip(keys, columns, strict=True):
        if len(column.values) != len(table):
            raise ValueError(
                f"column {key!r} has {len(column.values)} rows, but {keys[0]!r} has {len(table)}"
            )
    return table


def as_numbers(values: Array, what: str, advice: str) -> Array:
    """Float64, with NaN for missing. A word or an infinity is an error that names its row."""
    if values.dtype.kind in "biuf":
        result = values.astype(float)
    else:
        result = np.empty(len(values))
        for row, value in enumerate(values.tolist() if values.dtype.kind == "U" else values):
            try:
                if isinstance(value, np.datetime64 | np.timedelta64):
                    raise TypeError
                result[row] = np.nan if is_missing(value) else float(value)
            except (TypeError, ValueError, OverflowError):
                raise ValueError(
                    f"{what} holds {value!r} in row {row}, which is not a number: {advice}"
                ) from None
    if np.isinf(result).any():
        row = int(np.isinf(result).argmax())
        raise ValueError(f"{what} is infinite (inf) in row {row}: correct or remove that value")
    return result
