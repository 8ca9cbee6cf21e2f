"""Embeddings and optimal scaling for categories with thousands of levels.

A category's quantification is a row of a matrix C. Methods differ in how they choose C, and in what
follows the lookup: a sum, or a hidden layer. `minilee.methods` has the map of them. The paper's
network, with every backward pass written by hand, is in `minilee.core`: read that first.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .methods.additive import AdditiveClassifier, AdditiveRegressor
from .methods.common.quantifications import Quantifications
from .methods.encoders import (
    CatBoostEncoder,
    HashingEncoder,
    LabelEncoder,
    LeaveOneOutEncoder,
    OneHotEncoder,
    TargetEncoder,
)
from .methods.lee import LEEClassifier, LEERegressor
from .methods.loading import load
from .methods.scaling.homals import HOMALS
from .methods.scaling.morals import MORALS
from .methods.scaling.orders import order_indicators
from .methods.scaling.princals import PRINCALS
from .methods.scaling.sweeps import monotone_fit

if TYPE_CHECKING:
    from . import datasets, exercises, plots
    from .commands.study.comparison import compare
    from .tables.csv.reader import read_csv

__version__ = "0.4.0"

__all__ = [
    "HOMALS",
    "MORALS",
    "PRINCALS",
    "AdditiveClassifier",
    "AdditiveRegressor",
    "CatBoostEncoder",
    "HashingEncoder",
    "LEEClassifier",
    "LEERegressor",
    "LabelEncoder",
    "LeaveOneOutEncoder",
    "OneHotEncoder",
    "Quantifications",
    "TargetEncoder",
    "compare",
    "datasets",
    "exercises",
    "load",
    "monotone_fit",
    "order_indicators",
    "plots",
    "read_csv",
]


def __getattr__(name: str) -> Any:
    """A program that only fits a model needs none of these, so each is imported at first use."""
    if name in ("datasets", "exercises", "plots"):
        return import_module(f".{name}", __name__)
    homes = {"compare": ".commands.study.comparison", "read_csv": ".tables.csv.reader"}
    if name in homes:
        return getattr(import_module(homes[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
