"""Whether the network keeps its promises: intervals that cover, or true probabilities."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ...core.arrays import Array, Codes
from ...evaluation.verdicts import standard_error, student_t, sure_among
from .assessment import NETWORK, Assessment

LEVEL = 0.9  # of the intervals
FEWEST_ROWS = 20  # in a part of the test rows. Fewer could show nothing
MOST_GROUPS = 10  # dots in the picture of predictions against outcomes


@dataclass
class Band:
    """Some test rows. The model promised that a share of them would be hits: inside their
    interval, or of some class."""

    name: str
    rows: int
    promised: float
    hits: float
    error: float  # the standard error of `hits`, if the promise is true
    is_class: bool = False  # whether it is all test rows, and about the class in its name

    @property
    def tolerance(self) -> float:
        """A gap that nobody would mind: three points, or less for what is rare."""
        return min(0.03, 0.3 * min(self.promised, 1 - self.promised))

    def strays(self, among: int = 1) -> int:
        """-1 if the hits fall short of the promise, and 1 if they exceed it, by more than luck and
        the tolerance; otherwise 0. Luck does more `among` several bands."""
        gap = self.hits - self.promised
        luck = NormalDist().inv_cdf(sure_among(among)) * self.error
        return int(np.sign(gap)) if abs(gap) > max(luck, self.tolerance) else 0


def _forecasts(test: Assessment) -> tuple[Array, Array]:
    """For each row, a number that the network gave, and what that should equal on average."""
    predicted = test.predictions[NETWORK]
    if not test.of_classes:
        return predicted[:, 0], test.y
    if test.rarer is not None:
        return predicted[:, test.rarer], test.y == test.rarer
    return predicted.max(axis=1), predicted.argmax(axis=1) == test.y


def agreement(test: Assessment) -> Array:
    """For groups of rows with like predictions: their mean, the mean of what happened, and how far
    luck may move that."""
    predicted, observed = _forecasts(test)
    count = min(MOST_GROUPS, len(predicted) // FEWEST_ROWS)
    if count < 2:
        return np.empty((0, 3))
    groups = []
    for rows in np.array_split(np.argsort(predicted, kind="stable"), count):
        shares = test.weights[rows] / test.weights[rows].mean()
        mean = np.mean(shares * observed[rows])
        error = standard_error(shares * (observed[rows] - mean), test.units[rows])
        groups.append((np.mean(shares * predicted[rows]), mean, student_t(len(rows) - 1) * error))
    return np.array(groups)


def bands_of(test: Assessment) -> list[Band]:
    """All test rows, and then parts: a promise can hold on average and fail in places."""
    rows = test.test
    predicted, hit = _forecasts(test)
    promised = predicted
    if not test.of_classes:
        low, high = test.model.predict_interval(rows.X, LEVEL, exposure=rows.exposure).T
        promised = np.full(len(rows), LEVEL)
        hit = (low <= rows.y) & (rows.y <= high)

    everything = np.arange(len(rows))
    parts = {"all test rows": everything}
    if len(rows) >= 3 * FEWEST_ROWS:
        thirds = np.array_split(np.argsort(predicted, kind="stable"), 3)
        for which, third in zip(("lowest", "middle", "highest"), thirds, strict=True):
            parts[f"the {which} third of predictions"] = third
    unseen = np.any([np.zeros(len(rows), bool), *test.model.unseen(rows.X).values()], axis=0)
    if FEWEST_ROWS <= unseen.sum() < len(rows):
        parts["rows with an unseen label"] = everything[unseen]
    bands = [_band(test, name, promised, hit, part) for name, part in parts.items()]

    if test.of_classes and test.rarer is None:
        for code, given in enumerate(test.predictions[NETWORK].T):
            bands.append(_band(test, test.class_name(code), given, test.y == code, everything))
            bands[-1].is_class = True
    return bands


def _band(test: Assessment, name: str, promised: Array, hit: Array, rows: Codes) -> Band:
    promised = promised[rows]
    hit = hit[rows]
    shares = test.weights[rows] / test.weights[rows].sum()
    error = np.sqrt(shares**2 @ (promised * (1 - promised)))
    if test.units.max() + 1 < len(test.units):  # rows of one unit share their luck
        error = max(error, standard_error(len(rows) * shares * (hit - promised), test.units[rows]))
    # One row more or fewer is never a finding, however rare its class was said to be.
    error = max(error, shares.max())
    return Band(name, len(rows), float(shares @ promised), float(shares @ hit), float(error))
