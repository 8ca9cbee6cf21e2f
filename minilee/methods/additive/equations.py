"""The normal equations A c = b, with A = G.T @ W @ G / dispersion + diag(prior), without A.

Lesson 3's sweep gives each category the mean of its rows' residuals: their sum over their count.
`sweep` does that for every column at once, and the prior adds to each count. Repeated, such steps
crawl where columns overlap. Conjugate gradients choose their lengths, and mix each with the one
before so that no progress is undone.
"""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array, Codes
from ...util.parallel import checkpoint
from .design import Block, DesignMatrix, times

LONG = 128  # a term with more coefficients is swept category by category
JOINT = 352  # shorter ones are solved together, exactly, in parts of up to so many coefficients
MOST_STEPS = 300
TOLERANCE = 0.01  # a rise in the log posterior that is not worth a further step


@dataclass
class Part:
    """Coefficients that a sweep solves together, while all others stand still."""

    blocks: list[Block]
    at: Codes
    counts: Array  # their square of G.T @ W @ G; of a long column, the diagonal that it is


def parts_of(design: DesignMatrix, W: Array) -> list[Part]:
    bundles: list[list[Block]] = []
    parts = []
    for block in sorted(design.blocks, key=lambda block: block.basis is None and block.k > 1):
        if len(block.learned) > LONG:
            parts.append(Part([block], np.r_[block.at], block.places.counts(W, block.k)))
        elif bundles and sum(len(each.learned) for each in [*bundles[-1], block]) <= JOINT:
            bundles[-1].append(block)
        else:
            bundles.append([block])
    for blocks in bundles:
        rows: list[list[Array]] = []
        for i, block in enumerate(blocks):
            checkpoint()
            rows.append([row[i].T for row in rows] + [block.cross(each, W) for each in blocks[i:]])
        parts.append(Part(blocks, np.r_[tuple(block.at for block in blocks)], np.block(rows)))
    return parts


def inverse_root(A: Array) -> Array:
    """R with R.T @ R = inverse(A): the inverse of Cholesky's factor, found half by half.

    LAPACK gets only pieces so small that it takes one core, and so always rounds alike.
    """
    if len(A) <= 32:
        return np.linalg.inv(np.linalg.cholesky(A))
    h = len(A) // 2
    R = np.zeros(A.shape)
    R[:h, :h] = inverse_root(A[:h, :h])
    overlap = times(A[h:, :h], R[:h, :h].T)
    R[h:, h:] = inverse_root(A[h:, h:] - times(overlap, overlap.T))
    R[h:, :h] = -times(R[h:, h:], times(overlap, R[:h, :h]))
    return R


class Equations:
    """A is the precision of the coefficients, so its inverse is their posterior covariance.

    `parts` were counted with the weights W, and `prior` is 1 / variance for each coefficient.
    """

    def __init__(
        self, design: DesignMatrix, parts: list[Part], W: Array, dispersion: float, prior: Array
    ) -> None:
        self.design = design
        self.parts = parts
        self.W = W
        self.prior = prior
        self.dispersion = dispersion
        self.is_exact = len(parts) == 1  # one sweep is then the solution
        self.roots = []
        self.variances = np.empty(design.q)  # of each coefficient, if the other parts were known
        for part in parts:
            if part.counts.ndim == 1:
                root = 1 / np.sqrt(part.counts / dispersion + prior[part.at])
                self.variances[part.at] = root**2
            else:
                root = inverse_root(part.counts / dispersion + np.diag(prior[part.at]))
                self.variances[part.at] = np.sum(root**2, axis=0)
            self.roots.append(root)

    def counts(self) -> Array:
        """The diagonal of A without the prior: how much the rows say about each coefficient."""
        counts = np.empty(self.design.q)
        for part in self.parts:
            counts[part.at] = part.counts if part.counts.ndim == 1 else part.counts.diagonal()
        return counts / self.dispersion

    def product(self, c: Array) -> Array:
        """A @ c: a lookup, the rows' weights, and a scatter."""
        fitted = self.design.look_up(c)
        sums = self.design.scatter(lambda rows: self.W[rows, None] * fitted(rows), c.shape[1])
        return sums / self.dispersion + self.prior[:, None] * c

    def sweep(self, sums: Array) -> Array:
        """Each part's best step, from the sums of the weighted residuals in its categories."""
        steps = np.empty(sums.shape)
        for part, root in zip(self.parts, self.roots, strict=True):
            if root.ndim == 1:
                steps[part.at] = sums[part.at] * self.variances[part.at, None]
            else:
                steps[part.at] = times(root.T, times(root, sums[part.at]))
        return steps

    def solve(self, b: Array, tolerance: float, start: Array | None = None) -> Array:
        """c, (q, r). It stops once a sweep would add less than `tolerance` to the log posterior."""
        if self.is_exact:
            return self.sweep(b)
        c = np.zeros(b.shape) if start is None else start
        left = b if start is None else b - self.product(start)  # what A @ c still lacks
        direction = self.sweep(left)
        gain = _dots(left, direction)
        for _ in range(MOST_STEPS):
            if np.all(gain <= 2 * tolerance):
                break
            change = self.product(direction)
            length = gain / _dots(direction, change)
            c = c + length * direction
            left = left - length * change
            step = self.sweep(left)
            before = gain
            gain = _dots(left, step)
            direction = step + gain / before * direction
        return c


def _dots(a: Array, b: Array) -> Array:
    """Of each pair of columns; never quite 0, as they are divided by."""
    return np.einsum("qr,qr->r", a, b) + 1e-300
