"""Columns that never repeat. Some only number or name the rows, and some tell the time.

A model must not get a row number: if the file is sorted by the target, it gives the answer away,
and on new rows it is nonsense. But 1801, 1802, 1803 look just like 1, 2, 3. Only a column's name,
its range and its relation to the target can tell the two apart.
"""

import re
from contextlib import suppress

import numpy as np

from ...core.arrays import Array
from ...tables.dates import factorize_dates
from ...tables.labels import factorize
from ...tables.warning import collected
from .file import is_empty

FEWEST_ROWS = 20  # in fewer, any column may fail to repeat
DISTINCT = 0.95  # of the rows. A real file has a few ids twice
YEARS = 1500, 2200
SORTED = 0.9  # of the steps from row to row. Noise goes each way half of the time

# The last word of a name, as in order_id, OrderID, "Order no." or zipcode.
_CODE = re.compile(r"(\b(id|no|nr|number|key|sku|zip|plz)|code)$")
# What spreadsheets, pandas, R and SAS call their row numbers, and `read_csv` an unnamed column.
_ROW = re.compile(r"(|row.*|line|record|index|idx|obs|n|case|serial|unnamed.*|column)")
_TIME = re.compile(
    r"\b((year|season|quarter|month|week|day|hour|minute|second|period|date|time)s?|yr|t"
    r"|timestamp|datetime|anno|año|ano|année|annee|jahr|jaar|rok|år|год)\b|年"
)


def _words(name: str) -> str:
    """
    >>> _words("OrderID"), _words("Unnamed: 0"), _words("week_no.")
    ('order id', 'unnamed', 'week no')
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W\d_]+", spaced.casefold()))


def names_a_code(name: str) -> bool:
    return bool(_CODE.search(_words(name)))


def names_a_time(name: str) -> bool:
    return bool(_TIME.search(_words(name)))


def _names_an_id(name: str) -> bool:
    return names_a_code(name) or bool(_ROW.fullmatch(_words(name)))


def is_whole(column: Array) -> bool:
    return column.dtype != object and not np.any(np.nan_to_num(column) % 1)


def holds_years(name: str, column: Array) -> bool:
    known = column[~is_empty(column)]
    if not len(known) or not is_whole(known) or _names_an_id(name):
        return False
    return bool(YEARS[0] <= known.min() and known.max() <= YEARS[1])


def holds_dates(column: Array) -> bool:
    """By its first rows, and in any order of day, month and year."""
    first = column[~is_empty(column)][:50]
    if column.dtype != object or not len(first):
        return False
    for order in (None, "dmy", "mdy"):
        with suppress(ValueError), collected():
            factorize_dates(first, "", order)
            return True
    return False


def never_repeats(column: Array) -> bool:
    """Or hardly ever. A column that is mostly empty, such as one of remarks, is something else."""
    known = column[~is_empty(column)]
    if len(known) < max(FEWEST_ROWS, len(column) / 2):
        return False
    return len(factorize(known)[0]) > DISTINCT * len(known)


def tells_the_time(name: str, column: Array) -> bool:
    return names_a_time(name) or holds_years(name, column) or holds_dates(column)


def is_running_number(column: Array) -> bool:
    """Of whole numbers that never repeat: whether they are packed as 1, 2, 3 are, with some gaps.

    Measurements with n values in a range of r have about n ** 2 / 2 r equal pairs, as birthdays
    do. They pass for running numbers only if ten such pairs fail to occur.
    """
    known = column[~is_empty(column)]
    n = len(known)
    return is_whole(known) and np.ptp(known) < min(3 * n, n**2 / 20)


def is_id(name: str, column: Array, y: Array) -> bool:
    """Of a column that never repeats, and does not tell the time."""
    if column.dtype == object:
        return True
    if is_whole(column) and names_a_code(name):
        return True
    if not is_running_number(column):
        return False
    return _names_an_id(name) or not _is_a_measurement(column, y)


def _is_a_measurement(column: Array, y: Array) -> bool:
    """Whether y follows the column, as it would a dose of 1, 2, 3, and is not just sorted by it."""
    codes = factorize(y)[1] if y.dtype == object else np.unique(y, return_inverse=True)[1]
    codes = codes[np.argsort(column, kind="stable")]
    steps = np.diff(codes)
    if max(np.mean(steps >= 0), np.mean(steps <= 0)) > SORTED:
        return False
    # By chance, the correlation of neighbours has a standard deviation of 1 / sqrt(n).
    return bool(np.corrcoef(codes[:-1], codes[1:])[0, 1] > 4 / np.sqrt(len(codes)))
