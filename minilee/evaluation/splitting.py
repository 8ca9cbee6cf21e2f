"""The one way to hold rows out. It knows strata, copies, groups and the latest rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import Mixed
from ..core.arrays import Array, Codes
from ..tables.columns import as_column
from ..tables.labels import factorize
from .copies import find_copies


@dataclass
class Splitter:
    """Held-out rows should be as new to a model as the rows that it will meet.

    So what is held out is a unit: a whole group, or a row with all its copies, or else one row.
    `splitter[rows]` is the splitter of some of the rows.
    """

    strata: Array  # each row's target or class: every fold gets a fair share of these
    units: Codes | None = None  # each row's unit, counted from 0; None if each row is its own
    times: Array | None = None  # each row's date, or any number that says which rows are later

    @classmethod
    def of(
        cls, x: Mixed, y: Array, groups: Codes | None = None, times: Array | None = None
    ) -> "Splitter":
        """y holds numbers, or the codes of classes. Without groups, the units are any copies."""
        return cls(y, find_copies(x, y) if groups is None else groups, times)

    def __getitem__(self, rows: Any) -> "Splitter":
        units = None if self.units is None else np.unique(self.units[rows], return_inverse=True)[1]
        return Splitter(self.strata[rows], units, None if self.times is None else self.times[rows])

    @property
    def n_units(self) -> int:
        return len(self.strata) if self.units is None else int(self.units.max()) + 1

    def folds(self, count: int, rng: np.random.Generator) -> Codes:
        """Each row's fold. With fewer units than `count`, the last folds are empty.

        Units are lined up by their strata, and each run of `count` neighbours is dealt to the folds
        in a random order.
        """
        strata = self.strata
        k = self.n_units
        if self.units is not None:
            strata = np.bincount(self.units, strata) / np.bincount(self.units)
        shuffled = rng.permutation(k)
        lined_up = shuffled[np.argsort(strata[shuffled], kind="stable")]
        hand = np.arange(min(count, k), dtype=np.int16)
        hands = rng.permuted(np.tile(hand, (k // len(hand) + 1, 1)), axis=1)
        fold = np.empty(k, np.int16)
        fold[lined_up] = hands.ravel()[:k]
        return self._by_row(fold)

    def at_random(self, share: float, rng: np.random.Generator) -> Array:
        """True for the rows of this share of the units, without regard to the strata."""
        return self._by_row(rng.permutation(self.n_units) < round(share * self.n_units))

    def latest(self, share: float) -> Array:
        """True for about this share of the rows, all of them later than the rest.

        It is True for none if there are no times, or all are the same.
        """
        if self.times is None or np.ptp(self.times) == 0:
            return np.zeros(len(self.strata), bool)
        times, counts = np.unique(self.times, return_counts=True)
        later = 1 - np.cumsum(counts[:-1]) / len(self.times)
        return self.times > times[np.abs(later - share).argmin()]

    def whole_units(self, rows: Array) -> Array:
        """True for these rows, and for all others of their units."""
        return rows if self.units is None else self._by_row(np.bincount(self.units, rows) > 0)

    def _by_row(self, by_unit: Array) -> Array:
        return by_unit if self.units is None else by_unit[self.units]


def read_groups(given: Any, n: int, present: Array | slice = slice(None)) -> Codes | None:
    """The group of each present row, counted from 0, given a label for each of the n rows."""
    if given is None:
        return None
    if isinstance(given, str):
        raise ValueError(f"groups must hold a label for each row, not the name {given!r}")
    labels = as_column(given, "groups").values
    if len(labels) != n:
        raise ValueError(f"X has {n} rows but groups has {len(labels)}: they must pair up")
    groups, codes = factorize(labels[present])
    if groups.labels[-1] is None:
        row = np.arange(n)[present][np.argmax(codes == len(groups) - 1)]
        raise ValueError(f"groups is missing in row {row}: give that row a group, or leave it out")
    if len(groups) < 2:
        raise ValueError("groups has one value, so no group can be held out")
    return codes


def other_rows(codes: Codes, units: Codes | None) -> Codes:
    """For each row, how many rows outside its own unit are in its category."""
    if units is None:
        return np.bincount(codes)[codes] - 1
    both = codes.astype(np.int64) << 32 | units
    _, cells, own = np.unique(both, return_inverse=True, return_counts=True)
    return np.bincount(codes)[codes] - own[cells]


def plain_parts(n: int, cuts: int | list[int], rng: np.random.Generator | None) -> list[Codes]:
    """The textbook's split, which knows no units: shuffle the rows, if given `rng`, and cut them.

    `cuts` is a number of equal parts, or the positions at which to cut.
    """
    return np.array_split(np.arange(n) if rng is None else rng.permutation(n), cuts)
