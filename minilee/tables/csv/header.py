"""Where the table starts: the row of column names, and the names that come of it.

A cell of data is like the rest of its column, and a name stands out from it. `Evidence` counts
both kinds of cell in a row. That finds the header below any notes, and says how sure it is.
"""

import re
import unicodedata
from collections import Counter

from ..names import quoted
from ..warning import warn
from .hints import flag
from .numbers import MISSING_WORDS, is_number
from .rows import JOINT, Row

YEAR = re.compile(r"(18|19|20)\d\d")
NO_VALUE = re.compile(r"[?.-]+|unknown|missing|none|tbd|not \w+", re.IGNORECASE)


class Evidence:
    """How the cells of a row compare with the columns below them."""

    def __init__(self, row: list[str], below: list[Row]) -> None:
        columns = columns_of(row, below)[0 if row[0] else 1 :]  # an index column has no name
        named = [(cell, column) for cell, column in columns if cell not in MISSING_WORDS]
        numbers = [(cell, column) for cell, column in named if is_number(cell)]
        texts = [(cell, column) for cell, column in named if not is_number(cell)]
        self.over_numbers = {cell for cell, column in columns if all_numbers(column)}

        # For names: a word above numbers, years above other numbers, a word above a closed list.
        self.words = {cell for cell, _ in texts if not NO_VALUE.fullmatch(cell)} & self.over_numbers
        self.numbered = are_names(numbers, alone=not texts)
        self.unlisted = sum(cell not in column and is_closed(column) for cell, column in texts)

        # For data: a label that comes again, a cell written as those below are, no word at all.
        self.recurring = sum(cell in column for cell, column in texts)
        self.alike = any(resembles(*each) for each in (texts if self.numbered else named))
        self.alike |= bool(numbers) and not texts and not self.numbered


def find_header(rows: list[Row]) -> int:
    """The first full row, if it stands out as names. Otherwise the first that is no title."""
    cells = [row for _, row in rows]
    body = cells[len(cells) // 2 :]
    width = Counter(map(len, reversed(body))).most_common(1)[0][0]
    filled = {j for row in body if len(row) == width for j, cell in enumerate(row) if cell}
    if len(filled) < 2:
        return 0
    start = next((i for i, row in enumerate(cells) if not is_title(row)), 0)
    for i, row in enumerate(cells):
        if all(j < len(row) and row[j] for j in filled - {0}) and not is_comment(row):
            found = Evidence(row, rows[i + 1 :])
            if (found.words or found.numbered) and not (found.alike or found.recurring):
                return i
            break
    names = cells[start]
    could_be_names = not any(map(is_number, names if len(names) == 2 else names[:1]))
    return start if could_be_names else 0


def further_headers(names: list[str], below: list[Row]) -> int:
    """How many rows below the names describe the columns again, as in Qualtrics' exports."""
    for count, (_, row) in reversed(list(enumerate(below[:2], 1))):
        words = {squeezed(word) for word in Evidence(row, below[count:]).words}
        repeats = any(squeezed(a) == squeezed(b) in words for a, b in zip(names, row, strict=False))
        if repeats or row[0].startswith('{"ImportId"'):
            return count
    return 0


def check_header(above: list[Row], header: Row, below: list[Row]) -> None:
    """A row of data that is taken for the names is lost: refuse if that is likely, or else warn."""
    line, names = header
    found = Evidence(names, below)
    # A skipped row may be the true header, with gaps, if it has several cells or lies right above.
    wide = {n: cells for n, cells in above if len(cells) >= len(names)}
    gappy = [n for n, cells in wide.items() if not (is_title(cells) or is_comment(cells))]
    close = [n for n in list(wide)[-1:] if line - n == (below[0][0] - line if below else 1)]
    doubt = (
        f"line {line} ({quoted(', '.join(names), 40)}) may be data, so the header may be "
        f"missing; if so, pass {flag('header_line', 0)}; if these are the names, "
        f"{flag('header_line', line)}"
    )
    if rivals := gappy or close:
        doubt += f"; if those on line {rivals[0]} are, {flag('header_line', rivals[0])}"

    for_names = len(found.words) + 2 * found.numbered  # a single word may be a stray one
    if for_names < bool(found.alike or close) + bool(gappy and close):
        raise ValueError(doubt)
    if found.recurring >= max(for_names + found.unlisted, 1):
        raise ValueError(doubt)
    if rivals or found.alike or found.recurring or (found.over_numbers and not for_names):
        warn(f"the column names were taken from line {line}, but {doubt}")


def is_title(row: list[str]) -> bool:
    """One cell alone, as opposed to the single name that follows an unnamed index."""
    return sum(map(bool, row)) == 1 and (bool(row[0]) or len(row) > 2)


def is_comment(row: list[str]) -> bool:
    return row[0].startswith("# ") or row[0].endswith(":")


def columns_of(row: list[str], below: list[Row]) -> list[tuple[str, list[str]]]:
    """Each cell, with the values under it."""
    return [
        (cell, [other[j] for _, other in below if j < len(other) and other[j] not in MISSING_WORDS])
        for j, cell in enumerate(row)
    ]


def all_numbers(column: list[str]) -> bool:
    return bool(column) and all(map(is_number, column[:20]))


def is_closed(column: list[str]) -> bool:
    """Whether every label comes more than once, so that a new one would be a surprise."""
    return min(Counter(column).values(), default=0) > 1 and not all_numbers(column)


def squeezed(name: str) -> str:
    return name.replace(" ", "").casefold()


def are_names(numbers: list[tuple[str, list[str]]], alone: bool) -> bool:
    """Whether the row's numbers are years, pandas' 0, 1, 2, or whole above nothing but decimals."""
    if all(name in column for name, column in numbers):  # also if there are none
        return False
    if alone:
        return [name for name, _ in numbers] == [str(j) for j in range(len(numbers))]
    if all(YEAR.fullmatch(name) for name, _ in numbers):
        if len(numbers) == 1:  # 1999 may be a price
            return not any(re.fullmatch(r"\d{3,4}", cell) for cell in numbers[0][1])
        return not all(YEAR.fullmatch(cell) for _, column in numbers for cell in column)
    whole = [[cell.lstrip("-").isdigit() for cell in (name, *column)] for name, column in numbers]
    return len(whole) > 1 and all(first and rest and not any(rest) for first, *rest in whole)


def resembles(name: str, column: list[str]) -> bool:
    """A number above numbers, or a cell written as most below it are: a date, or $12."""
    if is_number(name):
        return not column or any(map(is_number, column))
    shape, *shapes = re.sub(r"\d+", "9", JOINT.join([name, *column])).split(JOINT)
    return "9" in shape and shapes.count(shape) > len(column) / 2


def column_names(header: list[str]) -> tuple[list[str], set[str]]:
    """A distinct name for each column, and those of them that stand for an empty cell.

    >>> column_names(["", "x", "x", "x_2"])
    (['column_1', 'x', 'x_3', 'x_2'], {'column_1'})
    """
    # A name has to be typed, so it gets no line breaks and no detached accents.
    given = [unicodedata.normalize("NFC", cell.strip().replace("\n", " ")) for cell in header]
    reserved = set(given)
    copies: dict[str, int] = {}  # the last suffix that each name was given
    names = []
    for position, text in enumerate(given, 1):
        name = stem = text or f"column_{position}"
        keeps_name = text and stem not in copies
        copies.setdefault(stem, 1)
        while name in reserved and not keeps_name:
            copies[stem] += 1
            name = f"{stem}_{copies[stem]}"
        reserved.add(name)
        names.append(name)
    return names, {name for name, text in zip(names, given, strict=True) if not text}
