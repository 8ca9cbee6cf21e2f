"""PRINCALS (Gifi, 1990), SPSS's CATPCA: principal components of optimally scaled columns."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...tables.containers import Key, as_table
from ...tables.scaling import Scale
from ...tables.warning import warn
from ...tables.weights import without_absent
from ...util.progress import Progress
from ..common.columnwise import by_name
from ..common.protocol import generator, one_of, positive_number, whole_number
from ..common.quantifications import Quantifications
from ..common.summary import Summary
from . import components, diagnostics, imputation, maps
from .orders import OrderedTable, Ordinal
from .rotation import varimax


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
    missing : "impute", "passive" or "category"
        A gap is filled from the row's other answers, by regularised iterative PCA. Or it drops
        out of its column's term of the loss, and a row counts by the columns that it answered.
        In `transform`, both take an unseen label for a gap. Or a gap is a category of its own.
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
        One number a category. Ordinal ones never decrease. A quantified column, with its imputed
        values, has mean 0 and variance 1.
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

    _variance: float  # of all the columns together
    _weights: Array  # turns quantified columns into object scores
    _imputation: tuple[Array, float] | None  # the shrunk loadings and the noise
    _unrotated: Array | None  # the eigenvalues, if there was a rotation
    loadings_: dict[Key, Array]

    def __init__(
        self,
        *,
        p: int = 2,
        ordinal: Ordinal = None,
        missing: str = "impute",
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
        p = whole_number("p", self.p)
        tol = positive_number("tol", self.tol)
        max_iter = whole_number("max_iter", self.max_iter)
        rng = generator(self.random_state)
        one_of("verbose", self.verbose, (True, False))
        one_of("rotation", self.rotation, (None, "varimax"))
        one_of("missing", self.missing, ("impute", "passive", "category"))
        table = as_table(X)
        read = OrderedTable(table, self.categorical, self.ordinal, sample_weight, self.missing)
        if self.categorical is None:
            also = ", and name ordered ones in ordinal"
            diagnostics.warn_of_answers_as_numbers(
                without_absent(table, read.kept), read.schema, also
            )
        diagnostics.warn_of_tick_boxes(read)
        varying = components.varying(read)
        maps.check_dimensions(p, varying, read.schema, len(read.x))
        diagnostics.warn_of_identifiers(read, [v.order is None for v in read.variables])
        if self.missing == "impute" and read.gaps:
            diagnostics.warn_of_separate_forms(read)
        if p == varying and any(len(v.counts) > 2 for v in read.variables):
            warn(
                f"p={p} is as many components as columns, which explain everything whatever the "
                "quantifications, so these are arbitrary: lower p, or use HOMALS"
            )

        progress = Progress("fitting PRINCALS", quiet=5 if self.verbose else np.inf)
        fit = components.best_solution(read, p, tol, max_iter, rng, progress)
        progress.finish()
        if fit.move >= tol:
            warn(f"PRINCALS was still moving after {max_iter:,} sweeps: raise max_iter, or tol")

        tables = _final_tables(fit, read)
        eigenvalues, A = components.principal_components(fit.H, read, p)
        A *= maps.largest_positive(A)
        Z = maps.orthonormal(components.object_scores(fit.H, read, eigenvalues, A).T, read, rng)
        T = np.eye(p) if self.rotation is None else _rotation(A, eigenvalues)
        self.eigenvalues_ = eigenvalues @ T**2
        self._unrotated = None if self.rotation is None else eigenvalues
        cure = 'pass missing="impute"'
        warned = diagnostics.warn_of_dimensions(read, Z @ T, self.eigenvalues_, cure)
        if self.rotation is not None and not warned:
            diagnostics.warn_of_dimensions(read, Z, eigenvalues, cure, "unrotated dimension")

        self._remember(read)
        self._by_value = read.by_value
        numbers = slice(len(tables), None)
        means = read.scale.undo(fit.means[numbers])
        self._scale = Scale(means, read.scale.deviation * fit.deviations[numbers])
        self._weights = components.score_weights(eigenvalues, A) @ T
        self._imputation = None
        if self.missing == "impute":
            self._imputation = imputation.shrunk(A, eigenvalues, varying)
        self._variance = varying
        if read.answered is not None:
            self._variance = float(np.trace(components.correlations(fit.H, read)))
        self.quantifications_ = by_name([read.quantified(c, C) for c, C in enumerate(tables)])
        keys = maps.column_keys(read.schema)
        self.loadings_ = {keys[j]: A[j] @ T for j in read.schema.table_order([1] * len(tables))}
        self.object_scores_ = self._for_all_rows(Z @ T, table, read.kept)
        self.losses_ = [1 - total / self._variance for total in fit.totals]
        self.n_iter_ = len(fit.totals)

    def _transform(self, X: Any) -> Array:
        blocks, numbers, is_gap = self._answers(X)
        H = np.hstack([*blocks, numbers])
        if self._imputation is not None:
            return imputation.completed(H, is_gap, *self._imputation) @ self._weights
        answered = 1 - is_gap.mean(axis=1, keepdims=True)
        return H @ self._weights / np.where(answered > 0, answered, 1)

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
        """The eigenvalues, the share explained, Cronbach's alpha and the loadings, as tables.

        Alpha is that of all the columns, each weighted by its loading. A rotated dimension stands
        for a few columns, whose own alpha is another number, so it has none.
        """
        self._require_fit()
        gaps = "passive" if self._imputation is None else "imputed"
        if self._unrotated is None or len(self._unrotated) == 1:
            return self._summary("Loadings", self.loadings_, self.eigenvalues_, gaps)
        summary = self._summary("Loadings", self.loadings_, None, gaps)
        summary.notes.append(
            "Rotated by varimax with Kaiser's normalisation. Before that, the eigenvalues were "
            f"{', '.join(f'{each:.4f}' for each in self._unrotated)}. For the Cronbach's alpha of "
            "a scale, fit its own columns with p=1."
        )
        return summary


def _final_tables(fit: components.Solution, read: OrderedTable) -> list[Array]:
    """Each label column's C, on the scale of H. A nominal one, whose sign is free, may turn H."""
    tables = []
    for j, variable in enumerate(read.variables):
        C = (fit.scores[j][:, None] - fit.means[j]) / fit.deviations[j]
        if variable.order is None:
            sign = maps.largest_positive(C)
            C *= sign
            fit.H[j] *= sign
        tables.append(C)
    return tables


def _rotation(A: Array, eigenvalues: Array) -> Array:
    """Varimax, with the largest dimension first, and each one's largest loading positive."""
    T = varimax(A)
    T = T[:, np.argsort(-eigenvalues @ T**2, kind="stable")]
    return T * maps.largest_positive(A @ T)
