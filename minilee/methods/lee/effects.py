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
from ..common.stand_ins import STAND_INS
from .ensemble import MOST_CLASSES
from .model import Model
from .predictor import Predictor

AT_ONCE = 20_000  # rows to predict


def effects(model: Model, x: Mixed, weights: Array | None, j: int, level: float) -> Effects:
    """Of the table's column j. The values are the network's own, and the bounds lie around them.

    The additive model says how far the data leave each value open, with the other columns allowed
    for. To that comes the network's own error, which shows in its distance from that model.
    """
    z = normal_quantile(level)
    additive = model.additive or model.solved_for_bounds()
    if additive is None:
        term = term_of(model.schema, x, j)
        found = _without_bounds(model, x, weights, j, term)
        values = _values(model, rows_to_average(x, weights, term.size), term, found.shares())
        return replace(found, values=values)

    term = additive.columns[j].terms[0]
    x = rows_to_average(x, weights, term.size)
    found = averaged_effects(additive, model.schema, model.classes, j, x, level)
    values = _values(model, x, term, found.shares())
    # Factors multiply, so their bounds are worked out on their logarithms.
    forth, back = (np.log, np.exp) if found.is_factor else (np.asarray, np.asarray)

    # The rows x may be a special few, on which an interaction rightly parts the two models.
    # So their distance only counts as far as it also shows on rows like those of training.
    typical = _typical_rows(model, x)
    ours = _values(model, typical, term, found.shares())
    theirs = averaged_effects(additive, model.schema, model.classes, j, typical, level).values
    distances = forth(values) - forth(found.values), forth(ours) - forth(theirs)
    error = z * np.abs(distances).min(axis=0)

    down = np.hypot(forth(found.values) - forth(found.low), error)
    up = np.hypot(forth(found.high) - forth(found.values), error)
    low = back(forth(values) - down)
    high = back(forth(values) + up)
    return replace(found, values=values, low=low, high=high)


def _typical_rows(model: Model, x: Mixed) -> Mixed:
    """Made-up rows, in which each column has its values about as often as in training."""
    rng = np.random.default_rng(0)
    numbers = x.numbers[:STAND_INS] if model.domain.stand_ins is None else model.domain.stand_ins
    size = len(numbers)
    codes = np.empty((size, x.codes.shape[1]), np.int32)
    for c, categories in enumerate(model.schema.categories):
        codes[:, c] = np.resize(drawn(len(categories), categories.counts, size, rng), size)
    return Mixed(codes, numbers)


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


def _values(model: Model, x: Mixed, term: Term, shares: Array) -> Array:
    """The mean prediction over the rows x with the column set to each value, against their mean."""
    # A stand-in for every unseen label would take 32 passes, and shift all effects alike.
    predictor = model.predictor.without_stand_ins()
    days = model.schema.days_of(term.column) if term.part == "label" else None
    means = np.empty((term.size, predictor.outputs))
    for some in np.array_split(np.arange(term.size), term.size * len(x) // AT_ONCE + 1):
        predicted = predictor.mean(_set_to(model.schema, x, term, some, days))
        means[some] = predicted.reshape(len(some), len(x), -1).mean(axis=1)
    centre = mean_of(means, shares)
    if model.classes is not None:
        return means - centre
    if predictor.loss.multiplies:
        return (means / centre)[:, 0]
    return (means - centre)[:, 0] * model.y_scale.deviation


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
