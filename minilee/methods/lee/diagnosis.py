"""Signs that a fit should not be trusted."""

import numpy as np

from ...core.arrays import Array, Codes
from ...core.training import Diverged
from ...evaluation.losses import constant_losses, row_losses
from ...evaluation.verdicts import beats
from ...tables.warning import NoBetterThanConstant, warn
from ..common.supervised import Sample
from .predictor import Predictor

HAIR = 0.002  # of a loss. The best of several tries leads by so much from luck alone


def compare_with_constant(losses: Array, constant: Array, groups: Codes | None) -> None:
    """Given each held-out row's two losses: warn unless the fit's lead is more than luck."""
    _refuse_divergence(float(losses.mean()), float(constant.mean()))
    if constant.any() and not beats(losses + HAIR * constant.mean(), constant, groups):
        warn(
            "the fit is no better than a constant on held-out rows. The columns may say nothing "
            "about y, or there may be too few rows to show what they say",
            NoBetterThanConstant,
        )


def look_at_training_rows(predictor: Predictor, last: float, rows: Sample) -> None:
    """With nothing held out, only a fit that fails on its own rows shows. `last` is its loss."""
    constant = constant_losses(rows.kind, rows.y, rows.y, rows.n_outputs)
    baseline = float(constant.mean())
    if last > baseline:  # an epoch's mean includes its first, worst steps: look at the end
        some = slice(None, None, len(rows) // 2000 + 1)
        at_the_end = row_losses(rows.kind, predictor.mean(rows.x[some]), rows.y[some])
        last = min(last, baseline + float(np.mean(at_the_end - constant[some])))
    _refuse_divergence(last, baseline)
    if baseline > 0 and last >= 0.995 * baseline:
        warn(
            "the fit is no better than a constant. The columns may say nothing about y, or there "
            "may be too few epochs or too high a learning_rate",
            NoBetterThanConstant,
        )


def _refuse_divergence(loss: float, baseline: float) -> None:
    if not loss <= 1e4 * max(baseline, 1):
        raise Diverged(
            "training diverged: the loss grew out of all proportion. Lower learning_rate"
        )
