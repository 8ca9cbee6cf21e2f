"""HOMALS' two steps, and the fast route to their end: eigenvectors of the Burt table G.T @ G.

Step 2 and then step 1 lead from C to C, so the n object scores need not be kept. With each row of
C multiplied by the root of its category's share, m times that map is the symmetric matrix

    [ I    B ]    the column with the most categories
    [ B.T  S ]    all the others

An eigenvector (u, w) with eigenvalue mu has u = B w / (mu - 1). So only w is searched for, and
the widest column costs no sweeps, however many categories it has. Where the others have few, S and
B.T B are built once, and the sweeps never see a row.

With weights or passive gaps no column is set apart, and each product takes the two steps.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...core.jit import COMPILES, compiled
from ..common.quantifications import category_sums
from .weighting import WeightedTable, weighted

MOST_BUILT = 3000  # categories. Two dense blocks of this size take 144 MB


@dataclass
class Points:
    tables: list[Array]  # C for each label column
    directions: Array  # a row for each number column
    losses: list[float]
    converged: bool


def category_centroids(read: WeightedTable, Z: Array) -> tuple[list[Array], Array]:
    """Step 1: each category goes to the mean of its rows. A number column gets a direction."""
    Z = weighted(Z.T, read.weights).T
    counts = [each.counts for each in read.schema.categories]
    pairs = zip(read.x.codes.T, counts, strict=True)
    tables = [category_sums(codes, Z, len(n))[: len(n)] / n[:, None] for codes, n in pairs]
    return tables, read.x.numbers.T @ Z / read.n


def object_centroids(read: WeightedTable, tables: list[Array], directions: Array) -> Array:
    """Step 2: each row goes to the mean of the categories that it is in."""
    Z = read.x.numbers @ directions
    for C, codes in zip(tables, read.x.codes.T, strict=True):
        Z += np.vstack([C, np.zeros(C.shape[1])])[codes]  # a passive gap adds nothing
    return Z / (read.m if read.answered is None else read.m * read.answered[:, None])


def category_points(
    read: WeightedTable,
    p: int,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
    watch: Callable[[float], None],
) -> Points:
    """The points that the two steps only rescale. `watch` is told each sweep's largest move."""
    counts = [each.counts for each in read.schema.categories]
    if read.weights is not None:
        points = _settle(_TwoSteps(read), p, tol, max_iter, rng, watch)
    else:
        widest = max(range(len(counts)), key=lambda c: len(counts[c]), default=None)
        points = _settle(_Burt(read.x, counts, widest), p, tol, max_iter, rng, watch)
        points = points or _settle(_Burt(read.x, counts, None), p, tol, max_iter, rng, watch)
    assert points is not None
    return points


class _Burt:
    """Products with the blocks. If `wide` is None, no column is set apart and S is everything."""

    def __init__(self, x: Mixed, counts: list[Codes], wide: int | None) -> None:
        self.n = len(x)
        self.m = len(counts) + x.numbers.shape[1]
        self.wide = wide
        others = [c for c in range(len(counts)) if c != wide]
        self.ends = np.cumsum([len(counts[c]) for c in others], dtype=int)
        # Each category of the wide column is a group, and its rows are put next to each other.
        rows = np.arange(self.n) if wide is None else np.argsort(x.codes[:, wide])
        self.codes = np.ascontiguousarray(x.codes.T[others].take(rows, 1), np.intp)  # (columns, n)
        self.numbers = np.ascontiguousarray(x.numbers[rows])
        sizes = [*(counts[c] for c in others), np.full(x.numbers.shape[1], self.n)]
        self.root = np.sqrt(np.concatenate(sizes) / self.n)[:, None]
        self.counts = np.array([self.n]) if wide is None else counts[wide]
        self.blocks = self._built() if self._worth_building() else None

    def times(self, W: Array) -> tuple[Array, Array]:
        """S W and B.T B W."""
        C = self.centred(W) / self.root
        if self.blocks is not None:
            S, BB = (block @ C for block in self.blocks)
        else:
            S, BB = np.empty((2, *C.shape))
            for r in range(C.shape[1]):
                z = self._to_rows(C[:, r])
                S[:, r] = self._to_categories(z)
                BB[:, r] = self._to_categories(self._group_means(z).repeat(self.counts))
        return self.centred(S / (self.root * self.n)), self.centred(BB / (self.root * self.n))

    def tables(self, W: Array, excess: Array) -> list[Array]:
        """Each label column's C, and last the numbers' directions. `excess` is mu - 1."""
        C = self.centred(W) / self.root
        tables = np.split(C, self.ends)
        if self.wide is not None:
            means = np.column_stack([self._group_means(self._to_rows(c)) for c in C.T])
            tables.insert(self.wide, means / excess)
        return tables

    def centred(self, W: Array) -> Array:
        """Or all would collapse on one point."""
        W = W.copy()
        for start, end in zip([0, *self.ends], self.ends, strict=False):
            W[start:end] -= self.root[start:end] * (self.root[start:end].T @ W[start:end])
        return W

    def _to_rows(self, c: Array) -> Array:
        """G @ c, where G is the other columns' indicators and then the numbers."""
        *tables, slopes = np.split(c, self.ends)
        z = self.numbers @ slopes
        for table, codes in zip(tables, self.codes, strict=True):
            z += table.take(codes)
        return z

    def _to_categories(self, z: Array) -> Array:
        """G.T @ z."""
        return np.concatenate([*(np.bincount(codes, z) for codes in self.codes), z @ self.numbers])

    def _group_means(self, z: Array) -> Array:
        return np.add.reduceat(z, np.cumsum(self.counts) - self.counts) / self.counts

    def _worth_building(self) -> bool:
        """Are small dense blocks less work than a hundred sweeps over many rows?"""
        k = len(self.root)
        m = len(self.codes) + self.numbers.shape[1]
        building = np.sum(np.minimum(self.counts * float(m), k) ** 2) + self.n * m**2 + 100 * k**2
        return COMPILES and k <= MOST_BUILT and max(building, 2e8) < 1200 * self.n * m

    def _built(self) -> tuple[Array, Array]:
        rows = np.ascontiguousarray(self.codes.T + np.append(0, self.ends[:-1])[: len(self.codes)])
        S = _cross_table(rows, self.numbers, np.ones(self.n, np.intp), len(self.root))
        BB = _cross_table(rows, self.numbers, self.counts.astype(np.intp), len(self.root))
        return S, BB


class _TwoSteps(_Burt):
    """S W by way of the rows. They are centred, since with gaps each column's points are not."""

    def __init__(self, read: WeightedTable) -> None:
        self.read = read
        self.m = read.m
        self.wide = None
        counts = [each.counts for each in read.schema.categories]
        self.ends = np.cumsum([len(each) for each in counts], dtype=int)
        sizes = [*counts, np.full(read.x.numbers.shape[1], read.n)]
        self.root = np.sqrt(np.concatenate(sizes) / read.n)[:, None]

    def times(self, W: Array) -> tuple[Array, Array]:
        *tables, directions = np.split(W / self.root, self.ends)
        Z = object_centroids(self.read, tables, directions)
        Z -= np.average(Z, axis=0, weights=self.read.masses)
        tables, directions = category_centroids(self.read, Z)
        return self.m * self.root * np.vstack([*tables, directions]), np.zeros(W.shape)

    def centred(self, W: Array) -> Array:
        return W


@compiled
def _cross_table(rows: Codes, numbers: Array, counts: Codes, k: int) -> Array:
    """The sum over groups of g g.T / count, where g is the sum of the group's rows of G.

    The rows come group by group. With each row a group of its own, this is G.T @ G.
    """
    table = np.zeros((k, k))
    g = np.zeros(k)
    first = k - numbers.shape[1]
    touched = np.arange(k)[::-1].copy()  # the numbers come first, and stay
    start = 0
    for count in counts:
        used = numbers.shape[1]
        for i in range(start, start + count):
            for h in rows[i]:
                if g[h] == 0:
                    touched[used] = h
                    used += 1
                g[h] += 1
            for c in range(numbers.shape[1]):
                g[first + c] += numbers[i, c]
        for a in range(used):
            line = table[touched[a]]
            share = g[touched[a]] / count
            for b in range(used):
                line[touched[b]] += share * g[touched[b]]
        for a in range(used):
            g[touched[a]] = 0
        start += count
    return table


def _settle(
    burt: _Burt,
    p: int,
    tol: float,
    max_iter: int,
    rng: np.random.Generator,
    watch: Callable[[float], None],
) -> Points | None:
    """None if a dimension lies within the wide column alone (mu = 1), where w cannot find it.

    Repeating the two steps takes thousands of sweeps when eigenvalues are close. So each sweep
    takes the best points in the span of the current ones, their runners-up, the last ones, and the
    move that the steps propose (a locally optimal iteration). Only that move needs the rows.
    """
    corner = -1.0 if burt.wide is None else 1.0  # with no wide column, below every eigenvalue
    if len(burt.root) < p:
        return None
    V = np.linalg.qr(burt.centred(rng.standard_normal((len(burt.root), p))))[0]
    SV, BBV = burt.times(V)
    last = np.zeros((p, 0))
    losses = []
    while True:
        mu, axes = _best_in_span(V.T @ SV, V.T @ BBV, corner)
        mu = mu[:p]
        best = axes[:, :p]
        if mu[-1] < corner + 1e-4:
            return None
        W = V @ best
        move = SV @ best + BBV @ best / (mu - corner) - W * mu
        losses.append(float(1 - mu.mean() / burt.m))
        largest = float(np.abs(move / burt.root).max() / burt.m)
        watch(largest)
        if largest < tol or len(losses) == max_iter:
            break
        kept = np.linalg.qr(np.hstack([axes[:, : 2 * p], last]))[0]
        V = V @ kept
        new = np.linalg.qr(np.hstack([V, move]))[0][:, V.shape[1] :]
        S_new, BB_new = burt.times(new)
        V = np.hstack([V, new])
        SV = np.hstack([SV @ kept, S_new])
        BBV = np.hstack([BBV @ kept, BB_new])
        last = np.vstack([kept.T @ best, np.zeros((new.shape[1], p))])
    *tables, directions = burt.tables(W, mu - corner)
    return Points(tables, directions, losses, largest < tol)


def _best_in_span(S: Array, BB: Array, corner: float) -> tuple[Array, Array]:
    """The whole matrix, seen from a few orthonormal w: its eigenvalues, falling, and each w."""
    squares, turn = np.linalg.eigh(BB)
    B = np.sqrt(np.maximum(squares, 0))[:, None] * turn.T
    mu, axes = np.linalg.eigh(np.block([[corner * np.eye(len(S)), B], [B.T, S]]))
    return mu[::-1], axes[len(S) :, ::-1]
