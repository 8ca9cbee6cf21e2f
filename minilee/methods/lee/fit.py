"""The default fit, top to bottom. Lesson 15 builds it up one step at a time."""

from dataclasses import replace

import numpy as np

from ...util.progress import Work
from ..common.supervised import Sample
from .checking import Check, Plan
from .diagnosis import HAIR, compare_with_constant
from .encodings import RARE
from .ensemble import MEMBERS, train_ensemble
from .features import Extra, extras_to_try
from .intervals import calibrate
from .length import choose_length
from .model import Model
from .network import Options

FEWEST_ROWS = 10  # to hold any out
PLATEAU = 200  # two columns with so many common categories may hide an interaction
PROMISING = 0.03  # a fall in the loss. Extras that gain less are not worth a longer run's time


def fit(rows: Sample, options: Options, rng: np.random.Generator, work: Work) -> Model:
    """Any copies of a row have already been merged into it."""
    # 1. Hold out a fifth of the rows, or of the groups. A small table holds out each in turn.
    check = Check(rows, options, int(rng.integers(2**63)), work)

    # 2. Let their losses choose the length of training, and then any extra features.
    plan = walk(check)
    plan = try_extras(check, plan, extras_to_try(rows))

    # 3. Say so if the best plan does not beat a constant.
    compare_with_constant(check.tried[plan], check.constant, check.held.groups)
    held_out = check.report(plan)

    # 4. Its errors on those rows say how wide an interval must be.
    intervals = calibrate(check, plan) if rows.classes is None else None

    # 5. Train an ensemble on all the rows, and the additive model.
    members = options.members or (2 if plan.epochs == check.ladder.costly else MEMBERS)
    del check  # its networks have done their work, and a large table needs their memory
    model, _ = train_ensemble(rows, options, plan, members, rng, work, with_additive=True)
    return replace(model, held_out=held_out, intervals=intervals)


def walk(check: Check) -> Plan:
    """The best length without extra features. `choose_length` asks, and `check` trains."""

    def losses_at(lengths: list[int]) -> list[float]:
        return [losses.mean() for losses in check.losses([Plan(epochs) for epochs in lengths])]

    cross_plateaus = may_hide_an_interaction(check.folds[0].kept)
    return Plan(choose_length(check.ladder, losses_at, cross_plateaus))


def try_extras(check: Check, plan: Plan, extras: list[Extra]) -> Plan:
    """Extra features are kept if they lower the loss by more than a hair.

    With them a network learns sooner, and memorises sooner. So each is first tried one rung below
    the chosen length. The best, if it is promising there, is tried at the chosen length too.
    """

    def loss(plan: Plan) -> float:
        return check.losses([plan])[0].mean()

    lengths = check.ladder.lengths
    below = lengths[max(lengths.index(plan.epochs or 0) - 1, 0)]
    shorter = [Plan(below, extra) for extra in (None, *extras)]
    check.losses(shorter)  # which trains them side by side
    rival = min(shorter, key=loss)
    if loss(rival) < (1 - PROMISING) * loss(Plan(below)):
        rival = min(rival, Plan(plan.epochs, rival.extra), key=loss)
    return rival if loss(rival) < (1 - HAIR) * loss(plan) else plan


def may_hide_an_interaction(rows: Sample) -> bool:
    """Between two columns of many categories, an interaction takes many steps to show at all."""
    common = np.array([np.sum(np.bincount(codes) >= RARE) for codes in rows.x.codes.T])
    return bool(np.sum(common >= PLATEAU) >= 2)
