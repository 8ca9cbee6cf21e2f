"""LEERegressor and LEEClassifier: what differs between a number and a class."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...core import SSE, CrossEntropy, Gamma, Likelihood, Poisson
from ...core.arrays import Array
from ...core.likelihood import NAMED
from ...storage import archive
from ...tables.targets import number_target
from ...tables.warning import collected, warn
from ...tables.weights import read_weights
from ..common.protocol import one_of, r_squared
from ..common.supervised import accepted_target, accuracy, class_codes
from .base import LEE
from .predictor import Predictions


class LEERegressor(LEE):
    """A neural network in which each category is a row of a small matrix C.

    Parameters
    ----------
    p : int
        The numbers learned for each category.
    hidden : tuple of int
        The sizes of the hidden layers. With `()` the model is additive, as MORALS is.
    prior : bool
        True keeps N(0, 1) as a prior on C, which protects rare categories. False is the paper's
        method.
    categorical : list of names or positions, optional
        The label columns. Guessed from the types if None.
    epochs : int, optional
        Exactly this many passes over all rows, with nothing held out. If None, held-out rows
        choose: among a ladder of lengths with the prior, and by early stopping without it.
    batch_size : int
    learning_rate : float, optional
        Adam's. If None: 0.003 with the prior (C takes twenty times that), and 0.01 without.
    engine : "auto", "fused" or "numpy"
        The compiled kernel, or the readable layers of `minilee.core`. "auto" is fused.
    verbose : "auto", True or False
        Progress on standard error. "auto" starts after five seconds.
    random_state : int, optional
    loss : "squared", "poisson" or "gamma"
        For any number, for counts, or for amounts above 0. The last two have a log link.
    members : int, optional
        The networks whose predictions are averaged. If None: two or three where the ladder
        chooses the length, and otherwise one.
    dates : list of names or positions, optional
        Label columns that also give their trend, season and weekday.
    n_jobs : int, optional
        Threads; every core if None. The result does not depend on it.

    Attributes
    ----------
    quantifications_ : dict of Quantifications
        Each label column's C in the canonical form, by name (or position, without names).
    categorical_ : list
        The columns that were read as labels.
    held_out_ : HeldOut or None
        Print it: the loss on held-out rows against a constant's, and the lengths that were tried.
    additive_ : AdditiveRegressor or None
        The additive model of the same rows. A fit has one if the ladder chose its length.
    history_ : History
        `train_loss` and `validation_loss`: the first member's mean loss in each epoch.
    network_ : minilee.core.Network
        The first member. It works on standardised numbers and a standardised target.
    n_parameters_ : int
        The entries of one member's C and dense layers.

    Examples
    --------
    >>> from minilee import datasets
    >>> X, y = datasets.simulation()
    >>> model = LEERegressor(verbose=False, random_state=0).fit(X[:10_000], y[:10_000])
    >>> model.score(X[10_000:], y[10_000:]) > 0.9
    True
    >>> model.quantifications_[0].values.shape
    (200, 4)
    """

    _role = "regressor"
    loss: str

    def __init__(
        self,
        *,
        p: int = 4,
        hidden: Sequence[int] = (64, 32),
        prior: bool = True,
        categorical: Any = None,
        epochs: int | None = None,
        batch_size: int = 256,
        learning_rate: float | None = None,
        engine: str = "auto",
        verbose: bool | str = "auto",
        random_state: Any = None,
        loss: str = "squared",
        members: int | None = None,
        dates: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_options(locals())

    def _likelihood(self) -> type[Likelihood]:
        kinds = NAMED | {kind.name: kind for kind in (SSE, Poisson, Gamma)}
        names = (name for name, kind in kinds.items() if not issubclass(kind, CrossEntropy))
        one_of("loss", self.loss, tuple(names))
        return kinds[self.loss]

    def _known_target(self, y: Any, n: int) -> Array:
        scale, values = self._model.y_scale, accepted_target(self._model.predictor.loss, y, n)
        return (values - scale.mean) / (scale.deviation or 1)

    def predict(self, X: Any, return_std: bool = False, exposure: Any = None) -> Any:
        """The predictions, and with `return_std` the standard deviation of y around each.

        That deviation holds the noise, and what is not known about the row's categories. With
        squared error, mean ± 1.645 deviations is the 90% interval. With no `exposure`, a log link
        predicts the rate.
        """
        if return_std:
            (predicted, intervals), scale = self._with_intervals(X, exposure), self._model.y_scale
            return scale.undo(predicted.mean), scale.deviation * intervals.deviation(predicted)
        x = self._read(X)
        mean, offset = self._model.predictor.mean(x)[:, 0], self._offset(exposure, len(x))
        return self._model.y_scale.undo(mean if offset is None else mean * np.exp(offset))

    def predict_interval(self, X: Any, level: float = 0.9, exposure: Any = None) -> Array:
        """(n, 2): the quantiles of y between which this share of new rows should fall."""
        if not (isinstance(level, float | np.floating) and 0 < level < 1):
            raise ValueError(f"level must be between 0 and 1, such as 0.9, got {level!r}")
        predicted, intervals = self._with_intervals(X, exposure)
        return self._model.y_scale.undo(intervals.interval(predicted, float(level)))

    def _with_intervals(self, X: Any, exposure: Any) -> tuple[Predictions, Any]:
        x, model = self._read(X), self._model
        assert model.intervals is not None
        if not model.intervals.checked:
            warn(
                "no rows were held out in training, so the deviations rest on its error and can be "
                "far too small: leave epochs unset, with enough rows to hold some out"
            )
        predicted = model.predictor.predictions(x, self._offset(exposure, len(x)))
        if model.calibrated_on is not None:  # its variance model has the codes of those rows
            with collected():
                predicted.x = model.calibrated_on.read(X)
        return predicted, model.intervals

    def score(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> float:
        """R² on these rows, whatever the loss."""
        predicted = self.predict(X, exposure=exposure)
        weights = read_weights(sample_weight, len(predicted))
        return r_squared(number_target(y, len(predicted)), predicted, weights)


class LEEClassifier(LEE):
    """LEE for two classes or more. It has the options of `LEERegressor`, but for `loss`.

    Attributes
    ----------
    classes_ : array
        The classes, in the order of `predict_proba`'s columns.
    history_ : History
        The log loss in each epoch.

    Examples
    --------
    >>> X, y = {"pet": ["cat", "dog"] * 50}, ["purrs", "barks"] * 50
    >>> model = LEEClassifier(verbose=False, random_state=0).fit(X, y)
    >>> model.predict({"pet": ["dog"]}).tolist()
    ['barks']
    """

    _role = "classifier"
    classes_: Array

    def __init__(
        self,
        *,
        p: int = 4,
        hidden: Sequence[int] = (64, 32),
        prior: bool = True,
        categorical: Any = None,
        epochs: int | None = None,
        batch_size: int = 256,
        learning_rate: float | None = None,
        engine: str = "auto",
        verbose: bool | str = "auto",
        random_state: Any = None,
        members: int | None = None,
        dates: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self._keep_options(locals())

    def _likelihood(self) -> type[Likelihood]:
        return CrossEntropy

    def _known_target(self, y: Any, n: int) -> Array:
        codes, labels = class_codes(self.classes_, y, n)
        if codes.min() < 0:
            raise ValueError(f"y holds {labels[0]!r}, which is none of the fitted classes")
        return codes

    def predict_proba(self, X: Any) -> Array:
        """The probability of each class, (n, classes)."""
        x = self._read(X)
        return self._model.predictor.mean(x)

    def predict(self, X: Any) -> Array:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of these rows that are classed correctly."""
        probabilities = self.predict_proba(X)
        return accuracy(self.classes_, probabilities, y, sample_weight)


def load(path: str | os.PathLike[str]) -> Any:
    """Read the LEERegressor or LEEClassifier that `model.save` wrote. No code in it is run."""

    def build(stored: dict[str, Any]) -> LEE:
        return (LEERegressor if stored.get("classes") is None else LEEClassifier).from_content(
            stored
        )

    return archive.read(path, build)
