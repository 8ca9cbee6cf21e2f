"""Any column in, one NumPy array out. pandas, polars and Arrow are known by their modules."""

import numbers
from dataclasses import dataclass, replace
from datetime import time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from ..core.arrays import Array
from .labels import ExactMoment, Label, as_label, is_missing


@dataclass
class Column:
    values: Array  # one dimension
    declared_label: bool = False  # the container's own type says so
    order: list[Label] | None = None  # the labels from low to high, if that type orders them

    def kind(self) -> str:
        """ "label", "integer" or "float", going by the types of the values."""
        if self.declared_label or self.values.dtype.kind not in "iufO":
            return "label"
        if self.values.dtype.kind != "O":
            return "float" if self.values.dtype.kind == "f" else "integer"
        if any(isinstance(value, str) for value in self.values[:100]):
            return "label"
        types = {type(value) for value in self.values if not is_missing(value)}
        if not types or types & {bool, np.timedelta64}:
            return "label"
        if all(issubclass(each, numbers.Integral) for each in types):
            return "integer"
        is_number = all(issubclass(each, numbers.Real | Decimal) for each in types)
        return "float" if is_number else "label"


def library_of(data: Any) -> str:
    """ "pandas", "polars" or "pyarrow" for their objects, subclasses included."""
    modules = {each.__module__.partition(".")[0] for each in type(data).__mro__}
    return next((name for name in ("pandas", "polars", "pyarrow") if name in modules), "")


def refuse_lazy(data: Any, what: str) -> None:
    """A query, a stream or a data set on disk: running it is the user's decision."""
    for method in ("collect", "compute", "read_all", "to_table"):
        if callable(getattr(type(data), method, None)) and not hasattr(data, "__len__"):
            kind = type(data).__name__
            raise ValueError(f"{what} is a {kind}, which holds no rows yet: call its {method}()")


def _objects(values: Any) -> Array:
    """np.array would turn [1, "a"] into text, and round a long integer that stands beside NaN."""
    return np.fromiter(values, object, len(values))


def as_column(data: Any, what: str) -> Column:
    if isinstance(data, Column):
        return data
    refuse_lazy(data, what)
    if isinstance(data, list | tuple | range):
        return Column(_objects(data))
    library = library_of(data)
    if not library and not isinstance(data, np.ndarray):
        data = np.asarray(data)
    shape = getattr(data, "shape", [0])
    if len(shape) != 1:
        raise ValueError(f"{what} must hold one value for each row, but has shape {shape}")
    if library == "polars":
        return _polars_column(data)
    if library == "pyarrow":
        return _arrow_column(data)
    if library == "pandas" and not isinstance(data.dtype, np.dtype):
        return _pandas_column(data)
    if isinstance(data, np.ma.MaskedArray):
        return Column(np.where(np.ma.getmaskarray(data), np.array(None), _objects(data.data)))
    if data.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, as in {what}")
    return Column(np.asarray(data))


# Each library gives an array where that loses nothing, and Python's own values where it would:
# an integer beside a gap, a time zone, a decimal.


def _pandas_column(data: Any) -> Column:
    dtype = data.dtype
    if hasattr(dtype, "pyarrow_dtype") and dtype.kind != "m":  # see `Categories.label_of`
        column = _arrow_column(getattr(data, "array", data).__arrow_array__())
        return replace(column, declared_label=column.declared_label or dtype.kind == "U")
    values = np.asarray(data)
    if dtype.kind in "iu" or values.dtype not in (object, np.float32, np.float16):
        values = np.asarray(data.astype(object))
    order = list(map(as_label, dtype.categories.array)) if getattr(dtype, "ordered", 0) else None
    return Column(values, dtype.kind not in "iuf", order)


def _polars_column(data: Any) -> Column:
    import polars

    dtype = data.dtype
    plain = dtype.is_float() or (dtype.is_integer() and not data.null_count())
    if plain and str(dtype) not in ("Int128", "UInt128"):  # which NumPy lacks
        values = data.to_numpy()
    elif dtype == polars.Time or getattr(dtype, "time_unit", None) == "ns":
        values = _objects(list(map(_exact, data.to_list(), data.to_physical())))
    else:
        values = _objects(data.to_list())
    order = dtype.categories.to_list() if isinstance(dtype, polars.Enum) else None
    return Column(values, not dtype.is_numeric(), order)


def _arrow_column(data: Any) -> Column:
    from pyarrow import chunked_array, types  # type: ignore[import-untyped]

    kind = data.type
    if types.is_dictionary(kind):
        whole = chunked_array(data if hasattr(data, "chunks") else [data]).combine_chunks()
        labels = _objects([*_arrow_column(whole.dictionary).values, None])
        values = labels[whole.indices.cast("int64").fill_null(-1).to_numpy()]
        return Column(values, True, list(map(as_label, labels[:-1])) if kind.ordered else None)
    if types.is_time64(kind) and kind.unit == "ns":
        times = data.cast("time64[us]", safe=False)
        ticks = data.cast("int64")
        return Column(_objects(list(map(_exact, times.to_pylist(), ticks.to_pylist()))))
    plain = types.is_floating(kind) or types.is_duration(kind)
    plain |= types.is_integer(kind) and not data.null_count
    plain |= types.is_timestamp(kind) and kind.tz is None
    return Column(data.to_numpy(zero_copy_only=False) if plain else _objects(data.to_pylist()))


def _exact(value: Any, nanoseconds: int | None) -> Any:
    """A time, a duration or a moment, with the last three digits that Python's types drop."""
    if not nanoseconds or nanoseconds % 1000 == 0:
        return value
    if isinstance(value, time):
        return f"{value:%H:%M:%S.%f}{nanoseconds % 1000:03d}"
    if isinstance(value, timedelta):
        return np.timedelta64(nanoseconds, "ns")
    moment = ExactMoment.combine(value.date(), value.timetz())
    moment.nanoseconds = nanoseconds
    return moment


def as_numbers(values: Array, what: str, advice: str, copy: bool = True) -> Array:
    """Float64, with NaN for missing. A word or an infinity is an error that names its row."""
    if values.dtype.kind in "biuf":
        result = values.astype(float, copy=copy)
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
