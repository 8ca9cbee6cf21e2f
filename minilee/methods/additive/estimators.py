"""AdditiveRegressor and AdditiveClassifier."""

from typing import Any

import numpy as np

from ...core import CrossEntropy
from ...core.arrays import Array
from ...tables.containers import Key, as_table
from ...tables.schema import Schema
from ...tables.targets import number_target
from ...tables.weights import read_weights
from ...util.progress import Progress
from ..common.columnwise import by_name
from ..common.domain import TrainingDomain
from ..common.effects import Effects, read_rows, rows_to_average
from ..common.protocol import Method, one_of, r_squared
from ..common.quantifications import Quantifications, quantify
from ..common.supervised import accuracy, position_in, read_offset, read_sample
from .effects import averaged_effects, tariff_effects
from .fitted import AdditiveModel
from .outputs import KINDS
from .tariff import fit_tariff


class Additive(Method):
    """What the regressor and the classifier share."""

    categorical: Any
    dates: Any
    _domain: TrainingDomain
    model_: AdditiveModel
    base_: Any
    intercept_: Any
    deviations_: dict[Key, Any]
    quantifications_: dict[Key, Quantifications]

    def _learn(self, X: Any, y: Any, weights: Any, exposure: Any, groups: Any, loss: str) -> None:
        kind = KINDS.get(loss, CrossEntropy)
        rows, _ = read_sample(self, kind, as_table(X), y, weights, exposure, groups)
        bar = Progress(f"fitting {type(self).__name__}", quiet=5)
        rows = rows.without_copies()
        self._take(fit_tariff(rows, bar), rows.schema, rows.classes, TrainingDomain.of(rows))
        bar.finish()

    def fit_transform(self, X: Any, y: Any = None, **beside: Any) -> Any:
        """Fit, and return each column's share of each training row. It takes what `fit` does."""
        return self.fit(X, y, **beside).transform(X)

    @staticmethod
    def of(
        model: AdditiveModel, schema: Schema, classes: Array | None, domain: TrainingDomain
    ) -> "Additive":
        """The fitted estimator that holds this model."""
        dates = {schema.keys[j]: order for j, order in schema.dates} or None
        options: Any = {"categorical": schema.label_keys, "dates": dates}
        fitted: Additive = (
            AdditiveRegressor(model.loss, **options)
            if classes is None
            else AdditiveClassifier(**options)
        )
        fitted._take(model, schema, classes, domain)
        return fitted

    def _take(
        self, model: AdditiveModel, schema: Schema, classes: Array | None, domain: TrainingDomain
    ) -> None:
        outputs = 1 if classes is None or len(classes) == 2 else len(classes)
        losses = list(KINDS) if classes is None else ["log"]
        found = len(model.columns), len(model.intercept), model.loss in losses
        if found != (len(schema.keys), outputs, True):
            raise ValueError("the additive model and the table do not agree")
        with self._refitting() as draft:
            draft.model_, draft._schema, draft._domain = model, schema, domain
            if classes is not None:
                draft.classes_ = classes  # type: ignore[attr-defined]
            draft.intercept_ = model.intercept if outputs > 1 else float(model.intercept[0])
            base = model.mean(model.intercept[None])[0]
            draft.base_ = float(base) if classes is None else base
            draft.deviations_ = {
                key: np.array(column.deviations) if outputs > 1 else column.deviations[0]
                for key, column in zip(schema.keys, model.columns, strict=True)
                if column.deviations
            }
            tables = []
            for c, j in enumerate(schema.labels):
                column = model.columns[j]
                effects = column.effects(schema.days_of(c))
                tables.append(quantify(schema, c, effects, column.tables[0][-1]))
            draft.quantifications_ = by_name(tables)

    def _predict(self, X: Any) -> Array:
        self._require_fit()
        return self.model_.mean(self.model_.link(self._domain.read(self._schema, X)))

    def _transform(self, X: Any) -> Array:
        x = self._schema.read(X)
        return np.hstack([column.share(x) for column in self.model_.columns])

    def _names_out(self, names: list[str]) -> list[str]:
        classes = getattr(self, "classes_", [])
        return (
            [f"{name}_{each}" for name in names for each in classes] if len(classes) > 2 else names
        )

    def effects(self, column: Key, reference: Any = None, level: float = 0.9) -> Effects:
        """What each category, or each value of a number, is worth, with 90% bounds.

        Effects are against the column's average, or against the category or value `reference`.
        With a link they are factors: on the mean, or on the odds of each class.
        """
        self._require_fit()
        j, classes = position_in(self._schema, column), getattr(self, "classes_", None)
        return tariff_effects(self.model_, self._schema, classes, j, reference, level)

    def averaged_effects(
        self, X: Any, column: Key, sample_weight: Any = None, level: float = 0.9
    ) -> Effects:
        """As LEE's `effects`, to set beside them: for classes, differences in probability."""
        self._require_fit()
        j, classes = position_in(self._schema, column), getattr(self, "classes_", None)
        k = self.model_.columns[j].terms[0].size
        x = rows_to_average(*read_rows(self._schema, X, sample_weight), k)
        return averaged_effects(self.model_, self._schema, classes, j, x, level)


class AdditiveRegressor(Additive):
    """MORALS with a prior, or a mixed model: a base, plus one effect for each column.

    Parameters
    ----------
    loss : "squared", "poisson" or "gamma"
        For any number, for counts, or for amounts above 0. With the last two, effects multiply.
    categorical : list of names or positions, optional
        The label columns. Guessed from the types if None.
    dates : list of names or positions, optional
        Label columns that also give their trend, season, weekday, day of the month and time of day.

    Attributes
    ----------
    base_ : float
        The prediction for a row with every effect at its average, and an exposure of 1.
    intercept_ : float
        The same on the link's scale. A row's link is this plus the sum of its `transform`.
    quantifications_ : dict of Quantifications
        Each label column's effects, on the link's scale.
    deviations_ : dict
        For each column of more than 12 categories, the learned deviation of its effects.

    Examples
    --------
    >>> X = {"town": ["Bari", "Pisa"] * 20, "plan": ["basic"] * 20 + ["full"] * 20}
    >>> model = AdditiveRegressor().fit(X, [1, 3] * 10 + [11, 13] * 10)
    >>> round(model.base_, 3), model.effects("plan", reference="basic").values.round(3).tolist()
    (7.0, [0.0, 10.0])
    """

    _role = "regressor"

    def __init__(self, loss: str = "squared", categorical: Any = None, dates: Any = None) -> None:
        self.loss, self.categorical, self.dates = loss, categorical, dates

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
        groups: Any = None,
    ) -> "AdditiveRegressor":
        """Learn from the table X and the target y. A fit that fails changes nothing.

        Weights and exposure are as for LEE. Rows with the same label in `groups` share an effect,
        which widens the bounds, and which a prediction leaves out.
        """
        one_of("loss", self.loss, tuple(KINDS))
        self._learn(X, y, sample_weight, exposure, groups, self.loss)
        return self

    def predict(self, X: Any, exposure: Any = None) -> Array:
        """The predictions. With no `exposure`, a log link predicts the rate."""
        mean = self._predict(X)
        offset = read_offset(KINDS[self.model_.loss], exposure, len(mean))
        return mean if offset is None else mean * np.exp(offset)

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R² on these rows, whatever the loss."""
        predicted = self.predict(X, exposure)
        weights = read_weights(sample_weight, len(predicted))
        return r_squared(number_target(y, len(predicted)), predicted, weights)


class AdditiveClassifier(Additive):
    """The additive model of log odds. It has the options of `AdditiveRegressor`, but for `loss`.

    Of two classes it models the second. With more it is a multinomial logit: each class has a sum
    of its own, and the probabilities are their softmax.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of `predict_proba`'s columns.
    base_ : array
        Their probabilities, for a row with every effect at its average.

    Examples
    --------
    >>> X, y = {"pet": ["cat", "dog"] * 50}, ["purrs", "barks"] * 50
    >>> AdditiveClassifier().fit(X, y).predict({"pet": ["dog"]}).tolist()
    ['barks']
    """

    _role = "classifier"
    classes_: Array

    def __init__(self, categorical: Any = None, dates: Any = None) -> None:
        self.categorical, self.dates = categorical, dates

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
        groups: Any = None,
    ) -> "AdditiveClassifier":
        """Learn from the table X and the classes y, which take no exposure."""
        self._learn(X, y, sample_weight, exposure, groups, "log")
        return self

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, (n, classes)."""
        return self._predict(X)

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of these rows that are classed correctly."""
        probabilities = self.predict_proba(X)
        return accuracy(self.classes_, probabilities, y, sample_weight)
