"""What makes two values one label, and the vocabulary of a column under that rule."""

import datetime
import math
import numbers
from collections import defaultdict
from collections.abc import Callable, Iterable
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from functools import cached_property, lru_cache
from itertools import chain, count
from typing import Any, TypeAlias

import numpy as np

from ..core.arrays import Array, Codes

Label: TypeAlias = str | None

_BOOL = bool, np.bool_
_FLAGS = (("False", "True", None), ("0", "1", None))


class ExactMoment(datetime.datetime):
    """Python's own stops at microseconds."""

    nanoseconds: int  # since 1970


def is_missing(value: Any) -> bool:
    """None, NaN, NaT and pandas' NA. NaN and NaT differ from themselves; `NA != NA` is NA."""
    unequal = value != value
    return value is None or (bool(unequal) if isinstance(unequal, _BOOL) else unequal is value)


def as_label(value: Any) -> Label:
    """A label is its text. A number, a moment or a duration has one text, whatever its type.

    >>> [as_label(value) for value in (7, 7.0, "7", "007", 7.5, True, float("nan"), "nan")]
    ['7', '7', '7', '007', '7.5', 'True', None, 'nan']
    >>> [as_label(value) for value in (0.1, np.float32(0.1), Decimal("0.10"))]
    ['0.1', '0.1', '0.1']
    """
    if isinstance(value, str):
        return str.__str__(value)
    if is_missing(value):
        return None
    if isinstance(value, _BOOL):
        return str(value)
    if isinstance(value, np.timedelta64 | datetime.timedelta):
        return _duration(value)
    if isinstance(value, numbers.Real | Decimal):
        return _number(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, np.datetime64 | datetime.date):
        return _moment(value)
    return str(value)


def _number(value: Any) -> str:
    """A whole number's digits; else the shortest text that gives the number back."""
    if abs(value) == math.inf:
        return str(float(value))
    if value == int(value):
        return str(int(value))
    if isinstance(value, float):
        text = repr(float(value))
        # `tolist` and `iterrows` widen float32's 0.1 to 0.10000000149011612, which no one typed.
        widened = len(text) > 14 and np.float32(value).item() == value
        return _number(np.float32(value)) if widened else text
    if isinstance(value, np.floating):
        return repr(float(str(value)))
    if Decimal(repr(float(value))) == value:
        return repr(float(value))
    return format(value, "f").rstrip("0") if isinstance(value, Decimal) else str(value)


def _moment(value: Any) -> str:
    """2016-07-02, or 2016-07-02 09:30:00; with a time zone, 2016-07-02 07:30:00+00:00."""
    if isinstance(value, ExactMoment):
        exact = np.datetime64(value.nanoseconds, "ns")
        return f"{exact}+00:00".replace("T", " ") if value.tzinfo else _moment(exact)
    if getattr(value, "tzinfo", None):
        return str(value.astimezone(datetime.timezone.utc))
    if isinstance(value, np.datetime64):
        value = value + np.timedelta64(0, "s")  # a month or a day is printed to the second too
    text = str(value).replace("T", " ")
    return (text.rstrip("0").rstrip(".") if "." in text else text).removesuffix(" 00:00:00")


def _duration(value: Any) -> str:
    """As Python prints it: 1 day, 0:30:00. Months and nanoseconds are printed by NumPy."""
    span = np.timedelta64(getattr(value, "asm8", value))
    rounded = span.astype("timedelta64[us]")
    plain = np.datetime_data(span.dtype)[0] not in ("Y", "M") and rounded == span
    return str(rounded.item() if plain else span)


def _as_printed(value: Any) -> list[str]:
    """The texts that a value's own type prints. A vocabulary of text may hold it so."""
    if isinstance(value, np.timedelta64 | datetime.timedelta) or getattr(value, "tzinfo", None):
        return [str(value)]
    if (
        isinstance(value, float | np.floating | Decimal | Fraction)
        and not float(value).is_integer()
    ):
        return [str(value), repr(float(value))]
    return []


def sorted_labels(labels: Iterable[Label]) -> list[Label]:
    """By value if all are numbers, otherwise as text; the missing category comes last."""
    distinct = set(labels)
    texts = sorted(label for label in distinct if label is not None)
    try:
        values = [Decimal(text) for text in texts]
        if all(value.is_finite() for value in values):
            texts = [text for _, text in sorted(zip(values, texts, strict=True))]
    except InvalidOperation:
        pass
    return [*texts, None] if None in distinct else [*texts]


class Categories:
    """The sorted distinct labels of a column, and how often each occurs.

    Integer labels stay an array until their text is asked for: a million of them would take
    longer to spell out than to train on.
    """

    def __init__(self, distinct: list[Label] | Array, counts: Codes) -> None:
        self.distinct = distinct
        self.counts = counts

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def labels(self) -> list[Label]:
        if isinstance(self.distinct, list):
            return self.distinct
        return list(map(str, self.distinct.tolist()))

    @cached_property
    def index(self) -> dict[Label, int]:
        return {label: code for code, label in enumerate(self.labels)}

    def label_of(self, value: Any) -> Label:
        """The value's label here. A stored vocabulary may hold it as its type printed it."""
        label = as_label(value)
        printed = _as_printed(value) if label else []
        return next((text for text in printed if text in self.index), label)

    def respelt(self, other: "Categories") -> "Categories":
        """A column of only False and True, where this one has only 0 and 1; or the reverse."""
        if max(len(self), len(other)) <= 3:
            for ours, theirs in (_FLAGS, _FLAGS[::-1]):
                if set(self.labels) <= set(ours) and set(other.labels) <= set(theirs):
                    return Categories([ours[theirs.index(a)] for a in other.labels], other.counts)
        return other

    def find(self, other: "Categories") -> Codes:
        """The code here of each of the other's labels; -1 for one that is not here."""
        mine = self.distinct
        theirs = other.distinct
        if isinstance(mine, list) or isinstance(theirs, list):
            return np.array([self.index.get(label, -1) for label in other.labels], np.int32)
        codes = np.minimum(np.searchsorted(mine, theirs), len(mine) - 1)
        return np.where(mine[codes] == theirs, codes, -1).astype(np.int32)


def factorize(column: Array, spell: Callable[[Any], Label] = as_label) -> tuple[Categories, Codes]:
    """The column's categories, and each row's code."""
    if column.dtype.kind in "iu" and len(column) and column.max() < 2**63:
        return _factorize_integers(np.ascontiguousarray(column, np.int64))
    if column.dtype.kind in "biufMmS":
        values, rows = np.unique(column, return_inverse=True)
        return recoded([spell(value) for value in values], rows)
    # A piece at a time: NumPy's texts would take 60 bytes a row as Python's.
    pieces = (column[start : start + 50_000].tolist() for start in range(0, len(column), 50_000))
    labels: Iterable[Any] = chain.from_iterable(pieces)
    if column.dtype.kind != "U" and set(map(type, column)) - {str, type(None)}:
        remembered = lru_cache(None, typed=True)(spell)  # where equal values print alike
        spellers = dict.fromkeys((int, float, bool, datetime.date), remembered)
        labels = (v if type(v) is str else spellers.get(type(v), spell)(v) for v in column)
    seen: dict[Label, int] = defaultdict(count().__next__)  # numbers the labels as they come
    rows = np.fromiter(map(seen.__getitem__, labels), np.int32, len(column))
    return recoded(list(seen), rows)


def recoded(texts: list[Label], rows: Codes) -> tuple[Categories, Codes]:
    """The same, for the column whose row i holds texts[rows[i]]."""
    index = {label: code for code, label in enumerate(sorted_labels(texts))}
    codes = np.array([index[text] for text in texts], np.int32)[rows]
    return Categories(list(index), np.bincount(codes, minlength=len(index))), codes


def _factorize_integers(column: Codes) -> tuple[Categories, Codes]:
    low = int(column.min())
    high = int(column.max())
    if high - low > 2 * len(column):
        values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        return Categories(values, counts), codes.astype(np.int32)
    offsets = column - low if low else column  # close together: counting is quicker than sorting
    counts = np.bincount(offsets)
    present = np.flatnonzero(counts)
    ranks = np.cumsum(counts > 0, dtype=np.int32) - 1
    return Categories(present + low, counts[present]), ranks[offsets]
