"""The first layer of a network: it gives each label column to a layer of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Array, Codes
from .layers import Dense, Embedding, Layer


@dataclass
class Mixed:
    """Rows that have both kinds of column. `x[rows]` selects from both."""

    codes: Codes  # (n, m)
    numbers: Array  # (n, any)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Mixed":
        return Mixed(self.codes[rows], self.numbers[rows])


def as_mixed(x: Codes | Mixed, m: int) -> Mixed:
    """Bare codes are rows with no number columns."""
    if not isinstance(x, Mixed):
        x = Mixed(np.asarray(x), np.empty((len(x), 0), np.float32))
    if x.codes.shape[1:] != (m,):
        raise ValueError(f"expected codes of shape (n, {m}), got {x.codes.shape}")
    if x.numbers.ndim != 2 or len(x.numbers) != len(x):
        raise ValueError(f"expected numbers of shape ({len(x)}, any), got {x.numbers.shape}")
    return x


class Concatenate(Layer):
    """The input of equation (3): [G_1 C_1 | ... | G_m C_m], then any numbers."""

    def __init__(self, columns: Sequence[Layer]) -> None:
        self.columns = list(columns)

    def forward(self, x: Codes | Mixed) -> Array:  # (n, m) -> (n, m p + numbers)
        x = as_mixed(x, len(self.columns))
        blocks = [layer.forward(x.codes[:, j]) for j, layer in enumerate(self.columns)]
        self.widths = [block.shape[1] for block in blocks]
        return np.concatenate([*blocks, x.numbers], axis=1)

    def backward(self, d_out: Array) -> None:
        """Each column takes back its own block of the gradient."""
        start = 0
        for layer, width in zip(self.columns, self.widths, strict=True):
            layer.backward(d_out[:, start : start + width])
            start += width


class Add(Layer):
    """The inner sum of equation (4): G_1 W_1 + ... + G_m W_m + w_0.

    G_j W_j picks rows of W_j, so it is a lookup of width t and G is never built.
    `dense` holds the bias w_0, and the weights of any numbers.
    """

    def __init__(self, columns: Sequence[Embedding], dense: Dense) -> None:
        self.columns, self.dense = list(columns), dense

    def forward(self, x: Codes | Mixed) -> Array:  # (n, m) -> (n, t)
        x = as_mixed(x, len(self.columns))
        lookups = (layer.forward(x.codes[:, j]) for j, layer in enumerate(self.columns))
        return sum(lookups, self.dense.forward(x.numbers))

    def backward(self, d_out: Array) -> None:
        """Every term of a sum receives the whole gradient."""
        for layer in (*self.columns, self.dense):
            layer.backward(d_out)
