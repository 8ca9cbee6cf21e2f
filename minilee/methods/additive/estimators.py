"""AdditiveRegressor and AdditiveClassifier."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ... import storage
from ...core import CrossEntropy, Likelihood, Mixed
from ...core.arrays import Array
from ...evaluation.losses import REGRESSION_LOSSES
from ...storage.archive import FORMAT, VERSION, Content
from ...tables.containers import Key, as_table
from ...tables.schema import Schema
from ...util.progress import Progress
from ..common.columnwise import by_name
from ..common.domain import TrainingDomain
from ..common.effects import Effects, read_rows, rows_to_average
from ..common.predicting import Classifier, Predicting, Regressor
from ..common.protocol import one_of
from ..common.quantifications import Quantifications, quantify
from ..common.stored import Saveable, agree, describe_schema, rebuild_schema, shape_of
from ..common.summary import Summary
from ..common.supervised import position_in, read_sample
from .effects import averaged_effects, tariff_effects
from .fitted import AdditiveModel
from .summary import deviations, summary
from .tariff import fit_tariff


class Additive(Predicting, Saveable):
    """What the regressor and the classifier share."""

    categorical: Any
    dates: Any
    model_: AdditiveModel
    base_: Any
    intercept_: Any
    noise_: float | None
    deviations_: dict[Key, Any]
    quantifications_: dict[Key, Quantifications]
    _derived = (
        *("model_", "_schema", "_domain", "classes_"),
        *("base_", "intercept_", "noise_", "deviations_", "quantifications_"),
    )

    def _learn(
        self, kind: type[Likelihood], X: Any, y: Any, weights: Any, exposure: Any, groups: Any
    ) -> None:
        rows, _ = read_sample(self, kind, as_table(X), y, weights, exposure, groups)
        bar = Progress(f"fitting {type(self).__name__}", quiet=5)
        rows = rows.without_copies()
        self._replace_fit(fit_tariff(rows, bar), rows.schema, rows.classes, TrainingDomain.of(rows))
        bar.finish()

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """Fit, and return each column's share of each training row. It takes what `fit` does."""
        return self.fit(X, y, **fit_params).transform(X)

    @staticmethod
    def of(
        model: AdditiveModel, schema: Schema, classes: Array | None, domain: TrainingDomain
    ) -> "Additive":
        """The fitted estimator that holds this model."""
        dates = {schema.keys[j]: order for j, order in schema.dates} or None
        fitted: Additive
        if classes is None:
            fitted = AdditiveRegressor(model.loss, schema.label_keys, dates)
        else:
            fitted = AdditiveClassifier(schema.label_keys, dates)
        fitted._replace_fit(model, schema, classes, domain)
        return fitted

    def _replace_fit(
        self, model: AdditiveModel, schema: Schema, classes: Array | None, domain: TrainingDomain
    ) -> None:
        with self._refitting() as draft:
            draft._take(model, schema, classes, domain)

    def _take(
        self, model: AdditiveModel, schema: Schema, classes: Array | None, domain: TrainingDomain
    ) -> None:
        """Set the attributes that follow from a model, whether fitted, loaded or unpickled."""
        outputs = 1 if classes is None or len(classes) == 2 else len(classes)
        losses = list(REGRESSION_LOSSES) if classes is None else [CrossEntropy.name]
        agree("the additive model and the table", len(model.columns), len(schema.keys))
        agree("the additive model and the target", model.intercept.shape, (outputs,))
        agree("the additive model and its loss", model.loss in losses)
        self.model_ = model
        self._schema = schema
        self._domain = domain
        if classes is not None:
            self.classes_ = classes
        self.intercept_ = model.intercept if outputs > 1 else float(model.intercept[0])
        base = model.mean(model.intercept[None])[0]
        self.base_ = float(base) if classes is None else base
        self.noise_ = model.noise
        self.deviations_ = {
            key: np.array(each) if outputs > 1 else each[0]
            for key, each in deviations(model, schema.keys).items()
        }
        tables = []
        for c, j in enumerate(schema.labels):
            column = model.columns[j]
            effects = column.effects(schema.days_of(c))
            tables.append(quantify(schema, c, effects, column.tables[0][-1]))
        self.quantifications_ = by_name(tables)

    def _describe(self) -> Content:
        return {
            "format": FORMAT,
            "version": VERSION,
            "method": "additive",
            "columns": describe_schema(self._schema),
            "classes": self._classes,
            "additive": self.model_.plain(),
            "domain": asdict(self._domain),
        }

    def _rebuild(self, content: Content) -> None:
        content = storage.upgraded(content)
        schema = rebuild_schema(content["columns"])
        model = AdditiveModel.from_plain(content["additive"], *shape_of(schema))
        domain = TrainingDomain(**content["domain"])
        agree("the labels and their notes", len(domain.unseen), len(schema.labels))
        self._take(model, schema, content["classes"], domain)

    @property
    def _classes(self) -> Array | None:
        return getattr(self, "classes_", None)

    @property
    def _loss(self) -> type[Likelihood]:
        return REGRESSION_LOSSES.get(self.model_.loss, CrossEntropy)

    def _mean(self, x: Mixed) -> Array:
        predictions = self.model_.predict(x)
        return predictions[:, None] if self._classes is None else predictions

    def _transform(self, X: Any) -> Array:
        x = self._schema.read(X)
        return np.hstack([column.share(x) for column in self.model_.columns])

    def _names_out(self, names: list[str]) -> list[str]:
        if len(self.model_.intercept) == 1:
            return names
        return [f"{name}_{each}" for name in names for each in self.classes_]

    def effects(self, column: Key, reference: Any = None, level: float = 0.9) -> Effects:
        """What each category, or each value of a number, is worth, with bounds at this level.

        Effects are against the column's average, or against the category or value `reference`.
        With a link they are factors: on the mean, or on the odds of each class.
        """
        self._require_fit()
        j = position_in(self._schema, column)
        return tariff_effects(self.model_, self._schema, self._classes, j, reference, level)

    def averaged_effects(
        self, X: Any, column: Key, sample_weight: Any = None, level: float = 0.9
    ) -> Effects:
        """As LEE's `effects`, to compare with them: for classes, differences in probability."""
        self._require_fit()
        j = position_in(self._schema, column)
        k = self.model_.columns[j].terms[0].size
        x = rows_to_average(*read_rows(self._schema, X, sample_weight), k)
        return averaged_effects(self.model_, self._schema, self._classes, j, x, level)

    def summary(self) -> Summary:
        """Each tau and the noise, their shares of the variance, and each number's slope.

        It prints as tables. `summary().tables` holds them as dicts of columns.
        """
        self._require_fit()
        return summary(type(self).__name__, self.model_, self._schema.keys, self._classes)


class AdditiveRegressor(Additive, Regressor):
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
        For each column of five categories or more, tau: the standard deviation of its effects, on
        the link's scale. Where `groups` is no column, its tau is under "groups".
    noise_ : float
        The standard deviation of the residuals for squared error. Otherwise the square root of the
        dispersion: 1 for pure Poisson counts, and the coefficient of variation for amounts.

    Examples
    --------
    >>> X = {"town": ["Bari", "Pisa"] * 20, "plan": ["basic"] * 20 + ["full"] * 20}
    >>> model = AdditiveRegressor().fit(X, [1, 3] * 10 + [11, 13] * 10)
    >>> round(model.base_, 3), model.effects("plan", reference="basic").values.round(3).tolist()
    (7.0, [0.0, 10.0])
    """

    def __init__(self, loss: str = "squared", categorical: Any = None, dates: Any = None) -> None:
        self.loss = loss
        self.categorical = categorical
        self.dates = dates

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
        which widens the bounds. A prediction is for a new group: the mean over all groups.
        """
        one_of("loss", self.loss, tuple(REGRESSION_LOSSES))
        self._learn(REGRESSION_LOSSES[self.loss], X, y, sample_weight, exposure, groups)
        return self


class AdditiveClassifier(Additive, Classifier):
    """The additive model of log odds. It has the options of `AdditiveRegressor`, but for `loss`.

    Of two classes it models the second. With more it is a multinomial logit: each class has a sum
    of its own, and the probabilities are their softmax.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of `predict_proba`'s columns.
    base_ : array
        Their probabilities, for a row with every effect at its average, and in a typical group.

    Examples
    --------
    >>> X, y = {"pet": ["cat", "dog"] * 50}, ["purrs", "barks"] * 50
    >>> AdditiveClassifier().fit(X, y).predict({"pet": ["dog"]}).tolist()
    ['barks']
    """

    def __init__(self, categorical: Any = None, dates: Any = None) -> None:
        self.categorical = categorical
        self.dates = dates

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        exposure: Any = None,
        groups: Any = None,
    ) -> "AdditiveClassifier":
        """Learn from the table X and the classes y, which take no exposure."""
        self._learn(CrossEntropy, X, y, sample_weight, exposure, groups)
        return self
