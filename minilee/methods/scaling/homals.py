"""HOMALS (Gifi, 1990): quantifications with no target, or multiple correspondence analysis."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...tables.containers import Key, as_table
from ...tables.warning import warn
from ...tables.weights import without_absent
from ...util.progress import Progress
from ..common.columnwise import by_name
from ..common.protocol import generator, one_of, positive_number, whole_number
from ..common.quantifications import Quantifications, quantify
from ..common.summary import Summary
from . import diagnostics, maps
from .burt import category_centroids, category_points, object_centroids
from .sweeps import share_settled
from .weighting import WeightedTable

SHARES = "An eigenvalue is the mean discrimination measure. Its share is of the total inertia."


class HOMALS(maps.Map):
    """Place rows and categories in p dimensions, each category at the centre of its rows.

    A number column stays linear: its points lie along one line.

    Parameters
    ----------
    p : int
        The number of dimensions.
    missing : "passive" or "category"
        A gap drops out of its column's term of the loss, and a row counts by the columns that it
        answered. In `transform`, so does an unseen label. Or a gap is a category of its own.
    tol, max_iter
        Stop when the two steps move no category by `tol`, or warn after `max_iter` sweeps.
    categorical : list of names or positions, optional
        The label columns. Guessed from the types if None.
    random_state : int
        For the starting point, which matters only where two eigenvalues are equal.
    verbose : bool
        Whether a fit that lasts shows its progress.

    Attributes
    ----------
    quantifications_ : dict of Quantifications
    object_scores_ : array (n, p)
        With mean 0 and Z.T @ Z = n I, on principal axes. `transform` gives them for new rows.
    discrimination_ : dict of arrays (p,)
        The variance of each quantified column.
    eigenvalues_ : array (p,)
        The mean of the discrimination measures.
    explained_ : array (p,)
        Each eigenvalue as a share of the sum of all that the table has, its total inertia.
    loadings_ : dict of arrays (p,)
        Each number column's correlations with the dimensions.
    losses_ : list
        1 - the mean eigenvalue, after each sweep.

    Examples
    --------
    >>> X = {"pet": ["cat", "cat", "dog", "dog"], "home": ["flat", "flat", "farm", "farm"]}
    >>> HOMALS(p=1).fit(X).eigenvalues_.round(6)
    array([1.])
    """

    _loadings: Array
    _constant_numbers: int
    _centre: Array | float  # of the rows' centroids, which only passive gaps move
    _inertia: float  # with passive gaps
    discrimination_: dict[Key, Array]

    def __init__(
        self,
        *,
        p: int = 2,
        missing: str = "passive",
        tol: float = 1e-10,
        max_iter: int = 1000,
        categorical: Any = None,
        random_state: Any = 0,
        verbose: bool = True,
    ) -> None:
        self.p = p
        self.missing = missing
        self.tol = tol
        self.max_iter = max_iter
        self.categorical = categorical
        self.random_state = random_state
        self.verbose = verbose

    def _fit(self, X: Any, y: Any, sample_weight: Any = None) -> None:
        p = whole_number("p", self.p)
        tol = positive_number("tol", self.tol)
        max_iter = whole_number("max_iter", self.max_iter)
        rng = generator(self.random_state)
        one_of("missing", self.missing, ("passive", "category"))
        one_of("verbose", self.verbose, (True, False))
        table = as_table(X)
        read = WeightedTable(table, self.categorical, (), sample_weight, self.missing)
        schema = read.schema
        if self.categorical is None:
            diagnostics.warn_of_answers_as_numbers(without_absent(table, read.kept), schema)
        diagnostics.warn_of_tick_boxes(read)
        counts = [each.counts for each in schema.categories]
        most = sum(len(each) - 1 for each in counts) + read.x.numbers.shape[1]
        maps.check_dimensions(p, most, schema, len(read.x))
        diagnostics.warn_of_identifiers(read, [True] * len(counts))

        progress = Progress("fitting HOMALS", quiet=5 if self.verbose else np.inf)
        points = category_points(
            read, p, tol, max_iter, rng, lambda move: progress(share_settled(move, tol))
        )
        progress.finish()
        if not points.converged:
            warn(f"HOMALS was still moving after {max_iter:,} sweeps: raise max_iter, or tol")

        Z = object_centroids(read, points.tables, points.directions)
        Z = maps.orthonormal(Z, read, rng)
        tables, loadings = category_centroids(read, Z)
        signs = maps.largest_positive(np.vstack([*tables, loadings]))
        for values in (Z, loadings, *tables):
            values *= signs
        measures = [n @ C**2 / read.n for n, C in zip(counts, tables, strict=True)]
        measures += list(loadings**2)
        self._remember(read)
        self._loadings = loadings
        self._centre = 0.0
        self._inertia = 0.0
        if read.answered is not None:
            centroids = object_centroids(read, tables, loadings)
            self._centre = np.average(centroids, axis=0, weights=read.masses)
            self._inertia = _total_inertia(read, read.answered)
        self._constant_numbers = int(np.sum(read.x.numbers.var(axis=0) < maps.EMPTY))
        self.quantifications_ = by_name([quantify(schema, c, C) for c, C in enumerate(tables)])
        self.discrimination_ = dict(zip(maps.column_keys(schema), measures, strict=True))
        self.eigenvalues_ = np.mean(measures, axis=0)
        self.object_scores_ = self._for_all_rows(Z, table, read.kept)
        self.losses_ = points.losses
        self.n_iter_ = len(points.losses)
        cure = (
            "drop those rows or columns" if self.missing == "passive" else 'pass missing="passive"'
        )
        diagnostics.warn_of_dimensions(read, Z, self.eigenvalues_, cure)

    def _transform(self, X: Any) -> Array:
        blocks, numbers, is_gap = self._answers(X)
        answered = 1 - is_gap.mean(axis=1, keepdims=True) if is_gap.any() else 1.0
        sums = sum(blocks, numbers @ self._loadings) / len(self.discrimination_)
        Z = (sums - answered * self._centre) / np.where(answered > 0, answered, 1)
        return Z / np.where(self.eigenvalues_ > maps.EMPTY, self.eigenvalues_, np.inf)

    @property
    def explained_(self) -> Array:
        if self._inertia > maps.EMPTY:
            return self.eigenvalues_ / self._inertia
        free = sum(len(q) - 1 for q in self.quantifications_.values())
        free += len(self._loadings) - self._constant_numbers
        return self.eigenvalues_ * len(self.discrimination_) / max(free, 1)

    @property
    def loadings_(self) -> dict[Key, Array]:
        keys = maps.column_keys(self._schema)[len(self.quantifications_) :]
        return dict(zip(keys, self._loadings, strict=True))

    @property
    def category_points_(self) -> dict[Key, Quantifications]:
        return self.quantifications_

    def summary(self) -> Summary:
        """The eigenvalues, the share explained and the discrimination measures, as tables."""
        self._require_fit()
        totals = self.eigenvalues_ * len(self.discrimination_)
        summary = self._summary("Discrimination measures", self.discrimination_, totals, "passive")
        summary.notes.insert(0, SHARES)
        return summary


def _total_inertia(read: WeightedTable, answered: Array) -> float:
    """With passive gaps: the trace of the two steps, less the trivial solution's part of it."""
    counts = [each.counts for each in read.schema.categories]
    own = np.sum(read.x.numbers**2, axis=1) / read.n  # a row's say in its own next score
    for n, codes in zip(counts, read.x.codes.T, strict=True):
        own += np.append(1 / n, 0)[codes]
    trace = read.weights @ (own / answered)
    mass = read.weights @ answered
    return float(trace - sum(map(np.sum, counts)) / mass) / read.m
