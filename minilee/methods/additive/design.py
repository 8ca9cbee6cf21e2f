"""G without G. G @ c is a lookup in each term's table, and G.T @ v is a scatter into each."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from itertools import product

import numpy as np

from ...core import scatter_add
from ...core.arrays import Array
from .terms import Places, chunks


def times(A: Array, B: Array) -> Array:
    """A @ B, but not by BLAS, whose rounding changes with the number of cores."""
    return np.einsum("ij,kj->ik", np.ascontiguousarray(A), np.ascontiguousarray(B.T))


@dataclass
class Block:
    """A term's columns of G."""

    places: Places
    k: int
    basis: Array | None
    learned: Array  # for each coefficient, whether its prior is learned
    at: slice  # where its coefficients are among all
    shares: Array = field(init=False)  # of each row of its table, in the column's average

    @property
    def is_random(self) -> bool:
        """Whether these are random effects: one for each category, under a learned prior."""
        return self.basis is None and bool(self.learned.all())

    def table(self, coefficients: Array) -> Array:
        """From the term's own coefficients to its effects, (k, r)."""
        return coefficients if self.basis is None else times(self.basis, coefficients)

    def gathered(self, sums: Array) -> Array:
        """The way back: from sums over each row of the table to sums for each coefficient."""
        return sums if self.basis is None else times(self.basis.T, sums)

    def cross(self, other: "Block", W: Array) -> Array:
        """G_self.T @ W @ G_other. For two label columns it is their weighted contingency table."""
        table = np.zeros((self.k, other.k))
        for rows in chunks(len(W), 2**16):
            ours = self.places[rows]
            theirs = other.places[rows]
            cells = ours.codes.astype(np.intp) * other.k + theirs.codes
            for (down, a), (right, b) in product(ours.entries(), theirs.entries()):
                sums = np.bincount(cells, W[rows] * (a * b), table.size).reshape(table.shape)
                table[down:, right:] += sums[: self.k - down, : other.k - right]
        return other.gathered(self.gathered(table).T).T


class DesignMatrix:
    """The blocks of G side by side. The first is the intercept: a column of one category."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.q = 0
        self.blocks: list[Block] = []
        self.add(Places(np.zeros(n, np.uint8)), 1, None, np.array([False]))

    def add(self, places: Places, k: int, basis: Array | None, learned: Array) -> Block:
        self.blocks.append(Block(places, k, basis, learned, slice(self.q, self.q + len(learned))))
        self.q += len(learned)
        return self.blocks[-1]

    def look_up(self, c: Array) -> Callable[[slice], Array]:
        """G @ c for c of shape (q, r), as a function that gives some of its rows."""
        tables = [(block.places, block.table(c[block.at])) for block in self.blocks]

        def of_rows(rows: slice) -> Array:
            found = (places[rows].look_up(table) for places, table in tables)
            return reduce(operator.iadd, found)

        return of_rows

    def scatter(self, of_rows: Callable[[slice], Array], r: int) -> Array:
        """G.T @ v, (q, r), given a function that gives some of the rows of v."""
        sums = [np.zeros((block.k, r)) for block in self.blocks]
        for rows in chunks(self.n):
            v = of_rows(rows)
            for block, total in zip(self.blocks, sums, strict=True):
                places = block.places[rows]
                if places.fractions is None:
                    scatter_add(total, places.codes, v)
                else:
                    upper = v * places.fractions[:, None]
                    scatter_add(total, places.codes, v - upper)
                    scatter_add(total[1:], places.codes, upper)
        return np.vstack([b.gathered(total) for b, total in zip(self.blocks, sums, strict=True)])
