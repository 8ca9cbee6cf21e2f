"""When a student's value is as good as the expected one."""

from typing import Any

import numpy as np


def close(got: Any, expected: Any, case: object = None) -> bool:
    """Equal up to rounding, shapes included. Tuples, lists and dicts are compared part by part."""
    if isinstance(expected, dict):
        keys = isinstance(got, dict) and got.keys() == expected.keys()
        return keys and all(close(got[key], part) for key, part in expected.items())
    if isinstance(expected, tuple | list):
        parts = isinstance(got, tuple | list) or np.ndim(got) > 0
        return parts and len(got) == len(expected) and all(map(close, got, expected))
    got = np.asarray(got)
    expected = np.asarray(expected)
    if got.shape != expected.shape:
        return False
    if expected.dtype.kind not in "biuf" or got.dtype.kind not in "biufO":
        return bool(np.all(got == expected))
    return np.allclose(
        got.astype(float), expected.astype(float), rtol=1e-6, atol=1e-8, equal_nan=True
    )


def equal(got: Any, expected: Any) -> bool:
    """`close`, for a value that may be of any kind."""
    try:
        return close(got, expected)
    except Exception:
        return False


def changed(now: Any, before: Any) -> bool:
    """Of arrays, and of the containers that hold them. Other objects cannot be compared."""
    if isinstance(before, dict):
        return now.keys() != before.keys() or any(changed(now[key], before[key]) for key in now)
    if isinstance(before, list | tuple):
        return len(now) != len(before) or any(map(changed, now, before))
    can_be_compared = isinstance(before, np.ndarray | np.generic | set | str | int | float)
    return can_be_compared and not equal(now, before)


def wrong_type(got: Any, expected: Any) -> str:
    """Codes and masks are used as indices, so an array of them must be of their type."""
    if isinstance(expected, dict) and isinstance(got, dict):
        got = [got.get(key) for key in expected]
        expected = list(expected.values())
    if isinstance(expected, tuple | list) and isinstance(got, tuple | list):
        return next(filter(None, map(wrong_type, got, expected)), "")
    if not isinstance(expected, np.ndarray) or not expected.size:
        return ""
    kind = np.asarray(got).dtype.kind
    if expected.dtype.kind in "iu" and kind == "f":
        return (
            "The values are right, but they are floats, and NumPy takes only integers as codes "
            "or indices. np.zeros(n, dtype=int) makes an array of integers."
        )
    if expected.dtype.kind == "b" and kind in "iuf":
        return (
            "The values are right, but they are numbers, not True and False. As an index, they "
            "would not select the rows that you marked."
        )
    return ""
