"""Bounds on LEE's effects where it has no additive model. They take one column at a time."""

from dataclasses import replace

import numpy as np

from ...core import Mixed
from ...core.arrays import Array
from ...tables.schema import Schema
from ...tables.warning import warn
from ..additive.terms import Term
from ..common.effects import Z_90, Effects, mean_of
from ..common.supervised import Sample

LEAST_PRECISION = 0.2  # on a log scale: rows without one event have no curvature, yet say much


def evidence(rows: Sample) -> list[Array]:
    """(k, 2) for each label column: each category counts as so many rows of this exposure.

    Uneven rows count as fewer (Kish, 1965). A count's exposure weighs it, and an amount's not.
    """
    y, found = rows.y, []
    exposure = np.ones(len(y)) if y.offset is None else np.exp(y.offset)
    weights = exposure ** (2 - rows.kind.power) * (1 if y.weights is None else y.weights)
    weights = weights / weights.max()
    for codes, each in zip(rows.x.codes.T, rows.schema.categories, strict=True):
        total, squares, per_exposure = (
            np.bincount(codes, part, len(each)) + 1e-300
            for part in (weights, weights**2, weights**2 / exposure)
        )
        found.append(np.column_stack([total**2 / squares, squares / per_exposure]))
    return found


def blank_effects(
    schema: Schema,
    j: int,
    term: Term,
    x: Mixed,
    weights: Array | None,
    is_factor: bool,
    classes: Array | None,
) -> Effects:
    """With labels and counts alone. A number's are those of the rows x."""
    if term.knots is None:
        categories = schema.categories[term.column]
        labels, counts = list(categories.labels), categories.counts.copy()
    else:
        labels = term.values()
        counts = term.places(x).counts(np.ones(len(x)) if weights is None else weights, term.size)
    blank, is_curve = np.zeros(term.size), term.knots is not None
    return Effects(
        schema.keys[j], labels, counts, blank, blank, blank, is_factor, classes, None, is_curve
    )


def with_rough_bounds(effects: Effects, means: Array, precision: Array, unit: float) -> Effects:
    """Two things pin an effect down: its own rows, and the spread of all effects.

    `means` is each member's mean prediction, (members, k, outputs), and `precision` is the
    information in each category's rows. `unit` takes a difference to the target's own units.
    """
    warn(
        "these bounds ignore the other columns, and are too narrow where columns overlap. Only "
        "LEE's default fit, with up to ten classes, keeps the additive model that allows for them"
    )
    linked = _linked(effects, means)
    linked = linked - np.array([mean_of(each, effects.shares()) for each in linked])[:, None]
    if effects.classes is not None or effects.is_factor:
        precision = precision.clip(LEAST_PRECISION)
    squares, of_the_mean = linked.mean(axis=0).var(axis=0), 1 / precision.sum(axis=0)
    spread = np.maximum(squares, of_the_mean)
    for _ in range(100):
        spread = squares + np.mean(1 / (precision + 1 / spread), axis=0) + of_the_mean
    reach = Z_90 * np.sqrt(1 / (precision + 1 / spread) + linked.var(axis=0))

    if effects.classes is not None:
        mean = means.mean(axis=0)
        log_odds, centre = _linked(effects, mean), mean - effects.values
        low, high = [1 / (1 + np.exp(-log_odds - end)) - centre for end in (-reach, reach)]
    elif effects.is_factor:
        low, high = [effects.values * np.exp(end[:, 0]) for end in (-reach, reach)]
    else:
        low, high = [effects.values + unit * end[:, 0] for end in (-reach, reach)]
    return replace(effects, low=low, high=high)


def _linked(effects: Effects, mean: Array) -> Array:
    """On the scale where effects add: log odds, a logarithm, or the mean itself."""
    if effects.classes is None:
        return np.log(np.maximum(mean, 1e-300)) if effects.is_factor else mean
    mean = mean.clip(1e-12, 1 - 1e-12)
    return np.log(mean / (1 - mean))
