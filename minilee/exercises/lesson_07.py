"""Lesson 7: what a fit says about C, and what it leaves open."""

import numpy as np

from ..core.arrays import Array, Codes
from .checker import Case, Exercise, close


def _additive(rng: np.random.Generator) -> list[Case]:
    return [
        {
            "C": np.array([[1.0, 0.0], [1.0, 2.0]]),
            "w": np.array([1.0, 2.0]),
            "counts": np.array([3, 1]),
        },
        {"C": rng.normal(size=(5, 3)), "w": rng.normal(size=3), "counts": rng.integers(1, 9, 5)},
    ]


def _standardised(effect: Array, counts: Codes) -> Array:
    centred = effect - np.average(effect, weights=counts)
    return centred / np.sqrt(np.average(centred**2, weights=counts))


def _spread_without_counts(C: Array, w: Array, counts: Codes) -> Array:
    return (C @ w - np.average(C @ w, weights=counts)) / np.std(C @ w)


Exercise(
    "network_quantification",
    7,
    _additive,
    lambda C, w, counts: _standardised(C @ w, counts),
    {
        "You standardised over the categories. The mean and variance are over the rows, so "
        "weight each category by its count.": (
            lambda C, w, counts: _standardised(C @ w, np.ones(len(C)))
        ),
        "Your mean uses the counts as weights, but your variance does not. Use them in both.": (
            _spread_without_counts
        ),
        "You used one column of C. The prediction depends on C only through the effects, C @ "
        "w, so start from those.": (lambda C, w, counts: _standardised(C[:, 0], counts)),
        "These are the effects. Now give them mean 0 and variance 1.": lambda C, w, counts: C @ w,
        "These are centred. Now divide by their standard deviation over the rows.": (
            lambda C, w, counts: C @ w - np.average(C @ w, weights=counts)
        ),
    },
    same=lambda got, expected, case: close(got, expected) or close(got, -expected),
)


def _changes(rng: np.random.Generator) -> list[Case]:
    W, b = np.array([[1.0], [2.0]]), np.array([1.0])
    return [
        {"W": W, "b": b, "A": np.diag([2.0, 4.0]), "shift": np.zeros(2)},
        {"W": W, "b": b, "A": np.array([[1.0, 1.0], [0.0, 2.0]]), "shift": np.array([3.0, 1.0])},
        {
            "W": rng.normal(size=(3, 4)),
            "b": rng.normal(size=4),
            "A": rng.normal(size=(3, 3)) + 2 * np.eye(3),
            "shift": rng.normal(size=3),
        },
    ]


def _with_weights(new_W: Array, b: Array, shift: Array) -> tuple[Array, Array]:
    return new_W, b - shift @ new_W


Exercise(
    "undo_basis_change",
    7,
    _changes,
    lambda W, b, A, shift: _with_weights(np.linalg.solve(A, W), b, shift),
    {
        "You multiplied W by A. To undo the change, multiply W by the inverse of A.": (
            lambda W, b, A, shift: _with_weights(A @ W, b, shift)
        ),
        "You used the transpose of A. That equals the inverse only for a rotation or a "
        "reflection. Use np.linalg.solve(A, W).": (
            lambda W, b, A, shift: _with_weights(A.T @ W, b, shift)
        ),
        "Your new W is right, but the shift still changes the output, by shift @ new_W. The "
        "new bias must cancel this.": (lambda W, b, A, shift: (np.linalg.solve(A, W), b)),
        "You multiplied the shift by the old W. In the new network the shift is multiplied by "
        "the new W.": (lambda W, b, A, shift: (np.linalg.solve(A, W), b - shift @ W)),
        "You added shift @ new_W to the bias. The output already contains this term, so "
        "subtract it.": (lambda W, b, A, shift: _with_weights(np.linalg.solve(A, W), b, -shift)),
    },
)


def _two_fits(rng: np.random.Generator) -> list[Case]:
    C, W = np.array([[0.0], [1.0], [2.0]]), np.array([[2.0]])
    shapes = {"C_a": (5, 2), "W_a": (2, 3), "C_b": (5, 2), "W_b": (2, 3)}
    return [
        {"C_a": C, "W_a": W, "C_b": -2 * C, "W_b": -W / 2},
        {"C_a": C, "W_a": W, "C_b": C + 5, "W_b": W},
        {"C_a": C, "W_a": W, "C_b": np.array([[0.0], [1.0], [3.0]]), "W_b": W},
        {"C_a": C, "W_a": W, "C_b": C, "W_b": np.array([[3.0]])},
        {name: rng.normal(size=shape) for name, shape in shapes.items()},
    ]


def _distances(points: Array) -> Array:
    return np.linalg.norm(points[:, None] - points, axis=2)


def _gap(a: Array, b: Array) -> float:
    return float(np.abs(a - b).max())


Exercise(
    "compare_embeddings",
    7,
    _two_fits,
    lambda C_a, W_a, C_b, W_b: _gap(_distances(C_a @ W_a), _distances(C_b @ W_b)),
    {
        "You compared the entries of the two tables C. They can differ in every entry and "
        "still give the same predictions. Compare the distances between the rows of C @ W.": (
            lambda C_a, W_a, C_b, W_b: _gap(C_a, C_b)
        ),
        "You compared the distances between the rows of C, which a change of basis can "
        "stretch. Multiply C by W first.": lambda C_a, W_a, C_b, W_b: _gap(
            _distances(C_a), _distances(C_b)
        ),
        "You compared the entries of C @ W, which a shift changes. Compare the distances "
        "between its rows.": lambda C_a, W_a, C_b, W_b: _gap(C_a @ W_a, C_b @ W_b),
        "These are squared distances. Take the square root before you compare.": (
            lambda C_a, W_a, C_b, W_b: _gap(_distances(C_a @ W_a) ** 2, _distances(C_b @ W_b) ** 2)
        ),
    },
)
