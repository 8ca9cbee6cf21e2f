"""LEERegressor and LEEClassifier: what differs between a number and a class."""

from collections.abc import Sequence
from typing import Any

from ...core import CrossEntropy, Likelihood
from ...core.arrays import Array
from ...core.likelihood import NAMED
from ...evaluation.losses import REGRESSION_LOSSES
from ...tables.warning import warn
from ..common.effects import normal_quantile
from ..common.predicting import Classifier, Regressor
from ..common.protocol import one_of
from ..common.supervised import read_offset
from .base import LEE
from .unknowns import NewRows


class LEERegressor(LEE, Regressor):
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
        kinds = NAMED | REGRESSION_LOSSES  # a loss of the user's own cannot take one of our names
        names = (name for name, kind in kinds.items() if not issubclass(kind, CrossEntropy))
        one_of("loss", self.loss, tuple(names))
        return kinds[self.loss]

    def predict(  # type: ignore[override]
        self, X: Any, return_std: bool = False, exposure: Any = None
    ) -> Any:
        """The predictions, and with `return_std` the standard deviation of y around each.

        That deviation holds the noise, and what is not known about the row's categories. With
        squared error, mean ± 1.645 deviations is the 90% interval. With no `exposure`, a log link
        predicts the rate.
        """
        if not return_std:
            return super().predict(X, exposure)
        self._require_requested_exposure(exposure)
        rows = self._new_rows(X, exposure)
        scale = self._model.y_scale
        return scale.undo(rows.mean), scale.deviation * rows.deviation()

    def predict_interval(self, X: Any, level: float = 0.9, exposure: Any = None) -> Array:
        """(n, 2): the quantiles of y between which this share of new rows should fall."""
        normal_quantile(level)  # it refuses a level that is no share
        ends = self._new_rows(X, exposure).interval(float(level))
        return self._model.y_scale.undo(ends)

    def _new_rows(self, X: Any, exposure: Any) -> NewRows:
        x = self._read(X)
        assert self._model.intervals is not None
        if not self._model.intervals.checked:
            warn(
                "no rows were held out in training, so the deviations rest on its error and can be "
                "far too small: leave epochs unset, with enough rows to hold some out"
            )
        return NewRows(self._model, x, read_offset(self._loss, exposure, len(x)))


class LEEClassifier(LEE, Classifier):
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
