"""Where the table is: its delimiter, its header line and its rows."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from ..names import quoted
from .header import check_header, column_names, find_header, further_headers, is_title
from .hints import flag
from .numbers import is_number
from .rows import (
    MAX_COLUMNS,
    Page,
    Row,
    is_note,
    lines_from,
    name_skipped,
    parse_rows,
    read_pages,
    used_width,
)

DELIMITERS = "\t;,|"  # a tie goes to the earlier: commas also occur in numbers and in prose
NO_DELIMITER = "\x1f"  # for one column: the csv module needs some character, and text lacks this
SAMPLE_ROWS = 200
SAMPLE_CHARACTERS = 1_000_000


@dataclass
class Layout:
    delimiter: str
    header: list[str]  # as written
    names: list[str]
    unnamed: set[str]  # the names that were made up for empty header cells
    pages: Iterator[Page]  # the data, not yet read

    @property
    def rows(self) -> Iterator[Row]:
        return (row for page in self.pages for row in zip(*page, strict=True))


def find_layout(text: str, delimiter: str | None, header_line: int | None) -> Layout:
    """Judge the layout from the first lines, wherever the caller has not given it."""
    if re.match(r"(?i)\s*<(\?xml|!doctype|html)", text):
        raise ValueError("this is an XML or HTML document; save it as CSV")
    written = ((n, line) for n, line in enumerate(lines_from(text, 1), 1) if not line.isspace())
    number, first = next(written, (0, ""))
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\s]*', first, re.IGNORECASE):  # Excel's hint
        delimiter = delimiter or declared[1]
        number, first = next(written, (0, ""))
    if not first:
        raise ValueError("the file is empty")
    number = header_line or number
    if not next(lines_from(text, number), "").strip():
        raise ValueError(f"line {number} holds no column names; check {flag('header_line')}")

    fixed = header_line is not None
    delimiter = delimiter or find_delimiter(text, number, fixed)
    top = sample_rows(text, delimiter, number)
    start = 0 if fixed or not top else find_header(top)
    below = top[start + 1 :]
    again = further_headers(top[start][1], below) if below and header_line != 0 else 0
    if top and not fixed:
        check_header(top[:start], top[start], below[again:])
        number = top[start][0]
    line, header = first_row = next(parse_rows(text, delimiter, number))
    if len(header) > MAX_COLUMNS:
        raise ValueError(f"line {line} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}")
    if header_line == 0:
        header = [""] * len(header)
    elif used_width(header):
        line, last = below[again - 1] if again else first_row
        line += 1 + "".join(last).count("\n")
    else:
        raise ValueError(f"line {line} holds no column names; set {flag('header_line')}")

    name_skipped([row for row in top[:start] if not is_title(row[1])], "notes above the table")
    name_skipped(below[:again], "further headers")
    bare = not any(is_note(cells) for _, cells in below[: len(below) // 2 + 1])
    pages = read_pages(text, delimiter, line, first_row, bare)
    return Layout(delimiter, header, *column_names(header), pages)


def sample_rows(text: str, delimiter: str, number: int) -> list[Row]:
    """The first rows that are not empty, as far as they parse with this delimiter."""
    rows, size = [], 0
    with suppress(ValueError):  # a true fault is met again, and reported, when the rows are read
        for line, cells in islice(parse_rows(text, delimiter, number), SAMPLE_ROWS):
            if used_width(cells):
                rows.append((line, [cell.strip() for cell in cells[: MAX_COLUMNS + 1]]))
            if (size := size + len(cells) + sum(map(len, cells))) > SAMPLE_CHARACTERS:
                break
    return rows


def find_delimiter(text: str, number: int, fixed: bool) -> str:
    """The delimiter under which most rows fit the header."""
    parsed = {each: sample_rows(text, each, number) for each in DELIMITERS}
    scores = {each: fitting_rows(rows, fixed) for each, rows in parsed.items()}
    best = max(scores, key=scores.__getitem__)
    if scores[best]:
        if best == "," and not fixed:
            check_not_one_column(text, parsed[best])
        return best
    for rows in parsed.values():
        # Rows of several numbers under a lone title are not one column of text.
        split = [cells for _, cells in rows if len(cells) > 1 and not is_number(",".join(cells))]
        if not fixed and len(split) > len(rows) / 2:
            raise ValueError(
                f"line {rows[0][0]} has one field but the lines below have more; give the line "
                f"of the column names with {flag('header_line')}"
            )
    return NO_DELIMITER


def check_not_one_column(text: str, rows: list[Row]) -> None:
    """One column of "Lee, Bo" and "Roy, Al" looks just like a title above two columns."""
    (top, title), below = rows[0], rows[1:]
    if len(title) > 1 or below[0][0] > top + 1 or any(is_number(row[-1]) for _, row in below):
        return
    sample = "".join(islice(lines_from(text, top), SAMPLE_ROWS))
    if sample.count(",") == sample.count(", "):
        raise ValueError(
            f"line {top}: {quoted(title[0])} may be a title or the name of the only column; "
            f"pass {flag('header_line', top + 1)} or {flag('header_line', top)}"
        )


def fitting_rows(rows: list[Row], fixed: bool) -> float:
    """How well the rows make a table of two columns or more; 0 if they do not."""
    start = 0 if fixed or not rows else find_header(rows)
    if not rows or len(header := rows[start][1]) < 2:
        return 0
    named = used_width(header)
    fit = sum(named <= len(row) and used_width(row) <= len(header) for _, row in rows[start:])
    if start == 0:
        return fit
    if fit <= max(1, (len(rows) - start) / 2):
        return 0
    # Under the wrong delimiter the true header passes for a title, and a data row for the header.
    return fit / 2 if set("".join(header)) & set(DELIMITERS) else fit
