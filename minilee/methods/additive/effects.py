"""A column's effects with their bounds: as a tariff, or as LEE reports them."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array
from ...tables.schema import Schema
from ..common.effects import Effects, mean_of, normal_quantile
from .fitted import AdditiveModel


def tariff_effects(
    model: AdditiveModel,
    schema: Schema,
    classes: Array | None,
    j: int,
    reference: Any = None,
    level: float = 0.9,
) -> Effects:
    """Of the table's column j. With a link they are factors, on the mean or on a class's odds."""
    effects = _on_the_link(model, schema, classes, j)
    shares, values = effects.shares(), effects.values
    if reference is not None:
        shares = _shares_of(reference, model, schema, j)
        values = values - mean_of(values, shares)
    reach = normal_quantile(level) * np.column_stack(
        [each.deviations(shares) for each in model.columns[j].spreads]
    )
    if classes is None:
        values, reach = values[:, 0], reach[:, 0]
    elif len(classes) == 2:
        values, reach = np.hstack([-values, values]), np.hstack([reach, reach])
    ends = values, values - reach, values + reach
    values, low, high = map(np.exp, ends) if effects.is_factor else ends
    return replace(effects, values=values, low=low, high=high)


def averaged_effects(
    model: AdditiveModel,
    schema: Schema,
    classes: Array | None,
    j: int,
    x: Mixed,
    level: float = 0.9,
) -> Effects:
    """The mean prediction over the rows x with column j set to each value, against their mean."""
    if model.loss == "squared":
        return tariff_effects(model, schema, classes, j, level=level)
    effects, column = _on_the_link(model, schema, classes, j), model.columns[j]
    shares, c = effects.shares(), effects.values

    def reach(slopes: Array) -> Array:
        """An effect moves the mean of all by its share, times the slope of its own prediction."""
        pulls = shares[:, None] * slopes + 1e-300
        pairs = zip(column.spreads, pulls.T, strict=True)
        return normal_quantile(level) * np.column_stack(
            [each.deviations(pull / pull.sum()) for each, pull in pairs]
        )

    if classes is None:
        factors = np.exp(c) / mean_of(np.exp(c), shares)
        wider = np.exp(reach(factors))
        values, low, high = (each[:, 0] for each in (factors, factors / wider, factors * wider))
        return replace(effects, values=values, low=low, high=high)

    others = model.link(x) - column.share(x)  # (n, outputs)
    chances = np.array([model.mean(row + c) for row in others])  # (n, k, classes)
    values = chances.mean(axis=0) - mean_of(chances.mean(axis=0), shares)
    chances = chances[..., -c.shape[1] :]  # of the classes that are outputs

    def with_odds_times(factors: Array) -> Array:
        return np.mean(chances * factors / (chances * factors + 1 - chances), axis=0)

    middle = chances.mean(axis=0)
    further = reach(middle * (1 - middle))
    if len(classes) > 2:  # a class's odds also move with the errors of the others, by their shares
        squares = (middle * further) ** 2
        others = (squares.sum(axis=1, keepdims=True) - squares) / (1 - middle + 1e-12) ** 2
        further = np.sqrt(further**2 + others)
    wider = np.exp(further)
    down, up = middle - with_odds_times(1 / wider), with_odds_times(wider) - middle
    if len(classes) == 2:
        down, up = np.hstack([up, down]), np.hstack([down, up])
    return replace(effects, values=values, low=values - down, high=values + up, is_factor=False)


def _on_the_link(model: AdditiveModel, schema: Schema, classes: Array | None, j: int) -> Effects:
    """With values of shape (k, outputs), and as yet no bounds."""
    column = model.columns[j]
    term, exposure = column.terms[0], None if column.exposure is None else column.exposure.copy()
    if term.knots is None:
        categories, days = schema.categories[term.column], schema.days_of(term.column)
        labels, counts = list(categories.labels), categories.counts.copy()
    else:
        labels, counts, days = term.values(), np.array(column.counts), None
    values = column.effects(days).copy()
    form = model.loss != "squared", classes, exposure, term.knots is not None
    return Effects(schema.keys[j], labels, counts, values, values, values, *form)


def _shares_of(reference: Any, model: AdditiveModel, schema: Schema, j: int) -> Array:
    """Its share of each row of the column's table: all of one category, or parts of two knots."""
    key, term = schema.keys[j], model.columns[j].terms[0]
    if term.knots is not None:
        if not (isinstance(reference, Real) and term.knots[0] <= reference <= term.knots[-1]):
            raise ValueError(
                f"the reference of column {key!r} must be a number from {term.knots[0]:g} to "
                f"{term.knots[-1]:g}, got {reference!r}"
            )
        return term.places_of(np.array([reference], float)).counts(np.ones(1), term.size)
    categories = schema.categories[term.column]
    code = categories.index.get(categories.label_of(reference))
    if code is None:
        raise ValueError(
            f"the reference {reference!r} did not occur in column {key!r}: choose one of its "
            f"labels, such as {categories.labels[categories.counts.argmax()]!r}"
        )
    return 1.0 * (np.arange(term.size) == code)
