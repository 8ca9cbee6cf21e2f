"""From lines to columns of text: quotes, empty rows, ragged rows and compact storage."""

import csv
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import StringIO
from itertools import chain, islice

from ..names import quoted
from ..warning import warn
from .hints import flag

MAX_COLUMNS = 10_000
MAX_LINE = 2_000_000  # characters
MAX_ROW_LINES = 10_000
PAGE_ROWS, PAGE_CELLS = 500, 200_000  # at most: larger pages busy the garbage collector
JOINT = "\0"  # between the cells of a chunk; the lines never hold it

# Below a table, notes start with a caption, a rule, a sign, a numbered note or a sentence.
HEADING = "(source|note|quelle|fonte|fuente)s?"  # with no colon, it may be a label beside its data
CAPTION = re.compile(f"©|.*:$|{HEADING}:", re.IGNORECASE)
NOTE = re.compile(
    f"{CAPTION.pattern}|{HEADING}$" + r"|.*: |[-_=]{3}|[*#†(\[]|\d[.)] |(\S+ ){4}", re.IGNORECASE
)

Row = tuple[int, list[str]]  # the line on which it starts, and its cells
Page = tuple[Iterable[int], Iterable[list[str]]]  # the same, for several rows


@dataclass
class TextColumn:
    """A column's cells, joined in chunks: a string for each cell would cost 60 bytes more."""

    name: str
    chunks: list[str]
    lines: "array[int]"  # for each row, its line in the file

    def cell(self, row: int) -> str:
        return next(islice(cells_of(self.chunks), row, None))

    def where(self, row: int) -> str:
        """The start of a message about one cell."""
        return f"line {self.lines[row]}, column {quoted(self.name)}: {quoted(self.cell(row))}"


def cells_of(chunks: Iterable[str]) -> Iterator[str]:
    return chain.from_iterable(chunk.split(JOINT) for chunk in chunks)


def replace_cells(chunk: str, old: str, new: str) -> str:
    """Twice over, as neighbouring cells share a joint."""
    old, new = JOINT + old + JOINT, JOINT + new + JOINT
    return (JOINT + chunk + JOINT).replace(old, new).replace(old, new)[1:-1]


def lines_from(text: str, number: int) -> Iterator[str]:
    pieces = re.finditer(r"(?s:.{0,30000}).*\n", text)  # as StringIO takes 4 bytes a character
    return islice(chain.from_iterable(StringIO(piece[0]) for piece in pieces), number - 1, None)


def read_pages(text: str, delimiter: str, number: int, header: Row, bare: bool) -> Iterator[Page]:
    """The rows from line `number` on: a page at a time while they are plain, then one by one.

    `bare` says that no row of data looks like a note, so that a note of full width can be told.
    """
    lines = lines_from(text, number)
    width = len(header[1])
    size = min(PAGE_ROWS, PAGE_CELLS // width)
    while plain := plain_rows(page := list(islice(lines, size)), delimiter, width):
        if bare and is_note(plain[-1]):
            break
        yield range(number, number + len(plain)), plain
        number += len(plain)
    rows = even_rows(without_notes(parse_rows(text, delimiter, number), header, bare), header)
    while page and (some := dict(islice(rows, size))):
        yield some.keys(), some.values()


def is_note(cells: list[str]) -> bool:
    return used_width(cells) < 2 or bool(CAPTION.match(cells[0]))


def without_notes(rows: Iterable[Row], header: Row, bare: bool) -> Iterator[Row]:
    """All but the notes at the end. From a note on, rows are held back until one of data comes."""
    held: list[Row] = []
    for line, cells in rows:
        uneven = not used_width(header[1]) <= len(cells) <= len(header[1])
        if (uneven or (bare and is_note(cells))) and (held or NOTE.match(cells[0])):
            held.append((line, cells))
        else:
            yield from (*held, (line, cells))
            held.clear()
    name_skipped(held, "notes below the table")


def name_skipped(rows: list[Row], what: str) -> None:
    if rows:
        start = quoted(max(rows[0][1], key=bool), 40)
        warn(f"skipped {what}, from line {rows[0][0]} ({start}) to line {rows[-1][0]}")


def plain_rows(lines: list[str], delimiter: str, width: int) -> list[list[str]]:
    """The rows, if each is on one line, of the right width and not empty; or else none."""
    try:
        rows = list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return []
    even = len(rows) == len(lines) and set(map(len, rows)) == {width}
    filled = even and all(row[0].strip() or "".join(row).strip() for row in rows)
    return rows if filled and max(map(len, lines)) <= MAX_LINE else []


def parse_rows(text: str, delimiter: str, number: int) -> Iterator[Row]:
    """The rows from line `number` on, without the blank lines.

    The csv module's strict mode refuses a space after a closing quote. Its lenient mode lets a
    stray quote swallow rows, and drops the quotes of `"Big" box`. So parse leniently, and check.
    """
    taken: list[str] = []  # the lines of the row being parsed
    end = re.escape(delimiter) + "\n"
    plainly_quoted = re.compile(f'[^"]*(?:(?<![^{end}])(?:"[^"]*")+(?=[{end}])[^"]*)*')
    as_written = re.compile(f' *((?:"[^"]*")*([^{end}]*))[{end}]')

    def feed() -> Iterator[str]:
        for line in lines_from(text, number):
            if len(line) > MAX_LINE + 1:
                raise ValueError(f"line {number} is over the limit of {MAX_LINE:,} characters")
            taken.append(line)
            if len(taken) > MAX_ROW_LINES:
                break
            yield line
        if taken:
            raise open_quote(number)

    try:
        for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True):
            if '"' in taken[0] and not plainly_quoted.fullmatch(row := "".join(taken)):
                for j, (whole, outside) in enumerate(as_written.findall(row)[: len(cells)]):
                    if whole.startswith('"') and outside.strip():
                        if len(taken) > 1:
                            raise open_quote(number)
                        cells[j] = whole
            if not taken[0].isspace():
                yield number, cells
            number += len(taken)
            taken.clear()
    except csv.Error:
        cause = "; is a quote left unclosed there?" if len(taken) > 1 else ""
        raise ValueError(
            f"line {number} has a field over the limit of {csv.field_size_limit():,} "
            f"characters{cause}"
        ) from None


def open_quote(line: int) -> ValueError:
    return ValueError(
        f'line {line} has an unclosed quote ("); close it, or double a quote that is text ("")'
    )


def used_width(cells: list[str]) -> int:
    """The number of cells up to the last one that is not empty."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def even_rows(rows: Iterable[Row], header: Row) -> Iterator[Row]:
    """Rows as wide as the header. Only empty cells at the end may be added or dropped."""
    width, named = len(header[1]), used_width(header[1])
    for line, cells in rows:
        # In a table of one column, a quoted empty cell is how a missing value is written.
        if width > 1 and not (cells[0].strip() or "".join(cells).strip()):
            continue
        if len(cells) != width:
            if len(cells) < named or used_width(cells) > width:
                raise ragged((line, cells), header)
            cells = (cells + [""] * width)[:width]
        yield line, cells


def ragged(row: Row, header: Row) -> ValueError:
    (line, cells), (header_line, names) = row, header
    if len(cells) > len(names):
        detail = f"it ends in {quoted(cells[used_width(cells) - 1])}"
        repair = "put quotes around a value that holds the delimiter"
    else:
        detail = f"it starts with {quoted(cells[0])} and stops before {quoted(names[len(cells)])}"
        repair = "complete or delete the line"
    return ValueError(
        f"line {line} has {len(cells)} field{'s' * (len(cells) > 1)} but the header on line "
        f"{header_line} has {len(names)} ({detail}); {repair}, or set {flag('delimiter')} "
        f"or {flag('header_line')}"
    )


def collect_columns(pages: Iterable[Page], names: list[str], skip: set[str]) -> list[TextColumn]:
    """Turn rows into columns, with the spaces around each cell removed."""
    lines = array("l")
    kept = {j: TextColumn(name, [], lines) for j, name in enumerate(names) if name not in skip}
    for numbers, rows in pages:
        by_column = list(zip(*rows, strict=True))
        lines.extend(numbers)
        for j, column in kept.items():
            chunk = JOINT.join(by_column[j])
            spaced = chunk.split(None, 1) != [chunk]  # few columns have any space to strip
            column.chunks.append(JOINT.join(map(str.strip, by_column[j])) if spaced else chunk)
    if not lines:
        raise ValueError(
            f"there is a header but no rows of data; if there are, set {flag('encoding')}"
        )
    return list(kept.values())
