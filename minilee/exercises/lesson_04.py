"""Lesson 4: the two steps of HOMALS, and its normalisation."""

from typing import Any

import numpy as np

from ..core.arrays import Array, Codes
from .checker import Case, Exercise, close


def _scores(rng: np.random.Generator) -> list[Case]:
    small = np.array([[1.0, 0.0], [5.0, 2.0], [3.0, 8.0]])
    large = rng.integers(-9, 9, (10, 2)).astype(float)
    return [
        {"codes": np.array([0, 1, 0]), "Z": small, "k": 2},
        {"codes": rng.permutation(np.arange(10) % 4), "Z": large, "k": 4},
        {"codes": np.array([1, 1, 0]), "Z": small[:, :1], "k": 2},
    ]


def _sums(codes: Codes, Z: Array, k: int) -> Array:
    return np.eye(k)[codes].T @ Z


def _centroids(codes: Codes, Z: Array, k: int) -> Array:
    return _sums(codes, Z, k) / np.bincount(codes)[:, None]


Exercise(
    "category_centroids",
    4,
    _scores,
    _centroids,
    {
        "These are the sums, G.T @ Z. A centroid is a mean.": _sums,
        "You divided by n, the number of all the objects. Each category has its own count.": (
            lambda codes, Z, k: _sums(codes, Z, k) / len(Z)
        ),
        "The counts divided the columns, not the rows. Give them the shape (k, 1).": (
            lambda codes, Z, k: _sums(codes, Z, k) / np.bincount(codes)
        ),
        "This is G @ C, with a row for each object. Return C, with one for each category.": (
            lambda codes, Z, k: _centroids(codes, Z, k)[codes]
        ),
    },
)


def _points(rng: np.random.Generator) -> list[Case]:
    small = [np.array([[0.0], [4.0]]), np.array([[2.0], [8.0]])]
    codes = np.column_stack([rng.permutation(np.arange(7) % k) for k in (2, 3, 4)])
    return [
        {"codes": np.array([[0, 0], [0, 1], [1, 1]]), "tables": small},
        {"codes": codes, "tables": [rng.integers(0, 9, (k, 2)) * 1.0 for k in (2, 3, 4)]},
    ]


def _averages(codes: Codes, tables: list[Array]) -> Array:
    return np.mean([C[column] for C, column in zip(tables, codes.T, strict=True)], axis=0)


def _centred(Z: Array) -> Array:
    return Z - Z.mean(axis=0)


def _scaled(Z: Array) -> Array:
    return Z / np.sqrt(np.mean(Z**2, axis=0))


def _up_to_signs(got: Any, expected: Array, case: Case) -> bool:
    got = np.asarray(got, dtype=float)
    return got.shape == expected.shape and all(
        close(mine, column) or close(-mine, column)
        for mine, column in zip(got.T, expected.T, strict=True)
    )


Exercise(
    "object_scores",
    4,
    _points,
    lambda *case: _scaled(_centred(_averages(*case))),
    {
        "You did not centre. If you repeat this step, it reaches the trivial solution: every "
        "object at 1, or every object at -1.": lambda *case: _scaled(_averages(*case)),
        "You divided by the standard deviation but did not centre. The scores will move to the "
        "trivial solution, a constant.": (
            lambda *case: _averages(*case) / _averages(*case).std(axis=0)
        ),
        "You centred but did not rescale, so the scores will shrink to 0.": (
            lambda *case: _centred(_averages(*case))
        ),
        "The averages are right, but you neither centred nor rescaled them. After many sweeps "
        "they all meet at one point: the trivial solution.": _averages,
        "You divided by the variance. Divide by its square root, the standard deviation.": (
            lambda *case: _centred(_averages(*case)) / _averages(*case).var(axis=0)
        ),
        "Your variance has the divisor n - 1. Here it is n: ddof=0.": (
            lambda *case: _centred(_averages(*case)) / _averages(*case).std(axis=0, ddof=1)
        ),
        "All the columns were divided by one number. Each needs its own: use axis=0.": (
            lambda *case: _centred(_averages(*case)) / _averages(*case).std()
        ),
        "You standardised the whole array at once. Each column needs its own: use axis=0.": (
            lambda *case: (_averages(*case) - _averages(*case).mean()) / _averages(*case).std()
        ),
    },
    same=_up_to_signs,
)


def _clouds(rng: np.random.Generator) -> list[Case]:
    return [
        {"Z": np.array([[1.0, 2.0], [1.0, 0.0], [-1.0, 0.0], [-1.0, -2.0]])},
        {"Z": _centred(rng.integers(-9, 9, (8, 3)).astype(float))},
    ]


def _up_to_rotation(got: Any, expected: Array, case: Case) -> bool:
    got = np.asarray(got, dtype=float)
    return got.shape == expected.shape and close(got @ got.T, expected @ expected.T)


Exercise(
    "orthonormal_scores",
    4,
    _clouds,
    lambda Z: np.linalg.qr(Z)[0] * np.sqrt(len(Z)),
    {
        "Your columns have length 1, so Z.T @ Z = I. For variance 1 it must be n I.": (
            lambda Z: np.linalg.qr(Z)[0]
        ),
        "Each column has variance 1, but they are still correlated. Both would converge to the "
        "first dimension.": _scaled,
        "You divided by the square root of n. The columns from qr are too short, so multiply.": (
            lambda Z: np.linalg.qr(Z)[0] / np.sqrt(len(Z))
        ),
        "You multiplied by n. The squared length must be n, so multiply by its square root.": (
            lambda Z: np.linalg.qr(Z)[0] * len(Z)
        ),
    },
    same=_up_to_rotation,
)
