"""What is not known about a row: an unseen label, a new group, or a column's first gap.

All three get one answer. The row is completed in many ways, each with a value that training had:
a *stand-in*. The prediction is the mean over those rows, on the target's own scale, and an interval
holds their spread. Filling in the mean value would be wrong wherever the effect is not a straight
line, and would make the interval as narrow as if the value were known.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from .effects import drawn
from .supervised import Sample

STAND_INS = 48  # enough to place each end of a 90% interval to within about 1% of the rows
ROWS_EACH = 400  # of the training rows, at most, that one stand-in summarises


def number_stand_ins(rows: Sample) -> Array:
    """(STAND_INS, numbers). Each column is sorted and cut into equal parts, and each gives one."""
    rng = np.random.default_rng(0)
    size = STAND_INS * ROWS_EACH
    some = np.resize(drawn(len(rows), rows.y.weights, size, rng), size)
    parts = np.sort(rows.x.numbers[some], axis=0).reshape(STAND_INS, ROWS_EACH, -1)
    stand_ins = np.sum(parts / ROWS_EACH, axis=1)
    # Mean dates would be evenly spaced, and so could all fall on one weekday.
    dates = slice(stand_ins.shape[1] - len(rows.schema.dates), None)
    picked = rng.integers(ROWS_EACH, size=STAND_INS)
    stand_ins[:, dates] = parts[np.arange(STAND_INS), picked, dates]
    return rng.permuted(stand_ins, axis=0)


def has_gap(x: Mixed) -> Array:
    """True for the rows with a gap in a column that had none in training."""
    return np.isnan(x.numbers).sum(axis=1) > 0


def completed(x: Mixed, stand_ins: Mixed) -> Mixed:
    """All rows of x with the first stand-in for what they lack, then all with the second, ..."""
    codes = np.where(x.codes < 0, stand_ins.codes[:, None], x.codes)
    numbers = np.where(np.isnan(x.numbers), stand_ins.numbers[:, None], x.numbers)
    return Mixed(np.concatenate(codes), np.concatenate(numbers))


def averaged(predict: Callable[[Mixed], Array], x: Mixed, numbers: Array | None) -> Array:
    """`predict(x)`, (n, outputs), where a row with a gap gets the mean over these stand-ins.

    Unseen labels are left to `predict`, as each model has a quicker way to the same average.
    """
    gaps = has_gap(x)
    if numbers is None or not gaps.any():
        return predict(x)
    stand_ins = Mixed(np.full((len(numbers), x.codes.shape[1]), -1, x.codes.dtype), numbers)
    means = predict(completed(x, stand_ins[:1]))
    for rows in in_batches(gaps, 1000):
        each = predict(completed(x[rows], stand_ins)).reshape(len(numbers), len(rows), -1)
        means[rows] = sum(each) / len(each)  # in this order, whatever the batch
    return means


def in_batches(wanted: Array, size: int) -> Iterator[Codes]:
    """The rows that are True, a few at a time, as each will be completed in many ways."""
    rows = np.flatnonzero(wanted)
    for start in range(0, len(rows), size):
        yield rows[start : start + size]
