"""The networks hold a date's trend at its last value. If it was steady, the predictor goes on."""

from dataclasses import replace

import numpy as np

from ...core import Mixed
from ...core.arrays import Array
from ..common.effects import drawn
from ..common.trend import checkpoints, steady_slopes, trust
from .predictor import Predictor

ROWS = 200  # that each level is the mean of


def with_trends(predictor: Predictor, x: Mixed) -> Predictor:
    """The predictor, with the slope that each date column's trend has among the training rows."""
    spans = predictor.features.spans
    if not len(spans):
        return predictor
    x = x[drawn(len(x), None, ROWS, np.random.default_rng(0))]
    slopes = []
    for d, (first, last) in enumerate(spans):
        slopes.append(np.zeros(predictor.outputs))
        if trust(first, last) > 0:
            days = checkpoints(first, last)
            levels = np.array([_level(predictor, x, d, day) for day in days])
            slopes[d] = trust(first, last) * steady_slopes(days, levels)
    return replace(predictor, slopes=slopes)


def _level(predictor: Predictor, x: Mixed, d: int, day: float) -> Array:
    """The mean link of the rows with date d's trend at this day. Each keeps its own season."""
    features = predictor.features
    moved = Mixed(x.codes, x.numbers.copy())
    moved.numbers[:, d - len(features.spans)] = day
    given = features.apply(x)
    trend = features.trend_of(d)
    given.numbers[:, trend] = features.apply(moved).numbers[:, trend]
    link = predictor.loss.output(predictor.mean_given(given)).mean(axis=0)
    return link if len(link) == 1 else link - link.mean()  # only classes' differences count
