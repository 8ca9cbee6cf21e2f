"""Numbers that come with the target, one for each row: weights and exposures."""

from typing import Any

import numpy as np

from ..core.arrays import Array
from .columns import as_column, as_numbers


def refuse_first(values: Array, good: Array, what: str, rule: str) -> None:
    if not good.all():
        row = int(good.argmin())
        found = "missing (NaN)" if np.isnan(values[row]) else f"{values[row]:g}"
        raise ValueError(f"{what} is {found} in row {row}, but must be {rule}")


def _per_row(given: Any, n: int, what: str) -> Array:
    if isinstance(given, str):
        raise ValueError(f"{what} must hold a number for each row, not the name {given!r}")
    values = np.full(n, given) if np.isscalar(given) else as_column(given, what).values
    if len(values) != n:
        raise ValueError(f"X has {n} rows but {what} has {len(values)}: they must pair up")
    return as_numbers(values, what, "correct it")


def read_weights(given: Any, n: int) -> Array | None:
    if given is None:
        return None
    weights = _per_row(given, n, "sample_weight")
    refuse_first(weights, weights >= 0, "sample_weight", "0 or more")
    if not weights.any():
        raise ValueError("every weight in sample_weight is zero: at least one must be above zero")
    return weights


def without_absent(rows: Any, present: Array) -> Any:
    """A row of weight 0 is absent, and may hold anything. So a present row takes its place.

    The rows can then be read and checked, and an error still names the right one.
    """
    if present.all():
        return rows
    return rows[np.where(present, np.arange(len(present)), present.argmax())]


def read_exposure(given: Any, n: int, weights: Array | None = None) -> Array | None:
    """A row of weight 0 is absent, so it may hold anything."""
    if given is None:
        return None
    exposure = _per_row(given, n, "exposure")
    exposure = exposure if weights is None else np.where(weights > 0, exposure, 1)
    refuse_first(exposure, exposure > 0, "exposure", "above 0")
    return exposure


def with_mean_1(weights: Array) -> Array | None:
    """Only the ratios count, so a table is as much evidence as it has rows. None if all agree."""
    shares = weights / weights.max()  # first, so that the mean cannot overflow
    return np.maximum(shares / shares.mean(), 1e-20) if np.ptp(shares) else None
