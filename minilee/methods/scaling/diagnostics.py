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
from .maps import EMPTY, column_keys
from .weighting import WeightedTable

MOST_ANSWERS = 20  # a column of whole numbers with more values than this is seldom an answer scale
IDENTIFIER_ROWS = 20  # in a shorter table, an honest column may differ in every row
DOMINANT = 0.5  # of a dimension's variance. What holds more than this is what the dimension means
NAMED = 4  # the most categories that one warning lists


class RareCategories(UserWarning):
    """A dimension of a map only sets a few rows apart."""


def warn_of_answers_as_numbers(table: Table, schema: Schema, also: str = "") -> None:
    """One gap turns a column of answers 1 to 5 into floats, and in an array it turns them all."""
    keys = table.keys
    answers = []
    whole = [j for j in schema.numbers if table.columns[j].kind() == "integer"]
    for j in schema.numbers:
        if j in whole and keys != list(range(len(keys))):
            continue  # the schema has said how it read those
        values = as_numbers(table.columns[j].values, "", "")
        known = values[~np.isnan(values)]
        if not len(known) or np.any(known % 1):
            continue
        few_values = len(np.unique(known)) <= min(MOST_ANSWERS, len(known) / 2)
        if few_values or len(known) < len(values):
            answers.append(j)
    if answers:
        labels = [keys[j] for j in sorted({*schema.labels, *answers, *whole})]
        warn(
            f"the columns {[keys[j] for j in answers]} hold only whole numbers, but were read as "
            "numbers, as one gap makes a column of floats. If whole numbers are answers here, pass "
            f"categorical={labels}{also}. To keep numbers, pass categorical={schema.label_keys}"
        )


def warn_of_identifiers(read: WeightedTable, nominal: list[bool]) -> None:
    """A respondent's number or name can be quantified to fit anything."""
    schema = read.schema
    for key, each, free in zip(schema.label_keys, schema.categories, nominal, strict=True):
        if free and len(each) == len(read.x) >= IDENTIFIER_ROWS:
            warn(
                f"column {key!r} has a different label in every row, so it fits any map perfectly "
                "and inflates the eigenvalues: leave it out"
            )


def warn_of_tick_boxes(read: WeightedTable) -> None:
    """In a column that holds a tick or nothing, a gap means no."""
    if read.missing == "category":
        return
    schema = read.schema
    single = [j for j, each in zip(schema.labels, schema.categories, strict=True) if len(each) == 1]
    single += [j for j, x in zip(schema.numbers, read.x.numbers.T, strict=True) if x.var() < EMPTY]
    if keys := [schema.keys[j] for j in sorted(single) if j in read.gaps]:
        warn(
            f"the columns {keys} hold one answer and gaps, so they cannot tell rows apart. If a "
            'gap there means no, fill it in, or pass missing="category"'
        )


def warn_of_separate_forms(read: WeightedTable) -> None:
    """Imputation needs a chain of columns that were answered together, from each to every other."""
    answered = ~read.gap_matrix()
    linked = np.arange(read.m) == 0
    for _ in range(read.m):
        reached = answered[answered[:, linked].any(axis=1)].any(axis=0)
        if reached.all():
            return
        linked = reached
    keys = [key for key, each in zip(column_keys(read.schema), linked, strict=True) if each]
    warn(
        f"no row answers both one of the columns {keys} and one of the others, so the table cannot "
        "tell how the two sets are related: fit each set apart"
    )


def _rare(n: float, k: int) -> float:
    """The size of a rare category: 5% of the n answers, falling to 2% as k goes from 20 to 50.

    Among very many categories, 5% is a large one. In a short table, up to three rows are rare.
    """
    return max(n / np.clip(k, 20, 50), min(3, 0.1 * n))


def warn_of_dimensions(
    read: WeightedTable, Z: Array, eigenvalues: Array, cure: str, what: str = "dimension"
) -> bool:
    """Warn where rare categories, or the gaps, make a dimension. True if they do."""
    masses = np.ones(len(Z)) if read.masses is None else read.masses
    rare = _rare_dimensions(read, Z, masses)
    by_gaps = np.zeros(Z.shape[1])
    if read.gaps and read.missing != "impute":  # an imputed value follows from the answers alone
        by_gaps = _shares_from_gaps(read, Z, masses)
    if read.answered is not None:
        by_gaps = np.maximum(by_gaps, _shares_from_short_rows(read.answered, Z, masses))
    spoilt = [r for r, share in enumerate(by_gaps) if r in rare or share > DOMINANT]
    for r in (r for r in spoilt if eigenvalues[r] > EMPTY):
        if r in rare:
            also = f". For the gaps, {cure}" if by_gaps[r] > DOMINANT else ""
            warn(f"{what} {r + 1} only isolates rare categories: {rare[r]}{also}", RareCategories)
        else:
            warn(
                f"{what} {r + 1} mostly separates those who skipped questions: {by_gaps[r]:.0%} of "
                f"its variance follows from where the gaps are. To map the answers, {cure}"
            )
    return bool(spoilt)


def _shares_from_gaps(read: WeightedTable, Z: Array, masses: Array) -> Array:
    """Each dimension's adjusted R² in a regression on the columns' indicators of a gap."""
    root = np.sqrt(masses / masses.sum())
    gaps = np.array(list(read.gaps.values())) * root
    Z = Z * root[:, None]
    among_gaps = gaps @ gaps.T - np.outer(gaps @ root, gaps @ root)  # covariances
    with_Z = gaps @ Z
    slopes, _, rank, _ = np.linalg.lstsq(among_gaps, with_Z, rcond=1e-10)
    r2 = np.sum(slopes * with_Z, axis=0) / np.sum(Z**2, axis=0)
    spare = read.size - 1.0 - rank  # degrees of freedom
    return 1 - (1 - r2) * (read.size - 1) / spare if spare > 0 else np.zeros(len(r2))


def _shares_from_short_rows(answered: Array, Z: Array, masses: Array) -> Array:
    """A row with one answer fits any map perfectly, and with passive gaps such rows can make one.

    This is how much less than usual was answered by the rows that hold a dimension's variance.
    """
    usual = np.average(answered, weights=masses)
    return 1 - (masses * answered) @ Z**2 / (masses @ Z**2) / usual


def _rare_dimensions(read: WeightedTable, Z: Array, masses: Array) -> dict[int, str]:
    """Those where the rows of one or two rare categories hold over half of the variance."""
    schema = read.schema
    n = read.n
    columns = [*zip(schema.label_keys, schema.categories, read.x.codes.T, strict=True)]
    for j in (schema.numbers[c] for c in schema.flagged):  # those gaps are a category too
        gaps = read.gaps[j].astype(np.intp)
        found = Categories(["any number", None], np.bincount(gaps, masses, 2))
        columns.append((schema.keys[j], found, gaps))
    weighed = Z * masses[:, None]
    rare: list[tuple[int, int]] = []  # the column and the code of each rare category
    parts = []
    for c, (_, each, column) in enumerate(columns):
        most = _rare(each.counts.sum(), len(each))
        few = np.flatnonzero((each.counts > 0) & (each.counts <= most))
        if len(few):
            sums = category_sums(column, weighed, len(each))[few]
            rare += [(c, code) for code in few.tolist()]
            parts.append(sums / n * (sums / each.counts[few, None]))  # its centroid's variance
    if not parts:
        return {}

    def named(i: int) -> str:
        c, code = rare[i]
        key, categories, _ = columns[c]
        label = categories.labels[code]
        text = display(None) if label is None else repr(label)
        count = rows_in(i).sum()
        return f"{text} in column {key!r} ({count:,} {'row' if count == 1 else 'rows'})"

    def rows_in(i: int) -> Array:
        c, code = rare[i]
        return columns[c][2] == code

    described = {}
    for r, part in enumerate(np.vstack(parts).T):
        leading = np.flatnonzero(part >= part.max() / 4)
        leading = leading[np.argsort(-part[leading], kind="stable")]
        rows = rows_in(leading[0])
        # The same few people are often a category of many columns, so the second must add to them.
        others = (rows | rows_in(i) for i in leading[:20])
        squares = weighed[:, r] * Z[:, r] / n
        rows = max(others, key=lambda both: squares[both].sum())
        share = squares[rows].sum()
        if share > DOMINANT:
            names = ", ".join(map(named, leading[:NAMED]))
            if len(leading) > NAMED:
                names += f" and {len(leading) - NAMED:,} more"
            described[r] = (
                f"{names}. {share:.0%} of its variance comes "
                f"from {rows.sum():,} of {len(Z):,} rows. Merge the categories, or drop those rows"
            )
    return described
