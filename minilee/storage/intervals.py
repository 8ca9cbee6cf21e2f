"""The intervals of a model that was saved in format version 1 or 2. It keeps those that it had.

    variance = variance_network ** trust * (level * mean ** power + what is not known about C)

`variance_network` is a small second network. A quantile of that variance is stretched by `widths`.
"""

from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Any

import numpy as np

from ..core import Mixed
from ..core.arrays import Array

SCORES = [NormalDist().inv_cdf((1 + level) / 2) for level in (0.5, 0.8, 0.9, 0.95, 0.99)]
FEW = 20  # the counts of a smaller mean are added up one by one


@dataclass
class Noise:
    """It answers what `Intervals` does. `predicted` is a `Predictions`."""

    level: float
    power: int = 0
    shape: str = "normal"  # in SHAPES
    checked: bool = True  # False if it rests on the training error
    variance_network: Any = None  # a Predictor
    trust: float = 0.0
    # Half of each interval in deviations, at the levels of SCORES: for seen labels, and unseen.
    widths: Array = field(default_factory=lambda: np.array([SCORES, SCORES]))

    def deviation(self, predicted: Any) -> Array:
        if self.shape == "normal":
            return np.sqrt(self._stretched(predicted, 0.9))
        return np.sqrt(np.add(*self._parts(predicted)))

    def interval(self, predicted: Any, level: float) -> Array:
        z = NormalDist().inv_cdf((1 + level) / 2)
        variance = self._stretched(predicted, level)
        ends = [SHAPES[self.shape](predicted.mean, variance, end) for end in (-z, z)]
        return np.column_stack(ends)

    def _parts(self, predicted: Any) -> tuple[Array, Array]:
        """The variance of y around its true mean, and that of the prediction."""
        noise = self.level * predicted.mean**self.power
        x = predicted.x
        if self.variance_network is None:
            return noise, predicted.variance
        mean = np.log(np.maximum(predicted.mean, 1e-30)) if self.power else predicted.mean
        given = Mixed(x.codes, np.column_stack([x.numbers, mean]))
        factor = self.variance_network.mean(given)[:, 0] ** self.trust
        return factor * noise, np.where(predicted.unseen, 1, factor) * predicted.variance

    def _stretched(self, predicted: Any, level: float) -> Array:
        inside = float(np.clip(NormalDist().inv_cdf((1 + level) / 2), SCORES[0], SCORES[-1]))
        seen, unseen = (np.interp(inside, SCORES, each) / inside for each in self.widths)
        return np.add(*self._parts(predicted)) * np.where(predicted.unseen, unseen, seen) ** 2


# Quantiles of y, given its mean and variance. z is the normal score of the probability.


def normal(mean: Array, variance: Array, z: float) -> Array:
    return mean + z * np.sqrt(variance)


def gamma(mean: Array, variance: Array, z: float) -> Array:
    """Wilson and Hilferty (1931): the cube root of a gamma variable is nearly normal."""
    c = np.minimum(variance / np.maximum(9 * mean**2, 1e-300), 1)
    return mean * np.maximum(1 - c + z * np.sqrt(c), 0) ** 3


def counts(mean: Array, variance: Array, z: float) -> Array:
    """The negative binomial, which is a Poisson if the variance is no more than the mean."""
    variance = np.maximum(variance, mean * (1 + 1e-6))
    wanted = NormalDist().cdf(z)
    quantile = np.round(gamma(mean, variance, z))
    rows: Array = np.flatnonzero((mean > 0) & (mean < FEW))
    q: Array = 1 - mean[rows] / variance[rows]
    r = mean[rows] * (1 - q) / q
    below = chance = np.exp(r * np.log1p(-q))
    for count in range(25 * FEW):
        short = below < wanted
        quantile[rows[~short]] = count
        rows, q, r, below, chance = (each[short] for each in (rows, q, r, below, chance))
        if not len(rows):
            break
        chance = chance * q * (r + count) / (count + 1)
        below = below + chance
    return quantile


SHAPES = {"normal": normal, "gamma": gamma, "counts": counts}
