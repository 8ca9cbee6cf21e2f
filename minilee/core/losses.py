"""The paper's loss, and the one for classes.

A loss has a forward and a backward pass, as a layer has. Each class writes them for one row:

    forward(out, y)   L = the sum of `losses`
    backward()        dL/d_out = `slopes`

`Likelihood` does the summing, with any weights of the rows.
"""

import numpy as np

from .arrays import Array, Codes, checked_codes
from .likelihood import Likelihood, shaped_like
from .target import Target


class SSE(Likelihood):
    """The paper's loss: the sum of squared errors."""

    def losses(self, out: Array, y: Array) -> Array:
        """Forward: e ** 2, where e = out - y."""
        self.error = out - shaped_like(out, y)
        return (self.error**2).sum(axis=tuple(range(1, out.ndim)))

    def slopes(self) -> Array:
        """Backward: the derivative of e ** 2 is 2 e."""
        return 2 * self.error

    # That is all that the paper needs. The rest answers the estimators: see likelihood.py.

    name, loss_name = "squared", "mean squared error"
    standardises = True

    def best_constant(self, y: Target) -> Array:
        return np.array([y.mean(y.values)])

    def temperature(self, mean_loss: float) -> float:
        """Under normal noise of variance s ** 2, minus the log likelihood is e ** 2 / 2 s ** 2."""
        return 2 * mean_loss


class CrossEntropy(Likelihood):
    """For classes: minus the log probability of each row's class. `out` has a score per class."""

    def losses(self, out: Array, y: Codes) -> Array:
        y = checked_codes(y, out.shape[1])
        if y.shape != out.shape[:1]:
            raise ValueError(f"y has shape {y.shape}, but there are {len(out)} rows of scores")
        self.truth = y[:, None] == np.arange(out.shape[1])
        self.log_probability = log_softmax(out)
        return -self.log_probability[self.truth]

    def slopes(self) -> Array:
        """The predicted probabilities minus the indicators of the true classes."""
        return np.exp(self.log_probability) - self.truth

    # The rest answers the estimators.

    name, loss_name = "log", "log loss"

    def best_constant(self, y: Target) -> Array:
        return np.log((np.bincount(y.values, y.weights) + 0.5) / len(y))

    def mean(self, out: Array) -> Array:
        return np.exp(log_softmax(out))

    def output(self, mean: Array) -> Array:
        return np.log(np.maximum(mean, 1e-300))


def log_softmax(scores: Array) -> Array:
    """Log probabilities from scores. Subtracting the largest score keeps exp finite."""
    scores = scores - scores.max(axis=-1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=-1, keepdims=True))
