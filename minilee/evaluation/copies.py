"""Copies of rows. A held-out row whose copy was trained on would make memorising look right.

Independent rows repeat too, and merging those ruins a fit. So any doubt counts against copies.
"""

import numpy as np

from ..core import Mixed
from ..core.arrays import Array, Codes
from ..tables.warning import warn
from .fingerprints import distinct, equal_pairs, fingerprints, is_id

FEW, MANY = 0.05, 0.25  # shares of repeated rows: too few to mislead, and enough for a warning
FEWEST = 100  # distinct rows. Fewer are a table of cells, which repeat by design
MOST = 0.8  # as a share of rows, or as a kappa


def find_copies(x: Mixed, y: Array) -> Codes | None:
    """For each row, which of the distinct rows it is; None if no copies can be shown."""
    columns = [column for column in (*x.codes.T, *x.numbers.T) if not is_id(column)]
    if not columns or not FEWEST <= distinct([*columns, y]) <= (1 - FEW) * len(y):
        return None
    of_x = fingerprints(columns)
    of_y = fingerprints([y], first=len(columns))
    _, originals, counts = np.unique(of_x + of_y, return_inverse=True, return_counts=True)
    has_id = len(columns) < x.codes.shape[1] + x.numbers.shape[1]  # it may be a time that matters

    # Labels recur by nature, and the popular ones most. Copies are spread evenly, as they are in
    # a bootstrap, whose counts have a variance under 1.
    is_even = counts.var() < 1
    # A price list repeats like copies. Merging it would leave each product with a row or two.
    rows_per_label = len(counts) / max((distinct([codes]) for codes in x.codes.T), default=1)
    x_fixes_y = kappa(of_y, given=of_x) > MOST
    y_fixes_x = kappa(of_x, given=of_y) > MOST
    if x_fixes_y:  # as it does in copies, but also if y has no noise. So X must show them
        is_measured = distinct(list(x.numbers.T)) > MOST * len(counts)
        shown = is_measured or (is_even and rows_per_label > 2)
        shown = shown and not repeats_by_chance(columns, of_x)
    else:  # y is noisy, and yet only a row with the same X repeats it
        shown = y_fixes_x and is_even
    if shown and rows_per_label > 1 / MOST and not has_id:
        return originals

    repeated = 1 - len(counts) / len(y)
    if repeated > MANY and (x_fixes_y or y_fixes_x or np.gcd.reduce(counts) > 1):
        where = "every column but an id" if has_id else "every column"
        warn(
            f"{repeated:.0%} of the rows repeat another in {where} and in y. They are taken as "
            "separate cases. If they are copies of one case, held-out rows will flatter the fit: "
            "drop the copies, or pass groups= with one label for each case (shell: --split-by)"
        )
    return None


def kappa(prints: Array, given: Array) -> float:
    """Cohen's kappa, over the pairs of rows that agree in `given`.

    It is 1 if they always agree in `prints` too, and 0 if they do so only as often as any two rows.
    """
    pairs = equal_pairs(given)
    differing = pairs - equal_pairs(given + prints) + 1  # so that a few pairs prove nothing
    expected = pairs * (1 - _agreement(prints))
    return 1 - differing / max(expected, 1)


def repeats_by_chance(columns: list[Array], of_x: Array) -> bool:
    """Rows that are equal by chance come with near misses: rows that differ in just one column."""
    repeats = equal_pairs(of_x)
    for j, column in enumerate(columns):
        own = fingerprints([column], first=j)
        near_misses = equal_pairs(of_x - own) - repeats
        chance = _agreement(own)
        if near_misses * chance > MANY * repeats * (1 - chance):  # they explain many repeats
            return True
    return False


def _agreement(prints: Array) -> float:
    """The chance that two random rows agree."""
    return equal_pairs(prints) / (len(prints) * (len(prints) - 1) / 2)
