"""What lies above and below a table is skipped and named, and no row of data ever is."""

import csv
import io
import random

import numpy as np
import pytest

from minilee import read_csv
from minilee.tables.csv import rows as csv_rows
from minilee.tables.warning import collected

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def read(tmp_path):
    def read(rows, delimiter=",", **options):
        text = io.StringIO()
        for row in rows:
            if isinstance(row, str):
                text.write(row + "\r\n")
            else:
                csv.writer(text, delimiter=delimiter).writerow(row)
        (tmp_path / "table.csv").write_bytes(text.getvalue().encode())
        table = read_csv(tmp_path / "table.csv", **options)
        return {name: column.tolist() for name, column in table.items()}

    return read


NAMES = ["StartDate", "Duration (in seconds)", "Q1", "Q2"]
QUESTIONS = ["Start Date", "Duration (in seconds)", "How was\nyour stay?", "Why, if so?"]
IDS = [f'{{"ImportId":"{each}"}}' for each in ("startDate", "duration", "QID1", "QID2")]
ANSWERS = [[f"2024-03-0{1 + i % 9} 10:00", 100 + i, i % 5, "ab"[i % 2]] for i in range(40)]


@pytest.mark.parametrize("delimiter", ",\t")
@pytest.mark.parametrize("n", [1, 40])
@pytest.mark.parametrize(
    ("further", "columns"),
    [
        ([QUESTIONS, IDS], slice(None)),
        ([QUESTIONS, IDS], slice(2, None)),
        ([QUESTIONS, IDS], slice(None, None, 3)),  # no number column
        ([QUESTIONS], slice(None)),
        ([IDS], slice(None)),
    ],
)
def test_qualtrics_further_headers_are_skipped(read, further, columns, n, delimiter):
    clean = read([row[columns] for row in [NAMES, *ANSWERS[:n]]])
    rows = [row[columns] for row in [NAMES, *further, *ANSWERS[:n]]]
    for options in ({}, {"header_line": 1}):
        with pytest.warns(UserWarning, match="skipped further headers, from line 2"):
            assert read(rows, delimiter, **options) == clean


@pytest.mark.parametrize("end", [[], [""]])
def test_notes_of_two_cells_above_years_are_skipped(read, end):
    notes = [["Data Source", "Indicators", *end], "", ["Last Updated", "2021-05-04", *end], ""]
    names = ["Country Name", "Country Code", "1960", "2019", "2020", *end]
    rows = [[f"Land {c}", c * 3, "", i + 0.5, 2000 + i, *end] for i, c in enumerate("ABCDEF")]
    with pytest.warns(UserWarning, match="notes above the table, from line 1 .* to line 3"):
        table = read([*notes, names, *rows])
    assert list(table) == names[:5] and table["2020"] == list(range(2000, 2006))


TOWNS = [["town", "people", "area"], *([f"Town {c}", 900 + ord(c), 2.5] for c in "ABCDEFGH")]
FOOTERS = [
    ["__________", '"Until 1995:\nthe old borders"', "© Office of Numbers, 2021", "As of: 2021"],
    ["", "Source: Office of Numbers"],
    ["Source: Office of Numbers, table 3, 2021"],
    [["Source: Office of Numbers", "", ""], ["", "", ""], ["All rights reserved", "", ""]],
    [["", "", ""], ["Notes", "", ""], ["1. Provisional", "", ""]],
    [["Source:", "Office of Numbers", ""]],
    ["* provisional"],
    ["The figures for the last year are provisional."],
]


@pytest.mark.parametrize("page", [1, 3, 500])
@pytest.mark.parametrize("delimiter", ",;")
@pytest.mark.parametrize("footer", FOOTERS)
def test_notes_below_the_table_are_skipped_and_named(read, footer, delimiter, page, monkeypatch):
    monkeypatch.setattr(csv_rows, "PAGE_ROWS", page)
    with pytest.warns(UserWarning, match="skipped notes below the table, from line 1[01]"):
        assert read([*TOWNS, *footer], delimiter) == read(TOWNS)


@pytest.mark.parametrize("last", ["Town Z", "Town Z,12", "Source: x\nTown Z,12,1.5"])
def test_a_row_that_is_cut_short_or_lies_inside_the_table_is_no_note(read, last):
    with pytest.raises(ValueError, match="line 10 has . field"):
        read([*TOWNS, last])


def test_no_row_of_data_is_taken_for_a_note_or_a_header(read):
    rng = random.Random(0)
    labels = ["Rome", "Alien: Romulus", "#3", "(none)", "The Lord of the Rings", "*NSYNC", "Notes"]
    for _ in range(300):
        width, gaps = rng.randrange(1, 5), rng.choice([0, 0, 1])
        rows = [
            [rng.choice(labels), *("" if gaps else rng.randrange(99) for _ in range(width - 1))]
            for _ in range(rng.randrange(1, 30))
        ]
        table = read([["title", "a", "b", "c"][:width], *rows])
        assert table["title"] == [row[0] for row in rows]


@pytest.mark.parametrize("label", ["Notes", "Source"])
def test_a_last_row_of_data_whose_label_could_head_a_note_is_kept(read, label):
    assert read([*TOWNS, [label, 12, 1.5]])["town"][-1] == label


SALES = [["region", "shop", "sales"], *([c, f"shop {c}", 10.4] for c in "ABCDEFG")]


@pytest.mark.parametrize("below", [[], ["Source: the tills"], [["Source: the tills", "", ""]]])
@pytest.mark.parametrize("total", [72.8, 73, 72.6])
@pytest.mark.parametrize("labels", [["Total", ""], ["", "Total"], ["G", "All shops"], ["", ""]])
def test_a_row_of_totals_is_refused_however_it_is_written(read, labels, total, below):
    with pytest.raises(ValueError, match="line 9 is a row of totals"), collected():
        read([*SALES, [*labels, total], *below])


def test_an_ordinary_last_row_is_no_total(read):
    rng = np.random.default_rng(0)
    for _ in range(200):
        rows = [[rng.choice(["", "Total", "all"]), *rng.lognormal(size=2)] for _ in range(40)]
        assert len(read([["label", "a", "b"], *rows])["a"]) == 40


@pytest.mark.parametrize("word", ["refused", "forty", "private"])
def test_a_first_row_whose_label_recurs_is_not_lost(read, word):
    rows = [["Ann", "Rome", word], ["Bo", "Oslo", 31], ["Cy", "Rome", 45], ["Di", "Oslo", 28]]
    with pytest.raises(ValueError, match="line 1 .*Ann.* may be data"):
        read(rows)
    assert read(rows, header_line=0, missing=word)["column_1"][0] == "Ann"


PICKS = ["1", "2", "1,2", "3", "2,3", "", "1,12"]


@pytest.mark.parametrize("delimiter", ",;\t")
def test_several_choices_are_labels_where_the_file_has_decimal_points(read, delimiter):
    table = read([["score", "pets"], *([1.5, pick] for pick in PICKS)], delimiter)
    assert table["pets"] == [pick or None for pick in PICKS]


@pytest.mark.parametrize(("score", "picks"), [(1, PICKS), (1.5, ["1", "2,1"])])
def test_what_may_be_choices_or_decimals_is_asked_about(read, score, picks):
    rows = [["score", "pets"], *([score, pick] for pick in picks)]
    with pytest.raises(ValueError, match="column 'pets'.*two choices.*--categorical pets"):
        read(rows)
    assert read(rows, numeric="pets")["pets"][0] == 1
    assert read(rows, categorical="pets")["pets"][0] == "1"


def test_decimal_commas_are_not_taken_for_choices(read):
    assert read([["a", "b"], ["x", "1"], ["y", "1,5"]], ";")["b"] == [1, 1.5]
    assert read([["a", "b"], ["72,25", "1"], ["3,5", "1,5"]])["b"] == [1, 1.5]
    assert read([["a", "b"], ["x", "1"], ["y", "7,5"]])["b"] == [1, 7.5]
    assert read([["a", "b"], ["x", "1"], ["y", "1,05"]])["b"] == [1, 1.05]
    assert read([["a", "b"], ["x", "1"], ["y", "1,5"]], decimal="comma")["b"] == [1, 1.5]


def mostly(word):
    return [["id", "age"], *([f"p{i}", word if i % 3 else 20 + i] for i in range(30))]


@pytest.mark.parametrize("word", ["#NULL!", ".", ".."])
def test_a_number_column_that_is_mostly_missing_is_numbers(read, word):
    ages = read(mostly(word))["age"]
    assert ages[::3] == list(range(20, 50, 3)) and np.isnan(ages).sum() == 20


@pytest.mark.parametrize("word", ["?", "-", ":", "#DIV/0!", "#VALUE!", ".a"])
def test_another_sign_for_missing_is_named_and_never_makes_labels(read, word):
    with pytest.raises(ValueError, match="column 'age'.*--missing"):
        read(mostly(word))
