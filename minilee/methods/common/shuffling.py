"""Give rows another row's value in one column. Importance and interactions both rest on this."""

import numpy as np

from ...core import Mixed
from ...tables.schema import Schema


def number_owners(schema: Schema) -> list[int]:
    """The table's column that each of a row's numbers comes from: see `Schema`."""
    flags = [schema.numbers[c] for c in schema.flagged]
    dates = [j for j, _ in schema.dates]
    return [*schema.numbers, *flags, *dates]


def with_column_of(schema: Schema, x: Mixed, donors: Mixed, j: int) -> Mixed:
    """The rows x, each with its donor's value in the table's column j."""
    codes = np.where(np.equal(schema.labels, j), donors.codes, x.codes)
    numbers = np.where(np.equal(number_owners(schema), j), donors.numbers, x.numbers)
    return Mixed(codes, numbers)
