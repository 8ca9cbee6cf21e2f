"""Each row's loss, which is what models are compared by."""

import numpy as np

from ..core import SSE, Gamma, Likelihood, Poisson
from ..core.arrays import Array
from ..core.target import Target

# Those that come with minilee. For classes there is only CrossEntropy.
REGRESSION_LOSSES: dict[str, type[Likelihood]] = {kind.name: kind for kind in (SSE, Poisson, Gamma)}


def row_losses(kind: type[Likelihood], mean: Array, y: Target) -> Array:
    """Each row's loss times its share of the weight, so that their mean is the weighted mean.

    `mean` holds the predictions, (n, outputs), before any offset of y: rates, or probabilities.
    """
    loss = kind()
    losses = loss.losses(y.added_to(loss.output(mean)), y.values)
    return losses if y.weights is None else losses * y.weights / y.weights.mean()


def best_constant(kind: type[Likelihood], y: Target, n_outputs: int) -> Array:
    """As an output. The rows may lack the last classes, which get the share of their rarest."""
    constant = kind().best_constant(y)
    return np.pad(constant, (0, n_outputs - len(constant)), "minimum")


def constant_mean(kind: type[Likelihood], y: Target, n_outputs: int) -> Array:
    """The same as a prediction, (outputs,): the mean, the mean rate, or each class's share."""
    return kind().mean(best_constant(kind, y, n_outputs)[None])[0]


def constant_losses(kind: type[Likelihood], y: Target, y_held: Target, n_outputs: int) -> Array:
    """The losses of the held-out rows under the constant that is best for y."""
    mean = constant_mean(kind, y, n_outputs)
    return row_losses(kind, np.broadcast_to(mean, (len(y_held), n_outputs)), y_held)
