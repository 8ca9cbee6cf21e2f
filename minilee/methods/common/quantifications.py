"""The matrix C of one column, with its labels: what every method hands back."""

from collections.abc import Iterator, Sequence
from dataclasses import make_dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import Array, Codes
from ...tables.containers import Key
from ...tables.labels import Categories, Label, as_label
from ...tables.schema import Schema
from .tabular import Tabular


class Quantifications(Tabular):
    """One row of p numbers for each category of a column.

    Attributes
    ----------
    name : str or int
        The column.
    labels : list of k str, with None last if values were missing
    counts : array (k,)
        The training rows in each category, or the sum of their weights.
    values : array (k, p)
    unseen : array (p,)
        The row given to a label that was not in training.
    covariances : array (k, p, p) or None
        How uncertain each row is. Only LEE with a prior knows.
    effect_shown : float or None
        Where LEE gives a column further inputs, the share of its effect that `values` carry.

    Examples
    --------
    >>> q = Quantifications(["Bari", "Pisa", "Rome"], [2, 1, 5], [[0.5], [0.25], [-1]], name="city")
    >>> q
    city  count        1
    Bari      2   0.5000
    Pisa      1   0.2500
    Rome      5  -1.0000
    >>> q["Rome"], q.nearest("Bari", 1)
    (array([-1.]), [('Pisa', 0.25)])
    """

    scatter: Array | None = None  # (members, k, p): each member's C, less their mean
    effect_shown: float | None = None

    def __init__(
        self,
        labels: Sequence[Any],
        counts: ArrayLike,
        values: ArrayLike,
        *,
        name: Key = "",
        unseen: ArrayLike | None = None,
        spread: tuple[Array, Array] | None = None,
    ) -> None:
        values = np.asarray(values, dtype=float)
        counts = np.asarray(counts)
        self.values: Array = values[:, None] if values.ndim == 1 else values
        if self.values.ndim != 2 or not (len(labels),) == counts.shape == self.values.shape[:1]:
            raise ValueError(
                f"{len(labels)} labels need as many counts and rows of values, "
                f"got shapes {counts.shape} and {values.shape}"
            )
        if isinstance(labels, Categories):
            self._categories: Categories = labels
        else:
            self._categories = Categories([as_label(label) for label in labels], counts)
            if len(self._categories.index) < len(labels):
                raise ValueError("each label may occur once, and 7, 7.0 and '7' are one label")
        self.name = name
        self.unseen = np.zeros(self.values.shape[1]) if unseen is None else np.asarray(unseen)
        self._spread = spread  # sigma, and the map T that C went through

    @property
    def labels(self) -> list[Label]:
        return self._categories.labels

    @property
    def counts(self) -> Codes:
        return self._categories.counts

    @property
    def covariances(self) -> Array | None:
        if self._spread is None:
            return None
        sigma, T = self._spread
        within = np.einsum("ra,kr,rb->kab", T, sigma**2, T)
        if self.scatter is None:
            return within
        return within + np.einsum("ska,skb->kab", self.scatter, self.scatter) / len(self.scatter)

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[Label]:
        return iter(self.labels)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Array:
        """One record for each category, in the one form that `pandas.DataFrame(q)` takes apart."""
        dimensions = [f"dimension_{r + 1}" for r in range(self.values.shape[1])]
        record = make_dataclass("Category", ["label", "count", *dimensions])
        return np.array(list(map(record, *self.to_dict().values())), dtype)

    def __contains__(self, label: Any) -> bool:
        return self._categories.label_of(label) in self._categories.index

    def __getitem__(self, label: Any) -> Array:
        return self.values[self.position(label)]

    def nearest(self, label: Any, n: int = 5) -> list[tuple[Label, float]]:
        """The n other categories closest to this one, each with its distance."""
        if n < 0:
            raise ValueError(f"n must be 0 or more, got {n}")
        code = self.position(label)
        distances = np.linalg.norm(self.values - self.values[code], axis=1)
        order = np.argsort(distances, kind="stable")
        return [(self.labels[h], float(distances[h])) for h in order[order != code][:n]]

    def position(self, label: Any) -> int:
        """Where this label is in `labels` and `values`."""
        if label not in self:
            raise KeyError(f"{label!r} did not occur in column {self.name!r}: see .unseen")
        return self._categories.index[self._categories.label_of(label)]

    def rows(self, codes: Codes) -> Array:
        """The row at each position, and `unseen` for -1."""
        return rows_of(self.values, codes, self.unseen)

    def _numbers(self) -> tuple[list[str], Array]:
        return [str(r + 1) for r in range(self.values.shape[1])], self.values


def rows_of(C: Array, codes: Codes, unseen: Array | float) -> Array:
    """Equation (5), with a row for the code -1."""
    rows = C[codes]
    rows[codes < 0] = unseen
    return rows


def quantify(
    schema: Schema, c: int, values: Array, unseen: Any = None, spread: Any = None
) -> Quantifications:
    """The quantifications of the schema's label column c."""
    categories: Any = schema.categories[c]
    name = schema.keys[schema.labels[c]]
    return Quantifications(
        categories, categories.counts, values, name=name, unseen=unseen, spread=spread
    )


def category_sums(codes: Codes, values: Array, k: int) -> Array:
    """G.T @ values, for values of shape (n, p)."""
    return np.column_stack([np.bincount(codes, column, k) for column in values.T])
