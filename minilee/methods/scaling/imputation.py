"""Regularised iterative PCA (Josse and Husson, 2012): what a row's answers say about its gaps.

A gap gets its cell of the rank-p reconstruction Z @ A.T, with each dimension multiplied by
1 - noise / eigenvalue. The noise is the mean of the eigenvalues that the p dimensions leave out.
Without this shrinkage, a row with p answers would be fitted exactly, and its gaps could be extreme.
"""

import numpy as np

from ...core.arrays import Array

# If p dimensions explain everything, a row with fewer than p answers has no single solution.
LEAST_NOISE = 1e-5


def shrunk(A: Array, eigenvalues: Array, m: int) -> tuple[Array, float]:
    """The shrunk loadings B and the noise, for m columns that vary.

    B @ B.T + noise * I is the correlation matrix as probabilistic PCA models it.
    """
    kept = min(len(eigenvalues), m - 1)  # with p = m, the last eigenvalue stands for the noise
    noise = max(float(m - eigenvalues[:kept].sum()) / (m - kept), LEAST_NOISE)
    return A * np.sqrt(1 - noise / np.maximum(eigenvalues, noise)), noise


def completed(H: Array, is_gap: Array, B: Array, noise: float) -> Array:
    """The standardised table H, of shape (n, m), with its gaps filled.

    To fill and reconstruct again and again would end at a ridge regression of a row's answers on
    their loadings. That is solved here directly: p equations for each row that has a gap.
    """
    if not is_gap.any():
        return H
    m, p = B.shape
    rows = np.flatnonzero(is_gap.any(axis=1))
    answered = ~is_gap[rows]
    answers = np.where(answered, H[rows], 0)
    products = (B[:, :, None] * B[:, None, :]).reshape(m, p * p)
    left = (answered @ products).reshape(-1, p, p) + noise * np.eye(p)
    scores = np.linalg.solve(left, (answers @ B)[:, :, None])[:, :, 0]
    filled = H.copy(order="K")
    filled[rows] = np.where(answered, answers, scores @ B.T)
    return filled
