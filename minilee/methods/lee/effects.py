"""What each category is worth, and how much each column matters."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...core.target import Target
from ...evaluation.losses import row_losses
from ...tables.containers import Key
from ...tables.schema import Schema
from ..additive.effects import averaged_effects
from ..additive.terms import Term, term_of
from ..common.effects import Effects, drawn, mean_of, rows_to_average
from .model import Model
from .predictor import Member, Predictions, Predictor
from .rough_bounds import blank_effects, with_rough_bounds

SHUFFLED, NARROW = 20_000, 25  # rows for `importance`, up to so many columns


def effects(model: Model, x: Mixed, weights: Array | None, j: int) -> Effects:
    """Of the table's column j. The bounds span the network's value and the additive model's."""
    if model.additive is None:
        return _effects_alone(model, x, weights, j)
    term = model.additive.columns[j].terms[0]
    x = rows_to_average(x, weights, term.size)
    additive = averaged_effects(model.additive, model.schema, model.classes, j, x)
    means = [
        each.mean(axis=(0, 2))
        for _, each in _predictions(model, x, term, [model.predictor.members])
    ]
    values = _against_the_average(model, np.concatenate(means), additive.shares())
    low, high = np.minimum(additive.low, values), np.maximum(additive.high, values)
    return replace(additive, values=values, low=low, high=high)


def _effects_alone(model: Model, x: Mixed, weights: Array | None, j: int) -> Effects:
    term, multiplies = term_of(model.schema, x, j), model.predictor.loss.multiplies
    found = blank_effects(model.schema, j, term, x, weights, multiplies, model.classes)
    size, exposure = found.counts[:, None] / found.counts.sum() * len(x), np.ones((term.size, 1))
    if term.part == "label":
        size, exposure = np.hsplit(model.evidence[term.column], 2)
    means, information, done = [], [], 0
    alone = [[member] for member in model.predictor.members]
    for rows, each in _predictions(model, rows_to_average(x, weights, term.size), term, alone):
        means.append(each.mean(axis=2))
        mean = each.mean(axis=0) * exposure[done : (done := done + each.shape[1]), None]
        by_row = _information(model, rows, mean.reshape(len(rows), -1))
        information.append(by_row.reshape(mean.shape).mean(axis=1))
    by_member = np.concatenate(means, axis=1)
    found.values = _against_the_average(model, by_member.mean(axis=0), found.shares())
    precision = size * np.concatenate(information) + 1e-300
    return with_rough_bounds(found, by_member, precision, float(model.y_scale.deviation))


def _predictions(
    model: Model, x: Mixed, term: Term, teams: list[list[Member]]
) -> Iterator[tuple[Mixed, Array]]:
    """For a few values at a time: the rows, and their predictions (teams, values, n, outputs)."""
    features, fused = model.predictor.features, model.predictor.fused
    # A stand-in for every unseen label would take 32 passes, and shift all effects alike.
    predictors = [Predictor(features, [m.without_stand_ins() for m in t], fused) for t in teams]
    days = model.schema.days_of(term.column) if term.part == "label" else None
    for some in np.array_split(np.arange(term.size), term.size * len(x) // 20_000 + 1):
        rows = _set_to(model.schema, x, term, some, days)
        each = np.array([predictor.mean(rows) for predictor in predictors])
        yield rows, each.reshape(len(teams), len(some), len(x), -1)


def _set_to(schema: Schema, x: Mixed, term: Term, values: Codes, days: Array | None) -> Mixed:
    """All of x for each of these categories or knots in turn, with the column set to it."""
    rows, c = x[np.tile(np.arange(len(x)), len(values))], term.column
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


def _information(model: Model, x: Mixed, mean: Array) -> Array:
    """Fisher's, that one row gives about an effect on the link's scale."""
    if model.intervals is None:
        return mean * (1 - mean) + 1e-12
    noise = model.intervals.noise_variance(Predictions(x, mean[:, 0], np.zeros(len(x))))[:, None]
    return (mean**2 if model.predictor.loss.multiplies else 1) / (noise + 1e-12)


def effect_shown(schema: Schema, predictor: Predictor, x: Mixed, c: int) -> float | None:
    """The share of column c's effect that is left when only its C and target means are set."""
    features, days = predictor.features, schema.days_of(c)
    if (
        c not in features.encodings
        and days is None
        and all(c not in (p.a, p.b) for p in features.pairs)
    ):
        return None  # nothing is hidden
    k, rng = len(schema.categories[c]), np.random.default_rng(0)
    x = x[drawn(len(x), None, 8, np.random.default_rng(0))]
    rows = _set_to(schema, x, Term("label", c, k), rng.permutation(k)[:256], days)
    whole, shown = features.apply(rows), features.apply(x)[np.arange(len(rows)) % len(x)]
    shown.codes[:, c] = whole.codes[:, c]
    shown.numbers[:, features.means_of(c)] = whole.numbers[:, features.means_of(c)]
    run = partial(predictor.mean, prepare=lambda given: given)
    full, part = (
        run(each).reshape(len(rows) // len(x), len(x), -1).mean(1) for each in (whole, shown)
    )
    total = full.var(axis=0).sum()
    return float(np.clip(1 - (full - part).var(axis=0).sum() / total, 0, 1)) if total else None


def importance(model: Model, x: Mixed, y: Target) -> dict[Key, float]:
    """y is in the networks' units, and so is the rise in the loss.

    A wide table is sampled more thinly, or the time would grow as the square of its columns.
    """
    schema, predictor, rng = model.schema, model.predictor, np.random.default_rng(0)
    size = min(SHUFFLED, 10 * len(x), max(SHUFFLED * NARROW // len(schema.keys), 2000))
    rows = drawn(len(x), y.weights, size, rng)
    rows = np.tile(rows, size // len(rows))  # a small table is shuffled several times
    x, y, donors = x[rows], replace(y, weights=None)[rows], rng.permutation(len(rows))

    def loss(x: Mixed) -> float:
        return float(row_losses(type(predictor.loss), predictor.mean(x), y).mean())

    before, shuffled, rises = loss(x), x[donors], {}
    owners = [
        *schema.numbers,
        *(schema.numbers[c] for c in schema.flagged),
        *(j for j, _ in schema.dates),
    ]
    for j, key in enumerate(schema.keys):
        codes = np.where(np.equal(schema.labels, j), shuffled.codes, x.codes)
        numbers = np.where(np.equal(owners, j), shuffled.numbers, x.numbers)
        rises[key] = loss(Mixed(codes, numbers)) - before
    return dict(sorted(rises.items(), key=lambda item: -item[1]))
