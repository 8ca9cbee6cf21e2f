"""Whether one model is clearly better than another, or was only lucky: Student's paired t test."""

import math
from functools import cache

import numpy as np

from ..core.arrays import Array, Codes

SURE = 0.975  # for a claim. That is a two-sided test at 5%, or about two standard errors


def clearly_better(
    losses: Array,
    rival: Array,
    units: Codes | None = None,
    confidence: float = SURE,
    overlap: float = 0.0,
) -> bool:
    """Whether the first of two models has the lower loss, given each one's on the same rows.

    Rows of one unit, such as the pupils of a school, share their luck. So it is units that count.
    If each loss is the mean of one split, `overlap` is its test rows over its training rows. Splits
    share training rows, so their spread understates the luck (Nadeau and Bengio, 2003).
    """
    gains = rival - losses
    count = len(gains) if units is None else len(np.unique(units))
    if count < 2:
        return False
    error = standard_error(gains, units) * math.sqrt(1 + count * overlap)
    return bool(gains.mean() > student_t(count - 1, confidence) * error)


def beats(losses: Array, rival: Array, units: Codes | None, confidence: float = SURE) -> bool:
    """`clearly_better` for the rows of a target that may have a long tail.

    One huge gain widens the test's error so much that it hides all the others. So the test is also
    made with the largest tenth of the gains capped, which can only understate their mean.
    """
    capped = np.minimum(rival, losses + np.quantile(rival - losses, 0.9))
    return any(clearly_better(losses, each, units, confidence) for each in (rival, capped))


def sure_among(tests: int) -> float:
    """The confidence for each of so many claims, if all together are to be as sure as one.

    This is Bonferroni's correction: the claims share the risk of a single one equally.
    """
    return 1 - (1 - SURE) / tests


def standard_error(values: Array, units: Codes | None = None) -> float:
    """Of the mean. With units it is the cluster-robust one (Liang and Zeger, 1986)."""
    surplus = values - values.mean()
    if units is not None:
        surplus = np.bincount(np.unique(units, return_inverse=True)[1], surplus)
    count = len(surplus)
    return math.sqrt(np.sum(surplus**2) * count / max(count - 1, 1)) / len(values)


@cache
def student_t(freedom: int, confidence: float = SURE) -> float:
    """The quantile of Student's t, to three digits.

    With t = sqrt(freedom) * tan(angle), the angle's density goes with cos(angle) ** (freedom - 1).
    """
    freedom = min(freedom, 1000)  # beyond which t is as good as normal
    edges = np.linspace(-np.pi / 2, np.pi / 2, 4001)
    below = np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))
    return math.sqrt(freedom) * math.tan(np.interp(confidence, below / below[-1], edges[1:]))
