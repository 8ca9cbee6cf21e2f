"""Lesson 1: vocabulary, indicator matrix, lookup."""

import numpy as np

from ..core.arrays import Array, Codes
from .checker import Case, Exercise

Exercise(
    "count_categories",
    1,
    lambda rng: [
        {"labels": ["Como", "Bari", "Como"]},
        {"labels": list("abcabdda")},
        {"labels": rng.choice(list("abcdefghijkl"), rng.integers(9, 20)).tolist()},
    ],
    lambda labels: len(set(labels)),
    {"You counted the rows, n. A label that occurs twice is still one category.": len},
)


def _columns(rng: np.random.Generator) -> list[Case]:
    towns = ["Bari", "Como", "Pisa", "Rome"]
    return [
        {"vocabulary": towns[:2], "labels": ["Como", "Bari", "Como"]},
        {"vocabulary": towns, "labels": ["Rome", "Como"]},
        {"vocabulary": towns, "labels": rng.choice(towns, 12).tolist()},
    ]


def _encode(vocabulary: list[str], labels: list[str]) -> Codes:
    return np.array([vocabulary.index(label) for label in labels])


Exercise(
    "encode",
    1,
    _columns,
    _encode,
    {
        "Your codes start at 1. They are row numbers of C, and NumPy counts rows from 0.": (
            lambda vocabulary, labels: _encode(vocabulary, labels) + 1
        ),
        "You built a new vocabulary from these labels. Use the vocabulary that you are given. "
        "Otherwise a new row may get the code, and so the numbers, of another category.": (
            lambda vocabulary, labels: _encode(sorted(set(labels)), labels)
        ),
    },
)


def _codes(rng: np.random.Generator) -> list[Case]:
    return [
        {"codes": np.array([1, 0, 1]), "k": 2},
        {"codes": np.array([0, 1]), "k": 3},
        {"codes": rng.integers(0, 5, 9), "k": 5},
    ]


def _indicators(codes: Codes, k: int) -> Array:
    return np.eye(k)[codes]


Exercise(
    "indicator_matrix",
    1,
    _codes,
    _indicators,
    {
        "You treated the codes as starting at 1. Code 0 belongs in column 0.": (
            lambda codes, k: _indicators(codes - 1, k)
        ),
        "Your G has too few columns. It needs k columns, even if some categories do not occur "
        "in these codes.": (lambda codes, k: _indicators(codes, codes.max() + 1)),
        "G[:, codes] selects whole columns, so every row got several ones. Row i needs a "
        "single 1, in the column codes[i].": (
            lambda codes, k: np.tile(np.isin(np.arange(k), codes), (len(codes), 1))
        ),
        "This is G transposed. G has one row for each observation.": (
            lambda codes, k: _indicators(codes, k).T
        ),
    },
)


def _tables(rng: np.random.Generator) -> list[Case]:
    return [
        {"C": np.array([[1.0, 2.0], [3.0, 4.0]]), "codes": np.array([1, 0, 1])},
        {"C": rng.integers(-9, 9, (3, 3)).astype(float), "codes": np.array([2, 2, 0, 1])},
    ]


Exercise(
    "look_up",
    1,
    _tables,
    lambda C, codes: C[codes],
    {
        "You treated the codes as starting at 1, so code 0 became -1: the last row.": (
            lambda C, codes: C[codes - 1]
        ),
        "You selected columns of C. Select rows: each category has one.": lambda C, codes: C[
            :, codes
        ],
    },
)


def _new_rows(rng: np.random.Generator) -> list[Case]:
    small, large = np.array([[1.0, 2.0], [3.0, 4.0]]), rng.integers(1, 9, (4, 3)).astype(float)
    return [
        {"C": small, "codes": np.array([0, -1]), "default": np.array([7.0, 8.0])},
        {"C": large, "codes": np.array([3, -1, 0, -1, 3]), "default": np.full(3, 0.5)},
        {"C": large, "codes": np.array([2, 0]), "default": np.full(3, 0.5)},
    ]


def _with_default(C: Array, codes: Codes, default: Array) -> Array:
    return np.vstack([C, default])[codes]


Exercise(
    "look_up_unseen",
    1,
    _new_rows,
    _with_default,
    {
        "NumPy reads -1 as the last row, so the unseen label took another category's numbers.": (
            lambda C, codes, default: C[codes]
        ),
        "The unseen label got a row of zeros. It should get the row `default`.": (
            lambda C, codes, default: _with_default(C, codes, 0 * default)
        ),
        "Code 0 got the default too. It is a real category: only -1 is unseen.": (
            lambda C, codes, default: _with_default(C, np.where(codes > 0, codes, -1), default)
        ),
        "You overwrote the last row of C, which belongs to a real category.": (
            lambda C, codes, default: _with_default(C[:-1], codes, default)
        ),
    },
)
