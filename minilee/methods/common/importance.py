"""Permutation importance (Breiman, 2001): how much the loss rises when a column is shuffled."""

from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...core.target import Target
from ...evaluation.losses import row_losses
from ...tables.containers import Key
from ...tables.weights import read_weights
from .effects import drawn
from .predicting import Predicting
from .shuffling import with_column_of
from .supervised import read_offset

# A wide table is sampled more thinly, or the time would grow as the square of its columns.
MOST_ROWS, MOST_CELLS, FEWEST_ROWS = 20_000, 500_000, 2000
MOST_SHUFFLES = 10  # of a small table


def rises_by_row(
    model: Predicting, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None
) -> tuple[Codes, dict[Key, Array]]:
    """Rows of X, drawn by their weights; and for each column, the rise in each one's loss."""
    model._require_exposure_to_score(exposure)
    x = model._read(X)
    schema = model._schema
    if not len(x):
        raise ValueError("X has no rows to shuffle: pass at least one")
    weights = read_weights(sample_weight, len(x))
    offset = read_offset(model._loss, exposure, len(x), weights)
    target = Target(model._known_target(y, len(x)), None, offset)

    rng = np.random.default_rng(0)
    size = int(np.clip(MOST_CELLS // len(schema.keys), FEWEST_ROWS, MOST_ROWS))
    size = min(size, MOST_SHUFFLES * len(x))
    rows = drawn(len(x), weights, size, rng)
    rows = np.tile(rows, size // len(rows))
    x = x[rows]
    donors = x[rng.permutation(len(rows))]

    def losses(given: Mixed) -> Array:
        return row_losses(model._loss, model._predictions(given), target[rows])

    before = losses(x)
    rises = {}
    for j, key in enumerate(schema.keys):
        rises[key] = losses(with_column_of(schema, x, donors, j)) - before
    return rows, rises
