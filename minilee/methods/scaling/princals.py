"""PRINCALS (Gifi, 1990), SPSS's CATPCA: principal components of optimally scaled columns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...tables.containers import Key, as_table
from ...tables.warning import warn
from ...util.progress import Progress
from ..common.columnwise import by_name
from ..common.protocol import generator, one_of, positive_number, whole_number
from ..common.quantifications import Quantifications
from ..common.summary import Summary
from . import diagnostics, maps
from .orders import OrderedTable, Ordinal
from .rotation import varimax
from .sweeps import Variable, share_settled
from .weighting import weighted

STARTS = 5  # nominal columns have no natural start, and one may end in a local optimum
ROUGH = 1e-4  # starts are compared once their moves are this small


class PRINCALS(maps.Map):
    """Give each category one number, so that p principal components explain as much as they can.

    With only number columns, this is ordinary PCA of the correlation matrix.

    Parameters
    ----------
    p : int
        The number of components. The quantifications depend on it.
    ordinal : list or dict, optional
        The ordinal columns. A list takes each order from the column itself: an ordered
        Categorical, a polars Enum, or numbers. A dict gives each one's labels, lowest first.
    missing : "category" or "passive"
        A gap is a category of its own; or it drops out of its column's term of the loss, and a
        row counts by the columns that it answered.
    rotation : None or "varimax"
        Turn loadings, category points and object scores, so that each column loads on few axes.
    tol, max_iter
        Stop when no quantification moves by `tol` in a sweep, or warn after `max_iter` sweeps.
    categorical : list of names or positions, optional
        The label columns, which are nominal unless in `ordinal`. Guessed from the types if None.
    random_state : int
        For the starting points of nominal columns.
    verbose : bool
        Whether a fit that lasts shows its progress.

    Attributes
    ----------
    quantifications_ : dict of Quantifications
        One number a category, with mean 0 and variance 1. Ordinal ones never decrease.
    loadings_ : dict of arrays (p,)
        Each quantified column's correlations with the components.
    object_scores_ : array (n, p)
        With mean 0 and Z.T @ Z = n I. `transform` gives them for new rows.
    eigenvalues_ : array (p,)
        Of the quantified columns' correlation matrix. After a rotation, the variances that take
        their place: each component's sum of squared loadings.
    explained_ : array (p,)
        The eigenvalues, as shares of the total variance.
    losses_ : list
        The share of the variance not explained, after each sweep.

    Examples
    --------
    >>> X = {"size": ["S", "S", "M", "M", "L", "L"], "price": [1.5, 1.5, 2.0, 2.0, 9.5, 9.5]}
    >>> model = PRINCALS(p=1, ordinal={"size": ["S", "M", "L"]}).fit(X)
    >>> model.explained_.round(6), model.quantifications_["size"].values.ravel().round(2)
    (array([1.]), array([-0.77, -0.64,  1.41]))
    """

    _variance: float
    _unrotated: Array | None  # the eigenvalues, if there was a rotation
    loadings_: dict[Key, Array]

    def __init__(
        self,
        *,
        p: int = 2,
        ordinal: Ordinal = None,
        missing: str = "category",
        rotation: str | None = None,
        tol: float = 1e-10,
        max_iter: int = 10_000,
        categorical: Any = None,
        random_state: Any = 0,
        verbose: bool = True,
    ) -> None:
        self.p = p
        self.ordinal = ordinal
        self.missing = missing
        self.rotation = rotation
        self.tol = tol
        self.max_iter = max_iter
        self.categorical = categorical
        self.random_state = random_state
        self.verbose = verbose

    def _fit(self, X: Any, y: Any, sample_weight: Any = None) -> None:
        p, tol = whole_number("p", self.p), positive_number("tol", self.tol)
        max_iter, rng = whole_number("max_iter", self.max_iter), generator(self.random_state)
        one_of("verbose", self.verbose, (True, False))
        one_of("rotation", self.rotation, (None, "varimax"))
        table, passive = as_table(X), self._gaps_are_passive()
        read = OrderedTable(table, self.categorical, self.ordinal, sample_weight, passive)
        schema, variables, numbers = read.schema, read.variables, read.x.numbers
        if self.categorical is None:
            also = ", and name ordered ones in ordinal"
            diagnostics.warn_of_answers_as_numbers(read.without_absent(table), schema, also)
        varying = sum(len(v.counts) > 1 for v in variables) + sum(numbers.var(axis=0) > maps.EMPTY)
        maps.check_dimensions(p, varying, schema, len(numbers))
        diagnostics.warn_of_identifiers(read, [v.order is None for v in variables])
        if p == varying and any(len(v.counts) > 2 for v in variables):
            warn(
                f"p={p} is as many components as columns, which explain everything whatever the "
                "quantifications, so these are arbitrary: lower p, or use HOMALS"
            )

        progress = Progress("fitting PRINCALS", quiet=5 if self.verbose else np.inf)
        fit = _best_start(read, p, tol, max_iter, rng, progress)
        progress.finish()
        if fit.move >= tol:
            warn(f"PRINCALS was still moving after {max_iter:,} sweeps: raise max_iter, or tol")

        for j, variable in enumerate(variables):
            if variable.order is None:  # its sign is free
                fit.scores[j] *= maps.largest_positive(fit.scores[j][:, None])
        H = _quantified(read, fit.scores)
        eigenvalues, A = _components(H, read, p)
        A *= maps.largest_positive(A)
        Z = maps.orthonormal(_object_scores(H, read, eigenvalues, A).T, read, rng)
        self.eigenvalues_, self._unrotated, T = eigenvalues, None, np.eye(p)
        if self.rotation is not None:
            T = varimax(A)
            T = T[:, np.argsort(-eigenvalues @ T**2, kind="stable")]
            T *= maps.largest_positive(A @ T)
            self.eigenvalues_, self._unrotated = eigenvalues @ T**2, eigenvalues
        if not diagnostics.warn_of_dimensions(read, Z @ T, self.eigenvalues_) and self.rotation:
            diagnostics.warn_of_dimensions(read, Z, eigenvalues, "unrotated dimension")

        self._remember(read)
        self._variance = float(np.trace(_correlations(H, read))) if passive else int(varying)
        self._weights, self._by_value = _weights(eigenvalues, A) @ T, read.by_value
        self.quantifications_ = by_name(
            [read.quantified(c, scores[:, None]) for c, scores in enumerate(fit.scores)]
        )
        keys = maps.column_keys(schema)
        self.loadings_ = {keys[j]: A[j] @ T for j in schema.table_order([1] * len(variables))}
        self.object_scores_ = self._for_all_rows(Z @ T, table, read.kept)
        self.losses_ = [1 - total / self._variance for total in fit.totals]
        self.n_iter_ = len(fit.totals)

    def _transform(self, X: Any) -> Array:
        blocks, numbers, answered = self._answers(X)
        return np.hstack([*blocks, numbers]) @ self._weights / np.where(answered > 0, answered, 1)

    @property
    def explained_(self) -> Array:
        return self.eigenvalues_ / self._variance

    @property
    def category_points_(self) -> dict[Key, Quantifications]:
        """Each category on the map: its quantification times its column's loadings."""
        return {
            key: Quantifications(q.labels, q.counts, q.values * self.loadings_[key], name=key)
            for key, q in self.quantifications_.items()
        }

    def summary(self) -> Summary:
        """The eigenvalues, the share explained, Cronbach's alpha and the loadings, as tables."""
        self._require_fit()
        summary = self._summary("Loadings", self.loadings_, self.eigenvalues_)
        if self._unrotated is not None:
            summary.notes.append(
                "Rotated by varimax with Kaiser's normalisation. Before that, the eigenvalues were "
                f"{', '.join(f'{each:.4f}' for each in self._unrotated)}."
            )
        return summary


@dataclass
class _Fit:
    scores: list[Array]  # the quantifications of each label column
    totals: list[float]  # the sum of the p eigenvalues, in each sweep
    move: float = np.inf


def _by_row(scores: Array, variable: Variable, read: OrderedTable) -> Array:
    """G @ scores. A passive gap gets 0."""
    return (scores if read.answered is None else np.append(scores, 0)).take(variable.codes)


def _quantified(read: OrderedTable, scores: list[Array]) -> Array:
    """H.T, shape (m, n): the label columns, then the numbers."""
    columns = (_by_row(c, v, read) for v, c in zip(read.variables, scores, strict=True))
    return np.vstack([*columns, read.x.numbers.T])


def _correlations(H: Array, read: OrderedTable) -> Array:
    """With passive gaps, a row that answered half of the columns has its products doubled."""
    factors = read.weights if read.answered is None else read.weights / read.answered
    return weighted(H, factors) @ H.T / read.n


def _components(H: Array, read: OrderedTable, p: int) -> tuple[Array, Array]:
    """Ordinary PCA: the p largest eigenvalues of the correlations, and the loadings A, (m, p)."""
    eigenvalues, V = np.linalg.eigh(_correlations(H, read))
    eigenvalues = np.maximum(eigenvalues[::-1][:p], 0)
    return eigenvalues, V[:, ::-1][:, :p] * np.sqrt(eigenvalues)


def _weights(eigenvalues: Array, A: Array) -> Array:
    """What turns quantified columns into object scores."""
    return A / np.where(eigenvalues > maps.EMPTY, eigenvalues, np.inf)


def _object_scores(H: Array, read: OrderedTable, eigenvalues: Array, A: Array) -> Array:
    """Z.T, shape (p, n)."""
    Z = _weights(eigenvalues, A).T @ H
    return Z if read.answered is None else Z / read.answered


def _sweep_until_still(
    fit: _Fit,
    read: OrderedTable,
    p: int,
    tol: float,
    max_iter: int,
    progress: Callable[[float], None],
) -> _Fit:
    """PCA of the quantified columns; then each column moves to what the components make of it."""
    H = _quantified(read, fit.scores)
    while len(fit.totals) < max_iter and fit.move >= tol:
        eigenvalues, A = _components(H, read, p)
        Z = _object_scores(H, read, eigenvalues, A)
        before = np.concatenate([[], *fit.scores])
        for j, variable in enumerate(read.variables):
            scores = variable.standardised(variable.best_effect(variable.means(A[j] @ Z), 1))
            if scores is not None:  # otherwise the components say nothing about this column
                fit.scores[j], H[j] = scores, _by_row(scores, variable, read)
        fit.move = float(np.abs(np.concatenate([[], *fit.scores]) - before).max(initial=0))
        fit.totals.append(float(eigenvalues.sum()))
        progress(share_settled(fit.move, tol))
    return fit


def _start(variable: Variable, rng: np.random.Generator) -> Array:
    """Equal steps for an ordinal column, with a gap at their mean; any values for a nominal one."""
    if variable.order is None:
        scores = rng.standard_normal(len(variable.counts))
    else:
        ranks = np.arange(len(variable.order))
        scores = np.zeros(len(variable.counts))
        scores[variable.order] = ranks - np.average(ranks, weights=variable.counts[variable.order])
        if len(ranks) == 1:  # all that varies is whether there is an answer
            scores[variable.order] = 1
    standard = variable.standardised(scores)
    return np.zeros(len(scores)) if standard is None else standard


def _best_start(
    read: OrderedTable,
    p: int,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> _Fit:
    starts = STARTS if any(v.order is None and len(v.counts) > 2 for v in read.variables) else 1

    def settled(fit: _Fit, tol: float, stage: int) -> _Fit:
        def show(done: float) -> None:
            progress((stage + done) / (starts + 1))

        return _sweep_until_still(fit, read, p, tol, max_iter, show)

    fits = (
        settled(_Fit([_start(each, rng) for each in read.variables], []), max(tol, ROUGH), stage)
        for stage in range(starts)
    )
    return settled(max(fits, key=lambda fit: fit.totals[-1]), tol, starts)
