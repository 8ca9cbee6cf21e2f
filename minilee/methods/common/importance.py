"""Permutation importance (Breiman, 2001): how much the loss rises when a column is shuffled."""

from typing import Any

import numpy as np

from ...core.arrays import Array, Codes
from ...tables.containers import Key
from .effects import drawn
from .predicting import Predicting
from .shuffling import with_column_of

# A wide table is sampled more thinly, or the time would grow as the square of its columns.
MOST_ROWS, MOST_CELLS, FEWEST_ROWS = 20_000, 500_000, 2000
MOST_SHUFFLES = 10  # of a small table


def rises_by_row(
    model: Predicting,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    exposure: Any = None,
    most_shuffles: int = MOST_SHUFFLES,
) -> tuple[Codes, dict[Key, Array]]:
    """Rows of X, drawn by their weights; and for each column, the rise in each one's loss."""
    schema, x, weights, losses = model.rows_to_score(X, y, sample_weight, exposure)
    if not len(x):
        raise ValueError("X has no rows to shuffle: pass at least one")
    rng = np.random.default_rng(0)
    size = int(np.clip(MOST_CELLS // len(schema.keys), FEWEST_ROWS, MOST_ROWS))
    size = min(size, most_shuffles * len(x))
    rows = drawn(len(x), weights, size, rng)
    rows = np.tile(rows, size // len(rows))
    x = x[rows]
    donors = x[rng.permutation(len(rows))]
    before = losses(x, rows)
    rises = {}
    for j, key in enumerate(schema.keys):
        rises[key] = losses(with_column_of(schema, x, donors, j), rows) - before
    return rows, rises
