"""How two columns interact: the mean prediction for each pair of their values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...tables.containers import Key
from ...tables.schema import Schema
from ..common.effects import drawn
from ..common.ramps import knots_of
from ..common.shuffling import number_owners, with_column_of
from .interactions import on_the_link
from .model import Model

MOST_LABELS = 50  # categories or dates along one side. A picture can name no more
MOST_NUMBERS = 13  # values of a number. Fewer will do, as neighbouring values act alike
PREDICTIONS = 25_000  # in all, which the cells share
FEWEST_ROWS, POOL = 20, 1000  # rows to average over, and those from which they are picked


@dataclass
class JointEffects:
    """Two columns' effect together. The first runs down the tables, and the second across.

    Attributes
    ----------
    row_labels, column_labels : lists
        A label column's 50 commonest categories, from the lowest effect to the highest. For numbers
        and dates, some rising values, and then None for a missing one.
    values : array (rows, columns), or (rows, columns, classes)
        The mean prediction with both columns set, against the average of the table. As in
        `Effects`, it is a factor if `is_factor`, and otherwise a difference.
    interaction : array of the same shape
        What a row effect plus a column effect leaves unexplained, on the link's scale: the target's
        units, the logarithm of the mean, or log odds. It is 0 if the model adds the two columns.
    counts : array (rows, columns)
        The rows of X in each cell, or their weight. A number or date counts for the nearest value.
        Where it is 0, the model gives its guess for a pair that X does not hold.
    """

    row_name: Key
    column_name: Key
    row_labels: list[Any]
    column_labels: list[Any]
    values: Array
    interaction: Array
    counts: Array
    is_factor: bool
    classes: Array | None


@dataclass
class Side:
    """The values that one column takes along a side of the table."""

    labels: list[Any]
    donors: Codes  # for each value, a row of x that holds it
    places: Codes  # for each row of x, its place among the values, or -1
    has_order: bool

    def shares(self, weights: Array) -> Array:
        shown = self.places >= 0
        return np.bincount(self.places[shown], weights[shown]) / weights[shown].sum()

    def order(self, effects: Array) -> Codes:
        """Categories go by their effects (values, outputs); of classes, on the one most moved."""
        if self.has_order:
            return np.arange(len(effects))
        output = -1 if effects.shape[1] <= 2 else effects.var(axis=0).argmax()
        return np.argsort(effects[:, output], kind="stable")


def joint_effects(model: Model, x: Mixed, weights: Array | None, a: int, b: int) -> JointEffects:
    """Of the table's columns a and b."""
    schema = model.schema
    if a == b:
        raise ValueError(f"both columns are {schema.keys[a]!r}: for one column, use effects")
    weights = np.ones(len(x)) if weights is None else weights
    down = _side(schema, x, weights, a)
    across = _side(schema, x, weights, b)
    counts = np.zeros((len(down.labels), len(across.labels)))
    shown = (down.places >= 0) & (across.places >= 0)
    np.add.at(counts, (down.places[shown], across.places[shown]), weights[shown])

    # Every cell averages over the same rows, so the other columns do the same to all cells.
    others = _rows_to_average(model, x, weights, PREDICTIONS // counts.size)
    n = len(others)
    rows = others[np.tile(np.arange(n), len(across.labels))]
    rows = with_column_of(schema, rows, x[np.repeat(across.donors, n)], b)
    means = np.empty((*counts.shape, model.predictor.outputs))
    links = np.empty_like(means)
    for i, donor in enumerate(down.donors):
        predicted = model.predictor.mean(with_column_of(schema, rows, x[[donor]], a))
        predicted = predicted.reshape(len(across.labels), n, -1)
        means[i] = predicted.mean(axis=1)
        links[i] = on_the_link(model.predictor.loss, predicted).mean(axis=1)

    # As in a two-way analysis of variance: take out the row effects, and then the column effects.
    row_shares = down.shares(weights)
    column_shares = across.shares(weights)
    row_effects = np.einsum("j,ijo->io", column_shares, links)
    remainder = links - row_effects[:, None]
    column_effects = np.einsum("i,ijo->jo", row_shares, remainder)
    interaction = remainder - column_effects

    average = np.einsum("i,j,ijo->o", row_shares, column_shares, means)
    is_factor = model.predictor.loss.multiplies
    if is_factor:
        values = means / average
    else:
        values = (means - average) * model.y_scale.deviation
        interaction *= model.y_scale.deviation
    if model.classes is None:
        values = values[..., 0]
        interaction = interaction[..., 0]

    row_order = down.order(row_effects)
    column_order = across.order(column_effects)
    cells = np.ix_(row_order, column_order)
    return JointEffects(
        row_name=schema.keys[a],
        column_name=schema.keys[b],
        row_labels=[down.labels[i] for i in row_order],
        column_labels=[across.labels[i] for i in column_order],
        values=values[cells],
        interaction=interaction[cells],
        counts=counts[cells],
        is_factor=is_factor,
        classes=model.classes,
    )


def _rows_to_average(model: Model, x: Mixed, weights: Array, size: int) -> Mixed:
    """Few rows must stand for all, so they are taken at even steps from low predictions to high."""
    pool = x[drawn(len(x), weights, POOL, np.random.default_rng(0))]
    rising = np.argsort(model.predictor.mean(pool)[:, -1], kind="stable")
    size = min(max(size, FEWEST_ROWS), len(pool))
    steps = (np.arange(size) + 0.5) / size * len(pool)
    return pool[rising[steps.astype(int)]]


def _side(schema: Schema, x: Mixed, weights: Array, j: int) -> Side:
    numbers = x.numbers[:, np.equal(number_owners(schema), j)]  # a value and its flag, or days
    if j in schema.numbers:
        missing = numbers[:, 1:].sum(axis=1) > 0
        return _rising_values(numbers[:, 0], missing, MOST_NUMBERS)

    c = schema.labels.index(j)
    codes = x.codes[:, c]
    labels = schema.categories[c].labels
    if numbers.size:
        by_column = zip(schema.dates, schema.placeholders, strict=False)
        placeholders: Any = next((each for (column, _), each in by_column if column == j), [])
        no_date = [h for h, label in enumerate(labels) if label is None or label in placeholders]
        side = _rising_values(numbers[:, 0], np.isin(codes, no_date), MOST_LABELS)
        for i, row in enumerate(side.donors):
            new_date = np.datetime64(round(86_400 * numbers[row, 0]), "s")
            seen = codes[row] >= 0
            side.labels[i] = labels[codes[row]] if seen else str(new_date).removesuffix("T00:00:00")
        return side

    seen = np.flatnonzero(codes >= 0)
    if not len(seen):
        raise ValueError(f"X holds no label of column {schema.keys[j]!r} that training had")
    found, first = np.unique(codes[seen], return_index=True)
    totals = np.bincount(codes[seen], weights[seen])[found]
    commonest = np.argsort(-totals, kind="stable")[:MOST_LABELS]
    places = np.full(len(labels) + 1, -1)  # the last is for the code -1, an unseen label
    places[found[commonest]] = np.arange(len(commonest))
    return Side([labels[h] for h in found[commonest]], seen[first[commonest]], places[codes], False)


def _rising_values(values: Array, missing: Array, most: int) -> Side:
    """Quantiles of the known values, or all of them if they are few."""
    knots = knots_of(values[~missing], most - 1)
    labels = knots.tolist()
    donors = [np.argmax((values == knot) & ~missing) for knot in knots]
    places = np.searchsorted((knots[:-1] + knots[1:]) / 2, values)
    if missing.any():
        places[missing] = len(knots)
        labels.append(None)
        donors.append(missing.argmax())
    return Side(labels, np.array(donors), places, True)
