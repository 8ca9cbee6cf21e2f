"""How each column of a user's table was read, and why it may be meant otherwise."""

import re
from contextlib import suppress

import numpy as np

from ...core.arrays import Array
from ...tables.dates import factorize_dates
from ...tables.labels import Label, factorize
from ...tables.warning import collected
from ...util.names import display
from ...util.printing import aligned
from .file import is_empty, plain
from .training import UserTable

MOST_COPIES = 3  # of a row, on average, for its label to pass for an id
# A name's last word, as in order_id, OrderID, "Order no." or zipcode.
_NAMES_A_CODE = re.compile(
    r"((?<![^\W_])(?i:id|no|nr|number|key|sku|zip|plz)|(?<=[a-z])(ID|Id|No|Number)|(?i:code))\.?$"
)


def ids(table: UserTable) -> list[str]:
    """The columns that only name their rows. Dates are none, nor what --numeric names."""
    roles, X = table.roles, table.rows.X
    meant = {*roles.dates, *roles.numeric, roles.test_latest}
    # A row that is in the table twice has its id twice. But in a narrow table rows repeat anyway.
    codes = np.column_stack([factorize(each)[1] for each in (*X.values(), table.rows.y)])
    rows = max(len(np.unique(codes, axis=0)), len(codes) / MOST_COPIES)
    return [name for name in X if name not in meant and _is_id(name, X[name], rows)]


def _is_id(name: str, column: Array, rows: float) -> bool:
    filled = column[~is_empty(column)]
    rows *= len(filled) / len(column)  # a gap is no repeat
    if rows < 20 or 2 * len(filled) < len(column) or len(factorize(filled)[0]) <= 0.95 * rows:
        return False
    if column.dtype == object:
        return True
    # Measurements may all differ too, but do not fill their range as running numbers do.
    return _is_whole(filled) and (np.ptp(filled) < 3 * rows or _names_a_code(name))


def _names_a_code(name: str) -> bool:
    return bool(_NAMES_A_CODE.search(name))


def _is_whole(column: Array) -> bool:
    return not np.any(np.nan_to_num(column) % 1)


def _looks_like_codes(name: str, column: Array) -> bool:
    """By its name; or its numbers are of one length, and repeat though few of that length occur."""
    values = np.unique(column[np.isfinite(column)])
    if len(values) <= 30 or not _is_whole(values) or not 0 <= values[0] <= values[-1] < 1e18:
        return False
    values = values.astype(np.int64)
    possible = np.ptp(values) / np.gcd.reduce(np.diff(values))
    one_length = len(str(values[0])) == len(str(values[-1]))
    return _names_a_code(name) or (one_length and 3 * len(values) < min(len(column), possible))


def look_like_dates(labels: list[Label]) -> bool:
    with suppress(ValueError), collected():
        factorize_dates(np.array(labels[:50], object), "")
        return any(labels)
    return False


def _hint_for_labels(labels: list[Label]) -> str:
    if look_like_dates(labels):
        return "dates?"
    seen: dict[str, str] = {}
    for label in filter(None, labels):
        if (first := seen.setdefault(plain(label), label)) != label:
            return f"{first!r} and {label!r} are two labels"
    return ""


def columns_read(table: UserTable) -> list[list[str]]:
    """A row for each predictor, under a header. The last cell is a doubt, or empty."""
    rows, named_ids = [["column", "read as", "categories", "missing", ""]], ids(table)
    for name, column in table.rows.X.items():
        is_label, labels = name in table.categorical, factorize(column)[0].labels
        kind = "date" if name in table.dates else "label" if is_label else "number"
        hint = "never repeats: an id?" if name in named_ids else ""
        if kind == "label" and column.dtype == object:
            hint = _hint_for_labels(labels) or hint
        elif kind == "number" and name not in table.roles.numeric:
            codes = _looks_like_codes(name, column)
            hint = hint or (f"{len(labels):,} whole numbers: codes?" if codes else "")
        counts = f"{len(labels):,}" * is_label, f"{is_empty(column).sum():,}"
        rows.append([display(name), kind, *counts, hint])
    return rows


def classes_read(table: UserTable) -> str:
    classes = factorize(table.rows.y)[0]
    pairs = zip(classes.labels[:8], classes.counts, strict=False)
    listed = ", ".join(f"{display(label)} ({count:,})" for label, count in pairs)
    return f"{len(classes):,} classes: {listed}{', ...' * (len(classes) > 8)}"


def describe(table: UserTable) -> str:
    """What a command prints before it fits."""
    rows, roles = columns_read(table), table.roles
    printed = aligned([row[:-1] for row in rows], left=2).splitlines()
    lines = [": ".join(each) for each in table.sizes]
    lines += [*(f"Note: {note}." for note in table.notes), ""]
    lines += [f"{line}  {row[-1]}".rstrip() for line, row in zip(printed, rows, strict=True)]
    lines += ["", "To change how a column is read: --categorical, --numeric, --dates or --ignore."]
    lines.append(f"Target: {display(roles.target)}. Task: {table.task} (to change it: --task).")
    for role, name in (
        ("Loss", roles.loss),
        ("Weight", roles.weights),
        ("Exposure", roles.exposure),
    ):
        if name:
            lines.append(f"{role}: {display(name)}.")
    if table.task == "classification":
        lines.append(f"{classes_read(table)}. To leave one out: --missing.")
    return "\n".join(lines)
