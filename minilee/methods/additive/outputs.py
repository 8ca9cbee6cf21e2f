"""What the fit asks of the rows' targets: their losses and slopes, and how noisy they are.

A category with few rows has an uncertain effect, so a row's link is not one number. It is about
N(out, v), where v is the sum of the posterior variances of the row's effects. Every loss and slope
here is the average over that distribution. This is Gaussian variational approximation (Ormerod and
Wand, 2012). Taking v = 0, as penalised quasi-likelihood does, makes all effects too small.
"""

import math
from functools import cache

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from ...core import Likelihood
from ...core.arrays import Array
from ...core.target import Target
from .terms import chunks

MOST_NODES = 20  # of the quadrature. That is enough for the widest posterior that the priors allow


class Outputs:
    """Each row's link, and its target. The links start at the best constant.

    This class is for squared error. There v only adds a constant to the loss, and can be left out.
    """

    uses_variance = False
    information_varies = False  # from one step of the fit to the next

    def __init__(self, y: Target, constant: float) -> None:
        self.y = y.values
        self.weights = np.broadcast_to(1.0, len(y)) if y.weights is None else y.weights
        self.constant = constant
        self.out = np.full(len(y), constant) if y.offset is None else constant + y.offset
        self.v: Array = np.broadcast_to(0.0, len(y))

    def losses(self, out: Array, v: Array, y: Array) -> Array:
        """Minus the log likelihood of each row."""
        return (y - out) ** 2 / 2

    def derivatives(self, out: Array, v: Array, y: Array) -> tuple[Array, Array | float]:
        """The slope of each row's log likelihood, and Fisher's information."""
        return y - out, 1.0

    def link_of_mean(self) -> Array:
        """The link of each row's mean prediction, less `out`."""
        return self.v / 2  # the mean of a log-normal is exp(out + v / 2)

    def link_noise(self, dispersion: float) -> float:
        """The noise's variance on the link's scale (Nakagawa and Schielzeth, 2013)."""
        return dispersion

    def all_derivatives(self) -> tuple[Array, Array]:
        slopes = np.empty(len(self.y))
        information = np.empty(len(self.y))
        for rows in chunks(len(self.y)):
            found = self.derivatives(self.out[rows], self.v[rows], self.y[rows])
            slopes[rows], information[rows] = found
        return slopes, information

    def loss_after(self, change: Array, length: float) -> float:
        """Minus the log likelihood, if the links moved by `length` times `change`."""
        total = 0.0
        for rows in chunks(len(self.y)):
            moved = self.out[rows] + length * change[rows]
            total += np.sum(self.weights[rows] * self.losses(moved, self.v[rows], self.y[rows]))
        return total

    def is_safe(self, change: Array) -> bool:
        """Whether a Newton step that moves the links so far is certain to lower the loss."""
        return True

    def dispersion(self, slopes: Array, information: Array, weights: Array, spare: float) -> float:
        """Pearson's estimate, with `spare` degrees of freedom. Here it is the noise's variance."""
        return float(np.sum(weights * slopes**2 / information) / spare)


class Amounts(Outputs):
    """A gamma distribution. The mean of exp(-link) is exp(-out + v / 2)."""

    uses_variance = True

    def losses(self, out: Array, v: Array, y: Array) -> Array:
        return y * _exp(v / 2 - out) + out

    def derivatives(self, out: Array, v: Array, y: Array) -> tuple[Array, Array | float]:
        return y * _exp(v / 2 - out) - 1, 1.0

    def link_noise(self, dispersion: float) -> float:
        return math.log1p(dispersion)

    def is_safe(self, change: Array) -> bool:
        return False  # Fisher's information is not the true curvature here


class Counts(Outputs):
    """A Poisson distribution, whose variance may be a multiple of its mean."""

    uses_variance = True
    information_varies = True

    def losses(self, out: Array, v: Array, y: Array) -> Array:
        return _exp(out + v / 2) - y * out

    def derivatives(self, out: Array, v: Array, y: Array) -> tuple[Array, Array | float]:
        mean = _exp(out + v / 2)
        return y - mean, mean

    def link_noise(self, dispersion: float) -> float:
        return math.log1p(dispersion / max(np.average(self.y, weights=self.weights), 1e-30))

    def is_safe(self, change: Array) -> bool:
        """Within a distance of 1, the curvature changes too little to overshoot (Bach, 2010)."""
        return bool(np.abs(change).max() <= 1)

    def dispersion(self, slopes: Array, information: Array, weights: Array, spare: float) -> float:
        """With Fletcher's (2012) correction: an event where hardly any was due says little."""
        ratio = np.average(self.y / information, weights=self.weights)
        return max(super().dispersion(slopes, information, weights, spare) / max(ratio, 0.1), 1.0)

    def allow_for_large_counts(self) -> None:
        """Weigh each row down by 1 + a * mean, as in a negative binomial's variance.

        Real counts often vary most where they are large. `a` is that of the highest normal
        likelihood of the residuals (Carroll and Ruppert, 1982).
        """
        errors, means = self.all_derivatives()
        some = slice(None, None, len(self.y) // 100_000 + 1)
        squares = errors[some] ** 2
        mean = means[some]

        def cost(a: float) -> float:
            variance = mean * (1 + a * mean)
            variance *= max(np.mean(squares / variance), 1)
            return float(np.sum(np.log(variance) + squares / variance))

        a = min([0, *2.0 ** np.arange(-4, 12) / mean.mean()], key=cost)
        self.weights = self.weights / (1 + a * means)


class TwoClasses(Outputs):
    """y is 0 or 1. The averages have no closed form, so they take Gauss-Hermite quadrature."""

    uses_variance = True
    information_varies = True
    is_safe = Counts.is_safe

    def _odds(self, out: Array, v: Array) -> tuple[Array, Array]:
        """The odds at each node of the quadrature, (nodes, rows), and the nodes' weights."""
        # A wider normal needs more nodes. These keep the error of a probability near 0.001.
        count = min(3 + math.ceil(3 * v.max()), MOST_NODES) if v.any() else 1
        nodes, weights = _quadrature(count)
        return _exp(out + np.sqrt(v) * nodes[:, None]), weights

    def losses(self, out: Array, v: Array, y: Array) -> Array:
        odds, weights = self._odds(out, v)
        return np.einsum("s,sn->n", weights, np.log1p(odds)) - y * out

    def derivatives(self, out: Array, v: Array, y: Array) -> tuple[Array, Array | float]:
        odds, weights = self._odds(out, v)
        no = 1 / (1 + odds)
        yes = odds * no
        return y - np.einsum("s,sn->n", weights, yes), np.einsum("s,sn,sn->n", weights, yes, no)

    def link_of_mean(self) -> Array:
        links = np.empty(len(self.y))
        for rows in chunks(len(self.y)):
            odds, weights = self._odds(self.out[rows], self.v[rows])
            no = weights[:, None] / (1 + odds)
            links[rows] = np.log(np.sum(odds * no, axis=0) / np.sum(no, axis=0))
        return links - self.out

    def link_noise(self, dispersion: float) -> float:
        return math.pi**2 / 3  # the variance of a logistic distribution

    def dispersion(self, slopes: Array, information: Array, weights: Array, spare: float) -> float:
        """The mean of a class fixes its variance, so only uneven weights can raise this from 1."""
        return float(np.mean(weights))


def outputs_for(kind: type[Likelihood], y: Target) -> Outputs:
    """For classes, y says which rows are of one class."""
    if kind.name == "log":
        return TwoClasses(y, float(np.log(y.mean(y.values) / y.mean(1 - y.values))))
    family = (Outputs, Counts, Amounts)[kind.power]  # the variance goes with this power of the mean
    return family(y, float(kind().best_constant(y)[0]))


@cache
def _quadrature(count: int) -> tuple[Array, Array]:
    """Nodes and weights, such that a weighted sum over the nodes is a mean over N(0, 1)."""
    nodes, weights = hermegauss(count)
    return nodes, weights / weights.sum()


def _exp(links: Array) -> Array:
    return np.exp(links.clip(-300, 300))  # a step that is tried may go very far
