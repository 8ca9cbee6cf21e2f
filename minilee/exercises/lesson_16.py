"""Lesson 16: loadings, passive missing answers, varimax, and the tables of a paper."""

from typing import Any

import numpy as np

from ..core.arrays import Array, Codes
from .checker import Case, Exercise, close


def _answers(rng: np.random.Generator, n: int, m: int) -> Array:
    """Columns that share a trait, with unequal variances."""
    return rng.integers(0, 4, (n, 1)) + rng.integers(0, 2 + np.arange(m), (n, m)) + np.eye(n, m)


def _scaled(columns: Array) -> Array:
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)


def _standardised(rng: np.random.Generator) -> list[Case]:
    small = np.array([[1.4, 1.0], [0.2, 1.0], [-0.2, -1.0], [-1.4, -1.0]])
    large = _scaled(_answers(rng, 9, 4) + rng.random((9, 4)))
    return [{"H": small, "p": 1}, {"H": large, "p": 2}]


def _axes(H: Array, chosen: slice, power: float = 0.5, divisor: float = 0) -> Array:
    """The eigenvectors, largest first, each times a power of its eigenvalue."""
    eigenvalues, V = np.linalg.eigh(H.T @ H / (divisor or len(H)))
    return (V * np.abs(eigenvalues) ** power)[:, ::-1][:, chosen]


def _paired(H: Array, p: int, vectors: Any, values: slice) -> Array:
    """Eigenvectors and eigenvalues that were put in order separately."""
    eigenvalues, V = np.linalg.eigh(H.T @ H / len(H))
    return V[vectors][:, :p] * np.sqrt(eigenvalues[values][:p])


def _up_to_signs(got: Any, expected: Array, case: Case) -> bool:
    got = np.asarray(got, dtype=float)
    return got.shape == expected.shape and close(got * np.sign(np.sum(got * expected, 0)), expected)


Exercise(
    "component_loadings",
    16,
    _standardised,
    lambda H, p: _axes(H, slice(p)),
    {
        "These are the eigenvectors, of length 1. Multiply each by the square root of its "
        "eigenvalue.": (lambda H, p: _axes(H, slice(p), power=0)),
        "You multiplied by the eigenvalues. For correlations, multiply by their square roots.": (
            lambda H, p: _axes(H, slice(p), power=1)
        ),
        "You divided by the square roots, which gives the weights of the object scores. For "
        "loadings, multiply by them.": (lambda H, p: _axes(H, slice(p), power=-0.5)),
        "These are the smallest components: np.linalg.eigh puts the largest last.": (
            lambda H, p: _axes(H, slice(None, -p - 1, -1))
        ),
        "These are the right components in the wrong order. The largest comes first.": (
            lambda H, p: _axes(H, slice(p))[:, ::-1]
        ),
        "You reversed the eigenvectors, but took the smallest eigenvalues. Reverse both.": (
            lambda H, p: _paired(H, p, np.s_[:, ::-1], np.s_[:])
        ),
        "You reversed the eigenvalues, but not their eigenvectors: V[:, ::-1].": (
            lambda H, p: _paired(H, p, np.s_[:], np.s_[::-1])
        ),
        "V[::-1] reverses the rows. The eigenvectors are the columns: V[:, ::-1].": (
            lambda H, p: _paired(H, p, np.s_[::-1], np.s_[::-1])
        ),
        "Transpose it: A has a row for each column of H.": lambda H, p: _axes(H, slice(p)).T,
        "You kept all m components. Return only the first p.": lambda H, p: _axes(H, slice(None)),
        "H.T @ H holds sums. Divide it by n for the correlations.": (
            lambda H, p: _axes(H, slice(p), divisor=1)
        ),
        "Your divisor is n - 1, as np.cov's is. H was standardised with n, so divide by n.": (
            lambda H, p: _axes(H, slice(p), divisor=len(H) - 1)
        ),
        "These are the object scores, a row for each guest. Return a row for each column of H.": (
            lambda H, p: H @ _axes(H, slice(p), power=-0.5)
        ),
    },
    same=_up_to_signs,
)


def _incomplete(rng: np.random.Generator) -> list[Case]:
    small = [np.array([[2.0], [4.0]]), np.array([[6.0], [10.0]])]
    codes = np.column_stack([rng.permutation(np.arange(6) % (k + 1)) - 1 for k in (2, 3, 4)])
    tables = [rng.integers(1, 9, (k, 2)) * 1.0 for k in (2, 3, 4)]
    tables[0][0] = 0  # an answer may lie at the origin, and still counts
    return [
        {"codes": np.array([[0, 0], [1, -1], [-1, 0]]), "tables": small},
        {"codes": np.array([[1, 1], [-1, -1]]), "tables": small},
        {"codes": np.vstack([codes, [0, 1, -1]]), "tables": tables},
    ]


def _points(codes: Codes, tables: list[Array]) -> Array:
    """Shape (n, m, p). The code -1 reads the last row of its table."""
    return np.stack([C[column] for C, column in zip(tables, codes.T, strict=True)], axis=1)


def _sums(points: Array, counted: Array) -> Array:
    return np.sum(points * counted[:, :, None], axis=1)


def _means(points: Array, counted: Array) -> Array:
    return _sums(points, counted) / np.maximum(counted.sum(axis=1, keepdims=True), 1)


def _passive(codes: Codes, tables: list[Array]) -> Array:
    return _means(_points(codes, tables), codes >= 0)


Exercise(
    "passive_centroids",
    16,
    _incomplete,
    _passive,
    {
        "NumPy reads C[-1] as the last row, so a missing answer counted as the highest one.": (
            lambda codes, tables: _points(codes, tables).mean(axis=1)
        ),
        "You divide by the right count, but your sum still holds the gaps, where the code is -1: "
        "NumPy reads C[-1] as the last row.": (
            lambda codes, tables: (
                _points(codes, tables).sum(axis=1) / np.maximum(np.sum(codes >= 0, 1), 1)[:, None]
            )
        ),
        "You divided by m, so each missing answer pulls its row to the origin. Divide by the "
        "number of columns that the row answered.": (
            lambda codes, tables: _sums(_points(codes, tables), codes >= 0) / len(tables)
        ),
        "These are the sums. Divide each by the number of columns that its row answered.": (
            lambda codes, tables: _sums(_points(codes, tables), codes >= 0)
        ),
        "For a row with no answers you divided 0 by 0, which is nan. Put it at the origin.": (
            lambda codes, tables: _passive(codes, tables) / np.any(codes >= 0, 1, keepdims=True)
        ),
        "You took one mean of all of a guest's coordinates. Each dimension has its own: axis=0.": (
            lambda codes, tables: (
                _passive(codes, tables).mean(axis=1, keepdims=True) * np.ones(tables[0].shape[1])
            )
        ),
        "You centred and scaled, as in lesson 4. Here, return the centroids themselves.": (
            lambda codes, tables: _scaled(_passive(codes, tables))
        ),
        "One nan makes the mean of its row nan. Leave missing answers out, as np.nanmean does.": (
            lambda codes, tables: np.where(
                np.all(codes >= 0, 1)[:, None], _passive(codes, tables), np.nan
            )
        ),
        "The code 0 is the first answer. Only -1 means missing: test with >= 0.": (
            lambda codes, tables: _means(_points(codes, tables), codes > 0)
        ),
        "An answer that lies at the origin is still an answer. Look for -1 in the codes.": (
            lambda codes, tables: _means(
                _points(codes, tables), (codes >= 0) & _points(codes, tables).any(axis=2)
            )
        ),
        "You dropped the row with no answers. Keep it, and put it at the origin.": (
            lambda codes, tables: _passive(codes, tables)[np.any(codes >= 0, axis=1)]
        ),
        "A row with one missing answer went to the origin. Only a row with no answers should.": (
            lambda codes, tables: _passive(codes, tables) * np.all(codes >= 0, 1, keepdims=True)
        ),
    },
)


def _loadings(rng: np.random.Generator) -> list[Case]:
    large = rng.integers(1, 6, (5, 3)) * rng.choice([-1, 1], (5, 3)) / 10
    return [{"A": np.array([[0.8, 0.0], [0.3, -0.4], [0.0, 0.6]])}, {"A": large}]


def _unit(A: Array, axis: int = 1) -> Array:
    return A / np.linalg.norm(A, axis=axis, keepdims=True)


def _spread(squares: Array) -> float:
    return float(squares.var(axis=0).sum())


Exercise(
    "varimax_criterion",
    16,
    _loadings,
    lambda A: _spread(_unit(A) ** 2),
    {
        "You left out Kaiser's normalisation: first give each row length 1.": (
            lambda A: _spread(A**2)
        ),
        "You gave each column length 1. An item's arrow is a row, so use axis=1.": (
            lambda A: _spread(_unit(A, axis=0) ** 2)
        ),
        "You divided the squares by each row's length. Divide them by its squared length.": (
            lambda A: _spread(A**2 / np.linalg.norm(A, axis=1, keepdims=True))
        ),
        "np.linalg.norm(A) is one length for all of A. Each row needs its own: use axis=1.": (
            lambda A: _spread((A / np.linalg.norm(A)) ** 2)
        ),
        "You added standard deviations. The criterion adds variances.": (
            lambda A: np.std(_unit(A) ** 2, axis=0).sum()
        ),
        "You divided each row by its squared length, and then squared. Divide after squaring.": (
            lambda A: _spread((A / np.sum(A**2, axis=1, keepdims=True)) ** 2)
        ),
        "Square the loadings first. A loading of -0.9 is as clear as one of 0.9.": (
            lambda A: _spread(_unit(A))
        ),
        "You took each row's variance. Take each column's, over the items: use axis=0.": (
            lambda A: _spread(_unit(A).T ** 2)
        ),
        "This is one variance of all the entries. Take each column's, and add them.": (
            lambda A: np.var(_unit(A) ** 2)
        ),
        "This is the mean of the columns' variances. The criterion is their sum.": (
            lambda A: _spread(_unit(A) ** 2) / A.shape[1]
        ),
        "These are the columns' variances. Add them up.": lambda A: np.var(_unit(A) ** 2, axis=0),
        "Your variance has the divisor m - 1. Here it is m: ddof=0.": (
            lambda A: np.var(_unit(A) ** 2, axis=0, ddof=1).sum()
        ),
    },
)


def _explained(A: Array) -> tuple[Array, Array]:
    return np.sum(A**2, axis=1), np.mean(A**2, axis=0)


Exercise(
    "variance_explained",
    16,
    _loadings,
    _explained,
    {
        "Square the loadings: the share explained is the square of a correlation.": (
            lambda A: (A.sum(axis=1), A.mean(axis=0))
        ),
        "The right two results, in the wrong order. The communalities come first.": (
            lambda A: _explained(A)[::-1]
        ),
        "Your axes are swapped. An item is a row of A, so its communality sums over axis=1.": (
            lambda A: (np.sum(A**2, axis=0), np.sum(A**2, axis=1) / len(A))
        ),
        "Both axes are swapped. Items are the rows of A, and components are its columns.": (
            lambda A: _explained(A.T)
        ),
        "Square each loading before you add, or loadings of opposite sign cancel.": (
            lambda A: (A.sum(axis=1) ** 2, A.sum(axis=0) ** 2 / len(A))
        ),
        "The shares are percentages. Return fractions.": (
            lambda A: (_explained(A)[0], 100 * _explained(A)[1])
        ),
        "The second result is each component's variance. For a share, divide by m.": (
            lambda A: (_explained(A)[0], np.sum(A**2, axis=0))
        ),
        "Your shares add up to 1, as if nothing were left out. The total variance is m.": (
            lambda A: (_explained(A)[0], np.sum(A**2, axis=0) / np.sum(A**2))
        ),
        "You divided by p. The total variance is m, the number of rows of A.": (
            lambda A: (_explained(A)[0], np.sum(A**2, axis=0) / A.shape[1])
        ),
        "These are the arrows' lengths. A communality is the squared length.": (
            lambda A: (np.linalg.norm(A, axis=1), _explained(A)[1])
        ),
        "A communality is the sum of its row's squares, not their mean.": (
            lambda A: (np.mean(A**2, axis=1), _explained(A)[1])
        ),
    },
)


def _scales(rng: np.random.Generator) -> list[Case]:
    small = np.array([[1.0, 1.0], [2.0, 5.0], [3.0, 3.0]])
    return [{"items": small}, {"items": _answers(rng, 8, 3)}, {"items": _answers(rng, 6, 4)}]


def _ratio(items: Array) -> float:
    return float(items.var(axis=0).sum() / items.sum(axis=1).var())


def _alpha(items: Array, ratio: float) -> float:
    return items.shape[1] / (items.shape[1] - 1) * (1 - ratio)


Exercise(
    "cronbach_alpha",
    16,
    _scales,
    lambda items: _alpha(items, _ratio(items)),
    {
        "You left out the factor m / (m - 1), without which alpha could never reach 1.": (
            lambda items: 1 - _ratio(items)
        ),
        "Your factor multiplies only the 1. Put brackets around 1 minus the ratio.": (
            lambda items: _alpha(items, 0) - _ratio(items)
        ),
        "You divided by one variance of all the entries. Add up each guest's row first.": (
            lambda items: _alpha(items, items.var(axis=0).sum() / items.var())
        ),
        "You inverted the factor. It is m / (m - 1), which is above 1.": (
            lambda items: (1 - 1 / items.shape[1]) * (1 - _ratio(items))
        ),
        "You inverted the ratio. The variance of the sum is the denominator.": (
            lambda items: _alpha(items, 1 / _ratio(items))
        ),
        "You added up each column. A guest's total is the sum of a row: use axis=1.": (
            lambda items: _alpha(items, items.var(axis=0).sum() / items.sum(axis=0).var())
        ),
        "You took each guest's variance. An item is a column: use axis=0.": (
            lambda items: _alpha(items, items.var(axis=1).sum() / items.sum(axis=1).var())
        ),
        "Your m is the number of guests. It is the number of items, items.shape[1].": (
            lambda items: _alpha(items.T, _ratio(items))
        ),
        "Your axes are swapped. An item is a column, and a guest's total is the sum of a row.": (
            lambda items: _alpha(items, _ratio(items.T))
        ),
        "You took the variance of each guest's mean. Take the variance of their sum.": (
            lambda items: _alpha(items, items.var(axis=0).sum() / items.mean(axis=1).var())
        ),
        "You averaged the items' variances. Add them.": (
            lambda items: _alpha(items, _ratio(items) / items.shape[1])
        ),
        "This is one variance of all the entries. Take each item's, with axis=0, and add them.": (
            lambda items: _alpha(items, items.var() / items.sum(axis=1).var())
        ),
        "You used standard deviations. The formula needs variances.": (
            lambda items: _alpha(items, items.std(axis=0).sum() / items.sum(axis=1).std())
        ),
        "The items' variances have the divisor n - 1, and the total's has n. Use one for both.": (
            lambda items: _alpha(items, _ratio(items) * len(items) / (len(items) - 1))
        ),
        "The total's variance has the divisor n - 1, and the items' have n. Use one for both.": (
            lambda items: _alpha(items, _ratio(items) * (len(items) - 1) / len(items))
        ),
        "This is the alpha of standardised items. Take the items as they are given.": (
            lambda items: _alpha(items, _ratio(items / items.std(axis=0)))
        ),
    },
)
