"""Putting a case, a result or an error into words for a student."""

import inspect
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .comparing import equal

LONGEST = 1000  # characters of one value
# The folders of the standard library, of NumPy with its neighbours, and of minilee.
_LIBRARIES = (
    Path(inspect.__file__).parent,
    Path(np.__file__).parents[1],
    Path(__file__).parents[1],
)


@dataclass(repr=False)
class Missing:
    """In place of a result, the reason why there is none."""

    reason: str

    def __repr__(self) -> str:
        return f"({self.reason})"


def text(value: Any) -> str:
    """Never fails, and never fills the screen, whatever the student's code made."""
    try:
        if isinstance(value, np.ndarray):
            words = np.array2string(
                value, precision=4, suppress_small=True, threshold=60, separator=", "
            )
        elif isinstance(value, float):
            words = f"{value:.6g}"
        elif callable(value):
            words = inspect.getdoc(value) or "a function"
        else:
            words = str(value)
    except Exception:  # such as an integer of 5,000 digits
        words = f"({type(value).__name__} that cannot be printed)"
    return words if len(words) <= LONGEST else words[:LONGEST] + " ..."


def shown(prefix: str, value: Any) -> str:
    """The value after the prefix, with its further lines, or a tuple's parts, lined up below."""
    pad = " " * len(prefix)
    if isinstance(value, tuple) and 0 < len(value) <= 20:
        return "\n".join(shown(pad if i else prefix, part) for i, part in enumerate(value))
    return prefix + text(value).replace("\n", "\n" + pad)


def contrast(got: Any, expected: Any) -> list[str]:
    """Both results, and how they differ."""
    if isinstance(got, Missing):
        return [f"  {got}"]
    return [shown("expected  ", expected), shown("you gave  ", got), *_how(got, expected)]


def _how(got: Any, expected: Any) -> list[str]:
    if got is None:
        return ["Is a `return` missing, or an assignment?"]
    if isinstance(expected, tuple):
        if not isinstance(got, tuple | list) or len(got) != len(expected):
            return [f"Return {len(expected)} results, with commas between them."]
        parts = enumerate(zip(got, expected, strict=True), start=1)
        return [
            f"Result {i}: {line}" for i, pair in parts if not equal(*pair) for line in _how(*pair)
        ]
    try:
        kind = np.asarray(got).dtype.kind
        wanted = np.asarray(expected).dtype.kind
        if kind in "US" and wanted not in "US":
            return ["That is text, but the result should be numbers."]
        got = np.asarray(got, dtype=float)
        expected = np.asarray(expected, dtype=float)
    except Exception:  # not numbers, or too large for floats
        return []
    if got.shape != expected.shape:
        if not expected.ndim:
            return [f"It should be one number, not an array of shape {got.shape}."]
        return [f"The shape should be {expected.shape}, not {got.shape}."]
    if np.isnan(got).any():
        return [
            'nan means "not a number". Look for 0 / 0, inf / inf, or the square root or logarithm',
            "of a negative number, as nan comes from those.",
        ]
    if got.size > 1 and wanted != "b":
        return [f"The largest difference is {np.abs(got - expected).max():.3g}."]
    return []


def students_line(stack: traceback.StackSummary) -> list[str]:
    """The innermost line that belongs to no library, and that NumPy did not call by itself."""
    own = [
        frame
        for frame in stack
        if frame.name != "__array__"
        and not any(map(Path(frame.filename).is_relative_to, _LIBRARIES))
    ]
    return [f"in {frame.name}, line {frame.lineno}:  {frame.line}" for frame in own[-1:]]
