"""A pickle names each class by its module. This table says where those classes are today."""

import sys
from functools import partial
from pkgutil import resolve_name
from types import ModuleType
from typing import Any


class Stored:
    """Takes the attributes of a class that a pickle names and the package no longer has."""


# The name in an older pickle: today's name. Both are written without "minilee." in front.
MOVED = {
    "methods.inputs:Inputs": "storage.moved:Stored",
    "methods.predictor:Predictor": "storage.moved:Stored",
    "methods.additive.model:Column": "storage.moved:Stored",
    "methods.additive.model:Model": "storage.moved:Stored",
    "methods.doubts:RareCategories": "methods.scaling.diagnostics:RareCategories",
    "methods.effects:Effects": "methods.common.effects:Effects",
    "methods.familiar:Familiar": "methods.common.domain:TrainingDomain",
    "methods.homals:HOMALS": "methods.scaling.homals:HOMALS",
    "methods.morals:MORALS": "methods.scaling.morals:MORALS",
    "methods.morals:order_indicators": "methods.scaling.orders:order_indicators",
    "methods.orders:order_indicators": "methods.scaling.orders:order_indicators",
    "methods.princals:PRINCALS": "methods.scaling.princals:PRINCALS",
    "methods.quantifications:Quantifications": "methods.common.quantifications:Quantifications",
    "methods.summary:Summary": "methods.common.summary:Summary",
    "methods.target_encoders:CatBoostEncoder": "methods.encoders:CatBoostEncoder",
    "methods.target_encoders:LeaveOneOutEncoder": "methods.encoders:LeaveOneOutEncoder",
    "methods.target_encoders:TargetEncoder": "methods.encoders:TargetEncoder",
    "study.contenders:Setup": "commands.study.contenders:Setup",
    "study.designs:Design": "commands.study.designs:Design",
    "study.results:Comparison": "commands.study.results:Comparison",
    "study.splitting:Design": "commands.study.designs:Design",
    "study.trials:Runs": "commands.study.trials:Runs",
    "study.trials:Split": "commands.study.trials:Split",
    "study.trials:Trial": "commands.study.trials:Trial",
}


def register() -> None:
    """Put an empty module under each old name. It imports a class only when a pickle asks."""
    modules = {name.partition(":")[0] for name in MOVED}
    for module in {"study", *modules}:  # pickle imports a module's package first
        stand_in = ModuleType(f"minilee.{module}")
        vars(stand_in)["__getattr__"] = partial(_find, module)
        sys.modules[stand_in.__name__] = stand_in


def _find(module: str, name: str) -> Any:
    if f"{module}:{name}" not in MOVED:
        raise AttributeError(f"module 'minilee.{module}' has no attribute {name!r}")
    return resolve_name("minilee." + MOVED[f"{module}:{name}"])
