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
from .terms import chunks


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
    shares = effects.shares()
    values = effects.values
    if reference is not None:
        shares = _shares_of(reference, model, schema, j)
        values = values - mean_of(values, shares)
    z = normal_quantile(level)
    bounds = np.stack([spread.bounds(shares, z) for spread in model.columns[j].spreads], axis=-1)
    ends = np.array([values, *(values + bounds)])  # (3, k, outputs)
    if classes is None:
        ends = ends[:, :, 0]
    elif len(classes) == 2:
        ends = _for_both_classes(ends)
    values, low, high = np.exp(ends) if effects.is_factor else ends
    return replace(effects, values=values, low=low, high=high, level=level)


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
    effects = _on_the_link(model, schema, classes, j)
    column = model.columns[j]
    shares = effects.shares()
    c = effects.values

    def bounds(slopes: Array) -> Array:
        """(2, k, outputs). An effect moves the mean of all by its share, times its slope."""
        pulls = shares[:, None] * slopes + 1e-300
        pairs = zip(column.spreads, (pulls / pulls.sum(axis=0)).T, strict=True)
        return np.stack([each.bounds(pull, normal_quantile(level)) for each, pull in pairs], -1)

    if classes is None:
        factors = np.exp(c) / mean_of(np.exp(c), shares)
        low, high = factors * np.exp(bounds(factors))
        return replace(effects, values=factors[:, 0], low=low[:, 0], high=high[:, 0], level=level)

    others = _other_links(model, x, j)
    means = _mean_chances(model, others, c, np.zeros((1, *c.shape)))[0]
    # A class's bounds are on its log odds, so they move its probability along the same curve.
    low, high = _mean_chances(model, others, c, bounds(means * (1 - means)))
    ends = np.array([means, low, high]) - mean_of(means, shares)
    values, low, high = _for_both_classes(ends) if len(classes) == 2 else ends
    return replace(effects, values=values, low=low, high=high, is_factor=False, level=level)


def _other_links(model: AdditiveModel, x: Mixed, j: int) -> Array:
    """(any, outputs): the rows' links without column j, each in several equally likely versions.

    The other columns' effects are uncertain. To take them as known would make the rows more alike
    than they are, and so overstate what column j does to a probability.
    """
    errors = [column.errors(x) for i, column in enumerate(model.columns) if i != j]
    if model.group_stand_ins is not None:
        errors.append(model.group_stand_ins[:, None])
    links = model.link(x) - model.columns[j].share(x)
    links = links + sum(each for each in errors if each is not None)
    return links.reshape(-1, len(model.intercept))


def _mean_chances(model: AdditiveModel, others: Array, c: Array, moves: Array) -> Array:
    """(moves, k, outputs): each output's mean probability over rows with the links `others`.

    Each of the effects c is added to them in turn, and the log odds then move by each of `moves`.
    """
    means = np.empty(moves.shape)
    for some in chunks(len(c), 2**16 // len(others) + 1):
        chances = model.mean(others[:, None] + c[some])[..., -c.shape[1] :]
        for mean, move in zip(means, moves, strict=True):
            moved = chances * np.exp(move[some])
            mean[some] = np.mean(moved / (moved + (1 - chances)), axis=0)
    return means


def _for_both_classes(ends: Array) -> Array:
    """From the second class's values, lows and highs. The first class loses what that gains."""
    values, low, high = ends
    return np.concatenate([-np.array([values, high, low]), ends], axis=-1)


def _on_the_link(model: AdditiveModel, schema: Schema, classes: Array | None, j: int) -> Effects:
    """With values of shape (k, outputs), and as yet no bounds."""
    column = model.columns[j]
    term = column.terms[0]
    if term.knots is None:
        categories = schema.categories[term.column]
        labels = list(categories.labels)
        counts = categories.counts.copy()
        values = column.effects(schema.days_of(term.column)).copy()
    else:
        labels = term.values()
        counts = np.array(column.counts)
        values = column.effects(None).copy()
    return Effects(
        schema.keys[j],
        labels,
        counts,
        values=values,
        low=values,
        high=values,
        is_factor=model.loss != "squared",
        classes=classes,
        exposure=None if column.exposure is None else column.exposure.copy(),
        is_curve=term.knots is not None,
    )


def _shares_of(reference: Any, model: AdditiveModel, schema: Schema, j: int) -> Array:
    """Its share of each row of the column's table: all of one category, or parts of two knots."""
    key = schema.keys[j]
    term = model.columns[j].terms[0]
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
    return (np.arange(term.size) == code).astype(float)
