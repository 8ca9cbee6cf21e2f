"""The rows that MORALS, HOMALS and PRINCALS learn from, and how much each of them counts."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array
from ...tables.containers import Table
from ...tables.labels import Categories
from ...tables.scaling import Scale
from ...tables.schema import Schema
from ...tables.weights import read_weights, without_absent
from ..common.protocol import Method, Self


class Weighted(Method):
    """A method for which a row of weight 3 is three rows, and a row of weight 0 is none."""

    def fit(self: Self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from the table X, and y if it needs a target. A fit that fails changes nothing."""
        with self._refitting() as draft:
            draft._fit(X, y, sample_weight)  # type: ignore[call-arg]
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
        """Fit, and return the training rows as numbers. If either step fails, nothing changes."""
        if sample_weight is None:
            return super().fit_transform(X, y)
        with self._refitting() as draft:
            return draft.fit(X, y, sample_weight).transform(X)

    def get_metadata_routing(self) -> Any:
        """Weights that a Pipeline routes pass this step by, until `set_fit_request` asks."""
        request = super().get_metadata_routing()
        if request.fit.requests.get("sample_weight") is None:
            request.fit.add_request(param="sample_weight", alias=False)
        return request


class WeightedTable:
    """A training table, without its rows of weight 0. Unless gaps are a category, nor blank rows.

    kept      which rows of the table are left
    x         their codes and standardised numbers. A gap that is no category has the code k, or
              the number 0
    gaps      for each column with gaps, the rows that have one
    weights   each row's, or None. `n` is their sum, and a category's count is that of its rows
    answered  the share of the columns that each row answered; None unless there are passive gaps
    """

    def __init__(
        self, table: Table, categorical: Any, ordinal: Iterable[Any], weights: Any, missing: str
    ) -> None:
        self.missing = missing
        weights = read_weights(weights, len(table))
        self.kept = np.full(len(table), True) if weights is None else weights > 0
        self.schema, x = Schema.learn(without_absent(table, self.kept), categorical, ordinal)
        gaps = _gaps(self.schema, x)
        sets_gaps_aside = missing != "category" and len(gaps) > 0
        if sets_gaps_aside:
            self.kept &= sum(gaps.values()) < len(table.columns)
        if weights is not None or sets_gaps_aside:
            x = x[self.kept]
            gaps = {j: rows[self.kept] for j, rows in gaps.items()}
            weights = None if weights is None else weights[self.kept]
            _weigh(self.schema, x, gaps, np.ones(len(x), int) if weights is None else weights)
        if sets_gaps_aside:
            x = _without_gaps(self.schema, x, gaps)
            gaps = {j: rows for j, rows in gaps.items() if rows.any()}

        self.gaps = gaps
        self.m = x.codes.shape[1] + x.numbers.shape[1]
        self.answered: Array | None = None
        if missing == "passive" and gaps:
            self.answered = 1 - sum(gaps.values(), np.zeros(len(x))) / self.m
            weights = np.ones(len(x), int) if weights is None else weights
        self.weights = weights
        self.n = len(x) if weights is None else weights.sum()
        self.scale = scale_of(x.numbers, weights)
        self.x = Mixed(x.codes, self.scale.apply(x.numbers))

    def gap_matrix(self) -> Array:
        """Where the gaps are: shape (n, m), with the label columns first."""
        none = np.full(len(self.x), False)
        columns = [*self.schema.labels, *self.schema.numbers]
        return np.column_stack([self.gaps.get(j, none) for j in columns])

    @property
    def size(self) -> int:
        """The number of rows. Whole weights count rows, and others only compare them."""
        return len(self.x) if self.weights is None or np.any(self.weights % 1) else int(self.n)

    @property
    def masses(self) -> Array | None:
        """What each row counts for on a map: its weight, times the share that it answered."""
        return self.weights if self.answered is None else self.weights * self.answered


def _gaps(schema: Schema, x: Mixed) -> dict[int, Array]:
    flags = x.numbers.T[len(schema.numbers) :] > 0
    gaps = {schema.numbers[c]: flag for c, flag in zip(schema.flagged, flags, strict=True)}
    for j, each, codes in zip(schema.labels, schema.categories, x.codes.T, strict=True):
        if each.distinct[-1] is None:  # the missing category comes last
            gaps[j] = codes == len(each) - 1
    return gaps


def _weigh(schema: Schema, x: Mixed, gaps: dict[int, Array], weights: Array) -> None:
    """Counts become sums of weights, and a gap among numbers gets their weighted mean."""
    for each, codes in zip(schema.categories, x.codes.T, strict=True):
        each.counts = np.bincount(codes, weights, len(each)).astype(weights.dtype)
    for c, j in enumerate(schema.numbers):
        known = ~gaps.get(j, np.full(len(x), False))
        if known.any():
            values = x.numbers[known, c]
            mean = values @ (weights[known] / weights[known].sum())
            mean = np.clip(mean, values.min(), values.max())  # so that a constant stays constant
            x.numbers[~known, c] = schema.means[c] = float(mean)


def _without_gaps(schema: Schema, x: Mixed, gaps: dict[int, Array]) -> Mixed:
    """Take the missing categories and the flags out of the schema."""
    for j, rows in gaps.items():
        if rows.all():
            raise ValueError(f"column {schema.keys[j]!r} is missing in every row: leave it out")
    for c, each in enumerate(schema.categories):
        if schema.labels[c] in gaps:
            schema.categories[c] = Categories(each.labels[:-1], each.counts[:-1])
    schema.flagged = []
    return Mixed(x.codes, x.numbers[:, : len(schema.numbers)])


def weighted(values: Array, weights: Array | None) -> Array:
    """Along the last axis."""
    return values if weights is None else values * weights


def scale_of(values: Array, weights: Array | None) -> Scale:
    """The weighted mean and standard deviation of each column."""
    plain = Scale.of(values)
    if weights is None:
        return plain
    unit = plain.apply(values)
    shares = weights / weights.sum()
    deviation = np.sqrt(shares @ (unit - shares @ unit) ** 2)
    varies = unit.std(axis=0) > 0.5  # it is 1, or 0 for a constant
    return Scale(plain.undo(shares @ unit), plain.deviation * np.where(varies, deviation, 1))
