"""All that a fit has learned. An estimator holds one of these, and a saved file describes one."""

from dataclasses import dataclass, field

from ...core.arrays import Array
from ...core.training import History
from ...storage.intervals import Noise
from ...tables.scaling import Scale
from ...tables.schema import Schema
from ..additive.fitted import AdditiveModel
from ..common.domain import TrainingDomain
from .checking import HeldOut, Plan
from .intervals import Intervals
from .predictor import Predictor


@dataclass
class Model:
    schema: Schema
    y_scale: Scale  # from the networks' units to the target's
    classes: Array | None
    predictor: Predictor
    history: History  # in the target's own units, as `held_out` is
    plan: Plan | None = None  # it is not saved
    held_out: HeldOut | None = None
    intervals: Intervals | Noise | None = None  # None for classes; Noise from an older file
    calibrated_on: Schema | None = None  # if the intervals are those of a fit to other rows
    additive: AdditiveModel | None = None
    domain: TrainingDomain = field(default_factory=TrainingDomain)
    # For each label column. The evidence is for rough bounds, where there is no additive model.
    evidence: list[Array] = field(default_factory=list)
    effect_shown: list[float | None] = field(default_factory=list)
