"""Warnings of HOMALS and PRINCALS, where the map is not the one that the user expects."""

import numpy as np

from ...core.arrays import Array
from ...tables.columns import as_numbers
from ...tables.containers import Table
from ...tables.labels import Categories
from ...tables.schema import Schema
from ...tables.warning import warn
from ...util.names import display
from ..common.quantifications import category_sums
from .maps import EMPTY
from .weighting import WeightedTable


class RareCategories(UserWarning):
    """A dimension of a map only sets a few rows apart."""


def warn_of_answers_as_numbers(table: Table, schema: Schema, also: str = "") -> None:
    """One gap turns a column of answers 1 to 5 into floats, and in an array it turns them all."""
    keys, doubtful = table.keys, []
    whole = [j for j in schema.numbers if table.columns[j].kind() == "integer"]
    for j in schema.numbers:
        if j in whole and keys != list(range(len(keys))):
            continue  # the schema has said how it read those
        values = as_numbers(table.columns[j].values, "", "")
        known = values[~np.isnan(values)]
        if not len(known) or np.any(known % 1):
            continue
        if len(known) < len(values) or len(np.unique(known)) <= min(20, len(known) / 2):
            doubtful.append(j)
    if doubtful:
        labels = [keys[j] for j in sorted({*schema.labels, *doubtful, *whole})]
        warn(
            f"the columns {[keys[j] for j in doubtful]} hold only whole numbers, but were read as "
            "numbers, as one gap makes a column of floats. If whole numbers are answers here, pass "
            f"categorical={labels}{also}. To keep numbers, pass categorical={schema.label_keys}"
        )


def warn_of_identifiers(read: WeightedTable, nominal: list[bool]) -> None:
    """A respondent's number or name can be quantified to fit anything."""
    schema = read.schema
    for key, each, free in zip(schema.label_keys, schema.categories, nominal, strict=True):
        if free and len(each) == len(read.x) >= 20:
            warn(
                f"column {key!r} has a different label in every row, so it fits any map perfectly "
                "and inflates the eigenvalues: leave it out"
            )


def _rare(n: float, k: int) -> float:
    """The most rows of a rare category. Among very many categories, 5% is a large one."""
    return max(n / np.clip(k, 20, 50), min(3, 0.1 * n))


def warn_of_dimensions(
    read: WeightedTable, Z: Array, eigenvalues: Array, what: str = "dimension"
) -> bool:
    """Where rare categories, or the gaps, hold over half of a dimension's variance. True if so."""
    masses = np.ones(len(Z)) if read.masses is None else read.masses
    rare, by_gaps = _rare_dimensions(read, Z, masses), _shares_from_gaps(read, Z, masses)
    if read.answered is not None:
        by_gaps = np.maximum(by_gaps, _shares_from_short_rows(read.answered, Z, masses))
    cure = 'pass missing="passive"' if read.answered is None else "drop those rows or columns"
    doubtful = [r for r, share in enumerate(by_gaps) if r in rare or share > 0.5]
    for r in (r for r in doubtful if eigenvalues[r] > EMPTY):
        if r in rare:
            also = f". For the gaps, {cure}" * bool(by_gaps[r] > 0.5)
            warn(f"{what} {r + 1} only isolates rare categories: {rare[r]}{also}", RareCategories)
        else:
            warn(
                f"{what} {r + 1} mostly separates those who skipped questions: {by_gaps[r]:.0%} of "
                f"its variance follows from where the gaps are. To map the answers, {cure}"
            )
    return bool(doubtful)


def _shares_from_gaps(read: WeightedTable, Z: Array, masses: Array) -> Array:
    """Each dimension's adjusted R² in a regression on the columns' indicators of a gap."""
    if not read.gaps:
        return np.zeros(Z.shape[1])
    root = np.sqrt(masses / masses.sum())
    gaps, Z = np.array(list(read.gaps.values())) * root, Z * root[:, None]
    among_gaps, with_Z = gaps @ gaps.T - np.outer(gaps @ root, gaps @ root), gaps @ Z  # covariances
    slopes, _, rank, _ = np.linalg.lstsq(among_gaps, with_Z, rcond=1e-10)
    r2, spare = np.sum(slopes * with_Z, axis=0) / np.sum(Z**2, axis=0), read.size - 1.0 - rank
    return 1 - (1 - r2) * (read.size - 1) / spare if spare > 0 else np.zeros(len(r2))


def _shares_from_short_rows(answered: Array, Z: Array, masses: Array) -> Array:
    """A row with one answer fits any map perfectly, and with passive gaps such rows can make one.

    This is how much less than usual was answered by the rows that hold a dimension's variance.
    """
    usual = np.average(answered, weights=masses)
    return 1 - (masses * answered) @ Z**2 / (masses @ Z**2) / usual


def _rare_dimensions(read: WeightedTable, Z: Array, masses: Array) -> dict[int, str]:
    """Those where the rows of one or two rare categories hold over half of the variance."""
    schema, n = read.schema, read.n
    columns = [*zip(schema.label_keys, schema.categories, read.x.codes.T, strict=True)]
    for j in (schema.numbers[c] for c in schema.flagged):  # those gaps are a category too
        gaps = read.gaps[j].astype(np.intp)
        found = Categories(["any number", None], np.bincount(gaps, masses, 2))
        columns.append((schema.keys[j], found, gaps))
    owners, codes, parts, weighed = [], [], [], Z * masses[:, None]
    for c, (_, each, column) in enumerate(columns):
        few = np.flatnonzero((each.counts > 0) & (each.counts <= _rare(n, len(each))))
        if len(few):
            sums = category_sums(column, weighed, len(each))[few]
            owners += [c] * len(few)
            codes += few.tolist()
            parts.append(sums / n * (sums / each.counts[few, None]))  # its centroid's variance
    if not parts:
        return {}

    def named(i: int) -> str:
        key, categories, _ = columns[owners[i]]
        label, count = categories.labels[codes[i]], rows_in(i).sum()
        text = display(None) if label is None else repr(label)
        return f"{text} in column {key!r} ({count:,} row{'s' * int(count != 1)})"

    def rows_in(i: int) -> Array:
        return columns[owners[i]][2] == codes[i]

    described = {}
    for r, part in enumerate(np.vstack(parts).T):
        leading = np.flatnonzero(part >= part.max() / 4)
        leading = leading[np.argsort(-part[leading], kind="stable")]
        rows = rows_in(leading[0])
        # The same few people are often a category of many columns, so the second must add to them.
        others = (rows | rows_in(i) for i in leading[:20])
        squares = weighed[:, r] * Z[:, r] / n
        rows = max(others, key=lambda both: squares[both].sum())
        if (share := squares[rows].sum()) > 0.5:
            more = f" and {len(leading) - 4:,} more" * (len(leading) > 4)
            described[r] = (
                f"{', '.join(map(named, leading[:4]))}{more}. {share:.0%} of its variance comes "
                f"from {rows.sum():,} of {len(Z):,} rows. Merge the categories, or drop those rows"
            )
    return described
