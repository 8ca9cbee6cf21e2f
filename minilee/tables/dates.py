"""Dates, of any type or written form: one spelling as a label, and a number of days."""

import re
from collections.abc import Callable, Container, Iterable, Mapping
from datetime import datetime, timedelta, timezone
from typing import Any

import numpy as np

from ..core.arrays import Array, Codes
from .columns import as_column
from .containers import Table
from .csv.numbers import MISSING_WORDS
from .kinds import as_keys, position
from .labels import Categories, Label, as_label, factorize, recoded
from .names import quoted
from .warning import warn
from .zones import UTC, on_clock

ORDERS = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {name[:end]: m for m, name in enumerate(MONTHS.split(), 1) for end in (3, 4, 9)}

_PART, _GAP = r"(\d{1,4}|[a-z]{3,9})", r"(?:[-/ ]|[.,] ?)"
_WRITTEN = re.compile(
    rf"(?:{_PART}{_GAP}{_PART}{_GAP}(\d{{1,4}})\.?|(\d{{4}})(\d\d)(\d\d)|(\d{{4}})-(\d\d))"
    r"(?:(?:t|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?"
    r"(?: ?(?P<half>[ap])m)? ?(?P<zone>z|utc|[+-]\d\d(?::?\d\d(?::\d\d)?)?)?)?",
    re.ASCII,
)


def date_columns(table: Table, dates: Any) -> dict[int, str | None]:
    """From the option `dates` to {position: order}, in the table's order."""
    given = dates if isinstance(dates, Mapping) else dict.fromkeys(as_keys(dates))
    return dict(sorted({position(table, key): order for key, order in given.items()}.items()))


def factorize_dates(
    values: Array, what: str, order: str | None = None, where: Callable[[int], str] | None = None
) -> tuple[Categories, Codes, str | None]:
    """The categories as ISO text, each row's code, and the order of day, month and year.

    A moment with a zone keeps its offset. The order stays None if no value depends on it.
    For errors, `where` gives a row's place in its file.

    >>> found, codes, order = factorize_dates(np.array(["25.12.2026", "1.2.2026"]), "the column")
    >>> found.labels, order
    (['2026-02-01', '2026-12-25'], 'dmy')
    """
    if order not in (None, *ORDERS):
        raise ValueError(f"the order of {what} must be one of {list(ORDERS)}, got {order!r}")
    written, rows = factorize(values, _as_written)
    texts = [(label or "").strip() for label in written.labels]
    matches = [_WRITTEN.fullmatch(text.lower()) for text in texts]
    gaps = np.array([text in MISSING_WORDS or text == "NaT" for text in texts], bool)
    depends = any(match and _own_order(match) is None for match in matches)
    tried = [order] if order else list(ORDERS) if depends else ["ymd"]
    readings = {each: [match and _iso(match, each) for match in matches] for each in tried}
    faults = {
        each: (np.array([label is None for label in labels], bool) & ~gaps)[rows]
        for each, labels in readings.items()
    }

    def holds(row: int) -> str:
        cell = f"{what} holds {quoted(texts[rows[row]])}"
        return f"{where(row)}, {cell}" if where else f"{cell} in row {row}"

    best = min(tried, key=lambda each: faults[each].sum())
    if faults[best].any():
        row = int(faults[best].argmax())
        read_as = f" in the order {ORDERS[best]}" if matches[rows[row]] and depends else ""
        raise ValueError(
            f"{holds(row)}, which is not a date{read_as}: write it as 2026-12-25, or leave it empty"
        )
    fitting = [each for each in tried if not faults[each].any()]
    for other in fitting[1:]:
        differ = np.array(readings[best], object) != np.array(readings[other], object)
        if differ.any():
            row = int(differ[rows].argmax())
            raise ValueError(
                f"{holds(row)}, which may be "
                f"{readings[best][rows[row]]} or {readings[other][rows[row]]}: give the order when "
                f"you fit, as in dates={{column: {best!r}}} or {other!r} (shell: --date-order)"
            )
    for text, match, label in zip(texts, matches, readings[best], strict=True):
        # Programs agree on the century of 00 to 29, and of 69 to 99.
        if match and label and "2030" < label < "2069" and len(_parts(match, best)["y"]) == 2:
            warn(
                f"{what} has years of two digits, whose century is in doubt: {quoted(text)} was "
                f"read as {label[:4]}. If it is 19{label[2:4]}, write the years with four digits"
            )
            break
    settled = best if depends and len(fitting) == 1 else order
    return *recoded(readings[best], rows), settled


def days_since_1970(labels: Iterable[Label], gaps: Container[Label] = ()) -> Array:
    """For ISO labels without offsets. A time of day is a fraction, and the missing label is NaN."""
    moments = np.array([None if label in gaps else label for label in labels], "datetime64[us]")
    return (moments - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")


def as_days(column: Any, what: str, order: str | None = None) -> Array:
    """Each row's days since 1970-01-01 in UTC, with NaN for a gap.

    >>> as_days(["1970-01-03", None, "2 Jan 1970 18:00"], "the column").tolist()
    [2.0, nan, 1.75]
    """
    categories, codes, _ = factorize_dates(as_column(column, what).values, what, order)
    categories, codes = on_clock(categories, codes, UTC)
    return days_since_1970(categories.labels)[codes]


def find_placeholders(dates: Categories, what: str) -> list[Label]:
    """Dates such as 9999-12-31 and 1900-01-01, beside which the others' trend would vanish.

    They lie outside a fence, as on a box plot. Each date counts once, as most rows may hold one.
    """
    days = days_since_1970(dates.labels)
    known = np.sort(days[~np.isnan(days)])
    if len(known) < 4:
        return []
    tenth = -(-len(known) // 10)
    low = known[tenth]
    high = known[-1 - tenth]
    reach = max(3 * (high - low), 3653)  # at least ten years
    far = (days < low - reach) | (days > high + reach)
    found = [dates.labels[code] for code in np.flatnonzero(far)]
    if found:
        warn(
            f"{what} holds {', '.join(map(str, found[:3]))}{' and more' * (len(found) > 3)} in "
            f"{dates.counts[far].sum():,} of its rows, far from its other dates. Such a date "
            "stays a label, but counts as a gap for the trend and the season"
        )
    return found


def _as_written(value: Any) -> Label:
    """`as_label` would move a moment to UTC."""
    return str(value) if isinstance(value, datetime) else as_label(value)


def _parts(match: re.Match[str], order: str) -> dict[str, str]:
    """The date's "y", "m" and "d", as written. A month alone stands for its first day."""
    written = [*filter(None, match.groups()[:8]), "1"][:3]
    return dict(zip(_own_order(match) or order, written, strict=True))


def _own_order(match: re.Match[str]) -> str | None:
    """A year in front, or a month's name, leaves no doubt."""
    first, second, *_ = filter(None, match.groups())
    if first.isalpha():
        return "mdy"
    return "ymd" if len(first) == 4 else "dmy" if second.isalpha() else None


def _iso(match: re.Match[str], order: str) -> Label:
    """The label, or None if there is no such date."""
    part = _parts(match, order)
    hour, minute, second = (float(match[name] or 0) for name in ("hour", "minute", "second"))
    if len(part["y"]) not in (2, 4) or second >= 61 or (match["half"] and hour > 12):
        return None
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"] == "p")
    try:
        year = int(part["y"])
        month = MONTH_NUMBERS.get(part["m"]) or int(part["m"])
        if len(part["y"]) == 2:
            year += 2000 if year < 69 else 1900  # as strptime has it
        zone = _offset(match["zone"]) if match["zone"] else None
        moment = datetime(year, month, int(part["d"]), int(hour), int(minute), tzinfo=zone)
        moment += timedelta(seconds=second)
        return str(moment) if zone else as_label(moment)
    except OverflowError:  # 9999-12-31 23:59:59.9999999, rounded to microseconds
        return str(datetime.max)
    except ValueError:
        return None


def _offset(zone: str) -> timezone:
    """Of z, utc, +09, -0330 or +05:45."""
    hours, minutes, seconds, *_ = map(int, [*re.findall(r"\d\d", zone), 0, 0, 0])
    ahead = timedelta(hours=hours, minutes=minutes, seconds=seconds)
    return timezone(-ahead if zone.startswith("-") else ahead)
