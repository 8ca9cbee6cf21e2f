"""CSV files that a spreadsheet opens as they were meant, and in which it finds nothing to run."""

import gzip
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from .files import atomic

_NEEDS_QUOTES = re.compile(r'[,;"\t\r\n]|^ | $')  # or a spreadsheet would split a;=1+1 at the ;
# Signs alone, or a signed amount with no operator after it: -, -5%, -$5.00, -1e-3, +44 20 7946.
_NO_FORMULA = re.compile(
    r"[-+=@\s]+|[-+]\s?[$€£¥₹]?\s?[.,]?\d([\w\s.,'%°$€£¥₹]|(?<=\d[eE])[-+]\d)*"
)
_OTHER_FORMATS = re.compile(
    r"\.(xls.?|ods|numbers|parquet|pq|feather|arrow|orc|avro|(nd)?jsonl?|xml|html?|pdf|docx?"
    r"|zip|bz2|xz|zst|7z|tar|tgz|pkl|pickle|np[yz]|h5|hdf5?|mat|sav|dta|rds|sas7bdat|db|sqlite3?)"
)


def is_formula(cell: str) -> bool:
    """Whether a spreadsheet would run it.

    >>> [is_formula(cell) for cell in ["=1+1", "-A1", "-5%", "-", "'=1+1"]]
    [True, True, False, False, False]
    """
    text = cell.strip()
    return text.startswith(("=", "+", "-", "@")) and not _NO_FORMULA.fullmatch(text)


def _field(cell: Any) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else str(cell)
    text = f"'{cell}" if is_formula(cell) else cell
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def csv_bytes(header: Iterable[Any], rows: Iterable[Iterable[Any]], delimiter: str = ",") -> bytes:
    text = "".join(delimiter.join(map(_field, row)) + "\r\n" for row in chain([header], rows))
    # Excel reads UTF-8 only after a byte order mark.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig", "backslashreplace")


def categories_csv(columns: Mapping[str, Any]) -> bytes:
    """A row for each category. A label that only looks guarded gets an apostrophe too, so that no
    two labels become the same."""
    cells = {name: np.asarray(column, object).tolist() for name, column in columns.items()}
    for h, label in enumerate(cells["label"]):
        if isinstance(label, str) and label.startswith("'") and is_formula(label.lstrip("'")):
            cells["label"][h] = f"'{label}"
    return csv_bytes(cells, zip(*cells.values(), strict=True))


def check_csv_name(path: Path) -> None:
    """A name must not promise a format that the file will not have."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if _OTHER_FORMATS.fullmatch(suffix):
        raise ValueError(f"{path}: cannot write a {suffix} file; end it in .csv, .tsv or .csv.gz")


def write_csv(path: Path, header: Iterable[Any], rows: Iterable[Iterable[Any]]) -> None:
    """With tabs if the name ends in .tsv, and packed if it ends in .gz."""
    check_csv_name(path)
    name = path.name.lower()
    content = csv_bytes(header, rows, "\t" if name.endswith((".tsv", ".tsv.gz")) else ",")
    with atomic(path) as file:
        file.write(gzip.compress(content, mtime=0) if name.endswith(".gz") else content)
