"""Embeddings and optimal scaling for categories with thousands of levels.

A category's quantification is a row of a matrix C, and methods differ only in how they choose C.
The layers and the training loop are in `minilee.core`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import datasets, plots
from .methods.encoders import HashingEncoder, LabelEncoder, OneHotEncoder
from .methods.homals import HOMALS
from .methods.lee import LEEClassifier, LEERegressor
from .methods.morals import MORALS, order_indicators
from .methods.quantifications import Quantifications
from .methods.saving import load
from .methods.target_encoders import CatBoostEncoder, LeaveOneOutEncoder, TargetEncoder
from .tables.csv_reader import read_csv

if TYPE_CHECKING:
    from . import exercises
    from .study.comparison import compare

__version__ = "0.1.0"

__all__ = [
    "HOMALS",
    "MORALS",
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
    "order_indicators",
    "plots",
    "read_csv",
]


def __getattr__(name: str) -> Any:
    """Most programs need neither of these, so they are imported at their first use."""
    if name == "exercises":
        return import_module(".exercises", __name__)
    if name == "compare":
        return import_module(".study.comparison", __name__).compare
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
