"""Columns that give the answer away. Such a column is seldom known when a prediction is wanted."""

import numpy as np

from ...core.arrays import Array, Codes
from ...tables.labels import as_label, factorize
from ..roles.file import is_empty
from ..roles.ids import holds_dates, holds_years, names_a_time
from .wording import named

FEWEST_ROWS = 10  # whose target is not the commonest. Fewer can line up with a column by luck
NEARLY_ALL = 0.98  # of the target's variation. Honest predictors seldom explain so much
EXCEPTIONS = 0.1  # of those that chance would give. Real records have a few mistakes
MAJORITY = 0.6  # of the rows. Two classes of about equal size are both below it
LUCK = 1e-6  # a chance so small that it is not met in a table of a thousand columns


def how_it_leaks(name: str, column: Array, y: Array, of_classes: bool) -> str:
    """A sentence on how this column gives y away, or "" if it does not."""
    target = factorize(y)[1] if of_classes else np.unique(y, return_inverse=True)[1]
    if len(y) - np.bincount(target).max() < FEWEST_ROWS:
        return ""
    for how, marked, must_cover in _marked_rows(column):
        commonest = target == np.bincount(target[marked]).argmax()
        outcomes = {named(as_label(y[commonest.argmax()])): commonest}
        if not of_classes:
            outcomes["not 0"] = y != 0  # as the cost of claims is
        for outcome, rows in outcomes.items():
            covers = marked[rows].mean() >= 1 - EXCEPTIONS
            if _only_among(marked, rows) and (covers or not must_cover):
                only = "only" if rows[marked].all() else "almost only"
                return f"It is {how} {only} where the target is {outcome}."
    if _is_a_calendar(name, column):  # it is known in advance, however well it predicts
        return ""
    key = factorize(column)[1] if column.dtype == object else column
    if _share_determined(key, target, of_classes) > NEARLY_ALL:
        return "By itself it tells the target almost exactly."
    return ""


def _marked_rows(column: Array) -> list[tuple[str, Array, bool]]:
    """The ways in which a cell can record that something happened, and the rows where it does.

    Each comes with whether it must also mark nearly all rows of an outcome to count. Some must,
    as an honest column may have a rare label or a few gaps that only ever go with one class.
    """
    empty = is_empty(column)
    values, codes = factorize(column)
    usual = values.counts.argmax()
    ways = [("filled", ~empty, False), ("empty", empty, True)]
    if column.dtype != object and len(np.unique(column[~empty])) > 2:
        ways.append(("other than 0", ~empty & (column != 0), False))  # such as a refund
    if values.counts[usual] > len(column) / 2:
        ways.append((f"other than {named(values.labels[usual])}", codes != usual, True))
    return [way for way in ways if way[1].any()]


def _only_among(marked: Array, rows: Array) -> bool:
    """Whether the marked rows are among these rows, and luck cannot explain it.

    The more of these rows are marked, the more exceptions are allowed. None is, if they are the
    clear majority: many an honest column, such as a long contract, means that nearly all stay.
    """
    expected = rows.mean()
    found = rows[marked].mean()
    allowed = EXCEPTIONS * (1 - expected) * marked[rows].mean() if expected <= MAJORITY else 0
    if expected == 1 or 1 - found > allowed:
        return False
    # Chernoff's bound on the chance that so many of the marked rows fall among them.
    per_row = (expected / found) ** found * ((1 - expected) / max(1 - found, 1e-300)) ** (1 - found)
    return bool(per_row ** marked.sum() < LUCK)


def _is_a_calendar(name: str, column: Array) -> bool:
    """A time that the file is sorted by is one. A duration, such as delivery_time, is not."""
    if column.dtype == object:
        return holds_dates(column)
    steps = np.diff(column[~is_empty(column)])
    is_sorted = bool(np.all(steps >= 0) or np.all(steps <= 0))
    return holds_years(name, column) or (names_a_time(name) and is_sorted)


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
        steps = np.diff(target[order]) != 0
        steps[np.flatnonzero(steps & ~same)[: len(counts) - 1]] = False  # each class must end
        by_chance = 1 - np.sum((counts / len(key)) ** 2)
    else:
        ranks = (np.cumsum(counts) - counts / 2)[target]
        steps = np.diff(ranks[order]) ** 2
        by_chance = 2 * ranks.var()
    return float(1 - steps[pairs].mean() / by_chance)
