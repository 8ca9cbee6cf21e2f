"""The default fit, top to bottom. Lesson 15 builds it up one step at a time."""

from dataclasses import replace

import numpy as np

from ...evaluation.verdicts import LIKELY, clearly_better
from ...util.progress import Work
from ..common.supervised import Sample
from .checking import Check, Plan
from .diagnosis import compare_with_constant
from .encodings import RARE
from .ensemble import MEMBERS, train_ensemble
from .features import Extra, extras_to_try
from .intervals import calibrate
from .length import Ladder, choose_length
from .model import Model
from .network import Options

FEWEST_ROWS = 10  # to hold any out
PLATEAU = 200  # two columns with so many common categories may hide an interaction


def fit(rows: Sample, options: Options, rng: np.random.Generator, work: Work) -> Model:
    """Any copies of a row have already been merged into it."""
    # 1. Hold out a fifth of the rows, or of the groups. A small table holds out each in turn.
    check = Check(rows, options, int(rng.integers(2**63)), work)

    # 2. Let their losses choose the length of training, and then any extra features.
    plan = walk(check, check.ladder, None, may_hide_an_interaction(check.folds[0].kept))
    plan = try_extras(check, plan, extras_to_try(rows))

    # 3. Say so if the best plan does not beat a constant.
    compare_with_constant(check.tried[plan], check.constant, check.held.groups)
    held_out = check.report(plan)

    # 4. Its errors on those rows say how wide an interval must be.
    intervals = calibrate(check, plan) if rows.classes is None else None

    # 5. Train an ensemble on all the rows, and beside it the additive model.
    members = options.members or (2 if plan.epochs == check.ladder.costly else MEMBERS)
    del check  # its networks have done their work, and a large table needs their memory
    model, _ = train_ensemble(rows, options, plan, members, rng, work, with_additive=True)
    return replace(model, held_out=held_out, intervals=intervals)


def walk(check: Check, ladder: Ladder, extra: Extra | None, cross_plateaus: bool = False) -> Plan:
    """The best length for these features. `choose_length` asks, and `check` trains."""

    def losses_at(lengths: list[int]) -> list[float]:
        plans = [Plan(epochs, extra) for epochs in lengths]
        return [losses.mean() for losses in check.losses(plans)]

    return Plan(choose_length(ladder, losses_at, cross_plateaus), extra)


def try_extras(check: Check, plan: Plan, extras: list[Extra]) -> Plan:
    """Extra features are kept only if they clearly lower the loss.

    With them a network learns sooner, and memorises sooner. So each is tried one rung below the
    chosen length, and one that wins there gets a walk of its own.
    """
    lengths = check.ladder.lengths
    below = lengths[max(lengths.index(plan.epochs or 0) - 1, 0)]
    losses = dict(zip(extras, check.losses([Plan(below, each) for each in extras]), strict=True))
    best = min(extras, key=lambda each: losses[each].mean(), default=None)
    if best and clearly_better(losses[best], check.tried[plan], check.held.groups, LIKELY):
        return walk(check, replace(check.ladder, start=below), best)
    return plan


def may_hide_an_interaction(rows: Sample) -> bool:
    """Between two columns of many categories, an interaction takes many steps to show at all."""
    common = np.array([np.sum(np.bincount(codes) >= RARE) for codes in rows.x.codes.T])
    return bool(np.sum(common >= PLATEAU) >= 2)
