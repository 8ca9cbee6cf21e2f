"""A fingerprint is one number for a whole row, so that rows can be compared and counted quickly."""

from collections.abc import Sequence

import numpy as np

from ..core.arrays import Array

CHUNK = 2**16  # rows at a time, so that a long column is never copied whole
ODD = np.uint64(0x9E3779B97F4A7C15)  # a product with an odd number loses no bit


def fingerprints(columns: Sequence[Array], first: int = 0) -> Array:
    """The same for rows that agree in all these columns, and otherwise different.

    It is a sum of one hash for each column. So column j can be taken out again, by subtracting
    `fingerprints([column], first=j)`.
    """
    prints = np.zeros(len(columns[0]), np.uint64)
    for j, column in enumerate(columns, first):
        for start in range(0, len(prints), CHUNK):
            rows = slice(start, start + CHUNK)
            values = column[rows].astype(float) + 0.0  # the sum turns -0.0 into 0.0
            bits = (values.view(np.uint64) + np.uint64(j + 1)) * ODD
            for _ in range(2):
                bits ^= bits >> np.uint64(32)
                bits *= ODD
            prints[rows] += bits
    return prints


def distinct(columns: Sequence[Array]) -> int:
    """How many different rows these columns hold.

    >>> distinct([np.array([1, 1, 2, 2]), np.array([5, 5, 5, 1])])
    3
    """
    if not len(columns):
        return 1
    prints = fingerprints(columns)
    prints.sort()
    return 1 + int(np.count_nonzero(prints[1:] != prints[:-1]))


def equal_pairs(prints: Array) -> float:
    """How many pairs of rows have the same fingerprint."""
    counts = np.unique(prints, return_counts=True)[1]
    return float(np.sum(counts * (counts - 1.0)) / 2)


def is_id(column: Array) -> bool:
    """Whole numbers that never repeat. The first rows settle it quickly for most columns."""
    parts = column[:1000], column
    return all(not np.any(part % 1) and distinct([part]) == len(part) for part in parts)
