"""The intervals of new rows, of which some have an unseen label or a column's first gap.

Held-out rows can only vouch for rows like themselves. Any other row is completed with each of the
stand-ins (see `common.stand_ins`). Each completed row has a prediction and noise around it, and
the interval is read from all of those outcomes together.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...evaluation.conformal import FEWEST
from ...evaluation.verdicts import student_t
from ..common.effects import normal_quantile
from ..common.stand_ins import averaged, completed, has_gap, in_batches
from .intervals import Intervals
from .model import Model
from .predictor import Predictions, label_stand_ins

OUTCOMES = 2**21  # in memory at a time
WITH_VARIANCE = 6  # of a row's completions. It costs eight times a mean, and differs less
WIDEST = 3.0  # times the spread of the seen categories. Of two or three, t has hardly a limit


class NewRows:
    """All is in the networks' units."""

    def __init__(self, model: Model, x: Mixed, offset: Array | None) -> None:
        self.model = model
        self.x = x
        self.exposure = np.ones(len(x)) if offset is None else np.exp(offset)
        predictor = model.predictor
        self.mean = averaged(predictor.mean, x, model.domain.stand_ins)[:, 0] * self.exposure
        filled = Mixed(x.codes, np.nan_to_num(x.numbers))  # outcomes alone serve a row with a gap
        variance = predictor.variance(filled) * self.exposure**2
        self.predicted = Predictions(model.as_calibrated(filled), self.mean, variance)
        self.vouched = _vouched(model, x)

    def interval(self, level: float) -> Array:
        intervals = self.model.intervals
        assert intervals is not None
        ends = intervals.interval(self.predicted, level)
        tails = [(1 - level) / 2, (1 + level) / 2]
        for rows, outcomes in self._outcomes(level):
            assert isinstance(intervals, Intervals)
            theirs = np.quantile(outcomes, tails, axis=1).T
            share = self.vouched[rows, None]
            ends[rows] = intervals.possible(share * ends[rows] + (1 - share) * theirs)
        return ends

    def deviation(self) -> Array:
        assert self.model.intervals is not None
        deviations = self.model.intervals.deviation(self.predicted)
        for rows, outcomes in self._outcomes(0.9):
            errors = outcomes - self.mean[rows, None]
            if self.model.predictor.loss.multiplies:
                theirs = np.sqrt(np.mean(errors**2, axis=1))
            else:  # as for other rows, 1.645 of it cover 90%
                theirs = np.quantile(np.abs(errors), 0.9, axis=1) / normal_quantile(0.9)
            share = self.vouched[rows]
            deviations[rows] = share * deviations[rows] + (1 - share) * theirs
        return deviations

    def _outcomes(self, level: float) -> Iterator[tuple[Codes, Array]]:
        """A few rows at a time, each with equally likely values of y: (rows, outcomes)."""
        if np.all(self.vouched == 1):
            return
        model = self.model
        numbers = model.domain.stand_ins
        assert numbers is not None and isinstance(model.intervals, Intervals)
        network = model.predictor.members[0].network
        rng = np.random.default_rng(0)
        codes = label_stand_ins(network, self.x.codes.shape[1], len(numbers), rng)
        stand_ins = Mixed(codes, numbers)
        scores = model.intervals.even_scores(min(math.ceil(4 / (1 - level)), 4000))

        for rows in in_batches(self.vouched < 1, OUTCOMES // (len(stand_ins) * len(scores))):
            x = completed(self.x[rows], stand_ins)
            means = model.predictor.mean(x).reshape(len(stand_ins), len(rows))
            means = self._widened(means, rows, level) * self.exposure[rows]
            variances = model.predictor.variance(x[: WITH_VARIANCE * len(rows)])
            average = sum(variances.reshape(WITH_VARIANCE, -1)) / WITH_VARIANCE
            variance = np.tile(average * self.exposure[rows] ** 2, len(stand_ins))
            predicted = Predictions(model.as_calibrated(x), means.ravel(), variance)
            scales = model.intervals.scale(predicted)
            outcomes = means.T[..., None] + scales.reshape(means.shape).T[..., None] * scores
            yield rows, outcomes.reshape(len(rows), -1)

    def _widened(self, means: Array, rows: Codes, level: float) -> Array:
        """A new category can lie beyond the k that were seen. Student's t says by how much."""
        stretch = np.ones(len(rows))
        for categories, codes in zip(self.model.schema.categories, self.x.codes.T, strict=True):
            k = max(len(categories), 2)
            t = student_t(k - 1, (1 + level) / 2) * math.sqrt((k + 1) / (k - 1))
            unseen = codes[rows] < 0
            stretch[unseen] = np.maximum(stretch[unseen], t / max(normal_quantile(level), 1e-4))
        loss = self.model.predictor.loss
        link = loss.output(means)
        centre = sum(link) / len(link)
        return loss.mean(centre + np.minimum(stretch, WIDEST) * (link - centre))


def _vouched(model: Model, x: Mixed) -> Array:
    """For each row, from 0 to 1: how far the held-out rows' own scores set its interval."""
    shares = np.ones(len(x))
    if model.domain.stand_ins is None or not isinstance(model.intervals, Intervals):
        return shares
    scores = model.intervals.scores
    for c, unseen in enumerate(model.domain.unseen):
        share = 0.0
        if scores is not None:  # fully, once twice FEWEST of them had such a label, or all did
            share = float(np.clip(unseen * len(scores.values) / FEWEST - 1, unseen, 1))
        if model.schema.labels[c] not in dict(model.schema.dates):  # a calendar speaks for a date
            shares[x.codes[:, c] < 0] *= share
    shares[has_gap(x)] = 0
    return shares
