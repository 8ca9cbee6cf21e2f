"""The fits that climb no ladder: the paper's, one of a given length, and one like another."""

import math
from dataclasses import replace

import numpy as np

from ...core import SSE
from ...core.arrays import Array
from ...evaluation.losses import constant_losses, row_losses
from ...evaluation.verdicts import standard_error
from ...util.progress import Work
from ..common.supervised import Sample
from . import diagnosis
from .checking import Fold, HeldOut, Plan, some_of
from .ensemble import MEMBERS, train_ensemble
from .intervals import Intervals, dispersion, scores_of
from .length import START_EPOCHS
from .model import Model
from .network import Options


def plain_fit(rows: Sample, options: Options, rng: np.random.Generator, work: Work) -> Model:
    plan = Plan(options.epochs)
    members = options.members or 1
    if options.prior and not options.epochs:  # there are too few rows to hold any out
        plan = Plan(START_EPOCHS)
        members = options.members or MEMBERS
    model, held = train_ensemble(rows, options, plan, members, rng, work)
    if held is not None and held.any():
        _report_early_stopping(model, rows, held, options)
        return model
    last_loss = model.history.train_loss[-1] / (rows.loss_unit or 1)
    diagnosis.look_at_training_rows(model.predictor, last_loss, rows)
    if rows.kind is SSE:  # the loss is already the mean squared error
        model.intervals = Intervals.of_likelihood(rows, last_loss)
    elif rows.classes is None:
        some = rows[some_of(len(rows))]
        predicted = model.predictor.predictions(some.x, some.y.offset)
        # C has moved towards its own rows, and so has taken its variance out of their errors.
        noise = dispersion(some, predicted, added=predicted.variance)
        model.intervals = Intervals.of_likelihood(rows, noise)
    return model


def _report_early_stopping(model: Model, rows: Sample, held: Array, options: Options) -> None:
    """Judge the first member on the rows that it stopped on. Every epoch was a rung."""
    first = replace(model.predictor, members=model.predictor.members[:1])
    new = rows[held]
    losses = row_losses(rows.kind, first.mean(new.x), new.y)
    constant = constant_losses(rows.kind, rows.y[~held], new.y, rows.n_outputs)
    diagnosis.compare_with_constant(losses, constant, new.groups)
    if rows.classes is None:
        predicted = first.predictions(new.x, new.y.offset)
        intervals = Intervals.of_likelihood(rows, dispersion(new, predicted))
        model.intervals = replace(intervals, scores=scores_of(intervals, new, predicted))

    curve = np.array(model.history.validation_loss)
    curve = curve if new.y.weights is None else curve / new.y.weights.mean()
    best = int(curve.argmin()) + 1
    batches = math.ceil(np.sum(~held) / options.batch_size)
    shown = sorted({best, len(curve), *(3**i for i in range(7) if 3**i < best / 1.5)})
    model.held_out = HeldOut(
        rows.kind.loss_name,
        len(losses),
        rows.loss_unit * float(constant.mean()),
        [epoch * batches for epoch in shown],
        [float(curve[epoch - 1]) for epoch in shown],
        [rows.loss_unit * standard_error(losses, new.groups)] * len(shown),
        best * batches,
        np.mean(Fold.of(rows, held).held.x.codes < 0, axis=0).tolist(),
    )


def fit_like(
    tested: Model, rows: Sample, options: Options, rng: np.random.Generator, work: Work
) -> Model:
    """Take the steps, features and intervals of a default fit to most of the same rows."""
    assert tested.plan and tested.held_out
    if rows.classes is None:  # the intervals are in that model's units
        values = tested.y_scale.apply(rows.y_scale.undo(rows.y.values))
        rows = replace(rows, y=replace(rows.y, values=values), y_scale=tested.y_scale)
    epochs = max(round(tested.held_out.chosen / math.ceil(len(rows) / options.batch_size)), 1)
    plan = Plan(epochs, tested.plan.extra)
    members = len(tested.predictor.members)
    model, _ = train_ensemble(rows, options, plan, members, rng, work, with_additive=True)
    model.held_out = tested.held_out
    model.intervals = tested.intervals
    model.calibrated_on = tested.schema if tested.intervals else None
    return model
