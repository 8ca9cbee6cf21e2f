"""From a table's rows to an AdditiveModel: lay out G, fit each output, and centre its effects."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...core import Gamma, Mixed
from ...core.arrays import Array, Codes
from ...core.target import Target
from ...tables.schema import Schema
from ...util.parallel import checkpoint
from ..common.effects import mean_of
from ..common.ramps import knots_of
from ..common.supervised import Sample
from .classes import fit_in_turns
from .design import Block, DesignMatrix
from .fitted import AdditiveModel, ColumnEffects
from .fitting import Fit
from .knots import interpolation_errors
from .outputs import outputs_for
from .posterior import FEW_CATEGORIES, Posterior, Spread
from .slopes import fitted_slope, onward_slope
from .terms import FEWEST_CATEGORIES, Places, Term, terms_by_column
from .unknown import effects_for, mean_effect, probabilities, stand_ins

ROUGH = 0.05  # a rise in the log likelihood, for each term, that a variance model can do without
VARIANCE_RAMPS = 4  # the size of errors is too noisy to show more bends

Columns = list[tuple[ColumnEffects, list[Block]]]  # each with a block of G for each of its terms


def fit_tariff(rows: Sample, report: Callable[[float], None]) -> AdditiveModel:
    """`report` hears the share that is done."""
    x = rows.x
    design = DesignMatrix(len(x))
    columns: Columns = []
    for terms in terms_by_column(rows.schema, x):
        blocks = [design.add(term.places(x), term.size, *term.basis()) for term in terms]
        columns.append((ColumnEffects(terms, []), blocks))
    groups = _add_groups(design, x, rows.groups)
    volumes = _count_rows(rows, design, columns)

    # The fit works on a standardised target. `unit` leads back to the target's own units.
    scale = rows.y_scale
    unit = 1.0 if rows.kind.multiplies else float(scale.deviation)
    fits, c = _fit_outputs(rows, design, columns, unit, report)
    intercept = np.array([fit.outputs.constant for fit in fits]) + c[0]
    for column, blocks in columns:
        for block in blocks:
            effects = block.table(c[block.at])
            mean = mean_of(effects, block.shares)
            column.tables.append(unit * (effects - mean))
            intercept += mean
        if blocks[0].is_random:
            column.deviations = [unit * fit.deviation(blocks[0]) for fit in fits]
        column.onward = onward_slope(column)
        if column.terms[0].part == "number":
            column.slope = fitted_slope(column, blocks[0], x, volumes)

    model = AdditiveModel(rows.kind.name, intercept, [column for column, _ in columns])
    if groups is not None:
        model.group_deviations = [unit * fit.deviation(groups) for fit in fits]
        _average_over_groups(model, groups, fits, c)
    for column, blocks in columns:
        column.tables = [np.pad(table, [(0, 1), (0, 0)]) for table in column.tables]
        if column.terms[0].part == "label":
            _average_over_labels(model, column, blocks[0], fits, c)
    if rows.kind.multiplies:
        model.intercept += np.log(scale.deviation)
    else:
        model.intercept = scale.undo(model.intercept)

    dispersion = fits[0].noise()
    link_noise = fits[0].outputs.link_noise(dispersion)
    if len(fits) > 1:  # the noise of two classes' log odds is that of two sums
        link_noise /= 2
    model.noise = dispersion**0.5 * float(scale.deviation) ** (1 - rows.kind.power / 2)
    model.link_noise = unit * link_noise**0.5
    return model


def _add_groups(design: DesignMatrix, x: Mixed, groups: Codes | None) -> Block | None:
    """Groups are one more column with a learned prior, unless a label column already is them."""
    if groups is None:
        return None
    k = int(groups.max()) + 1
    if k == len(groups):  # the effects of groups of one row cannot be told from the noise
        return None
    for codes in x.codes.T:
        if codes.max() + 1 == k == len(np.unique(codes.astype(np.int64) * k + groups)):
            return None
    return design.add(Places(groups), k, None, np.full(k, True))


def _count_rows(rows: Sample, design: DesignMatrix, columns: Columns) -> Array:
    """Return each row's weight in every average: its weight, times any exposure."""
    y = rows.y
    weights = np.broadcast_to(1.0, len(y)) if y.weights is None else y.weights
    volumes = weights if y.offset is None else weights * np.exp(y.offset)
    for block in design.blocks:
        block.shares = block.places.counts(volumes, block.k) / volumes.sum()
    per_weight = rows.total / weights.sum()  # the user's rows for each unit of weight here
    for column, (block, *_) in columns:
        if column.terms[0].part == "number":
            column.counts = block.places.counts(weights, block.k) * per_weight
        if y.offset is not None:
            column.exposure = block.shares * volumes.sum() * per_weight
    return volumes


def _fit_outputs(
    rows: Sample,
    design: DesignMatrix,
    columns: Columns,
    unit: float,
    report: Callable[[float], None],
) -> tuple[list[Fit], Array]:
    """Each output's fit, and the coefficients, (q, outputs). The columns get their spreads."""
    if rows.classes is None:
        targets = [rows.y.values]
    else:
        classes = [1] if len(rows.classes) == 2 else range(len(rows.classes))
        targets = [(rows.y.values == each).view(np.int8) for each in classes]
    firsts = [blocks[0] for _, blocks in columns]
    unshrunk = [block for block in firsts if block.is_random and block.k <= FEW_CATEGORIES]
    # A larger model has more to gain from a round, and can be less exact.
    tolerance = 1.5e-7 * max(design.n, 1000) * len(design.blocks) ** 2

    fits = []
    for output, values in enumerate(targets):
        report(output / len(targets))
        outputs = outputs_for(rows.kind, replace(rows.y, values=values))
        fit = Fit(design, outputs, rows.cases_per_row)
        for block in unshrunk:
            fit.off_zero[fit.starts.index(block.at.start)] = _weight_off_zero(block.k)
        for done in fit.rounds(tolerance):
            report((output + 0.8 * done) / len(targets))
        c = fit.tariff(fit.outputs.link_of_mean())
        posterior = Posterior(fit, c, unshrunk, 3 * tolerance)
        for column, blocks in columns:
            spread = _spread(posterior, c, rows.schema, column.terms, blocks)
            column.spreads.append(replace(spread, unit=unit))
        fits.append(fit)
    if len(fits) == 1:
        return fits, c[:, None]
    return fits, np.column_stack(fit_in_turns(fits, 3 * tolerance))


def _weight_off_zero(k: int) -> float:
    """With few categories, REML often puts tau at 0, and so erases the column.

    The prior against that has its full weight for the fewest categories that are shrunk. It fades
    as they grow in number, so that predictions never jump, and those of a long column are REML's.
    """
    return float(np.interp(k, [FEWEST_CATEGORIES, FEW_CATEGORIES + 1], [1, 0]))


def _spread(
    posterior: Posterior, c: Array, schema: Schema, terms: list[Term], blocks: list[Block]
) -> Spread:
    term = terms[0]
    block = blocks[0]
    calendar = []
    days = schema.days_of(term.column) if term.part == "label" else None
    if days is not None:
        calendar = [(b, t.places_of(days)) for b, t in zip(blocks[1:], terms[1:], strict=True)]
    spread = posterior.of(block, calendar)
    if block.places.fractions is not None:  # there are rows between the knots
        line, knots = term.line()
        effects = block.table(c[block.at, None])[line, 0]
        spread.own[line] += interpolation_errors(knots, effects) ** 2
    return spread


def _average_over_groups(model: AdditiveModel, block: Block, fits: list[Fit], c: Array) -> None:
    """A prediction is for a new group. For classes, the intercept is that of a typical group."""
    if model.loss != "log":
        model.intercept += mean_effect(model.loss != "squared", c[block.at], block.shares)
        return
    model.intercept += mean_of(c[block.at], block.shares)
    model.group_stand_ins = stand_ins(model.intercept, *_posterior(block, fits, c), block.shares)


def _average_over_labels(
    model: AdditiveModel, column: ColumnEffects, block: Block, fits: list[Fit], c: Array
) -> None:
    """Fill the last row of a label column's table: the effect of an unseen label."""
    table = column.tables[0]
    # Under a prior, a new label is one more draw from it, and each label counts once.
    shares = np.full(block.k, 1 / block.k) if block.is_random else block.shares
    if model.loss != "log":
        table[-1] = mean_effect(model.loss != "squared", table[:-1], shares)
        return
    base = model.intercept
    means, deviations = _posterior(block, fits, c)
    found = stand_ins(base, means, deviations, shares)
    table[-1] = effects_for(probabilities(base + found).mean(axis=0, keepdims=True), base)
    # Shuffled, the stand-ins of different columns are paired at random.
    column.stand_ins = np.random.default_rng(block.at.start).permutation(found) - table[-1]
    if block.is_random:
        column.posterior = np.array([means - table[:-1], deviations], np.float32)


def _posterior(block: Block, fits: list[Fit], c: Array) -> tuple[Array, Array]:
    """The means of a block's effects, centred as its table is, and their standard deviations."""
    means = np.column_stack([fit.c[block.at] for fit in fits])
    variances = np.column_stack([fit.v[block.at] for fit in fits])
    return means - mean_of(c[block.at], block.shares), np.sqrt(variances)


def fit_variance(x: Mixed, y: Target, sizes: list[int]) -> AdditiveModel:
    """A gamma model of the errors' size, without bounds. `np.exp(model.link(x))` predicts it.

    Every prior is learned, so the model is constant where the noise is. `sizes` are the label
    columns' numbers of categories. One that these rows lack has no effect.
    """
    design = DesignMatrix(len(x))
    columns = []
    present = []  # the rows of each table that get an effect
    for c, k in enumerate(sizes):
        found, codes = np.unique(x.codes[:, c], return_inverse=True)
        design.add(Places(codes), len(found), None, np.full(len(found), True))
        columns.append(ColumnEffects([Term("label", c, k)], [np.zeros((k + 1, 1))]))
        present.append(found)
    for c, values in enumerate(x.numbers.T):
        knots = knots_of(values, VARIANCE_RAMPS)
        term = Term("number", c, len(knots), knots)
        basis, learned = term.basis()
        design.add(term.places(x), term.size, basis, np.ones_like(learned))
        columns.append(ColumnEffects([term], [np.zeros((term.size + 1, 1))]))
        present.append(np.arange(term.size))
    fit = Fit(design, outputs_for(Gamma, y))
    for _ in fit.rounds(ROUGH * len(design.blocks)):
        checkpoint()
    for column, rows, block in zip(columns, present, design.blocks[1:], strict=True):
        column.tables[0][rows] = block.table(fit.c[block.at, None])
    return AdditiveModel("gamma", np.array([fit.outputs.constant + fit.c[0]]), columns)
