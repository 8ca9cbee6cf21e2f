"""What the methods that replace each label by its row of C have in common."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...tables.containers import Key
from ...tables.schema import Schema
from .protocol import Method
from .quantifications import Quantifications


class Columnwise(Method):
    """Each label column becomes a block of columns in its own place. Numbers pass through."""

    quantifications_: dict[Key, Quantifications]

    def _transform(self, X: Any) -> Array:
        x = self._schema.read(X)
        tables = self.quantifications_.values()
        blocks = [q.rows(codes) for q, codes in zip(tables, x.codes.T, strict=True)]
        return assemble(self._schema, blocks, x.numbers)

    def _suffixes(self, c: int) -> list[str]:
        """What follows label column c's name, for each column of its block."""
        p = self.quantifications_[self._schema.label_keys[c]].values.shape[1]
        return [""] if p == 1 else [f"_{r + 1}" for r in range(p)]

    def _names_out(self, names: list[str]) -> list[str]:
        schema = self._schema
        blocks = [
            [names[j] + end for end in self._suffixes(c)] for c, j in enumerate(schema.labels)
        ]
        flat = [name for block in blocks for name in block] + schema.number_names(names)
        return [flat[i] for i in schema.table_order([len(block) for block in blocks])]


def assemble(schema: Schema, blocks: list[Array], numbers: Array) -> Array:
    order = schema.table_order([block.shape[1] for block in blocks])
    return np.hstack([*blocks, numbers])[:, order]


def by_name(tables: list[Quantifications]) -> dict[Key, Quantifications]:
    return {q.name: q for q in tables}
