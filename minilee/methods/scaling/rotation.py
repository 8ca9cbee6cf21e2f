"""Varimax (Kaiser, 1958): turn the axes until each column loads on few of them."""

from itertools import combinations

import numpy as np

from ...core.arrays import Array
from .maps import EMPTY


def varimax(loadings: Array) -> Array:
    """The rotation T for which the squares in each column of loadings @ T vary most.

    Rows are first given length 1 (Kaiser's normalisation). Pairs of axes then take turns. With a
    pair's loadings as complex numbers z, their best angle is a quarter of that of var(z²).

    >>> A = np.array([[0.6, 0.6], [0.6, -0.6]])
    >>> np.sort(np.abs(A @ varimax(A))).round(2)
    array([[0.  , 0.85],
           [0.  , 0.85]])
    """
    lengths = np.linalg.norm(loadings, axis=1)
    A = loadings[lengths > EMPTY] / lengths[lengths > EMPTY, None]
    T = np.eye(A.shape[1])
    axes = np.flatnonzero(np.sum(loadings**2, axis=0) > EMPTY)
    for _ in range(10_000):
        before = T.copy()
        for r, s in combinations(axes, 2):
            squares = (A @ T[:, r] + 1j * A @ T[:, s]) ** 2
            variance = np.mean((squares - squares.mean()) ** 2)
            angle = np.angle(variance) / 4 if abs(variance) > EMPTY else 0  # or all are as good
            cos, sin = np.cos(angle), np.sin(angle)
            T[:, [r, s]] = T[:, [r, s]] @ [[cos, -sin], [sin, cos]]
        if np.abs(T - before).max() < 1e-12:
            break
    return T
