"""A smoothed target mean is (S + m mean) / (n + m), for a category of n rows whose sum is S."""

import numpy as np

from ...core.arrays import Array, Codes
from .quantifications import category_sums


def best_smoothing(codes: Codes, Y: Array, weights: Array | None = None) -> Array:
    """m for each column of Y: the variance within categories over the variance between them.

    Both come from a one-way analysis of variance. With no sign of an effect, m is infinite.
    Any weights have a mean of 1.
    """
    centred = Y - np.average(Y, axis=0, weights=weights)
    weighted = centred if weights is None else weights[:, None] * centred
    n = np.bincount(codes, weights)
    S = category_sums(codes, weighted, len(n))[n > 0]
    n = n[n > 0, None]
    m = np.full(Y.shape[1], np.inf)
    if 1 < len(n) < len(Y):
        explained = np.sum(S**2 / n, axis=0)
        unexplained = np.einsum("no,no->o", weighted, centred) - explained
        within = unexplained.clip(0) / (len(Y) - len(n))
        typical = max(n.sum() - np.sum(n**2) / n.sum(), 1e-9)  # k - 1 times a typical n
        between = (explained - (len(n) - 1) * within) / typical
        np.divide(within, between, out=m, where=between > 0)
    return m
