"""The encoders that never look at the target: label, hashing and one-hot."""

import hashlib
import os
from typing import Any

import numpy as np

from ...core.arrays import Array, Codes
from ...tables.labels import Categories
from ...tables.schema import Schema
from ..common.columnwise import Columnwise, by_name
from ..common.protocol import one_of, whole_number
from ..common.quantifications import quantify


class LabelEncoder(Columnwise):
    """Each label becomes its place in the vocabulary, and an unseen one -1.

    Parameters
    ----------
    categorical : list of names or positions, optional
        The label columns. Guessed from the types if None.

    Examples
    --------
    >>> LabelEncoder().fit({"city": ["Rome", "Bari"]}).transform({"city": ["Rome", "Pisa"]})
    array([[ 1.],
           [-1.]])
    """

    _needs_target = False

    def __init__(self, *, categorical: Any = None) -> None:
        self.categorical = categorical

    def _fit(self, X: Any, y: Any) -> None:
        schema, _ = Schema.learn(X, self.categorical)
        sizes = enumerate(map(len, schema.categories))
        tables = [quantify(schema, c, np.arange(k), unseen=[-1.0]) for c, k in sizes]
        self._schema, self.quantifications_ = schema, by_name(tables)


class HashingEncoder(Columnwise):
    """Each label becomes the indicator of one of a few buckets, chosen by a hash of its text.

    Every column has its own buckets: shared ones would make (a, b) equal (b, a).

    Parameters
    ----------
    buckets : int
        How many for each column.
    categorical : list of names or positions, optional
        The label columns. Guessed from the types if None.

    Examples
    --------
    >>> HashingEncoder(buckets=4).fit_transform({"city": ["Rome", "Bari", "Rome"]}).shape
    (3, 4)
    """

    _needs_target = False
    _buckets: int

    def __init__(self, *, buckets: int = 8, categorical: Any = None) -> None:
        self.buckets = buckets
        self.categorical = categorical

    def _fit(self, X: Any, y: Any) -> None:
        buckets = whole_number("buckets", self.buckets)
        schema, _ = Schema.learn(X, self.categorical)
        tables = []
        for c, categories in enumerate(schema.categories):
            C = _zeros(len(categories), buckets, "Use fewer buckets")
            C[np.arange(len(C)), _hashed(categories, buckets)] = 1
            tables.append(quantify(schema, c, C, unseen=np.full(buckets, np.nan)))
        self._schema, self._buckets, self.quantifications_ = schema, buckets, by_name(tables)

    def _transform(self, X: Any) -> Array:
        x = self._schema.read(X, code=lambda found: _hashed(found, self._buckets))
        widths = [self._buckets] * x.codes.shape[1]
        return _indicators(self._schema, x.codes, widths, x.numbers, "Use fewer buckets")


def _hashed(categories: Categories, buckets: int) -> Codes:
    """MD5, as Python's own hash differs from one process to the next."""
    texts = (
        b"\xff" if label is None else label.encode(errors="surrogatepass")  # no text holds \xff
        for label in categories.labels
    )
    digests = (hashlib.md5(text, usedforsecurity=False).hexdigest() for text in texts)
    return np.array([int(digest, 16) % buckets for digest in digests], np.int32)


class OneHotEncoder(Columnwise):
    """Each label column becomes its indicator matrix G. An unseen label is a row of zeros.

    Parameters
    ----------
    drop : None or "first"
        "first" leaves out each column's first category, as a linear model without a penalty needs.
    categorical : list of names or positions, optional
        The label columns. Guessed from the types if None.

    Attributes
    ----------
    categories_ : dict
        Each label column's labels. (Its C is the identity, so there is no `quantifications_`.)

    Examples
    --------
    >>> OneHotEncoder().fit_transform({"city": ["Rome", "Bari"]})
    array([[0., 1.],
           [1., 0.]])
    """

    _needs_target = False
    _dropped: int

    def __init__(self, *, drop: str | None = None, categorical: Any = None) -> None:
        self.drop = drop
        self.categorical = categorical

    def _fit(self, X: Any, y: Any) -> None:
        one_of("drop", self.drop, (None, "first"))
        schema, _ = Schema.learn(X, self.categorical)
        labels = dict(zip(schema.label_keys, (c.labels for c in schema.categories), strict=True))
        self._schema, self._dropped, self.categories_ = schema, int(self.drop == "first"), labels

    def _transform(self, X: Any) -> Array:
        x = self._schema.read(X)
        widths = [len(categories) - self._dropped for categories in self._schema.categories]
        advice = "LEERegressor, LEEClassifier, MORALS and TargetEncoder never build this matrix"
        return _indicators(self._schema, x.codes - self._dropped, widths, x.numbers, advice)

    def _suffixes(self, c: int) -> list[str]:
        labels = self._schema.categories[c].labels[self._dropped :]
        return ["_(missing)" if label is None else f"_{label}" for label in labels]


def _indicators(
    schema: Schema, codes: Codes, widths: list[int], numbers: Array, advice: str
) -> Array:
    """Indicator blocks and numbers, written straight to their places: there is no second copy."""
    out = _zeros(len(codes), sum(widths) + numbers.shape[1], advice)
    place = np.argsort(schema.table_order(widths))
    for column, start in zip(codes.T, np.cumsum([0, *widths]), strict=False):
        rows = np.flatnonzero(column >= 0)
        out[rows, place[start + column[rows]]] = 1
    out[:, place[sum(widths) :]] = numbers
    return out


class TooLarge(MemoryError, ValueError):
    """Refused before any memory was taken."""


def _zeros(rows: int, columns: int, advice: str) -> Array:
    size, memory = 8 * rows * columns, _memory()
    if size > memory / 2:
        raise TooLarge(
            f"{rows:,} rows by {columns:,} indicators would take {size / 1e9:,.1f} GB, over half "
            f"of this machine's {memory / 1e9:,.1f} GB of memory. {advice}"
        )
    return np.zeros((rows, columns))


def _memory() -> float:
    """The machine's memory, or 16 GB where the system does not say."""
    try:
        return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    except (AttributeError, ValueError, OSError):
        return 16e9
