"""Lesson 8: the weights of equations (3) and (4), and the way from one to the other."""

import numpy as np

from ..core.arrays import Array
from .checker import Case, Exercise, close


def _sizes(rng: np.random.Generator) -> list[Case]:
    return [
        {"ks": [4, 3], "p": 2, "t": 5},
        {"ks": [100, 100, 100], "p": 2, "t": 512},
        {"ks": [7, 50, 12, 9], "p": 3, "t": 8},
        {
            "ks": rng.integers(2, 60, rng.integers(2, 6)).tolist(),
            "p": int(rng.integers(2, 5)),
            "t": int(rng.integers(6, 40)),
        },
    ]


def _lee(ks: list[int], p: int, t: int) -> int:
    return sum(ks) * p + (len(ks) * p + 1) * t + t + 1


Exercise(
    "count_lee",
    8,
    _sizes,
    _lee,
    {
        "You gave each table p biases, which makes 4,703 for the paper's network. A lookup has "
        "none.": lambda ks, p, t: _lee(ks, p, t) + len(ks) * p,
        "You forgot C, which makes 4,097 for the paper's network. Its entries are learned too.": (
            lambda ks, p, t: _lee(ks, p, t) - sum(ks) * p
        ),
        "Your count is too low by 1. The output unit also has a bias.": lambda ks, p, t: (
            _lee(ks, p, t) - 1
        ),
        "Your count is too low by t. Each hidden unit has a bias, and also a weight to the "
        "output.": (lambda ks, p, t: _lee(ks, p, t) - t),
        "Your count is too low by t + 1. You left out either all the biases, or the output "
        "layer with its t weights and its bias.": (lambda ks, p, t: _lee(ks, p, t) - t - 1),
        "You gave the hidden layer p inputs. It has m * p inputs, because the lookups of the "
        "m variables stand side by side.": (lambda ks, p, t: _lee([sum(ks)], p, t)),
    },
)


def _one_hot(ks: list[int], t: int) -> int:
    return (sum(ks) + 1) * t + t + 1


Exercise(
    "count_one_hot",
    8,
    lambda rng: [{"ks": case["ks"], "t": case["t"]} for case in _sizes(rng)],
    _one_hot,
    {
        "You dropped one indicator from each variable. Equation (4) keeps all k of them.": (
            lambda ks, t: _one_hot([k - 1 for k in ks], t)
        ),
        "Your count is too low by t + 1. You left out either all the biases, or the output "
        "layer with its t weights and its bias.": lambda ks, t: _one_hot(ks, t) - t - 1,
        "Your count is too low by 1. The output unit also has a bias.": lambda ks, t: (
            _one_hot(ks, t) - 1
        ),
        "Your count is too low by t. Each hidden unit has a bias, and also a weight to the "
        "output.": (lambda ks, t: _one_hot(ks, t) - t),
    },
)


def _networks(rng: np.random.Generator) -> list[Case]:
    def whole(*shape: int) -> Array:
        return rng.integers(-3, 4, shape).astype(float)

    return [
        {"tables": (whole(3, 2),), "W": whole(2, 3)},
        {"tables": (whole(3, 2), whole(2, 2)), "W": whole(4, 3)},
        {"tables": (whole(4, 3), whole(5, 3), whole(4, 3)), "W": whole(9, 2)},
    ]


def _twin(tables: tuple[Array, ...], W: Array) -> tuple[Array, ...]:
    return tuple(C @ W_j for C, W_j in zip(tables, np.split(W, len(tables)), strict=True))


Exercise(
    "one_hot_twin",
    8,
    _networks,
    _twin,
    {
        "You multiplied every table by the first p rows of W. Variable j has its own block, "
        "which starts at row j * p.": (
            lambda tables, W: tuple(C @ W[: C.shape[1]] for C in tables)
        ),
        "You stacked the blocks in one array. Return a list, with a block for each variable.": (
            lambda tables, W: np.vstack(_twin(tables, W))
        ),
        "Your blocks of W overlap. Block j starts at row j * p, not at row j.": (
            lambda tables, W: tuple(C @ W[j : j + C.shape[1]] for j, C in enumerate(tables))
        ),
        "You gave variable j every m-th row of W. Its p rows are next to each other, and "
        "start at row j * p.": (
            lambda tables, W: tuple(C @ W[j :: len(tables)] for j, C in enumerate(tables))
        ),
    },
)


def _blocks(rng: np.random.Generator) -> list[Case]:
    return [
        {"B": np.array([[2.0, 4.0], [1.0, 2.0], [0.0, 0.0]]), "p": 1},
        {"B": rng.integers(-3, 4, (4, 4)).astype(float), "p": 2},
        {"B": rng.normal(size=(6, 4)), "p": 3},
    ]


def _factors(B: Array, p: int, power: int = 1) -> tuple[Array, Array]:
    U, s, Vt = np.linalg.svd(B, full_matrices=False)
    return U[:, :p] * s[:p] ** power, Vt[:p]


def _transposed_again(B: Array, p: int) -> tuple[Array, Array]:
    return _factors(B, p)[0], np.linalg.svd(B)[2].T[:p]


def _same_product(got: tuple[Array, Array], expected: tuple[Array, Array], case: Case) -> bool:
    """Any change of basis is as good, so only the shapes and the product count."""
    C, W = map(np.asarray, got)
    shapes = (C.shape, W.shape) == (expected[0].shape, expected[1].shape)
    return shapes and close(C @ W, expected[0] @ expected[1])


Exercise(
    "factor_block",
    8,
    _blocks,
    _factors,
    {
        "The singular values are missing. Multiply one of the two factors by them.": (
            lambda B, p: _factors(B, p, power=0)
        ),
        "You multiplied both factors by the singular values, so the product has their "
        "squares. Multiply only one factor.": (lambda B, p: _factors(B, p, power=2)),
        "np.linalg.svd returns V already transposed: take its first p rows.": _transposed_again,
        "You kept every singular value. C has only p columns.": (
            lambda B, p: _factors(B, min(B.shape))
        ),
    },
    same=_same_product,
)
