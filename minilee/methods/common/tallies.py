"""A table of tallies has a row for each class of each cell, and its weights count the cases.

Any other weights, such as a survey's, only compare rows. Tallies are turned back into rows of
cases, so that they are as much evidence as their cases are, and single cases can be held out.
"""

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...evaluation.fingerprints import distinct, fingerprints

MOST_ROWS = 200_000  # about. With more cases than this, a row stands for several


def as_cases(
    x: Mixed, classes: Codes, weights: Array | None, groups: Codes | None = None
) -> tuple[Codes, Array] | None:
    """The table's row for each new row, and the cases that it stands for. None if no tallies.

    >>> x = Mixed(np.array([[0], [0]]), np.empty((2, 0)))
    >>> as_cases(x, np.array([0, 1]), np.array([3.0, 1.0]))[0].tolist()
    [0, 0, 0, 1]
    """
    if weights is None or np.any(weights % 1) or weights.max() == 1:
        return None
    cells = [*x.codes.T, *x.numbers.T]
    if groups is not None:
        cells.append(groups)
    classes_per_cell = np.unique(fingerprints(cells), return_counts=True)[1]
    if distinct([*cells, classes]) < len(classes) or np.mean(classes_per_cell > 1) <= 0.5:
        return None
    cases_per_row = max(weights.sum() / MOST_ROWS, 1)
    repeats = np.ceil(weights / cases_per_row).astype(int)
    rows = np.repeat(np.arange(len(weights)), repeats)
    return rows, (weights / repeats)[rows]
