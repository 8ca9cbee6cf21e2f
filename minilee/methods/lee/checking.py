"""Networks that are trained on part of the rows, and judged on the rest."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ...core import Mixed
from ...core.arrays import Array
from ...evaluation.losses import constant_losses, row_losses
from ...evaluation.splitting import Splitter
from ...evaluation.verdicts import standard_error
from ...util.progress import Work
from ..common.domain import LATEST
from ..common.supervised import Sample
from .features import Extra, Features
from .length import HUGE, Ladder
from .network import Options, Watch, train_member
from .predictor import Predictions, Predictor
from .trends import trends_of

ENOUGH = 1000  # held-out rows or groups. A smaller fifth chooses badly, so more fifths take turns


class Plan(NamedTuple):
    """How a network is trained. With no `epochs`, it stops early."""

    epochs: int | None
    extra: Extra | None = None


@dataclass(repr=False)
class HeldOut:
    """How a fit did on rows that it had not seen. `plots.ladder` draws it.

    Attributes
    ----------
    loss, constant_loss : float
        The mean loss of the chosen length, and that of the best constant. Both come from one
        network on part of the rows, so the final model is usually a little better.
    steps, losses, standard_errors : list
        Each length that was tried, from the shortest.
    chosen : int
        The length that the model was then trained for.
    latest_loss : float or None
        With dates, the loss on the latest tenth of the rows alone: the one to expect of a forecast.
    """

    loss_name: str
    rows: int
    constant_loss: float
    steps: list[int]
    losses: list[float]
    standard_errors: list[float]
    chosen: int
    unseen: list[float]  # for each label column, the share of the rows whose label was unseen
    latest_loss: float | None = None

    @property
    def loss(self) -> float:
        return self.losses[self.steps.index(self.chosen)]

    def __repr__(self) -> str:
        gain = 1 - self.loss / self.constant_loss if self.constant_loss else 0.0
        lines = [
            f"On {self.rows:,} held-out rows the {self.loss_name} is {self.loss:.4g}, "
            f"{abs(gain):.1%} {'below' if gain > 0 else 'above'} a constant's "
            f"{self.constant_loss:.4g}.",
            f"{'steps':>8}{'loss':>12}",
        ]
        for steps, loss in zip(self.steps, self.losses, strict=True):
            mark = "  <- chosen" if steps == self.chosen else ""
            lines.append(f"{steps:>8,}{loss:>#12.5g}{mark}")
        if self.latest_loss is not None:
            lines.append(f"On the latest rows alone, as a forecast, it is {self.latest_loss:.4g}.")
        return "\n".join(lines)


@dataclass
class Fold:
    """Kept rows and held-out ones. Their codes count the categories of the kept rows alone."""

    kept: Sample
    held: Sample
    present: list[Array]  # for each label column, which of its categories the kept rows have

    @classmethod
    def of(cls, rows: Sample, held: Array) -> "Fold":
        codes = np.empty_like(rows.x.codes)
        present = []
        for c, column in enumerate(rows.x.codes.T):
            present.append(np.bincount(column[~held], minlength=column.max() + 1) > 0)
            codes[:, c] = np.where(present[c], np.cumsum(present[c]) - 1, -1)[column]
        rows = replace(rows, x=Mixed(codes, rows.x.numbers))
        return cls(rows[~held], rows[held], present)

    def predictions(self, predictor: Predictor, rows: Sample) -> Predictions:
        """Of some of this fold's rows, which come back in the whole table's codes, or unseen."""
        predicted = predictor.predictions(rows.x, rows.y.offset)
        codes = rows.x.codes.copy()
        for c, present in enumerate(self.present):
            codes[:, c] = np.append(np.flatnonzero(present), -1)[codes[:, c]]
        return replace(predicted, x=Mixed(codes, rows.x.numbers))


class Check:
    """It trains a plan on every fold when first asked, and remembers how that did."""

    def __init__(self, rows: Sample, options: Options, seed: int, work: Work) -> None:
        self.options = options
        self.seed = seed
        self.work = work
        self.batches = math.ceil(len(rows) / options.batch_size)
        self.ladder = Ladder.for_table(len(rows), options.batch_size)
        rng = np.random.default_rng([seed])
        if len(rows) > HUGE:
            rows = rows[np.sort(rng.permutation(len(rows))[:HUGE])]
        masks, latest = _fifths(rows, rng)
        self.folds = [Fold.of(rows, mask) for mask in masks]
        order = np.concatenate([np.flatnonzero(mask) for mask in masks])
        self.held = rows[order]  # as the losses are lined up
        self.latest = latest[order]
        self.constant = np.concatenate(
            [constant_losses(rows.kind, f.kept.y, f.held.y, rows.n_outputs) for f in self.folds]
        )
        self.features: dict[Extra | None, list[tuple[Features, Mixed]]] = {}
        self.predictors: dict[Plan, list[Predictor]] = {}
        self.tried: dict[Plan, Array] = {}

    def losses(self, plans: list[Plan]) -> list[Array]:
        """For each plan, the loss of each held-out row. New plans are trained side by side."""
        new = [plan for plan in plans if plan not in self.tried]
        count = len(self.folds)
        for extra in {plan.extra for plan in new} - set(self.features):
            rng = np.random.default_rng([self.seed, 1])
            self.features[extra] = [Features.learn(f.kept, True, extra, rng) for f in self.folds]
        jobs = [partial(self._train, plan, f) for plan in new for f in range(count)]
        share = 0.3 * sum(plan.epochs or 0 for plan in new) / self.ladder.lengths[-1]
        results = iter(self.work.run(jobs, share))
        for plan in new:
            predictors, losses = zip(*(next(results) for _ in range(count)), strict=True)
            self.predictors[plan] = list(predictors)
            self.tried[plan] = np.concatenate(losses)
        return [self.tried[plan] for plan in plans]

    def _train(self, plan: Plan, f: int, watch: Watch) -> tuple[Predictor, Array]:
        features, x = self.features[plan.extra][f]
        fold = self.folds[f]
        rng = np.random.default_rng([self.seed, 2, f])
        member = train_member(x, fold.kept, self.options, plan.epochs, 1, rng, watch)[0]
        trends = trends_of(self.options.additive, fold.kept)
        predictor = Predictor(features, [member], self.options.fused, trends)
        return predictor, row_losses(fold.held.kind, predictor.mean(fold.held.x), fold.held.y)

    def report(self, chosen: Plan) -> HeldOut:
        plans = sorted(plan for plan in self.tried if plan.extra == chosen.extra)
        unit = self.held.loss_unit
        forecast = self.tried[chosen][self.latest]
        codes = np.concatenate([fold.held.x.codes for fold in self.folds])
        return HeldOut(
            self.held.kind.loss_name,
            len(codes),
            unit * float(self.constant.mean()),
            [(plan.epochs or 0) * self.batches for plan in plans],
            [unit * float(self.tried[plan].mean()) for plan in plans],
            [unit * standard_error(self.tried[plan], self.held.groups) for plan in plans],
            (chosen.epochs or 0) * self.batches,
            np.mean(codes < 0, axis=0).tolist(),
            unit * float(forecast.mean()) if len(forecast) else None,
        )


def some_of(n: int, most: int = 10_000) -> slice:
    """Evenly spaced rows: enough to calibrate intervals on."""
    return slice(None, None, math.ceil(n / most))


def _fifths(rows: Sample, rng: np.random.Generator) -> tuple[list[Array], Array]:
    """The rows that each fold holds out, and which rows are the latest.

    With dates, the first fifth is half at random and half the latest rows. With groups the model
    is for new groups, not for the future, and every fifth is of whole groups.
    """
    dates = len(rows.schema.dates) if rows.groups is None else 0
    splitter = Splitter(rows.y.values, rows.groups, rows.x.numbers[:, -dates] if dates else None)
    tenth = splitter.folds(10, rng)
    latest = splitter.latest(LATEST)
    held = [tenth % 5 == f for f in range(min(5, math.ceil(5 * ENOUGH / splitter.n_units)))]
    if latest.any():
        held = [(tenth == 0) | latest, *(each & ~latest for each in held[1:])]
    return [each for each in held if each.any()], latest
