"""How each column of a user's table was read, and why it may be meant otherwise."""

from collections.abc import Callable

import numpy as np

from ...core.arrays import Array
from ...tables.labels import factorize
from ...util.names import display
from ...util.printing import aligned
from .file import is_empty, plain
from .ids import holds_dates, is_whole, names_a_code
from .training import UserTable

CLASSES_LISTED = 8
FEWEST_CODES = 30  # a network can learn any curve over fewer values, so their kind hardly matters


def _looks_like_codes(name: str, column: Array) -> bool:
    """By its name; or its numbers are of one length, and repeat though few of that length occur."""
    values = np.unique(column[np.isfinite(column)])
    if len(values) <= FEWEST_CODES or not is_whole(values) or values[0] < 0 or values[-1] > 1e18:
        return False
    values = values.astype(np.int64)
    possible = np.ptp(values) / np.gcd.reduce(np.diff(values))
    one_length = len(str(values[0])) == len(str(values[-1]))
    return names_a_code(name) or (one_length and 3 * len(values) < min(len(column), possible))


def _hint_for_labels(column: Array) -> str:
    if holds_dates(column):
        return "dates?"
    spellings: dict[str, str] = {}
    for label in filter(None, factorize(column)[0].labels):
        first = spellings.setdefault(plain(label), label)
        if first != label:
            return f"'{display(first)}' and '{display(label)}' are two labels"
    return ""


def columns_read(table: UserTable) -> list[list[str]]:
    """A row for each predictor, under a header. The last cell is a hint, or empty."""
    rows = [["column", "read as", "categories", "missing", ""]]
    for name, column in table.rows.X.items():
        kind = table.kind_of(name)
        distinct = f"{len(factorize(column)[0]):,}"
        hint = ""
        if kind == "label":
            hint = _hint_for_labels(column)
        elif kind == "number" and name not in table.roles.numeric:
            hint = f"{distinct} whole numbers: codes?" if _looks_like_codes(name, column) else ""
        categories = "" if kind == "number" else distinct
        rows.append([display(name), kind, categories, f"{is_empty(column).sum():,}", hint])
    return rows


def classes_read(table: UserTable, show: Callable[[str | None], str] = display) -> str:
    classes = factorize(table.rows.y)[0]
    pairs = zip(classes.labels[:CLASSES_LISTED], classes.counts, strict=False)
    listed = ", ".join(f"{show(label)} ({count:,})" for label, count in pairs)
    more = ", ..." if len(classes) > CLASSES_LISTED else ""
    return f"{len(classes):,} classes: {listed}{more}"


def describe(table: UserTable) -> str:
    """What a command prints before it fits."""
    roles = table.roles
    rows = columns_read(table)
    printed = aligned([row[:-1] for row in rows], left=2).splitlines()
    lines = [f"{path}: {size}" for path, size in table.sizes]
    lines += [f"Note: {note}." for note in table.notes]
    lines.append("")
    lines += [f"{line}  {row[-1]}".rstrip() for line, row in zip(printed, rows, strict=True)]
    lines += [f"Left out: {display(name)}, which only tells the rows apart." for name in table.ids]
    lines.append("")
    lines.append("To change how a column is read: --categorical, --numeric, --dates or --ignore.")
    lines.append(f"Target: {display(roles.target)}. Task: {table.task} (to change it: --task).")
    given = {"Loss": roles.loss, "Weight": roles.weights, "Exposure": roles.exposure}
    lines += [f"{role}: {display(name)}." for role, name in given.items() if name]
    if table.task == "classification":
        lines.append(f"{classes_read(table)}. To leave one out: --missing.")
    return "\n".join(lines)
