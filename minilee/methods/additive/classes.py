"""More than two classes: a multinomial logit, fitted one class at a time.

Each class has a sum of its own, and the probabilities are the softmax of the sums. While the other
classes stand still, one class's log odds are its sum less a known offset, as in a fit of two
classes. So the classes take turns (Friedman, Hastie and Tibshirani, 2010).

As with two classes, a probability is the average over what is not known about the row's effects.
"""

import numpy as np

from ...core.arrays import Array
from .design import times
from .equations import inverse_root
from .fitting import MOST_ROUNDS, Fit
from .terms import chunks

PAIRS = 8  # of opposite points to average over, or one pair for each class if those are more


def fit_in_turns(fits: list[Fit], tolerance: float) -> list[Array]:
    """Go on from a fit of each class against the rest. Return each class's `Fit.tariff`."""
    _keep_own_variances(fits)
    v = np.array([fit.outputs.v for fit in fits])
    sums = np.array([fit.outputs.out for fit in fits])
    points = _normal_points(len(fits))
    for _ in range(MOST_ROUNDS):
        # For one round, the averaging is held fixed. It then is an offset to each sum.
        offsets = _link_of_mean(sums, v, points)
        sums += offsets
        gain = 0.0
        for k, fit in enumerate(fits):
            rest = _log_sum_exp(np.delete(sums, k, axis=0))
            fit.outputs.out = sums[k] - rest
            fit.outputs.v = np.broadcast_to(0.0, len(rest))
            gain += fit.step()
            sums[k] = fit.outputs.out + rest
        sums -= offsets
        _drop_what_all_share(fits)
        if gain < tolerance * len(fits):
            break
    for fit, own in zip(fits, v, strict=True):
        fit.outputs.v = own
    return [fit.tariff(offset) for fit, offset in zip(fits, offsets, strict=True)]


def _keep_own_variances(fits: list[Fit]) -> None:
    """A class's log odds against the rest vary with its own sum, and also with the others'.

    Each other class adds its variance, times the square of its share of the rest. Taking the
    classes to vary alike, this leaves each fit with the part that is its own.
    """
    shares = np.array([1 / (1 + np.exp(-fit.outputs.constant)) for fit in fits])
    for k, fit in enumerate(fits):
        rest = np.delete(shares, k)
        own = 1 / (1 + np.sum((rest / rest.sum()) ** 2))
        fit.variances = own * fit.variances
        fit.v = own * fit.v
        fit.outputs.v = own * fit.outputs.v


def _normal_points(classes: int) -> Array:
    """(classes, points): fixed draws, with exactly the mean and covariance of N(0, I)."""
    draws = np.random.default_rng(0).standard_normal((classes, max(PAIRS, classes)))
    draws = times(inverse_root(times(draws, draws.T) / draws.shape[1]), draws)
    return np.hstack([draws, -draws])


def _link_of_mean(sums: Array, v: Array, points: Array) -> Array:
    """What to add to the sums, (classes, n), for their softmax to be its mean over N(sums, v)."""
    offsets = np.zeros(sums.shape)
    if not v.any():
        return offsets
    for rows in chunks(sums.shape[1], 1024):
        log_chances = (sums[:, rows] - _log_sum_exp(sums[:, rows])).clip(-300)
        # (classes, points, rows)
        weights = np.exp(log_chances[:, None] + points[:, :, None] * np.sqrt(v[:, None, rows]))
        chances = np.einsum("ksn,sn->kn", weights, 1 / weights.sum(axis=0)) / points.shape[1]
        offsets[:, rows] = np.log(chances) - log_chances
    return offsets


def _log_sum_exp(sums: Array) -> Array:
    top = sums.max(axis=0)
    return top + np.log(np.exp(sums - top).sum(axis=0))


def _drop_what_all_share(fits: list[Fit]) -> None:
    """Adding the same to every class changes no probability. Add what the priors like best."""
    shared = np.average([fit.c for fit in fits], axis=0, weights=[fit.prior() for fit in fits])
    for fit in fits:
        fit.c = fit.c - shared
