"""Split conformal prediction (Lei and others, 2018): held-out errors say how far y may fall.

A row's score is (y - prediction) / scale. A new row is like the held-out ones, so its score is as
likely to take any rank among theirs. Two of their quantiles then bound it, whatever their shape.
"""

from dataclasses import dataclass

import numpy as np

from ..core.arrays import Array

FEWEST = 100  # for a kind of row to have scores of its own


def upper_quantile(values: Array, weights: Array, tail: float) -> float:
    """At most this share of new rows will be above it. The new row counts as one that is.

    >>> upper_quantile(np.arange(1.0, 20), np.ones(19), tail=0.1)
    18.0
    """
    order = np.argsort(-values, kind="stable")
    above = np.cumsum(weights[order]) / (weights.sum() + weights.mean())
    return float(values[order[max(np.sum(above <= tail * (1 + 1e-9)) - 1, 0)]])


def scores_needed(tail: float) -> int:
    """With fewer, even the largest is passed too often."""
    return int(np.ceil(1 / tail - 1e-9)) - 1


@dataclass
class Scores:
    """Of the held-out rows.

    The guarantee is for all rows together. So that it holds for each kind of row too, those with
    an unseen label, and each third of the predictions, use their own scores if they have enough.
    """

    values: Array
    weights: Array
    predictions: Array
    unseen: Array  # whether the row had an unseen label
    at_zero: Array  # whether y was 0, and can be no lower

    @classmethod
    def joined(cls, parts: list["Scores"]) -> "Scores":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def alike(self, unseen: bool, fewest: int = FEWEST) -> Array:
        """Which scores serve the rows with an unseen label, or those without."""
        own = self.unseen == unseen
        return own if own.sum() >= fewest else np.full(len(own), True)

    def quantiles(self, rows: Array, shares: Array) -> Array:
        """The scores below which lie these shares of the rows. As above, a new row counts too."""
        order = np.argsort(self.values[rows], kind="stable")
        weights = self.weights[rows][order]
        below = np.cumsum(weights) / (weights.sum() + weights.mean())
        return np.interp(shares, below, self.values[rows][order])

    def ends(self, predictions: Array, unseen: Array, tail: float) -> Array:
        """(n, 2): for each new row, the scores beyond which lies this share, on either side."""
        fewest = max(scores_needed(tail), FEWEST)
        cuts = np.quantile(self.predictions, [1 / 3, 2 / 3])
        thirds = np.searchsorted(cuts, self.predictions)
        ends = np.empty((2, 3, 2))
        for is_unseen, third in np.ndindex(2, 3):
            rows = self.alike(bool(is_unseen), fewest)
            if np.sum(rows & (thirds == third)) >= fewest:
                rows = rows & (thirds == third)
            ends[is_unseen, third] = self._ends_of(rows, tail)
        return ends[unseen.astype(int), np.searchsorted(cuts, predictions)]

    def _ends_of(self, rows: Array, tail: float) -> tuple[float, float]:
        values = self.values[rows]
        weights = self.weights[rows]
        if np.average(self.at_zero[rows], weights=weights) > tail:
            # A zero's score falls as its prediction rises, so scores would shut zeros out. The
            # interval starts at 0 instead, and all the rows that it misses are then above it.
            return -1e100, upper_quantile(values, weights, 2 * tail)
        return -upper_quantile(-values, weights, tail), upper_quantile(values, weights, tail)
