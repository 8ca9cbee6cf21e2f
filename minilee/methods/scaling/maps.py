"""What HOMALS and PRINCALS share: with no target, they put rows and categories on one map."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...tables.containers import Key, Table
from ...tables.scaling import Scale
from ...tables.schema import Schema
from ...tables.warning import collected
from ...util.names import display
from ..common.quantifications import Quantifications
from ..common.summary import Summary
from .orders import looked_up
from .weighting import Weighted, WeightedTable, weighted

EMPTY = 1e-12  # a dimension with a smaller eigenvalue is not in the table


class Map(Weighted):
    """`transform` gives object scores: a row lies towards the sum of its categories' points."""

    _needs_target = False
    _scale: Scale
    _by_value: Sequence[int]
    _n: int
    _skipped: float | None  # the share of the answers that are gaps, unless those are categories
    missing: str
    verbose: bool
    eigenvalues_: Array
    object_scores_: Array
    quantifications_: dict[Key, Quantifications]
    losses_: list[float]
    n_iter_: int

    @property
    def explained_(self) -> Array:
        """Each dimension's share of what all possible dimensions would explain."""
        raise NotImplementedError

    @property
    def category_points_(self) -> dict[Key, Quantifications]:
        """Where each label column's categories lie among the object scores."""
        raise NotImplementedError

    def _remember(self, read: WeightedTable) -> None:
        self._schema = read.schema
        self._scale = read.scale
        self._n = read.size
        self._by_value = ()
        self._skipped = None
        if read.missing != "category":
            shares = [np.average(rows, weights=read.weights) for rows in read.gaps.values()]
            self._skipped = float(sum(shares) / read.m)

    def _answers(self, X: Any) -> tuple[list[Array], Array, Array]:
        """New rows' quantifications, their standardised numbers, and where their gaps are.

        Unless a gap is a category, an unseen label is a gap too, and both get 0.
        """
        schema = self._schema
        tables = self.quantifications_.values()
        if self._skipped is None:
            blocks, numbers = looked_up(schema, X, tables, self._by_value)
            no_gaps = np.full((len(numbers), len(blocks) + numbers.shape[1]), False)
            return blocks, self._scale.apply(numbers), no_gaps
        flagging = replace(schema, flagged=list(range(len(schema.numbers))))
        blocks, numbers = looked_up(flagging, X, tables, self._by_value, unseen=np.nan)
        numbers, flags = np.hsplit(numbers, 2)
        is_gap = np.vstack([*(np.isnan(block[:, 0]) for block in blocks), flags.T > 0]).T
        for block, rows in zip(blocks, is_gap.T, strict=False):
            block[np.flatnonzero(rows)] = 0
        return blocks, self._scale.apply(numbers), is_gap

    def _for_all_rows(self, Z: Array, table: Table, kept: Array) -> Array:
        """The rows that had no part in the fit are placed on the finished map."""
        if kept.all():
            return Z
        scores = np.empty((len(kept), Z.shape[1]))
        scores[kept] = Z
        with collected():  # blank rows have only unseen labels
            scores[~kept] = self._transform(table[~kept])
        return scores

    def _names_out(self, names: list[str]) -> list[str]:
        return [f"{type(self).__name__.lower()}_{r + 1}" for r in range(len(self.eigenvalues_))]

    def _summary(
        self, caption: str, by_column: dict[Key, Array], totals: Array | None, gaps: str
    ) -> Summary:
        """`gaps` says what became of them, where they are no category.

        `totals` is each dimension's sum, over the columns, of its squared correlations. It gives
        Cronbach's alpha on principal axes only, and is None for others.
        """
        schema = self._schema
        shares = self.explained_
        m = sum(np.abs(each).max() > EMPTY for each in by_column.values())  # those that vary
        dimensions: dict[str, list[Any]] = {
            "dimension": list(range(1, len(shares) + 1)),
            "eigenvalue": self.eigenvalues_.tolist(),
            "share explained": shares.tolist(),
            "cumulative": np.cumsum(shares).tolist(),
        }
        if m > 1 and totals is not None and totals.min() > EMPTY:
            dimensions["Cronbach's alpha"] = (m / (m - 1) * (1 - 1 / totals)).tolist()
        columns: dict[str, list[Any]] = {"column": list(by_column)}
        for r, values in enumerate(np.transpose(list(by_column.values()))):
            columns[f"dimension {r + 1}"] = values.tolist()
        size = f"{self._n:,} rows, {len(by_column):,} columns"
        notes = []
        if flags := column_keys(schema)[len(schema.keys) :]:
            notes.append(
                "In a number column a gap gets the mean, and its flag counts as a further column: "
                f"{', '.join(display(str(flag)) for flag in flags)}."
            )
        if self._skipped:
            notes.append(
                f"Gaps are {gaps}: {self._skipped:.1%} of the answers, without any blank rows. "
                "They raise the eigenvalues and alpha."
            )
        tables = {"Dimensions": dimensions, caption: columns}
        return Summary(f"{type(self).__name__}: {size}", tables, notes)


def column_keys(schema: Schema) -> list[Key]:
    """The label columns, then the numbers. The flag of a gap gives way to a column of its name."""
    keys: dict[Key, None] = dict.fromkeys(schema.label_keys)
    for key in schema.number_names(schema.keys):
        while key in keys:
            key = f"{key}_"
        keys[key] = None
    return list(keys)


def orthonormal(Z: Array, read: WeightedTable, rng: np.random.Generator) -> Array:
    """With mean 0 and Z.T @ Z = n I, by the rows' masses. In an empty dimension, any will do."""
    masses = read.masses
    Z = Z - np.average(Z, axis=0, weights=masses)
    empty = np.einsum("ri,ir->r", weighted(Z.T, masses), Z) < EMPTY * read.n
    if empty.any():
        noise = rng.standard_normal((len(Z), empty.sum()))
        Z[:, empty] = noise - np.average(noise, axis=0, weights=masses)
    root = 1 if masses is None else np.sqrt(masses)[:, None]
    Q, R = np.linalg.qr(Z * root)
    return Q / root * np.copysign(np.sqrt(read.n), np.diag(R))


def largest_positive(values: Array) -> Array:
    """For each column, the sign that makes its largest entry positive."""
    return np.where(values[np.abs(values).argmax(axis=0), np.arange(values.shape[1])] < 0, -1, 1)


def check_dimensions(p: int, most: int, schema: Schema, n: int) -> None:
    if p > min(most, n - 1):
        raise ValueError(
            f"p={p} is too many: this table (n_samples={n}, n_features={len(schema.keys)}) "
            f"has at most {min(most, n - 1)} dimensions"
        )
