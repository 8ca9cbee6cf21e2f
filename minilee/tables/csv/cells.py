"""From a column's text to its array."""

import re
from contextlib import suppress
from decimal import Decimal
from itertools import chain

import numpy as np

from ..names import quoted
from ..warning import MergedSpellings, warn
from .hints import flag
from .kinds import Survey
from .numbers import NUMBER, to_python
from .rows import JOINT, TextColumn, cells_of, replace_cells

EXACT_BELOW = 2**53  # a float holds every whole number below this


def to_labels(column: TextColumn) -> np.ndarray:
    """An object array in which equal texts are one object, and an empty cell is None."""
    known: dict[str, str | None] = {"": None}
    chunks = (chunk.split(JOINT) for chunk in column.chunks)
    shared = (map(known.setdefault, cells, cells) for cells in chunks)
    return np.fromiter(chain.from_iterable(shared), object, len(column.lines))


def to_numbers(survey: Survey, decimal: str, forced: bool) -> np.ndarray:
    """int64 or float64; but labels for long whole numbers, which identify and do not measure."""
    column = survey.column
    chunks = [to_python(chunk, decimal, survey.unit) for chunk in survey.chunks()]
    texts = cells_of(replace_cells(chunk, "", "nan") for chunk in chunks)
    values = np.fromiter(map(float, texts), float, len(column.lines))
    # A code for missing, such as -999, counts however it is written: -999.0 too.
    codes = [word for word in survey.missing if NUMBER[decimal].fullmatch(word)]
    values[np.isin(values, [float(to_python(word, decimal, "")) for word in codes])] = np.nan

    whole = not any(re.search(f"[{decimal}A-Za-z]", shape) for shape in survey.numbers)
    complete = whole and not np.isnan(values).any()
    if not (whole or forced) and len(np.unique(values[:1000])) <= 100:  # few enough to be classes
        cells = set(cells_of(column.chunks))
        if twin := min((c for c in cells if decimal in c and c + "0" in cells), default=""):
            warn(
                f"column {quoted(column.name)} holds {twin} and {twin}0, which were read as one "
                f"number; if they are two labels, pass {flag('categorical', column.name)}",
                MergedSpellings,
            )
    if not (np.abs(values) >= EXACT_BELOW).any():
        return values.astype(np.int64) if complete else values
    if whole and not forced:
        return to_labels(column)
    if complete:
        with suppress(OverflowError, ValueError):  # beyond int64, or the digits that int accepts
            return np.fromiter(map(int, cells_of(chunks)), np.int64)
    for row, cell in enumerate(cells_of(chunks)):
        if cell.lstrip("+-").isdigit() and Decimal(cell) != Decimal.from_float(float(cell)):
            raise ValueError(
                f"{column.where(row)} has too many digits for a float and would be rounded; "
                f"read the column as labels with {flag('categorical', column.name)}"
            )
    return values
