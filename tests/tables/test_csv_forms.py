"""Every way of saving a table gives the same result as the clean file."""

import csv
import gzip
import io
import random

import numpy as np
import pytest

from minilee.tables.csv import rows as csv_rows
from minilee.tables.csv.reader import read_csv, read_header

pytestmark = pytest.mark.filterwarnings("ignore:.* read as Windows-1252|the column names|skipped")

CLEAN = (
    "zip,city,price,area\n00185,Zürich,1250000,72.5\n10115,Orléans,-1200,\n01067,,98000,1048.25\n"
)
EXPECTED = {
    "zip": np.array(["00185", "10115", "01067"], dtype=object),
    "city": np.array(["Zürich", "Orléans", None], dtype=object),
    "price": np.array([1250000, -1200, 98000], dtype=np.int64),
    "area": np.array([72.5, np.nan, 1048.25]),
}
SEMICOLONS = CLEAN.replace(",", ";")
EUROPEAN = SEMICOLONS.replace(".", ",")


def grouped(text, gap):
    for digits in ("1 250 000", "-1 200", "98 000", "1 048"):
        text = text.replace(digits.replace(" ", ""), digits.replace(" ", gap))
    return text


def quote_all(text, joint=","):
    rows = (line.split(";") for line in text.splitlines())
    return "\n".join(joint.join(f'"{cell}"' for cell in row) for row in rows)


FORMS = {
    "clean": CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "sep line": "sep=;\n" + SEMICOLONS,
    "decimal commas": EUROPEAN,
    "quoted decimal commas": quote_all(EUROPEAN),
    "thousands commas": quote_all(grouped(SEMICOLONS, ",")),
    "thousands points": grouped(EUROPEAN, "."),
    "thousands spaces": grouped(EUROPEAN, " "),
    "thousands no-break spaces": grouped(EUROPEAN, "\u00a0"),
    "thousands narrow spaces": grouped(EUROPEAN, "\u202f"),
    "thousands apostrophes": grouped(CLEAN, "'"),
    "thousands curly apostrophes": grouped(CLEAN, "\u2019"),
    "lakhs": CLEAN.replace("1250000", '"12,50,000"'),
    "unicode minus": CLEAN.replace("-", "\u2212"),
    "exponent": CLEAN.replace("72.5", "7.25E+01"),
    "currency": CLEAN.replace("1250000", "$1250000").replace("-", "-$").replace("98", "$ 98"),
    "NA": CLEAN.replace("-1200,", "-1200,NA"),
    "n/a": CLEAN.replace("-1200,", "-1200, n/a "),
    "utf-8 with BOM": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "utf-16-le without BOM": CLEAN.encode("utf-16-le"),
    "utf-16-be without BOM": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip of utf-16": gzip.compress(EUROPEAN.encode("utf-16")),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "title": "Flats\n" + CLEAN,
    "title with a comma": "Flats, 2024\n\n" + CLEAN,
    "title with a comma over semicolons": "Flats, 2024\n" + EUROPEAN,
    "padded title": "Flats,,,\n,,,\n" + CLEAN,
    "export details": "Exported:,2024-01-05\nRows:,3\n\n" + CLEAN,
    "comments": "# Flats\n# one, two, three, four\n" + CLEAN,
    "group names": "Place,,Values,\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,\n"),
    "stray spaces": CLEAN.replace(",", " ,\u00a0 ").replace("\n", " \n "),
    "spaces around quotes": quote_all(SEMICOLONS, " , "),
    "trailing empty columns": CLEAN.replace("\n", ",,\n"),
    "trailing delimiter in rows": CLEAN.replace("\n", ",\n").replace("area,", "area"),
    "trailing delimiter in header": CLEAN.replace("area", "area,"),
}


def assert_same(table, expected):
    assert list(table) == list(expected)
    for name, values in expected.items():
        assert table[name].dtype == values.dtype, name
        np.testing.assert_array_equal(table[name], values, err_msg=name)


@pytest.mark.parametrize("form", FORMS)
def test_form_reads_as_the_clean_file(tmp_path, form):
    content = FORMS[form]
    path = tmp_path / "flats.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert_same(read_csv(path), EXPECTED)
    assert read_header(path) == list(EXPECTED)


def test_result_does_not_depend_on_where_chunks_end(tmp_path, monkeypatch):
    path = tmp_path / "flats.csv"
    path.write_bytes(CLEAN.encode())
    for size in (1, 2, 3):
        monkeypatch.setattr(csv_rows, "PAGE_ROWS", size)
        assert_same(read_csv(path), EXPECTED)


def random_column(rng, n_rows, decimal):
    """A column's values, and the cells that stand for them."""
    kind = rng.choice(["text", "codes", "whole", "real"])
    if kind == "whole":
        values = [rng.randrange(-(10**9), 10**9) for _ in range(n_rows)]
        return np.array(values, dtype=np.int64), [str(value) for value in values]
    if kind == "real":
        values = [rng.gauss(0, 1) * 10 ** rng.randrange(-8, 8) for _ in range(n_rows)]
        values[1:] = [np.nan if rng.random() < 0.2 else value for value in values[1:]]
        return np.array(values), [repr(value).replace(".", decimal) for value in values]
    if kind == "codes":
        cells = [f"{rng.randrange(10**4):05d}" for _ in range(n_rows)]
    else:
        cells = ["x" + "".join(rng.choices('ab é€,;\t|"\n1.', k=4)) + "z" for _ in range(n_rows)]
        cells[1:] = [rng.choice([cell, cell, "NA", ""]) for cell in cells[1:]]
    return np.array([cell or None for cell in cells], dtype=object), cells


@pytest.mark.parametrize("seed", range(10))
def test_random_tables_survive_a_round_trip(tmp_path, seed):
    rng = random.Random(seed)
    path = tmp_path / "random.csv"
    for _ in range(30):
        n_rows, decimal = rng.randrange(1, 30), rng.choice(".,")
        columns = {f"c{j}": random_column(rng, n_rows, decimal) for j in range(rng.randrange(1, 5))}
        ids = [f"r{row}" for row in range(n_rows)]  # so that no row is empty
        columns["id"] = np.array(ids, dtype=object), ids
        text = io.StringIO(newline="")
        writer = csv.writer(
            text,
            delimiter=rng.choice(",;\t"),
            lineterminator=rng.choice(["\n", "\r\n"]),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )
        writer.writerows(rng.choice([[], [["A title"]], [["A title"], []]]))
        writer.writerow(columns)
        writer.writerows(zip(*(cells for _, cells in columns.values()), strict=True))
        content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
        path.write_bytes(gzip.compress(content) if rng.random() < 0.3 else content)
        assert_same(read_csv(path), {name: values for name, (values, _) in columns.items()})
