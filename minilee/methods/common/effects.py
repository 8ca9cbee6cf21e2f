"""What a column's categories or values are worth: the answer that both kinds of model give."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...tables.containers import Key
from ...tables.schema import Schema
from ...tables.warning import collected
from ...tables.weights import read_weights
from .tabular import Tabular

PASSES = 100_000  # the rows to average over get fewer as k grows, to keep k times them near this
FEWEST_ROWS = 16
MOST_ROWS = 1000


@dataclass(repr=False)
class Effects(Tabular):
    """What each category of a column adds to the prediction, against the column's average.

    Attributes
    ----------
    labels, counts
        The k categories, and their training rows (or the sum of their weights). For a column of
        numbers, rising values of it, and the rows around each. None, for gaps, comes last.
    values, low, high : arrays (k,), or (k, classes)
        Each effect, with its bounds.
    is_factor : bool
        Whether an effect is a factor around 1: on the mean with a log link, and on a class's odds
        in the additive model. Otherwise it is a difference around 0, in the target's units or in
        probability.
    exposure : array (k,) or None
        Each category's total in training. The average is then weighted by it.
    is_curve : bool
        Whether the column holds numbers.
    level : float
        How often the bounds should hold the true effect.
    """

    name: Key
    labels: list[Any]
    counts: Array
    values: Array
    low: Array
    high: Array
    is_factor: bool
    classes: Array | None
    exposure: Array | None = None
    is_curve: bool = False
    level: float = 0.9

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """One dict for each category, so `pandas.DataFrame(effects)` works."""
        columns = self.to_dict()
        return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))

    def shares(self) -> Array:
        """Each category's weight in the column's average."""
        weights = self.counts if self.exposure is None else self.exposure
        return weights / weights.sum()

    def to_dict(self) -> dict[str, Any]:
        """The labels, the counts, the effects and any exposure, as a dict of columns."""
        return super().to_dict() | ({} if self.exposure is None else {"exposure": self.exposure})

    def _numbers(self) -> tuple[list[str], Array]:
        ends = [""] if self.classes is None else [f"_{each}" for each in self.classes]
        heads = [name + end for end in ends for name in ("effect", "low", "high")]
        return heads, np.stack([self.values, self.low, self.high], axis=-1).reshape(len(self), -1)

    def _label_cells(self, h: int | None, digits: int = 0) -> list[str]:
        cells = super()._label_cells(h, digits)
        if self.exposure is None:
            return cells
        return [*cells, "exposure" if h is None else f"{self.exposure[h]:,.6g}"]


def normal_quantile(level: Any) -> float:
    """How many deviations on each side of a normal distribution's mean hold this share of it.

    >>> normal_quantile(0.9)
    1.6449
    """
    if not (isinstance(level, float | np.floating) and 0 < level < 1):
        raise ValueError(f"level must be between 0 and 1, such as 0.9, got {level!r}")
    return round(-NormalDist().inv_cdf((1 - float(level)) / 2), 4)  # as tables print it


def mean_of(values: Array, shares: Array) -> Array:
    """Over the categories, of (k, outputs). Not by BLAS, whose sums vary with the cores."""
    return np.einsum("k,ko->o", shares, values)


def drawn(n: int, weights: Array | None, size: int, rng: np.random.Generator) -> Codes:
    """Rows whose plain mean stands for the weighted mean of all n.

    The rows are lined up at random, each as long as its weight, and are picked at even steps.
    """
    order = rng.permutation(n)
    if weights is None or not np.ptp(weights):
        return order[:size]
    ends = np.cumsum(weights[order] / weights.max())
    return order[np.searchsorted(ends, (np.arange(size) + 0.5) / size * ends[-1])]


def read_rows(schema: Schema, X: Any, sample_weight: Any) -> tuple[Mixed, Array | None]:
    """The rows to average over, and their weights. Unseen labels among them do no harm."""
    with collected():
        x = schema.read(X)
    if not len(x):
        raise ValueError("X has no rows to average over: pass at least one")
    weights = read_weights(sample_weight, len(x))
    return (x, None) if weights is None else (x[weights > 0], weights[weights > 0])


def rows_to_average(x: Mixed, weights: Array | None, k: int) -> Mixed:
    """A sample of the rows, to be set to each of k values."""
    size = int(np.clip(PASSES // k, FEWEST_ROWS, MOST_ROWS))
    return x[drawn(len(x), weights, size, np.random.default_rng(0))]
