"""All that a fit has learned. An estimator holds one of these, and a saved file describes one."""

import threading
from dataclasses import dataclass, field

from ...core import Mixed
from ...core.arrays import Array
from ...core.training import History
from ...storage.intervals import Noise
from ...tables.scaling import Scale
from ...tables.schema import Schema
from ...tables.warning import collected
from ...util.parallel import checkpoint
from ..additive.fitted import AdditiveModel
from ..additive.tariff import fit_tariff
from ..common.domain import TrainingDomain
from ..common.supervised import Sample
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
    additive: AdditiveModel | None = None  # that of a default fit
    # Any other fit keeps its rows until bounds are needed, and from then on their additive model.
    for_bounds: Sample | AdditiveModel | None = None
    domain: TrainingDomain = field(default_factory=TrainingDomain)
    effect_shown: list[float | None] = field(default_factory=list)  # for each label column
    date_effects: list[int] = field(default_factory=list)  # see `transforming`
    _solving: threading.Lock = field(default_factory=threading.Lock, repr=False, compare=False)

    def solved_for_bounds(self) -> AdditiveModel | None:
        """Saving asks for it too, so that no file or pickle ever holds the user's rows."""
        with self._solving:
            if isinstance(self.for_bounds, Sample):
                with collected():
                    self.for_bounds = fit_tariff(self.for_bounds.without_copies(), checkpoint)
            return self.for_bounds

    def as_calibrated(self, x: Mixed) -> Mixed:
        """The rows in the codes that the intervals' variance model knows."""
        return x if self.calibrated_on is None else self.schema.translated(x, self.calibrated_on)
