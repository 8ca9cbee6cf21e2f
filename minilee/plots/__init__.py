"""Pictures of quantifications and of training. Each function takes an Axes, and returns it."""

from .categories import category_map, dot_plot, quantifications, step_plot
from .common import MARKERS as MARKERS
from .common import PALETTE
from .common import literal as literal
from .fits import effects, importance, ladder, learning_curves
from .joint import joint_map, loading_plot
from .pairs import joint_effects
from .sliders import slider

__all__ = [
    "PALETTE",
    "category_map",
    "dot_plot",
    "effects",
    "importance",
    "joint_effects",
    "joint_map",
    "ladder",
    "learning_curves",
    "loading_plot",
    "quantifications",
    "slider",
    "step_plot",
]
