"""`predict` and `score`, for every model of a target. A model only has to write `_mean`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...core import Likelihood, Mixed
from ...core.arrays import Array, Codes
from ...core.target import Target
from ...evaluation.losses import row_losses
from ...tables.containers import Key
from ...tables.labels import as_label
from ...tables.schema import Schema
from ...tables.targets import number_target
from ...tables.warning import collected, warn
from ...tables.weights import read_weights
from .domain import TrainingDomain
from .protocol import Method, r_squared
from .stand_ins import averaged
from .supervised import accepted_target, class_codes, read_offset


class RowsToScore(NamedTuple):
    schema: Schema
    x: Mixed
    weights: Array | None
    losses: Callable[[Mixed, Codes], Array]  # of any x, against the targets of these rows


class Predicting(Method):
    _domain: TrainingDomain

    @property
    def _loss(self) -> type[Likelihood]:
        """The one that the model was fitted with."""
        raise NotImplementedError

    def _mean(self, x: Mixed) -> Array:
        """(n, outputs): in the target's units for an exposure of 1, or each class's probability."""
        raise NotImplementedError

    def _known_target(self, y: Any, n: int) -> Array:
        """New rows' target: numbers that the loss accepts, or the codes of classes."""
        raise NotImplementedError

    def _read(self, X: Any) -> Mixed:
        """An unseen label is -1, and a gap in a column that had none is NaN."""
        self._require_fit()
        return self._domain.read(self._schema, X)

    def unseen(self, X: Any) -> dict[Key, Array]:
        """For each label column, which rows of X hold a label that training did not."""
        self._require_fit()
        with collected():
            return dict(zip(self.categorical_, self._schema.read(X).codes.T < 0, strict=True))

    def rows_to_score(self, X: Any, y: Any, sample_weight: Any, exposure: Any) -> RowsToScore:
        """New rows, read once, for a measure that changes them in many ways: see `importance`."""
        self._require_exposure_to_score(exposure)
        x = self._read(X)
        weights = read_weights(sample_weight, len(x))
        offset = read_offset(self._loss, exposure, len(x), weights)
        target = Target(self._known_target(y, len(x)), None, offset)

        def losses(given: Mixed, rows: Codes) -> Array:
            return row_losses(self._loss, self._predictions(given), target[rows])

        return RowsToScore(self._schema, x, weights, losses)

    def _require_exposure_to_score(self, exposure: Any) -> None:
        """Without one, rates would be scored against counts."""
        self._require_fit()
        if self._domain.had_exposure and exposure is None:
            raise ValueError(
                "this model was fitted with an exposure, so scoring needs one too: pass "
                "exposure=... (1 for each row, if y holds rates). In scikit-learn, set "
                "enable_metadata_routing=True, and call "
                "set_fit_request(exposure=True).set_score_request(exposure=True)"
            )

    def _predictions(self, x: Mixed) -> Array:
        """As `_mean`, for rows that may have gaps."""
        return averaged(self._mean, x, self._domain.stand_ins)


class Regressor(Predicting):
    _role = "regressor"

    def _known_target(self, y: Any, n: int) -> Array:
        return accepted_target(self._loss(), y, n)

    def predict(self, X: Any, exposure: Any = None) -> Array:
        """The predictions. With no `exposure`, a log link predicts the rate."""
        self._require_requested_exposure(exposure)
        mean = self._predictions(self._read(X))[:, 0]
        offset = read_offset(self._loss, exposure, len(mean))
        return mean if offset is None else mean * np.exp(offset)

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R² on these rows, whatever the loss."""
        self._require_exposure_to_score(exposure)
        predicted = self.predict(X, exposure=exposure)
        weights = read_weights(sample_weight, len(predicted))
        return r_squared(number_target(y, len(predicted)), predicted, weights)


class Classifier(Predicting):
    _role = "classifier"
    classes_: Array

    def _known_target(self, y: Any, n: int) -> Array:
        codes, labels = class_codes(self.classes_, y, n)
        if np.any(codes < 0):
            raise ValueError(f"y holds {labels[0]!r}, which is none of the fitted classes")
        return codes

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, (n, classes)."""
        return self._predictions(self._read(X))

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of these rows that are classed correctly."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        truth, labels = class_codes(self.classes_, y, len(likeliest))
        if truth.max() < 0:
            some = [as_label(each) for each in self.classes_[:5]]
            warn(f"y holds {labels[0]!r}, and none of the classes {some}")
        weights = read_weights(sample_weight, len(truth))
        return float(np.average(likeliest == truth, weights=weights))
