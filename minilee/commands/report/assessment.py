"""The network, the additive model and a constant, on rows that they never saw.

The model's own `held_out_` will not do: those rows chose its training length and scaled its
intervals, so they flatter both. Everything here is measured from its public predictions.
"""

from typing import Any

import numpy as np

from ...core import CrossEntropy, Likelihood
from ...core.arrays import Array, Codes
from ...core.target import Target
from ...evaluation.losses import REGRESSION_LOSSES, constant_mean, row_losses
from ...evaluation.verdicts import beats, sure_among
from ...methods.common.importance import rises_by_row
from ...methods.common.supervised import class_codes
from ...tables.labels import as_label
from ...tables.warning import collected
from ..roles.training import Rows
from .wording import named

NETWORK, ADDITIVE, CONSTANT = "network", "additive model", "constant"
SHUFFLES = 2  # of each column. More would cost seconds, and the test rows' own luck would remain


def predictions_of(model: Any, rows: Rows) -> Array:
    """(rows, outputs)."""
    if hasattr(model, "classes_"):
        return model.predict_proba(rows.X)
    return model.predict(rows.X, exposure=rows.exposure)[:, None]


class Assessment:
    """The record of a network, of its additive model if it has one, and of a constant.

    `units` gives each test row's group or original, or is None. A test row of a class that training
    lacks is a miss, and stays out of the log loss.
    """

    def __init__(self, model: Any, train: Rows, test: Rows, units: Codes | None) -> None:
        self.model = model
        self.test = test
        self.trained_on = len(train)
        self.units = np.arange(len(test)) if units is None else units
        self.weights = np.ones(len(test)) if test.weights is None else test.weights
        self.of_classes = hasattr(model, "classes_")
        self.kind: type[Likelihood] = CrossEntropy
        self.rarer: int | None = None  # of two classes, the one to speak of: fraud, not its absence
        if self.of_classes:
            self.y = class_codes(model.classes_, test.y, len(test))[0]
            y_train = class_codes(model.classes_, train.y, len(train))[0]
            self.known = np.flatnonzero(self.y >= 0)
            if len(model.classes_) == 2:
                self.rarer = int(np.average(y_train, weights=train.weights) <= 0.5)
        else:
            self.kind = REGRESSION_LOSSES[model.loss]
            self.y = test.y
            y_train = train.y
            self.known = np.arange(len(test))
        if not len(self.known):
            raise ValueError(
                f"no test row has a class that training has ({as_label(test.y[0])!r}, where "
                f"training has {as_label(model.classes_[0])!r}): spell them alike, or test others"
            )
        self.varies = bool(np.ptp(self.y[self.known]))  # rows with one target can show nothing

        self.predictions = {NETWORK: predictions_of(model, test)}
        if model.additive_ is not None:
            with collected():  # the network has warned of the same
                self.predictions[ADDITIVE] = predictions_of(model.additive_, test)
        offset = None if train.exposure is None else np.log(train.exposure)
        outputs = self.predictions[NETWORK].shape[1]
        constant = constant_mean(self.kind, Target(y_train, train.weights, offset), outputs)
        exposure = np.ones(len(test)) if test.exposure is None else test.exposure
        self.predictions[CONSTANT] = np.outer(exposure, constant)

        target = Target(self.y, self.weights)[self.known]
        self.losses = {
            name: row_losses(self.kind, predicted[self.known], target)
            for name, predicted in self.predictions.items()
        }

    def class_name(self, code: int) -> str:
        return f"class {named(as_label(self.model.classes_[code]))}"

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

    def network_pays(self) -> bool:
        return self.beats(NETWORK, ADDITIVE) and self.beats(NETWORK, CONSTANT)

    def best_model(self) -> str | None:
        """Of the models that beat a constant, the one with the lower loss. Headlines follow it."""
        useful = [name for name in (NETWORK, ADDITIVE) if self.beats(name, CONSTANT)]
        return min(useful, key=self.loss, default=None)

    def importance(self) -> tuple[dict[str, float], list[str]]:
        """The best model's rise in the loss for each column; and those whose rise is clear.

        Both start with the largest.
        """
        name = self.best_model()
        if name is None:
            return {}, []
        test = self.test[self.known]
        model = self.model if name == NETWORK else self.model.additive_
        with collected():
            rows, by_row = rises_by_row(
                model, test.X, test.y, test.weights, test.exposure, SHUFFLES
            )
        units = self.units[self.known][rows]
        ranking = sorted(test.X, key=lambda column: -by_row[column].mean())
        none = np.zeros(len(rows))
        clear = [a for a in ranking if beats(none, by_row[a], units, sure_among(len(ranking)))]
        return {column: float(by_row[column].mean()) for column in ranking}, clear
