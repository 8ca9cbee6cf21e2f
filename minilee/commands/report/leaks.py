"""Columns that give the answer away. Such a column is seldom known when a prediction is wanted."""

import numpy as np

from ...core.arrays import Array, Codes
from ...tables.labels import as_label, factorize
from ...util.names import display
from ..roles.file import is_empty

NEARLY_ALL = 0.98  # of the target's variation
LUCK = 1e-6
FEWEST_ROWS = 20


def how_it_leaks(column: Array, y: Array, of_classes: bool) -> str:
    """A sentence on how this column gives y away, or "" if it does not."""
    target = factorize(y)[1] if of_classes else np.unique(y, return_inverse=True)[1]
    if len(y) < FEWEST_ROWS or not target.any():
        return ""
    filled, how = ~is_empty(column), "filled"
    if column.dtype != object and 0 in column and len(np.unique(column[filled])) > 2:
        filled, how = filled & (column != 0), "other than 0"  # an amount, such as a refund
    first = filled.argmax()
    if _only_among(filled, target == target[first]):
        value = display(as_label(y[first]))
        return f"It is {how} only where the target is {value}."
    if not of_classes and _only_among(filled, y != 0):  # as the cost of claims is
        return f"It is {how} only where the target is not 0."
    key = factorize(column)[1] if column.dtype == object else column
    if _share_determined(key, target, of_classes) > NEARLY_ALL:
        return "By itself it tells the target almost exactly."
    return ""


def _only_among(filled: Array, rows: Array) -> bool:
    """Whether all the filled rows are among these rows, and luck cannot explain it."""
    return bool(rows[filled].all() and rows.mean() ** filled.sum() < LUCK)


def _share_determined(key: Array, target: Codes, of_classes: bool) -> float:
    """1 if the target is a function of the key, and about 0 if it has nothing to do with it.

    As in Chatterjee's (2021) coefficient, the rows are sorted by the key, with ties in a random
    order, and neighbours' targets are compared: their classes, or their ranks.
    """
    counts = np.bincount(target)
    shuffled = np.random.default_rng(0).permutation(len(key))
    order = shuffled[np.argsort(key[shuffled], kind="stable")]
    keys = np.unique(key, return_inverse=True)[1][order]
    # Where keys repeat, rows with the same key are the only true neighbours.
    same = keys[1:] == keys[:-1]
    pairs = same if same.mean() > 0.9 else slice(None)
    if of_classes:
        steps, by_chance = np.diff(target[order]) != 0, 1 - np.sum((counts / len(key)) ** 2)
        steps[np.flatnonzero(steps & ~same)[: len(counts) - 1]] = False  # each class must end
    else:
        ranks = (np.cumsum(counts) - counts / 2)[target]
        steps, by_chance = np.diff(ranks[order]) ** 2, 2 * ranks.var()
    return float(1 - steps[pairs].mean() / by_chance)
