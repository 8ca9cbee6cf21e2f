"""The backward passes of the losses for classes and for counts."""

import numpy as np

from ...core.arrays import Array, Codes
from ..checker import Case, Exercise
from ..describing import slips


def _scores(rng: np.random.Generator) -> list[Case]:
    return [
        {"scores": np.log([[1.0, 3.0], [1.0, 1.0]]), "y": np.array([1, 0])},
        {"scores": rng.normal(size=(3, 3)).round(1), "y": rng.permutation(3)},
        {"scores": rng.normal(size=(5, 5)).round(1), "y": np.array([1, 0, 1, 3, 0])},
        {"scores": np.array([[1000.0, 999.0], [1.0, 2.0]]), "y": np.array([0, 0])},
        {"scores": rng.normal(size=(2, 4)).round(1), "y": rng.integers(0, 3, 2)},
    ]


def _softmax(scores: Array, y: Codes, slip: str = "") -> Array:
    axis = {"axis": 0, "no axis": None, "neither": None}.get(slip, 1)
    keep_max, keep_sum = (slip not in ("no keepdims", each) for each in ("max", "keepdims"))
    largest = scores.max(axis=None if slip == "one max" else axis, keepdims=keep_max)
    powers = np.exp(scores - largest * (slip not in ("overflow", "neither")))
    totals = powers.sum(None if slip == "all" else axis, keepdims=keep_sum)
    chances, truth = powers / totals, np.eye(scores.shape[1])[y]
    wrong = {"no truth": chances, "own only": (chances - 1) * truth, "sign": truth - chances}
    wrong |= {"every 1": chances - 1, "codes": chances - y[:, None], "powers": powers - truth}
    wrong |= {"columns": chances - truth.any(axis=0)}
    return wrong.get(slip, chances - truth) / (len(y) if slip == "mean" else 1)


Exercise(
    "softmax_backward",
    13,
    _scores,
    _softmax,
    slips(
        _softmax,
        {
            "no truth": (
                "This is the slope of the first term alone. The term -z_y has a slope too."
            ),
            "own only": "Only the row's own class got a gradient, but every score is in the sum.",
            "every 1": (
                "You subtracted 1 from every class. The term -z_y contains only the score of "
                "the row's own class."
            ),
            "codes": "You subtracted the class's code. The slope of -z_y is -1 at class y, and 0 "
            "at the others.",
            "columns": "[:, y] takes those columns in every row. For each row's own class, index "
            "with [np.arange(n), y].",
            "powers": "The powers are not yet probabilities. Divide each row by its sum.",
            "no axis": "The maximum and the sum are over the whole array. Take both in each row.",
            "neither": (
                "Your probabilities add to 1 over the whole array. They should add to 1 in each "
                "row. Then subtract each row's largest score, to prevent an overflow."
            ),
            "max": (
                "The maxima have shape (n,), so NumPy matches them with the columns, not the "
                "rows. keepdims=True keeps one for each row."
            ),
            "no keepdims": (
                "Each row's maximum and sum have shape (n,), so NumPy matches them with the "
                "columns, not the rows. Give both keepdims=True."
            ),
            "sign": "The sign is reversed. Raising the true class's score lowers the loss.",
            "mean": "You divided by n. The loss is a sum over the rows.",
            "axis": (
                "Your probabilities add to 1 down each column. They should add to 1 along each row."
            ),
            "all": (
                "Your probabilities add to 1 over the whole array. They should add to 1 in each "
                "row."
            ),
            "keepdims": (
                "The sums have shape (n,), so NumPy matches them with the columns, not the "
                "rows. keepdims=True keeps one for each row."
            ),
            "overflow": "The formula is right, but exp overflows. Subtract each row's largest "
            "score first.",
            "one max": "You subtracted the largest score of all, so a row of far smaller ones "
            "gives 0 / 0. Subtract each row's own largest.",
        },
    ),
)


def _claims(rng: np.random.Generator) -> list[Case]:
    return [
        {"z": np.log([1.0, 2.0]), "y": np.array([3.0, 0.0]), "exposure": np.array([1.0, 1.0])},
        {"z": np.log([1.0, 2.0]), "y": np.array([3.0, 1.0]), "exposure": np.array([0.5, 4.0])},
        {
            "z": rng.normal(size=5).round(1),
            "y": rng.integers(0, 5, 5) * 1.0,
            "exposure": rng.uniform(0.2, 3, 5).round(1),
        },
    ]


Exercise(
    "poisson_backward",
    13,
    _claims,
    lambda z, y, exposure: exposure * np.exp(z) - y,
    {
        "You did not use the exposure. Twice the years give twice the mean.": (
            lambda z, y, u: np.exp(z) - y
        ),
        "The exposure multiplies the rate alone. y is already the count for all those years.": (
            lambda z, y, u: u * (np.exp(z) - y)
        ),
        "The exposure multiplies exp(z). Inside the exp it would have to be its logarithm.": (
            lambda z, y, u: np.exp(z + u) - y
        ),
        "The sign is reversed. A mean that is too high has a positive gradient.": (
            lambda z, y, u: y - u * np.exp(z)
        ),
        "This is the slope of the first term alone. The term -y z has a slope too.": (
            lambda z, y, u: u * np.exp(z)
        ),
        "The slope of exp(z) is exp(z), with no factor z.": lambda z, y, u: u * z * np.exp(z) - y,
        "This is the loss itself. Differentiate it with respect to z.": (
            lambda z, y, u: u * np.exp(z) - y * z
        ),
        "This is the slope in the mean. The network's output is z, the logarithm of the rate.": (
            lambda z, y, u: 1 - y / (u * np.exp(z))
        ),
    },
)
