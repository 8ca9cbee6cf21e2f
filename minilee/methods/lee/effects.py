"""What each category, or each value of a number, is worth."""

from dataclasses import replace

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...tables.schema import Schema
from ...tables.warning import warn
from ..additive.effects import averaged_effects
from ..additive.terms import Term, term_of
from ..common.effects import Effects, drawn, mean_of, normal_quantile, rows_to_average
from .ensemble import MOST_CLASSES
from .model import Model
from .predictor import Predictor

AT_ONCE = 20_000  # rows to predict


def effects(model: Model, x: Mixed, weights: Array | None, j: int, level: float) -> Effects:
    """Of the table's column j. The values are the networks' own.

    The additive model says how far the data leave each value open, with the other columns allowed
    for. To that comes the luck of training, which shows in how much the members disagree.
    """
    z = normal_quantile(level)
    additive = model.additive or model.solved_for_bounds()
    term = term_of(model.schema, x, j) if additive is None else additive.columns[j].terms[0]
    some = rows_to_average(x, weights, term.size)
    if additive is None:
        found = _without_bounds(model, x, weights, j, term)
    else:
        found = averaged_effects(additive, model.schema, model.classes, j, some, level)

    means = _mean_predictions(model, some, term)
    values = _against_the_average(model, means.mean(axis=0), found.shares())
    by_member = np.array([_against_the_average(model, each, found.shares()) for each in means])
    # Factors multiply, so their bounds are worked out on their logarithms.
    forth, back = (np.log, np.exp) if found.is_factor else (np.asarray, np.asarray)
    luck = z * forth(by_member).std(axis=0)
    down = np.hypot(forth(found.values) - forth(found.low), luck)
    up = np.hypot(forth(found.high) - forth(found.values), luck)
    low = back(forth(values) - down)
    high = back(forth(values) + up)
    return replace(found, values=values, low=low, high=high)


def _without_bounds(model: Model, x: Mixed, weights: Array | None, j: int, term: Term) -> Effects:
    """With labels and counts alone. A number's are those of the rows x."""
    warn(
        "the bounds are NaN. They come from an additive model, and there is none for more than "
        f"{MOST_CLASSES} classes, for a loss of your own, or in a file that an earlier version of "
        "minilee saved without one"
    )
    if term.knots is None:
        categories = model.schema.categories[term.column]
        labels = list(categories.labels)
        counts = categories.counts.copy()
    else:
        labels = term.values()
        counts = term.places(x).counts(np.ones(len(x)) if weights is None else weights, term.size)
    nan = np.full(term.size if model.classes is None else (term.size, len(model.classes)), np.nan)
    is_factor = model.predictor.loss.multiplies
    found = Effects(model.schema.keys[j], labels, counts, nan, nan, nan, is_factor, model.classes)
    return replace(found, is_curve=term.knots is not None)


def _mean_predictions(model: Model, x: Mixed, term: Term) -> Array:
    """(members, k, outputs): over the rows x, with the column set to each of its k values."""
    # A stand-in for every unseen label would take 32 passes, and shift all effects alike.
    together = model.predictor.without_stand_ins()
    alone = [replace(together, members=[member]) for member in together.members]
    days = model.schema.days_of(term.column) if term.part == "label" else None
    means = np.empty((len(alone), term.size, together.outputs))
    for values in np.array_split(np.arange(term.size), term.size * len(x) // AT_ONCE + 1):
        rows = _set_to(model.schema, x, term, values, days)
        for m, predictor in enumerate(alone):
            means[m, values] = predictor.mean(rows).reshape(len(values), len(x), -1).mean(axis=1)
    return means


def _set_to(schema: Schema, x: Mixed, term: Term, values: Codes, days: Array | None) -> Mixed:
    """All of x for each of these categories or knots in turn, with the column set to it."""
    rows = x[np.tile(np.arange(len(x)), len(values))]
    c = term.column
    places = np.repeat(values, len(x))
    if term.knots is not None:
        rows.numbers[:, c] = np.append(term.knots, schema.means[c])[places]
        if term.flag is not None:
            rows.numbers[:, term.flag] = places == len(term.knots)
        return rows
    rows.codes[:, c] = places
    if days is not None:
        dated = [j for j, _ in schema.dates]
        rows.numbers[:, dated.index(schema.labels[c]) - len(dated)] = days[places]
    return rows


def _against_the_average(model: Model, means: Array, shares: Array) -> Array:
    centre = mean_of(means, shares)
    if model.classes is not None:
        return means - centre
    if model.predictor.loss.multiplies:
        return (means / centre)[:, 0]
    return (means - centre)[:, 0] * model.y_scale.deviation


def effect_shown(schema: Schema, predictor: Predictor, x: Mixed, c: int) -> float | None:
    """The share of column c's effect that is left when only its C and target means are set."""
    features = predictor.features
    days = schema.days_of(c)
    is_paired = any(c in (pair.a, pair.b) for pair in features.pairs)
    if c not in features.encodings and days is None and not is_paired:
        return None  # nothing is hidden
    k = len(schema.categories[c])
    categories = np.random.default_rng(0).permutation(k)[:256]
    x = x[drawn(len(x), None, 8, np.random.default_rng(0))]
    whole = features.apply(_set_to(schema, x, Term("label", c, k), categories, days))
    shown = features.apply(x)[np.tile(np.arange(len(x)), len(categories))]
    shown.codes[:, c] = whole.codes[:, c]
    shown.numbers[:, features.means_of(c)] = whole.numbers[:, features.means_of(c)]

    def by_category(given: Mixed) -> Array:
        return predictor.mean_given(given).reshape(len(categories), len(x), -1).mean(axis=1)

    full = by_category(whole)
    total = full.var(axis=0).sum()
    missed = (full - by_category(shown)).var(axis=0).sum()
    return float(np.clip(1 - missed / total, 0, 1)) if total else None
