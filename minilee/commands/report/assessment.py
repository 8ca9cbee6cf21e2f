"""The network, the additive model and a constant, on rows that they never saw.

The model's own `held_out_` will not do: those rows chose its training length and scaled its
intervals, so they flatter both. Everything here is measured from its public predictions.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from ...core import SSE, CrossEntropy, Gamma, Likelihood, Poisson
from ...core.arrays import Array, Codes
from ...core.target import Target
from ...evaluation.losses import row_losses
from ...evaluation.verdicts import SURE, beats, standard_error, student_t
from ...tables.labels import as_label
from ...tables.warning import collected
from ...util.names import display
from ..roles.training import Rows

LOSSES = {kind.name: kind for kind in (SSE, Poisson, Gamma)}
NETWORK, ADDITIVE, CONSTANT = "network", "additive model", "constant"
LEVEL = 0.9  # of the intervals
MOST_SHUFFLED = 20_000  # rows, for each column's importance


@dataclass
class Band:
    """Some test rows. The model promised that a share of them would be hits: inside their
    interval, or of some class."""

    name: str
    rows: int
    promised: float
    hits: float
    error: float  # the standard error of `hits`, if the promise is true

    @property
    def tolerance(self) -> float:
        """A gap that nobody would mind: three points, or less for what is rare."""
        return min(0.03, 0.3 * min(self.promised, 1 - self.promised))

    def strays(self, among: int = 1) -> int:
        """-1 if the hits fall short of the promise, and 1 if they exceed it, by more than luck and
        the tolerance; otherwise 0. Luck does more `among` several bands (Bonferroni)."""
        gap, luck = self.hits - self.promised, NormalDist().inv_cdf(sure_among(among)) * self.error
        return int(np.sign(gap)) if abs(gap) > max(luck, self.tolerance) else 0


def sure_among(tests: int) -> float:
    """The confidence for each of so many claims, if all together are to be as sure as one."""
    return 1 - (1 - SURE) / tests


def rarer_class(classes: Array, train: Rows) -> int | None:
    """Of two classes, the one to speak of: fraud, and not its absence."""
    if len(classes) != 2:
        return None
    return int(np.average(_codes(classes, train.y), weights=train.weights) <= 0.5)


def _codes(classes: Array, y: Array) -> Codes:
    """Each row's place among the classes, or -1."""
    index = {as_label(each): code for code, each in enumerate(classes)}
    return np.array([index.get(as_label(each), -1) for each in y])


class Assessment:
    """The record of a network, of its additive model if it has one, and of a constant.

    `units` gives each test row's group or original, or is None. A test row of a class that training
    lacks is a miss, and stays out of the log loss.
    """

    def __init__(self, model: Any, train: Rows, test: Rows, units: Codes | None) -> None:
        self.model, self.test, self.trained_on = model, test, len(train)
        self.units = np.arange(len(test)) if units is None else units
        self.weights = np.ones(len(test)) if test.weights is None else test.weights
        self.of_classes = hasattr(model, "classes_")
        self.kind: type[Likelihood] = CrossEntropy if self.of_classes else LOSSES[model.loss]
        self.y = _codes(model.classes_, test.y) if self.of_classes else test.y
        self.rarer = rarer_class(model.classes_, train) if self.of_classes else None
        self.known = np.flatnonzero((self.y >= 0) | (not self.of_classes))
        if not len(self.known):
            raise ValueError(
                f"no test row has a class that training has ({as_label(test.y[0])!r}, where "
                f"training has {as_label(model.classes_[0])!r}): spell them alike, or test others"
            )
        self.varies = bool(np.ptp(self.y[self.known]))  # rows with one target can show nothing
        self.predictions = {NETWORK: self._predict(model, test)}  # each is (rows, outputs)
        if model.additive_ is not None:
            with collected():  # the network has warned of the same
                self.predictions[ADDITIVE] = self._predict(model.additive_, test)
        self.predictions[CONSTANT] = self._constant(train)
        self.losses = {
            name: self._losses(each[self.known], self.known)
            for name, each in self.predictions.items()
        }

    def _predict(self, model: Any, rows: Rows) -> Array:
        if self.of_classes:
            return model.predict_proba(rows.X)
        return model.predict(rows.X, exposure=rows.exposure)[:, None]

    def _constant(self, train: Rows) -> Array:
        """Each class's share, the mean, or the mean rate times each test row's exposure."""
        if self.of_classes:
            shares = np.bincount(_codes(self.model.classes_, train.y), train.weights)
            return np.tile(shares / shares.sum(), (len(self.test), 1))
        offset = None if train.exposure is None else np.log(train.exposure)
        mean = self.kind().mean(self.kind().best_constant(Target(train.y, train.weights, offset)))
        exposure = self.test.exposure
        return np.outer(np.ones(len(self.test)) if exposure is None else exposure, mean)

    def _losses(self, predicted: Array, rows: Codes) -> Array:
        return row_losses(self.kind, predicted, Target(self.y[rows], self.weights[rows]))

    def loss(self, name: str) -> float:
        return float(self.losses[name].mean())

    def miss(self, name: str) -> float:
        """The mean absolute error, or the share of rows in a wrong class."""
        predicted = self.predictions[name]
        if self.of_classes:
            return float(np.average(predicted.argmax(axis=1) != self.y, weights=self.weights))
        return float(np.average(np.abs(predicted[:, 0] - self.y), weights=self.weights))

    def beats(self, name: str, rival: str) -> bool:
        if name not in self.losses or rival not in self.losses or not self.varies:
            return False
        return beats(self.losses[name], self.losses[rival], self.units[self.known])

    def best_model(self) -> str | None:
        """The one to ask: the network, or else the additive model, if it beats a constant."""
        return next((each for each in (NETWORK, ADDITIVE) if self.beats(each, CONSTANT)), None)

    def importance(self) -> dict[str, float]:
        """The columns whose shuffling clearly raises the loss, with each rise, largest first."""
        if (name := self.best_model()) is None:
            return {}
        model = self.model if name == NETWORK else self.model.additive_
        rng = np.random.default_rng(0)
        rows = rng.permutation(self.known)[:MOST_SHUFFLED]
        sample, before = self.test[rows], self._losses(self.predictions[name][rows], rows)
        donors, rises = rng.permutation(len(rows)), {}
        for column, values in sample.X.items():
            shuffled = replace(sample, X=sample.X | {column: values[donors]})
            with collected():
                after = self._losses(self._predict(model, shuffled), rows)
            if beats(before, after, self.units[rows], sure_among(len(sample.X))):
                rises[column] = float(np.mean(after - before))
        return dict(sorted(rises.items(), key=lambda each: -each[1]))

    def _forecasts(self) -> tuple[Array, Array]:
        """For each row, a number that the network gave, and what that should equal on average."""
        predicted = self.predictions[NETWORK]
        if not self.of_classes:
            return predicted[:, 0], self.y
        if self.rarer is not None:
            return predicted[:, self.rarer], self.y == self.rarer
        return predicted.max(axis=1), predicted.argmax(axis=1) == self.y

    def agreement(self) -> Array:
        """For up to ten groups of rows with like predictions: their mean, the mean of what
        happened, and how far luck may move that."""
        (predicted, observed), found = self._forecasts(), []
        order, count = np.argsort(predicted, kind="stable"), min(10, len(predicted) // 20)
        for rows in np.array_split(order, count) if count > 1 else []:
            shares = self.weights[rows] / self.weights[rows].mean()
            mean = np.mean(shares * observed[rows])
            error = standard_error(shares * (observed[rows] - mean), self.units[rows])
            found.append(
                (np.mean(shares * predicted[rows]), mean, student_t(len(rows) - 1) * error)
            )
        return np.array(found)

    def bands(self) -> list[Band]:
        """All test rows, and then parts: a promise can hold on average and fail in places."""
        (predicted, hit), test = self._forecasts(), self.test
        promised, everything = predicted, np.arange(len(test))
        if not self.of_classes:
            low, high = self.model.predict_interval(test.X, LEVEL, exposure=test.exposure).T
            promised, hit = np.full(len(test), LEVEL), (low <= test.y) & (test.y <= high)
        parts = {"all test rows": everything}
        if len(test) >= 60:
            names = (f"the {each} third of predictions" for each in ("lowest", "middle", "highest"))
            thirds = np.array_split(np.argsort(predicted, kind="stable"), 3)
            parts.update(zip(names, thirds, strict=True))
        unseen = np.any([np.zeros(len(test), bool), *self.model.unseen(test.X).values()], axis=0)
        if 20 <= unseen.sum() < len(test):
            parts["rows with an unseen label"] = everything[unseen]
        bands = [self._band(name, promised, hit, rows) for name, rows in parts.items()]
        if self.of_classes and 2 < len(self.model.classes_) <= 10:
            for code, label in enumerate(self.model.classes_):
                name = f"class {display(as_label(label))}"
                given = self.predictions[NETWORK][:, code]
                bands.append(self._band(name, given, self.y == code, everything))
        return bands

    def _band(self, name: str, promised: Array, hit: Array, rows: Codes) -> Band:
        promised, hit, weights = promised[rows], hit[rows], self.weights[rows]
        shares = weights / weights.sum()
        error = np.sqrt(shares**2 @ (promised * (1 - promised)))
        if self.units.max() + 1 < len(self.units):  # rows of one unit share their luck
            error = max(
                error, standard_error(len(rows) * shares * (hit - promised), self.units[rows])
            )
        return Band(name, len(rows), float(shares @ promised), float(shares @ hit), float(error))
