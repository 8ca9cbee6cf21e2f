"""`read_csv`, its options, and the checks on a whole table."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from ..kinds import as_keys
from ..names import no_such_column, quoted
from ..warning import collected
from .cells import to_labels, to_numbers
from .hints import flag
from .kinds import choose_decimal, lists_choices, may_list_choices, survey_numbers
from .layout import NO_DELIMITER, SAMPLE_ROWS, Layout, find_layout
from .numbers import MISSING_WORDS, to_ascii
from .rows import TextColumn, cells_of, collect_columns
from .text import decode, read_bytes

DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " "}
DECIMAL_NAMES = {"point": ".", ".": ".", "comma": ",", ",": ",", None: None}
TOTAL = re.compile(r"\b(totals?|totale|totaal|sum|summe|(ins)?gesamt|all)\b", re.IGNORECASE)
ROUNDING = 0.05  # a total of rounded numbers, or a rounded total, may miss their sum by this share


def read_csv(
    path: str | os.PathLike[str],
    *,
    categorical: str | Iterable[str] = (),
    numeric: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    missing: str | Iterable[str] = (),
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header_line: int | None = None,
) -> dict[str, np.ndarray]:
    """Read a CSV file into columns of labels and numbers.

    Parameters
    ----------
    path : str or path
        A text file, which may be packed with gzip.
    categorical, numeric, ignore : str or list of str
        Columns to keep as text, to read as numbers, and to drop unread.
    missing : str or list of str
        More words that mean missing in a number column, besides NA, n/a, NaN and the like.
    delimiter : str, optional
        One character, or "tab". By default a comma, semicolon, tab or bar is recognised.
    decimal : {".", ",", "point", "comma"}, optional
        The decimal mark, for a file that does not make it clear.
    encoding : str, optional
        By default UTF-8, UTF-16 and UTF-32 are recognised. Any other text is read as
        Windows-1252, with a warning.
    header_line : int, optional
        The line of the column names, counted from 1. By default titles are skipped. With 0
        there is no header, and the columns are column_1, column_2 and so on.

    Returns
    -------
    dict of str to ndarray
        The columns in order. Labels are object arrays of str, with None for an empty cell.
        Numbers are int64 if all are written whole and none is missing, else float64 with NaN.

    Raises
    ------
    ValueError
        If the file is faulty or ambiguous. The message says where, and what settles it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "flats.csv")
    ...     _ = path.write_text("zip;area\\n00185;72,5\\n10115;n/a\\n")
    ...     table = read_csv(path)
    >>> table["zip"].tolist(), table["area"].tolist()
    (['00185', '10115'], [72.5, nan])
    """
    labels, numbers, dropped = as_texts(categorical), as_texts(numeric), as_texts(ignore)
    if both := sorted(labels & numbers):
        raise ValueError(
            f"column {quoted(both[0])} is in both {flag('categorical')} and {flag('numeric')}"
        )
    if decimal not in DECIMAL_NAMES:
        raise ValueError(f"{flag('decimal')} takes 'point' or 'comma', not {decimal!r}")
    with open_table(path, delimiter, encoding, header_line) as layout:
        if unknown := sorted((labels | numbers | dropped) - set(layout.names)):
            raise ValueError(no_such_column(unknown[0], layout.names))
        columns = collect_columns(layout.pages, layout.names, skip=dropped)
        columns = [c for c in columns if c.name not in layout.unnamed or any(cells_of(c.chunks))]
        words = MISSING_WORDS.union(map(to_ascii, as_texts(missing)))
        table = interpret(columns, labels, numbers, words, DECIMAL_NAMES[decimal], layout.delimiter)
        if columns:
            check_no_totals(table, line=columns[0].lines[-1])
        return table


def read_header(path: str | os.PathLike[str], **form: Any) -> list[str]:
    """The names that `read_csv` gives the columns, going by the first rows alone."""
    with collected(), open_table(path, **form) as layout:
        rows = list(islice(layout.rows, SAMPLE_ROWS)) if layout.unnamed else []
        return [
            name
            for j, name in enumerate(layout.names)
            if name not in layout.unnamed or any(cells[j].strip() for _, cells in rows)
        ]


@contextmanager
def open_table(
    path: str | os.PathLike[str],
    delimiter: str | None = None,
    encoding: str | None = None,
    header_line: int | None = None,
) -> Iterator[Layout]:
    """The file's layout. Errors raised while it is open get the file's name in front."""
    if delimiter is not None:
        delimiter = DELIMITER_NAMES.get(str(delimiter).lower(), str(delimiter))
        if len(delimiter) != 1 or delimiter in '"\r\n\0':
            raise ValueError(f"{flag('delimiter')} takes one character or 'tab', not {delimiter!r}")
    if header_line is not None and not (isinstance(header_line, Integral) and header_line >= 0):
        raise ValueError(f"{flag('header_line')} counts lines from 1, or is 0; got {header_line!r}")
    name = os.fsdecode(path)
    name = name if name.isprintable() else repr(name)
    try:
        yield find_layout(decode(read_bytes(path), encoding, name), delimiter, header_line)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None


def as_texts(option: str | Iterable[str] | None) -> set[str]:
    return {str(value).strip() for value in as_keys(option)}


def interpret(
    columns: list[TextColumn],
    labels: set[str],
    numbers: set[str],
    missing: frozenset[str],
    decimal: str | None,
    delimiter: str,
) -> dict[str, np.ndarray]:
    """Survey every column before converting any: one column can settle another's decimals."""
    surveys = [
        None if column.name in labels else survey_numbers(column, missing, column.name in numbers)
        for column in columns
    ]
    found = [survey for survey in surveys if survey]
    unsure = {survey.column.name for survey in found if may_list_choices(survey)} - numbers
    in_file = {mark for each in found if each.column.name not in unsure for mark in each.marks()}
    in_file = {decimal} if decimal else in_file
    if delimiter == NO_DELIMITER and columns and not any("," in c for c in columns[0].chunks):
        delimiter = ","  # one column without commas is an ordinary comma-separated file
    table = {}
    for column, survey in zip(columns, surveys, strict=True):
        if survey is None or (column.name in unsure and lists_choices(survey, in_file, delimiter)):
            table[column.name] = to_labels(column)
        else:
            mark = choose_decimal(survey, decimal, in_file, delimiter)
            table[column.name] = to_numbers(survey, mark, column.name in numbers)
        column.chunks.clear()  # the text and the arrays are never both held whole
    return table


def check_no_totals(table: dict[str, np.ndarray], line: int) -> None:
    """Refuse a spreadsheet's last row of sums, which would be fitted as one huge observation."""
    labels = [each[-1] for each in table.values() if each.dtype == object]
    numbers = [each for each in table.values() if each.dtype != object and np.isfinite(each[-1])]
    sums = [each for each in numbers if len(each) > 2 and _ends_with_its_sum(each)]
    if any(TOTAL.search(label or "") for label in labels):
        is_totals = bool(sums)
    else:  # with no such word it takes more evidence: 1, 2, 3 is no total
        long_sum = any(np.count_nonzero(np.nan_to_num(each) > 0) > 5 for each in sums)
        is_totals = not any(labels) and len(sums) == len(numbers) < len(table) and long_sum
    if is_totals:
        raise ValueError(
            f"line {line} is a row of totals; delete it, or if it is data, move it further up"
        )


def _ends_with_its_sum(values: np.ndarray) -> bool:
    above = values[:-1]
    total = above.sum(where=np.isfinite(above), dtype=float)
    return bool(abs(total - values[-1]) < ROUNDING * abs(values[-1]))
