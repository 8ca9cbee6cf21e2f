"""The last step of every fit: train the members on all the rows."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.training import History
from ...evaluation.losses import REGRESSION_LOSSES
from ...util.progress import Work
from ..additive.tariff import fit_tariff
from ..common.supervised import Sample
from .checking import Plan
from .features import Features
from .length import HUGE
from .model import Model
from .network import Options, train_member
from .predictor import Predictor, output_bias
from .trends import trends_of

MEMBERS = 3  # their errors partly cancel
MOST_CLASSES = 10  # for an additive model, which fits each class in turn


def train_ensemble(
    rows: Sample,
    options: Options,
    plan: Plan,
    members: int,
    rng: np.random.Generator,
    work: Work,
    with_additive: bool = False,
) -> tuple[Model, Array | None]:
    """The model, and any rows that its first member held out to stop on."""
    additive = options.additive
    jobs: list[Callable[..., Any]] = []
    if additive is None and with_additive and has_additive_model(rows):
        jobs.append(partial(fit_tariff, rows))  # it goes first, as it may take longest
        if len(rows) > HUGE:  # one after the other, they need less memory
            (additive,) = work.run([jobs.pop()], share=0.2)
    features, x = Features.learn(rows, options.prior, plan.extra, rng)
    for seed in [rng] if members == 1 else rng.spawn(members):
        jobs.append(partial(train_member, x, rows, options, plan.epochs, members, seed))
    results = work.run(jobs)
    if len(results) > members:
        additive = results.pop(0)

    trained = [member for member, _, _ in results]
    predictor = Predictor(features, trained, options.fused, trends_of(options.additive, rows))
    if rows.kind.multiplies:
        balance(predictor, rows)
    _, history, held = results[0]
    curves = ([rows.loss_unit * loss for loss in curve] for curve in vars(history).values())
    model = Model(rows.schema, rows.y_scale, rows.classes, predictor, History(*curves), plan)
    if with_additive:
        model.additive = additive
    elif has_additive_model(rows):
        model.for_bounds = additive or rows
    return model, held


def has_additive_model(rows: Sample) -> bool:
    if rows.classes is None:
        return rows.kind in REGRESSION_LOSSES.values()
    return len(rows.classes) <= MOST_CLASSES


def balance(predictor: Predictor, rows: Sample) -> None:
    """Shift a log link's output to where the loss is least, as a GLM's intercept does.

    Poisson predictions then sum to the observed total, and for gamma y / prediction averages 1.
    """
    y = rows.y
    mean = predictor.mean(rows.x)[:, 0] * (1 if y.offset is None else np.exp(y.offset))
    weight = mean ** (1 - rows.kind.power)
    shift = np.log(max(y.mean(weight * y.values), 1e-30) / y.mean(weight * mean))
    for member in predictor.members:
        output_bias(member.network)[:] += shift
