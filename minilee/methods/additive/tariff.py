"""From a table's rows to a AdditiveModel: lay out G, fit each output, and centre its effects."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...core.target import Target
from ...util.parallel import checkpoint
from ..common.effects import mean_of
from ..common.supervised import Sample
from .classes import fit_in_turns
from .design import Block, DesignMatrix
from .fitted import AdditiveModel, ColumnEffects
from .fitting import Fit
from .outputs import Outputs
from .posterior import Posterior
from .terms import Places, Term, number_term, terms_by_column

ROUGH = 0.05  # a rise in the log likelihood, for each term, that a variance model can do without


def fit_tariff(rows: Sample, report: Callable[[float], None]) -> AdditiveModel:
    """`report` hears the share that is done."""
    x, y = rows.x, rows.y
    terms, design = terms_by_column(rows.schema, x), DesignMatrix(len(x))
    blocks = [[design.add(t.places(x), t.size, *t.basis()) for t in each] for each in terms]
    groups = _add_groups(design, x, rows.groups)
    if rows.classes is None:
        targets = [y.values]
    else:
        classes = [1] if len(rows.classes) == 2 else range(len(rows.classes))
        targets = [(y.values == each).view(np.int8) for each in classes]
    columns = [ColumnEffects(each, []) for each in terms]

    # Every average is over the rows by their weights, times their exposure if they have one.
    weights = np.broadcast_to(1.0, len(x)) if y.weights is None else y.weights
    volume = weights if y.offset is None else weights * np.exp(y.offset)
    for block in design.blocks:
        block.shares = block.places.counts(volume, block.k) / volume.sum()
    for column, (block, *_) in zip(columns, blocks, strict=True):
        if column.terms[0].part == "number":
            column.counts = block.places.counts(weights, block.k) * rows.total / len(x)
        if y.offset is not None:
            column.exposure = block.shares * volume.mean() * rows.total

    scale, multiplies = rows.y_scale, rows.kind.multiplies
    unit = 1.0 if multiplies else float(scale.deviation)  # of the link
    tolerance = 3e-8 * max(len(x), 1000) * len(design.blocks) ** 2
    fits, coefficients = [], []
    for output, values in enumerate(targets):
        report(output / len(targets))
        fits.append(fit := Fit(design, Outputs(replace(y, values=values), rows.kind.name)))
        for done in fit.rounds(tolerance):
            report((output + 0.8 * done) / len(targets))
        coefficients.append(fit.c)
        for column, (block, *_) in zip(columns, blocks, strict=True):
            if block.learned.all():
                column.deviations.append(unit * fit.deviation(block))
        posterior = Posterior(fit, 15 * tolerance)
        for column, (block, *more) in zip(columns, blocks, strict=True):
            days: Any = rows.schema.days_of(column.terms[0].column) if more else None
            calendar = [(b, t.places_of(days)) for b, t in zip(more, column.terms[1:], strict=True)]
            column.spreads.append(replace(posterior.of(block, calendar), unit=unit))
    if len(fits) > 1:
        fit_in_turns(fits, 15 * tolerance)
        coefficients = [fit.c for fit in fits]

    c = np.column_stack(coefficients)
    intercept = np.array([fit.outputs.constant for fit in fits]) + c[0]
    if groups is not None:  # a prediction is for a new group, and so averages over them
        mean = mean_of(np.exp(c[groups.at]) if multiplies else c[groups.at], groups.shares)
        intercept += np.log(mean) if multiplies else mean
    for column, its_blocks in zip(columns, blocks, strict=True):
        for block in its_blocks:
            table, mean = _centred(block, c)
            column.tables.append(unit * table)
            intercept += mean
    intercept = intercept + np.log(scale.deviation) if multiplies else scale.undo(intercept)
    return AdditiveModel(rows.kind.name, intercept, columns)


def _centred(block: Block, c: Array) -> tuple[Array, Array]:
    """A term's table of effects that average 0, and what that took from them.

    An unseen label, in a last row, gets the mean of a learned prior, or else the average.
    """
    effects = block.table(c[block.at])
    mean = mean_of(effects, block.shares)
    return np.vstack([effects - mean, -mean if block.learned.all() else 0 * mean]), mean


def fit_variance(x: Mixed, y: Target, sizes: list[int]) -> AdditiveModel:
    """A gamma model of the errors' size, without bounds. `np.exp(model.link(x))` predicts it.

    Every prior is learned, so the model is constant where the noise is. `sizes` are the label
    columns' numbers of categories. One that these rows lack has no effect.
    """
    design, columns, present = DesignMatrix(len(x)), [], []
    for c, k in enumerate(sizes):
        found, codes = np.unique(x.codes[:, c], return_inverse=True)
        design.add(Places(codes), len(found), None, np.full(len(found), True))
        columns.append(ColumnEffects([Term("label", c, k)], [np.zeros((k + 1, 1))]))
        present.append(found)
    for c in range(x.numbers.shape[1]):
        term = number_term(x, c, most=4)
        basis, learned = term.basis()
        design.add(term.places(x), term.size, basis, np.ones_like(learned))
        columns.append(ColumnEffects([term], [np.zeros((term.size + 1, 1))]))
        present.append(np.arange(term.size))
    fit = Fit(design, Outputs(y, "gamma"))
    for _ in fit.rounds(ROUGH * len(design.blocks)):
        checkpoint()
    for column, rows, block in zip(columns, present, design.blocks[1:], strict=True):
        column.tables[0][rows] = block.table(fit.c[block.at, None])
    return AdditiveModel("gamma", np.array([fit.outputs.constant + fit.c[0]]), columns)


def _add_groups(design: DesignMatrix, x: Mixed, groups: Codes | None) -> Block | None:
    """Groups are one more column with a learned prior, unless a label column already is them."""
    if groups is None:
        return None
    k = int(groups.max()) + 1
    for codes in x.codes.T:
        if codes.max() + 1 == k == len(np.unique(codes.astype(np.int64) * k + groups)):
            return None
    return design.add(Places(groups), k, None, np.full(k, True))
