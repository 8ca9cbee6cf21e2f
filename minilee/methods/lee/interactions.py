"""Which pairs of columns interact: the total interaction index of Liu and Owen (2006).

Take a row, and a random other row as its donor. Predict four times: the row as it is (f), with the
donor's value in column a (f_a), in column b (f_b), and in both (f_ab). If the model adds the two
columns' effects, then changing a does the same whatever b is, and f - f_a - f_b + f_ab = 0.
"""

from itertools import combinations

import numpy as np

from ...core import Likelihood, Mixed
from ...core.arrays import Array
from ...tables.containers import Key
from ..common.effects import drawn
from ..common.shuffling import with_column_of
from .model import Model

# Rows are drawn so that a table of any width takes about this many predictions. One prediction
# costs in proportion to the columns, and so then does the whole.
PREDICTIONS = 100_000
FEWEST_ROWS, MOST_ROWS = 100, 10_000  # to draw. The most give a strength to about 3% of itself
MOST_PAIRED = 15  # columns. Their 105 pairs still leave each 400 rows or more


def interactions(model: Model, x: Mixed, weights: Array | None) -> dict[tuple[Key, Key], float]:
    """Each pair's strength: its index over the variance of f. The strongest comes first."""
    schema = model.schema
    columns = list(range(len(schema.keys)))
    predictions = PREDICTIONS
    if len(columns) > MOST_PAIRED:
        predictions //= 2  # and the other half chooses the columns
        columns = _columns_to_pair(model, x, weights, predictions)
    pairs = list(combinations(columns, 2))
    x, donors = _rows_and_donors(x, weights, predictions // (1 + len(columns) + len(pairs)))

    f = _link(model, x)  # (n, outputs)
    variance = f.var(axis=0).sum()
    swapped = {j: with_column_of(schema, x, donors, j) for j in columns}
    f_swapped = {j: _link(model, swapped[j]) for j in columns}
    strengths = {}
    for a, b in pairs:
        f_ab = _link(model, with_column_of(schema, swapped[a], donors, b))
        index = _index(f - f_swapped[a] - f_swapped[b] + f_ab)
        pair = schema.keys[a], schema.keys[b]
        strengths[pair] = float(index / variance) if np.ptp(f, axis=0).any() else 0.0
    return dict(sorted(strengths.items(), key=lambda item: -item[1]))


def _columns_to_pair(model: Model, x: Mixed, weights: Array | None, predictions: int) -> list[int]:
    """Those that interact most with all the others together, in the table's order.

    It is the same difference of four predictions, where "column b" is the whole rest of the row.
    So a column with a large effect of its own does not crowd out a small one that interacts.
    """
    schema = model.schema
    m = len(schema.keys)
    x, donors = _rows_and_donors(x, weights, predictions // (2 + 2 * m))
    f = _link(model, x)
    f_all = _link(model, donors)
    indices = np.empty(m)
    for j in range(m):
        f_column = _link(model, with_column_of(schema, x, donors, j))
        f_rest = _link(model, with_column_of(schema, donors, x, j))
        indices[j] = _index(f - f_column - f_rest + f_all)
    strongest = np.argsort(-indices, kind="stable")[:MOST_PAIRED]
    return sorted(strongest.tolist())


def _rows_and_donors(x: Mixed, weights: Array | None, size: int) -> tuple[Mixed, Mixed]:
    """Both are drawn by their weights. A small table's rows come several times, with new donors."""
    rng = np.random.default_rng(0)
    size = int(np.clip(size, FEWEST_ROWS, MOST_ROWS))
    rows = drawn(len(x), weights, size, rng)
    rows = np.tile(rows, size // len(rows))
    return x[rows], x[rng.permutation(rows)]


def _index(difference: Array) -> float:
    """The difference holds the interaction of four independent cells, so its variance is 4 times
    that of one. The indices of several classes are added."""
    return float(np.mean(difference**2, axis=0).sum() / 4)


def _link(model: Model, x: Mixed) -> Array:
    return on_the_link(model.predictor.loss, model.predictor.mean(x))


def on_the_link(loss: Likelihood, mean: Array) -> Array:
    """Predictions (..., outputs) on the scale on which the additive model is a sum.

    On their own scale, any two factors of a Poisson model would seem to interact.
    """
    link = loss.output(mean)
    if link.shape[-1] == 1:
        return link
    if link.shape[-1] == 2:
        return link - link[..., ::-1]  # each class's log odds
    return link - link.mean(axis=-1, keepdims=True)  # a softmax ignores what all scores share
