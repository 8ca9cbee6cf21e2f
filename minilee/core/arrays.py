"""Names for the kinds of array, and the check that guards every lookup."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]  # floats
Codes: TypeAlias = NDArray[Any]  # integers in 0..k-1
Seed: TypeAlias = int | np.random.Generator | None


def checked_codes(codes: ArrayLike, k: int) -> Codes:
    """Left unchecked, -1 would read the last row, and compiled code would write past the end."""
    codes = np.asarray(codes)
    if codes.size == 0:
        return codes.astype(np.intp)
    if codes.dtype.kind not in "iu":
        raise ValueError(f"codes must be integers, not {codes.dtype}: see Vocabulary.encode")
    for extreme in (codes.item(codes.argmin()), codes.item(codes.argmax())):
        if not 0 <= extreme < k:
            raise ValueError(f"code {extreme} is out of range: {k} categories run 0..{k - 1}")
    return codes
