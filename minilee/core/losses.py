"""A loss turns the network's output into one number, summed over the rows."""

import numpy as np

from .arrays import Array, Codes, checked_codes


class SSE:
    """The paper's loss: the sum of squared errors."""

    def forward(self, out: Array, y: Array) -> float:
        y = np.asarray(y)
        if out.shape not in (y.shape, (*y.shape, 1)):
            raise ValueError(f"y has shape {y.shape}, but the predictions have {out.shape}")
        self.error = out - y.reshape(out.shape)  # (n, 1) minus (n,) would give (n, n)
        return float(np.sum(self.error**2))

    def backward(self) -> Array:
        """The derivative of e ** 2 is 2 e."""
        return 2 * self.error


def log_softmax(scores: Array) -> Array:
    """Log probabilities from scores. Subtracting the largest score keeps exp finite."""
    scores = scores - scores.max(axis=-1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=-1, keepdims=True))


class CrossEntropy:
    """For classes: minus the log probability of each row's class. `out` has a score per class."""

    def forward(self, out: Array, y: Codes) -> float:
        y = checked_codes(y, out.shape[1])
        if y.shape != out.shape[:1]:
            raise ValueError(f"y has shape {y.shape}, but there are {len(out)} rows of scores")
        self.truth = y[:, None] == np.arange(out.shape[1])
        self.log_probability = log_softmax(out)
        return float(-self.log_probability[self.truth].sum())

    def backward(self) -> Array:
        """The predicted probabilities minus the indicators of the true classes."""
        return np.exp(self.log_probability) - self.truth
