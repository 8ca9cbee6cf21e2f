"""How far y falls from its prediction: a scale for each row, times conformal scores.

    scale = factor * sqrt(dispersion * prediction ** power + what is not known about C)

The factor comes from the variance model: an additive model of the size of the errors. Its prior
makes it constant where the noise is.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from ...core import Mixed
from ...core.arrays import Array
from ...core.target import Target
from ...evaluation.conformal import Scores, scores_needed, upper_quantile
from ...tables.warning import warn
from ..additive.fitted import AdditiveModel
from ..additive.tariff import fit_variance
from ..common.supervised import Sample
from .checking import Check, Plan, some_of
from .predictor import Predictions

MOST_ROWS = 20_000  # to fit a variance model to


@dataclass
class Intervals:
    dispersion: float
    power: int
    positive: bool  # y is never below 0
    whole: bool  # y is a count
    scores: Scores | None = None  # None if nothing was held out
    variance_model: AdditiveModel | None = None
    deviations: tuple[float, ...] = (1.0, 1.0)  # of y, in scales: for seen labels, and for unseen

    @classmethod
    def of_likelihood(cls, rows: Sample, dispersion: float) -> "Intervals":
        kind = rows.kind
        y = rows.y.values
        whole = kind.power == 1 and rows.y_scale.deviation == 1 and not np.any(y % 1)
        return cls(dispersion, kind.power, kind.multiplies, bool(whole))

    @property
    def checked(self) -> bool:
        return self.scores is not None

    def scale(self, predicted: Predictions) -> Array:
        scale = np.sqrt(self.dispersion * predicted.mean**self.power + predicted.variance)
        if self.variance_model is None:
            return scale
        return scale * _factor(self.variance_model, _with_prediction(predicted, self.positive))

    def deviation(self, predicted: Predictions) -> Array:
        return self.scale(predicted) * np.take(self.deviations, predicted.unseen)

    def interval(self, predicted: Predictions, level: float) -> Array:
        tail = (1 - level) / 2
        scores = self.scores
        if scores is not None and len(scores.values) >= scores_needed(tail):
            ends = scores.ends(predicted.mean, predicted.unseen, tail)
        else:
            z = NormalDist().inv_cdf(tail) * np.take(self.deviations, predicted.unseen)
            ends = np.column_stack([z, -z])
            if scores is not None:  # no narrower than at a level for which they are enough
                ends = ends.clip([-np.inf, scores.values.max()], [scores.values.min(), np.inf])
                warn(
                    f"{len(scores.values):,} held-out rows are too few to check a level of "
                    f"{level:g}, so the interval can be far too small: ask for a lower level"
                )
        return self.possible(predicted.mean[:, None] + self.scale(predicted)[:, None] * ends)

    def possible(self, ends: Array) -> Array:
        """The nearest values that y can take."""
        ends = np.maximum(ends, 0) if self.positive else ends
        return np.round(ends) if self.whole else ends

    def even_scores(self, count: int) -> Array:
        """So many equally likely scores of a row whose labels are known."""
        shares = (np.arange(count) + 0.5) / count
        if self.scores is None:
            return np.array([NormalDist().inv_cdf(share) for share in shares])
        return self.scores.quantiles(self.scores.alike(unseen=False), shares)


def calibrate(check: Check, plan: Plan) -> Intervals:
    """Held-out rows give the scores. A fold's scale is fitted to its other rows, or it would
    flatter them. New rows get the first fold's scale, and the scores of all."""
    scales, parts = [], []
    for fold, predictor in zip(check.folds, check.predictors[plan], strict=True):
        kept = fold.kept[some_of(len(fold.kept), MOST_ROWS)]
        predicted = fold.predictions(predictor, kept)
        scale = Intervals.of_likelihood(fold.kept, dispersion(kept, predicted))
        scale.variance_model = _variance_model(scale, kept, predicted)
        scales.append(scale)
        held = fold.held[some_of(len(fold.held))]
        parts.append(scores_of(scale, held, fold.predictions(predictor, held)))
    scores = Scores.joined(parts)
    deviations = tuple(_deviation(scales[0], scores, scores.alike(new)) for new in (False, True))
    return replace(scales[0], scores=scores, deviations=deviations)


def _variance_model(intervals: Intervals, rows: Sample, predicted: Predictions) -> AdditiveModel:
    size = np.abs(scores_of(intervals, rows, predicted).values)
    size = np.minimum(size, np.quantile(size, 0.995))  # or one wild row would rule
    target = Target(size / (size.mean() or 1) + 0.01, rows.y.weights)  # a gamma loss takes no zero
    sizes = [len(each) for each in rows.schema.categories]
    return fit_variance(_with_prediction(predicted, intervals.positive), target, sizes)


def scores_of(intervals: Intervals, rows: Sample, predicted: Predictions) -> Scores:
    y = rows.y
    values = (y.values - predicted.mean) / np.maximum(intervals.scale(predicted), 1e-150)
    weights = np.ones(len(y)) if y.weights is None else y.weights
    at_zero = intervals.positive & (y.values == 0)
    return Scores(values, weights, predicted.mean, predicted.unseen, at_zero)


def _deviation(intervals: Intervals, scores: Scores, rows: Array) -> float:
    """Of these scores. With squared error, 1.645 of it cover 90%, as they would for a normal."""
    values = scores.values[rows]
    weights = scores.weights[rows]
    if not intervals.positive:
        return upper_quantile(np.abs(values), weights, 0.1) / 1.645
    weights = weights * (scores.predictions[rows] + 1e-300 if intervals.power == 1 else 1)
    return float(np.sqrt(np.average(values**2, weights=weights)))


def dispersion(rows: Sample, predicted: Predictions, added: Array | float = 0.0) -> float:
    """The mean of squared error over prediction ** power.

    For counts it is the ratio of the two sums, or one event where hardly any was due would rule.
    """
    y = rows.y
    unit = predicted.mean**rows.kind.power + 1e-300
    squares = (y.values - predicted.mean) ** 2 + added
    return float(y.mean(squares) / y.mean(unit) if rows.kind.power == 1 else y.mean(squares / unit))


def _with_prediction(predicted: Predictions, positive: bool) -> Mixed:
    """The variance model sees a row's columns and its prediction."""
    mean = np.log(np.maximum(predicted.mean, 1e-30)) if positive else predicted.mean
    return Mixed(predicted.x.codes, np.column_stack([predicted.x.numbers, mean]))


def _factor(variance_model: AdditiveModel, x: Mixed) -> Array:
    return np.exp(variance_model.link(x)[:, 0])
