"""Python's end of `python.call`, by which a page calls a function of minilee."""

import json
import math
from importlib import import_module
from typing import Any

import numpy as np


def call(module: str, name: str, values: list[Any]) -> str:
    """As JSON, what the function returned or raised. A Uint8Array reaches it as bytes."""
    arguments = [bytes(each) if isinstance(each, memoryview) else each for each in values]
    try:
        function = getattr(import_module(module), name)
        return json.dumps({"returned": _plain(function(*arguments))})
    except Exception as error:
        return json.dumps({"raised": {"type": type(error).__name__, "message": str(error)}})


def _plain(value: Any) -> Any:
    """JSON has no arrays of NumPy's, and no NaN or infinity: those two become null."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value
