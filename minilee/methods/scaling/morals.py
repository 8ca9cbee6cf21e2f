"""MORALS (Young, de Leeuw and Takane, 1976): regression on optimally scaled variables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...tables.columns import Column
from ...tables.containers import as_table
from ...tables.labels import factorize
from ...tables.scaling import Scale
from ...tables.targets import number_target, target_column
from ...tables.warning import warn
from ...tables.weights import read_weights, without_absent
from ...util.progress import Progress
from ..common.columnwise import Columnwise, assemble, by_name
from ..common.protocol import generator, one_of, positive_number, r_squared, whole_number
from ..common.quantifications import Quantifications
from ..common.summary import Summary
from .directions import ROUGH, best_fit
from .nesting import favour_coarser_columns
from .orders import OrderedTable, Ordinal, in_order, levels_of, looked_up, variable
from .sweeps import SumOfEffects, Variable, sweep_until_still
from .weighting import Weighted, scale_of, weighted


class MORALS(Weighted, Columnwise):
    """Multiple regression by alternating least squares, with nominal and ordinal predictors.

    Where columns are nested, as schools are in districts, the coarser keeps what it can explain.

    Parameters
    ----------
    ordinal : list or dict, optional
        The ordinal columns. A list takes each order from the column itself: an ordered
        Categorical, a polars Enum, or numbers. A dict gives each one's labels, lowest first.
    response_order : list, optional
        The labels of an ordinal response, from lowest to highest. `predict` then returns values
        on the scale of `response_quantifications_`.
    copies : int
        Columns of C for each label column. The first keeps the order; the second takes what the
        order left out. With one response nothing remains for others, which are 0.
    tol, max_iter
        Stop when no parameter moves by `tol` in a sweep, or warn after `max_iter` sweeps.
    categorical : list of names or positions, optional
        The label columns. Guessed from the types if None.
    verbose : bool
        Whether a fit that lasts shows its progress.

    Attributes
    ----------
    quantifications_ : dict of Quantifications
        With mean 0 and variance 1 over the rows. Ordinal ones never decrease.
    coef_ : array
        One for each column of `transform`: the standardised prediction is `transform(X) @ coef_`.
    r2_ : float
    losses_ : list
        1 - R² after each sweep.

    Examples
    --------
    >>> X = {"size": ["S", "S", "M", "M", "L", "L"]}
    >>> model = MORALS(ordinal={"size": ["S", "M", "L"]}).fit(X, [1, 3, 7, 7, 4, 6])
    >>> model.predict({"size": ["S", "M", "L"]}).round(6)
    array([2., 6., 6.])
    """

    _role = "regressor"
    _scale: Scale
    _y_scale: Scale
    _n: int
    _by_value: Sequence[int]
    _correlations: Array  # of each column of `transform` with the response
    _rows: "_Regression | None"  # for the bootstrap
    coef_: Array

    def __init__(
        self,
        *,
        ordinal: Ordinal = None,
        response_order: Sequence[Any] | None = None,
        copies: int = 1,
        tol: float = 1e-10,
        max_iter: int = 10_000,
        categorical: Any = None,
        verbose: bool = True,
    ) -> None:
        self.ordinal = ordinal
        self.response_order = response_order
        self.copies = copies
        self.tol = tol
        self.max_iter = max_iter
        self.categorical = categorical
        self.verbose = verbose

    def _fit(self, X: Any, y: Any, sample_weight: Any = None) -> None:
        copies = whole_number("copies", self.copies)
        tol = positive_number("tol", self.tol)
        max_iter = whole_number("max_iter", self.max_iter)
        one_of("verbose", self.verbose, (True, False))
        read = OrderedTable(as_table(X), self.categorical, self.ordinal, sample_weight, "category")
        n = len(read.kept)
        weights = read.weights
        response = None
        if not read.kept.all():
            y = Column(without_absent(target_column(y, n).values, read.kept))
        if self.response_order is None:
            raw = number_target(y, n, "for ordered classes, pass response_order")[read.kept]
        else:
            levels = levels_of(self.response_order, "the response")
            categories, codes = factorize(target_column(y, n).values)
            categories.counts = np.bincount(codes[read.kept], weights)
            response = variable(codes[read.kept], categories, levels, "the response", weights)
            ranks = np.array([levels.get(label, np.nan) for label in categories.labels])
            raw = number_target(ranks[codes], n)[read.kept]
        self._n = read.size
        self._scale = read.scale
        self._y_scale = scale_of(raw, weights)
        t = self._y_scale.apply(raw)
        rows = _Regression(read.variables, read.x.numbers, t, response, weights, copies, max_iter)
        self._rows = rows

        progress = self._progress("fitting MORALS")
        fit = best_fit(rows.swept(), rows.sweep, tol, progress)
        progress.finish()
        if not fit.converged:
            warn(f"MORALS was still moving after {max_iter:,} sweeps: raise max_iter, or tol")

        tables, coefficients, correlations = rows.results(fit, tol)
        self._schema = read.schema
        order = read.schema.table_order([copies] * len(tables))
        self.quantifications_ = by_name([read.quantified(c, C) for c, C in enumerate(tables)])
        self.coef_ = coefficients[order]
        self._correlations = correlations[order]
        self._by_value = read.by_value
        self.losses_ = fit.losses
        self.n_iter_ = len(fit.losses)
        self.r2_ = 1 - fit.losses[-1]
        if response is not None:
            scores = response.means(t) if fit.response is None else fit.response
            ordered, C = in_order(categories, scores[:, None], levels)
            self.response_quantifications_ = Quantifications(
                ordered.labels, ordered.counts, C, name="response"
            )
            self._y_scale = Scale(np.zeros(()), np.ones(()))

    def _progress(self, what: str) -> Progress:
        return Progress(what, quiet=5 if self.verbose else np.inf)

    def _transform(self, X: Any) -> Array:
        blocks, numbers = looked_up(self._schema, X, self.quantifications_.values(), self._by_value)
        return assemble(self._schema, blocks, self._scale.apply(numbers))

    def predict(self, X: Any) -> Array:
        """The fitted response. An unseen category has no effect."""
        self._require_fit()
        return self._y_scale.undo(np.sum(self._transform(X) * self.coef_, axis=1))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R² on these rows; for an ordinal response, against its quantification."""
        predicted = self.predict(X)
        q = getattr(self, "response_quantifications_", None)
        if q is not None:
            y = [q[label][0] for label in target_column(y, len(predicted)).values]
        weights = read_weights(sample_weight, len(predicted))
        return r_squared(number_target(y, len(predicted)), predicted, weights)

    def summary(self, bootstrap: int = 0, random_state: Any = 0) -> Summary:
        """R², each coefficient and Pratt's importance. It prints as a table.

        `bootstrap` is the number of times to fit again on resampled rows, for standard errors.
        """
        self._require_fit()
        bootstrap = whole_number("bootstrap, if not 0,", bootstrap, least=2) if bootstrap else 0
        heading = f"MORALS: R² = {self.r2_:.4f} on {self._n:,} rows"
        notes = []
        table = {"column": self.get_feature_names_out(), "coefficient": self.coef_}
        errors = self._standard_errors(bootstrap, generator(random_state)) if bootstrap else None
        if errors is not None:
            table["standard error"] = errors[0]
            notes.append(f"Standard errors are from {bootstrap:,} bootstrap samples of the rows.")
        table["correlation"] = self._correlations
        table["importance"] = _pratt(self.coef_, self._correlations)
        if errors is not None:
            table["its standard error"] = errors[1]
        columns = {name: values.tolist() for name, values in table.items()}
        return Summary(heading, {"Coefficients": columns}, notes)

    def _standard_errors(self, times: int, rng: np.random.Generator) -> Array:
        """Of the coefficients, and of the importances."""
        if self._rows is None:
            raise ValueError(
                "the bootstrap needs the training rows, which a pickle or a copy of the model "
                "leaves out: fit it again"
            )
        found = []
        progress = self._progress("bootstrap")
        for i in range(times):
            rows = self._rows.resampled(self._n, rng)
            fit = rows.sweep([0] * len(rows.variables), tol=ROUGH)
            _, coefficients, correlations = rows.results(fit, ROUGH)
            found.append([coefficients, _pratt(coefficients, correlations)])
            progress(i / times)
        progress.finish()
        order = self._schema.table_order([rows.copies] * len(rows.variables))
        return np.std(found, axis=0, ddof=1)[:, order]

    def __getstate__(self) -> dict[str, Any]:
        """A pickle is handed around, and must not carry the user's rows."""
        return super().__getstate__() | {"_rows": None}


@dataclass
class _Regression:
    """The training rows, as the sweeps see them. `numbers` and `t` are standardised."""

    variables: list[Variable]
    numbers: Array
    t: Array
    response: Variable | None
    weights: Array | None
    copies: int
    max_iter: int

    def swept(self) -> list[Variable]:
        """A nominal copy lifts the order constraint, so with copies every variable is free."""
        if self.copies == 1:
            return self.variables
        return [replace(each, order=None) for each in self.variables]

    def sweep(self, directions: list[int], **options: Any) -> SumOfEffects:
        options |= {"response": self.response, "weights": self.weights, "max_iter": self.max_iter}
        return sweep_until_still(self.swept(), directions, self.numbers, self.t, **options)

    def results(self, fit: SumOfEffects, tol: float) -> tuple[list[Array], Array, Array]:
        """Each C; and for their columns and then the numbers, coefficients and correlations."""
        favour_coarser_columns(fit, self.swept(), self.numbers, tol, self.max_iter)
        t = self.t
        if self.response is not None and fit.response is not None:
            t = fit.response[self.response.codes]
        tables = []
        coefficients = []
        products = []
        for each, effect in zip(self.variables, fit.effects, strict=True):
            C, coefficient = _standard_form(each, effect, self.copies)
            tables.append(C)
            coefficients.append(coefficient)
            products.append((each.counts * each.means(t)) @ C)
        n = len(t) if self.weights is None else self.weights.sum()
        correlations = np.concatenate([*products, weighted(t, self.weights) @ self.numbers]) / n
        return tables, np.concatenate([*coefficients, fit.slopes]), correlations

    def resampled(self, size: int, rng: np.random.Generator) -> "_Regression":
        """Draw among the rows that whole weights stand for. Other weights go with their rows."""
        if self.weights is None or np.any(self.weights % 1):
            rows = rng.integers(0, size, size)
            weights = None if self.weights is None else self.weights[rows]
        else:
            drawn = rng.multinomial(size, self.weights / size)
            rows = np.flatnonzero(drawn)
            weights = drawn[rows]
        numbers = scale_of(self.numbers[rows], weights).apply(self.numbers[rows])
        t = scale_of(self.t[rows], weights).apply(self.t[rows])
        variables = [each.taken(rows, weights) for each in self.variables]
        response = None if self.response is None else self.response.taken(rows, weights)
        return _Regression(variables, numbers, t, response, weights, self.copies, self.max_iter)


def _pratt(coefficients: Array, correlations: Array) -> Array:
    """Coefficient times correlation sums to R², so each product is a share of it."""
    parts = coefficients * correlations
    return np.zeros(len(parts)) if parts.sum() <= 1e-12 else parts / parts.sum()


def _standard_form(variable: Variable, effect: Array, copies: int) -> tuple[Array, Array]:
    """Write an effect as C @ coefficients, where C's columns have variance 1 (or are 0)."""
    parts = np.zeros((len(effect), copies))
    parts[:, 0] = effect if copies == 1 else variable.constrained(effect, 0)
    if copies > 1:
        parts[:, 1] = effect - parts[:, 0]
    coefficients = np.sqrt(np.average(parts**2, axis=0, weights=variable.counts))
    coefficients[coefficients < 1e-12] = 0
    coefficients[0] *= variable.direction_of(parts[:, 0])
    C = np.divide(parts, coefficients, out=np.zeros(parts.shape), where=coefficients != 0)
    return C, coefficients
