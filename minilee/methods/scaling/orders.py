"""Ordinal columns: where an order comes from, and how quantifications are listed by it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ...core.arrays import Array, Codes
from ...tables.columns import Column, as_column
from ...tables.containers import Table
from ...tables.kinds import position
from ...tables.labels import Categories, Label, as_label, factorize
from ...tables.schema import Schema
from ..common.quantifications import Quantifications, quantify, rows_of
from .sweeps import Variable
from .weighting import WeightedTable

Levels: TypeAlias = dict[Label, int]  # each label's rank, from 0
Ordinal: TypeAlias = Mapping[Any, Sequence[Any] | None] | Iterable[Any] | None


class OrderedTable(WeightedTable):
    """A training table, read for a method that has the option `ordinal`."""

    def __init__(
        self, table: Table, categorical: Any, ordinal: Ordinal, weights: Any, missing: str
    ) -> None:
        given = _given_orders(table, ordinal)
        super().__init__(table, categorical, [table.keys[j] for j in given], weights, missing)
        self.variables: list[Variable] = []
        self.by_value: list[int] = []  # the label columns that are ordered as numbers
        self._levels: dict[int, Levels] = {}
        for c, j in enumerate(self.schema.labels):
            categories = self.schema.categories[c]
            what = f"column {table.keys[j]!r}"
            if j in given:
                order = given[j]
                if order is None:
                    order = _own_order(table.columns[j], categories, table.keys[j])
                    if table.columns[j].kind() != "label":
                        self.by_value.append(c)
                self._levels[c] = levels_of(order, what)
            self.variables.append(
                variable(self.x.codes[:, c], categories, self._levels.get(c), what, self.weights)
            )

    def quantified(self, c: int, C: Array) -> Quantifications:
        """Label column c's result. The schema lists an ordinal one by its order from here on."""
        if c in self._levels:
            self.schema.categories[c], C = in_order(self.schema.categories[c], C, self._levels[c])
        return quantify(self.schema, c, C)


def _given_orders(table: Table, ordinal: Ordinal) -> dict[int, Any]:
    """By position. None stands for the column's own order."""
    if isinstance(ordinal, Mapping):
        return {position(table, key): order for key, order in ordinal.items()}
    if ordinal is None:
        return {}
    several = isinstance(ordinal, Iterable) and not isinstance(ordinal, str)
    return {position(table, key): None for key in (ordinal if several else [ordinal])}


def _own_order(column: Column, categories: Categories, key: Any) -> Sequence[Any]:
    if column.order is not None:
        return column.order
    labels = [label for label in categories.labels if label is not None]
    if not labels:
        raise ValueError(f"column {key!r} is missing in every row, so it has no order to keep")
    if set(labels) <= {"False", "True"}:
        return labels
    if column.kind() != "label":
        return sorted(labels, key=_value)
    example = repr(labels[:7])[:-1] + (", ...]" if len(labels) > 7 else "]")
    raise ValueError(
        f"column {key!r} has no order of its own, so ordinal must give each order: pass "
        f"ordinal={{{key!r}: {example}}} with the labels put from lowest to highest, or make the "
        "column an ordered Categorical, a polars Enum, or numbers"
    )


def _value(label: Label) -> float:
    """NaN for a label that is no number."""
    try:
        return float(label or "nan")
    except ValueError:
        return np.nan


def looked_up(
    schema: Schema,
    X: Any,
    tables: Iterable[Quantifications],
    by_value: Sequence[int],
    unseen: float = 0,
) -> tuple[list[Array], Array]:
    """For new rows, each label column's rows of C, and the numbers.

    A new label gets `unseen`. But in a column that is ordered by value, a new number has a place:
    between its neighbours, or at the nearer end.
    """
    found: list[Categories] = []

    def own_codes(categories: Categories) -> Codes:
        found.append(categories)
        return np.arange(len(categories))

    x = schema.read(X, own_codes)
    blocks = []
    for c, q in enumerate(tables):
        codes = schema.categories[c].find(found[c])
        C = rows_of(q.values, codes, unseen)
        if c in by_value:
            _place_new_numbers(C, np.flatnonzero(codes < 0), found[c], q)
        blocks.append(C[x.codes[:, c]])
    return blocks, x.numbers


def _place_new_numbers(C: Array, new: Codes, found: Categories, q: Quantifications) -> None:
    """Interpolate these rows of C, where their labels are numbers."""
    known = np.array([_value(label) for label in q.labels])
    finite = np.isfinite(known)
    if not finite.any():
        return
    values = np.array([_value(found.labels[h]) for h in new])
    placed = ~np.isnan(values)
    for r in range(C.shape[1]):
        C[new[placed], r] = np.interp(values[placed], known[finite], q.values[finite, r])


def order_indicators(column: Any, order: Sequence[Any]) -> Array:
    """The order indicator matrix: entry (i, h) is 1 if row i is above level h of `order`.

    Non-negative coefficients on these columns give a quantification that never decreases.

    >>> order_indicators(["M", "S", "L"], ["S", "M", "L"])
    array([[1., 0.],
           [0., 0.],
           [1., 1.]])
    """
    levels = levels_of(order, "the column")
    categories, codes = factorize(as_column(column, "the column").values)
    _refuse_strangers(categories.labels, levels, "the column")
    ranks = np.array([levels[label] for label in categories.labels], int)[codes]
    return (ranks[:, None] > np.arange(len(levels) - 1)).astype(float)


def levels_of(order: Any, what: str) -> Levels:
    if isinstance(order, str | set | frozenset) or not hasattr(order, "__len__"):
        raise ValueError(f"the order of {what} must be a list of labels, got {order!r}")
    levels = {as_label(label): rank for rank, label in enumerate(order)}
    if len(levels) < len(order) or None in levels or not levels:
        raise ValueError(f"the order of {what} must list each label once, and no missing value")
    return levels


def _refuse_strangers(labels: list[Label], levels: Levels, what: str) -> None:
    for label in labels:
        if label not in levels:
            raise ValueError(f"{what} holds {label!r}, which is not in its order: add it there")


def variable(
    codes: Codes, categories: Categories, levels: Levels | None, what: str, weights: Array | None
) -> Variable:
    codes = np.ascontiguousarray(codes, np.intp)
    if levels is None:
        return Variable(codes, categories.counts, weights=weights, name=what)
    _refuse_strangers([label for label in categories.labels if label is not None], levels, what)
    order = [categories.index[label] for label in levels if label in categories.index]
    if not order:
        raise ValueError(f"{what} is missing in every row, so it has no order to keep")
    return Variable(codes, categories.counts, np.array(order), weights=weights, name=what)


def in_order(categories: Categories, C: Array, levels: Levels) -> tuple[Categories, Array]:
    """List an ordinal column by its order. A level with no rows lies between its neighbours."""
    labels = [*levels, *([None] if None in categories.index else [])]
    codes = np.array([categories.index.get(label, -1) for label in labels])
    seen = np.flatnonzero(codes[: len(levels)] >= 0)
    between = [np.interp(np.arange(len(labels)), seen, column[codes[seen]]) for column in C.T]
    values = np.where(codes[:, None] >= 0, C[codes], np.column_stack(between))
    return Categories(labels, np.where(codes >= 0, categories.counts[codes], 0)), values
