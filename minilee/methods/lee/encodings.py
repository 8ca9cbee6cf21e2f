"""Count and target encoding, for what a rare category cannot learn in a few noisy steps.

A label, or a pair of labels, gives the network its log count and its smoothed target means. A
training row gets those of the other rows, as a new row will. With groups, those of other groups.
"""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...core.arrays import Array, Codes
from ...evaluation.fingerprints import distinct
from ...evaluation.splitting import other_rows
from ...tables.scaling import Scale
from ..common.quantifications import category_sums
from ..common.supervised import Sample
from ..common.target_means import best_smoothing

CLIP = 6.0  # standard deviations: beyond this, one odd value would swamp a row
RARE = 5  # a category with fewer rows than this is rare
MANY = 20  # a column with this many rare categories is encoded
FOLDS = 10
PAIRED = 8  # only so many columns, those with the most categories, are paired
PAIR_INPUTS = 64  # the most inputs that pairs may add


@dataclass
class Pair:
    """The encoding of two label columns taken together."""

    a: int
    b: int
    keys: Codes  # the pairs that occurred, sorted
    table: Array  # a row for each, and a last one for any other

    def rows(self, codes: Codes) -> Array:
        keys = _keys(codes[:, self.a], codes[:, self.b])
        at = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        return self.table[np.where(self.keys[at] == keys, at, -1)]


def _keys(a: Codes, b: Codes) -> Codes:
    """One number for each pair of codes. It is negative if either is -1."""
    return a.astype(np.int64) << 32 | b


def wanted(rows: Sample, pairs: bool) -> tuple[dict[int, bool], list[tuple[int, int]]]:
    """The label columns to encode, each with whether it gives means too; and the pairs."""
    codes = rows.x.codes
    columns = {}
    found = []
    counts = [np.bincount(column) for column in codes.T]
    for c, count in enumerate(counts):
        if np.sum(count < RARE) >= MANY and count.max() > 1:
            columns[c] = bool(pairs or count.mean() < RARE)
    largest = np.argsort([-len(count) for count in counts], kind="stable")[: PAIRED if pairs else 0]
    for a, b in combinations(sorted(largest.tolist()), 2):
        k = distinct([codes[:, a], codes[:, b]])
        # A pair must tell more than either column alone, and must recur.
        if 1.2 * max(len(counts[a]), len(counts[b])) <= k <= 0.95 * len(codes):
            found.append((k, a, b))
    most = PAIR_INPUTS // (2 if rows.n_outputs <= 2 else 1 + rows.n_outputs)
    return columns, [(a, b) for _, a, b in sorted(found, reverse=True)[:most]]


def encode(
    rows: Sample, with_pairs: bool, rng: np.random.Generator
) -> tuple[dict[int, Array], list[Pair], list[Array]]:
    """Tables for new rows, of columns and of pairs; and for each, a block for the training rows."""
    columns, column_pairs = wanted(rows, with_pairs)
    codes = rows.x.codes
    if not columns and not column_pairs:
        return {}, [], []
    encoder = Encoder(rows, rng)
    tables = {}
    pairs = []
    blocks = []
    for c, means in columns.items():
        tables[c], block = encoder.encode(codes[:, c], means)
        blocks.append(block)
    for a, b in column_pairs:
        keys = np.sort(_keys(codes[:, a], codes[:, b]))  # np.unique would take thrice the memory
        keys = keys[np.append(True, keys[1:] != keys[:-1])]
        table, block = encoder.encode(keys.searchsorted(_keys(codes[:, a], codes[:, b])), True)
        pairs.append(Pair(a, b, keys, table))
        blocks.append(block)
    return tables, pairs, blocks


class Encoder:
    """Each method returns a table for new rows, whose last row is for unseen labels, and a block
    for the training rows."""

    def __init__(self, rows: Sample, rng: np.random.Generator) -> None:
        # The slope at the best constant is "prediction minus truth", whatever the likelihood.
        y = rows.y
        loss = rows.kind()
        loss.forward(np.tile(loss.best_constant(y), (len(y), 1)), y)
        surplus = -loss.slopes()
        surplus = surplus[:, 1:] if surplus.shape[1] == 2 else surplus  # one class tells the other
        Y = 2 * Scale.of(surplus).apply(surplus)  # doubled, as a mean varies less than y does
        Y -= y.mean(Y)
        self.Y = Y
        self.weights = y.weights
        self.wY = Y if y.weights is None else y.weights[:, None] * Y
        splitter = rows.splitter()
        self.units = splitter.units
        self.folds = splitter.folds(FOLDS, rng)

    def encode(self, codes: Codes, means: bool) -> tuple[Array, Array]:
        forms = [self._log_counts(codes), *([self._means(codes)] if means else [])]
        table, block = (np.hstack(each, dtype=np.float32) for each in zip(*forms, strict=True))
        # The network learns nothing about an input that never varies, so that must stay at 0.
        limit = CLIP * (np.ptp(block, axis=0) > 1e-6)
        return table.clip(-limit, limit, out=table), block.clip(-limit, limit, out=block)

    def _log_counts(self, codes: Codes) -> tuple[Array, Array]:
        training = np.log1p(other_rows(codes, self.units))[:, None]
        scale = Scale.of(training)
        new = np.log1p(np.append(np.bincount(codes), 0))[:, None]
        return scale.apply(new).astype(np.float32), scale.apply(training).astype(np.float32)

    def _means(self, codes: Codes) -> tuple[Array, Array]:
        """S / (n + m), where a training row's own fold is taken out of S and n."""
        k = int(codes.max()) + 2
        S = category_sums(codes, self.wY, k)
        n = np.bincount(codes, self.weights, k)[:, None]
        m = np.maximum(best_smoothing(codes, self.Y, self.weights), 0.01)  # as n may be 0
        block = np.empty(self.wY.shape, np.float32)
        for fold in range(self.folds.max() + 1):
            own = self.folds == fold
            its, places = np.unique(codes[own], return_inverse=True)
            own_S = category_sums(places, self.wY[own], len(its))
            own_n = np.bincount(places, None if self.weights is None else self.weights[own])
            block[own] = ((S[its] - own_S) / (n[its] - own_n[:, None] + m))[places]
        return S / (n + m), block
