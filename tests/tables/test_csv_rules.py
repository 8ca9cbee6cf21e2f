"""What the reader decides, what it refuses, and the options that overrule it."""

import csv
import gzip
import random
import warnings
from math import inf

import numpy as np
import pytest

from minilee.tables.csv import text as csv_text
from minilee.tables.csv.reader import read_csv, read_header

pytestmark = pytest.mark.filterwarnings("ignore:the column names were taken|skipped ")


@pytest.fixture
def save(tmp_path):
    def save(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save):
    """Read some content into lists, with None for NaN so that they compare equal."""

    def read(content, **options):
        table = read_csv(save(content), **options)
        return {name: [v if v == v else None for v in table[name].tolist()] for name in table}

    return read


def column(cells, delimiter=","):
    return f"id{delimiter}x\n" + "".join(f'r{i}{delimiter}"{c}"\n' for i, c in enumerate(cells))


@pytest.mark.parametrize(
    "cells",
    [
        ["00185", "185"],
        ["NA", "IT", ""],
        ["NA", "", "NA"],
        ["", ""],
        ["nan", "None", "a"],
        ["1", "2", "3+"],
        ["1", "2"] * 30 + ["3+"],
        ["2", "3", "4", "5more"] * 5,
        ["10115", "75001", "SW1A 1AA"],
        ["75001"] * 100 + ["2A004", "2B033"],
        ["117", "2490", "88", "BA117", "LH400"],
        ["2", "3", "7", "9", "10", "J", "Q", "K"],
        ["250.1", "401.9", "428.1", "V45.8", "E880.1"],
        ["2024-01-05", "31.01.2024"],
        ["9007199254740993", "1"],
        ["12345678901234567890123", ""],
        ["$", "$$", "$$$"],
        ["INF", "OF"],
        ["1_000", "2_000"],
        ["=1+1", "-3", "../x"],
    ],
)
def test_labels_come_back_as_written(read, cells):
    assert read(column(cells))["x"] == [cell or None for cell in cells]


@pytest.mark.parametrize(
    ("cells", "values", "dtype"),
    [
        (["0", "-3", "+4"], [0, -3, 4], np.int64),
        (["7", ""], [7, np.nan], np.float64),
        (["7.0", "8"], [7, 8], np.float64),
        (["0.5", ".5", "1e3", "-Inf", "#N/A"], [0.5, 0.5, 1000, -inf, np.nan], np.float64),
        (["€0,125", "€1,250"], [0.125, 1.25], np.float64),
        (["12%", "7.5 %"], [12, 7.5], np.float64),
        (["9007199254740991"], [2**53 - 1], np.int64),
    ],
)
def test_numbers_are_int64_only_when_whole_and_complete(save, cells, values, dtype):
    x = read_csv(save(column(cells)))["x"]
    assert x.dtype == dtype
    np.testing.assert_array_equal(x, values)


@pytest.mark.parametrize("word", ["oops", "?", "-", "#DIV/0!", "about 7", "12kg", "1O5", "(12)"])
@pytest.mark.parametrize("number", ["15", "1.5"])
def test_a_stray_word_is_an_error_that_either_option_settles(read, number, word):
    text = column([number] * 30 + [word])
    with pytest.raises(ValueError, match="line 32, column 'x'.*--missing.*--categorical x") as e:
        read(text)
    assert repr(word) in str(e.value)
    assert read(text, missing=word)["x"] == [float(number)] * 30 + [None]
    assert read(text, categorical="x")["x"] == [number] * 30 + [word]
    assert list(read(text, ignore="x")) == ["id"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("x,y\n1.234,a\n", 1.234),
        ('x,y\n"1,234",a\n', 1234),
        ("x;y\n1,234;a\n", 1.234),
        ("x;y\n1.234;0,5\n", 1234),
        ("x;y\n1,234;0.5\n", 1234),
        ("x\ty\n1,234\ta\n0,123\tb\n", 1.234),
        ("x\ty\n1.234\ta\n1.234.567\tb\n", 1234),
        ("x\n1.234\n", 1.234),
    ],
)
def test_column_file_or_delimiter_settles_the_decimal_mark(read, text, value):
    assert read(text)["x"][0] == value


@pytest.mark.parametrize(
    ("text", "with_point", "with_comma"),
    [("x;y\n1.234;a\n", 1.234, 1234), ("x\ty\n1,234\ta\n", 1234, 1.234), ("x\n1,234", 1234, 1.234)],
)
def test_an_ambiguous_number_needs_the_decimal_option(read, text, with_point, with_comma):
    with pytest.raises(ValueError, match="line 2, column 'x': '1.234'.*--decimal comma"):
        read(text)
    assert read(text, decimal="point")["x"] == read(text, decimal=".")["x"] == [with_point]
    assert read(text, decimal="comma")["x"] == read(text, decimal=",")["x"] == [with_comma]


@pytest.mark.parametrize(
    ("text", "table"),
    [
        (",x\n0,a\n1,b\n", {"column_1": [0, 1], "x": ["a", "b"]}),
        ("a,,c\nx,y,z\nu,v,w\n", {"a": ["x", "u"], "column_2": ["y", "v"], "c": ["z", "w"]}),
        ("x,x,x_2\n1,2,3\n", {"x": [1], "x_3": [2], "x_2": [3]}),
        ("0,1\n5,6\n", {"0": [5], "1": [6]}),
        ("#,x\n1,2\n", {"#": [1], "x": [2]}),
        ("GDP\nland,2023,2024\nIT,1,2\n", {"land": ["IT"], "2023": [1], "2024": [2]}),
        ('x,"y\r\nz"\r\n"a\r\n\r\n""b""",1\r\n', {"x": ['a\n\n"b"'], "y z": [1]}),
        ('x,y\n5" nail,1\n', {"x": ['5" nail'], "y": [1]}),
        ('x\ty\n"Big" box\t1\nBig box\t2\n', {"x": ['"Big" box', "Big box"], "y": [1, 2]}),
        (
            'x,y,z\n"a" or "b","c, ""d""", "e,f" g\n',
            {"x": ['"a" or "b"'], "y": ['c, "d"'], "z": ['"e,f" g']},
        ),
        ("country,2019,2020\nIT,1500,2019\n", {"country": ["IT"], "2019": [1500], "2020": [2019]}),
        ("land,2023\nIT,1.5\n", {"land": ["IT"], "2023": [1.5]}),
        ("word,10,25\nup,0.5,-1.5\n", {"word": ["up"], "10": [0.5], "25": [-1.5]}),
        ("who,1,2\nAnn,yes,no\n", {"who": ["Ann"], "1": ["yes"], "2": ["no"]}),
        ("Staff,\n,\nwho,city\nAnn,Rome\n", {"who": ["Ann"], "city": ["Rome"]}),
        ('x,y\n5" nail, "a\nb" \n', {"x": ['5" nail'], "y": ["a\nb"]}),
        ("x,tags\n1,a;b\n2,c;d\n", {"x": [1, 2], "tags": ["a;b", "c;d"]}),
        ("x, m;y, m\n1,5;2,5\n", {"x, m": [1.5], "y, m": [2.5]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ('x\nNA\n""\n\nIT\n', {"x": ["NA", None, "IT"]}),
        ("full name\nAnn\nLee, Bo\nCy\n", {"full name": ["Ann", "Lee, Bo", "Cy"]}),
        ("x,y\na,1\nb,2\n,3\n", {"x": ["a", "b", None], "y": [1, 2, 3]}),
        ("x,y\nBP,1\nShell,2\nTotal,4\n", {"x": ["BP", "Shell", "Total"], "y": [1, 2, 4]}),
    ],
)
def test_unusual_layouts_lose_nothing(read, save, text, table):
    assert read(text) == table
    assert read_header(save(text)) == list(table)


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize(
    "rows",
    [
        "M,0.455,0.365,15 F,0.53,0.42,9 I,0.33,0.255,7",
        "M,?,15 F,0.53,9 I,0.33,7",
        "M,,15 F,0.53,9 I,0.33,7",
        "a,1,2,3 b,4,5,6",
        "M,0,1 F,1,0 F,0,1",
        "0,1 1,0 0,1",
        "1999,2000 1500,3000",
        "Ann,1999 Bob,2500",
        "Ann,1985,2010 Bob,1990,2015",
        "00185,Rome 10115,Berlin",
        "2024-01-05,Rome 2024-01-06,Oslo",
        "Rome,$12 Oslo,$7",
        "p,x,s e,x,y p,b,s",
    ],
)
def test_a_file_without_a_header_is_refused_and_header_line_0_reads_it(read, save, rows, delimiter):
    text = rows.replace(" ", "\n").replace(",", delimiter)
    with pytest.raises(ValueError, match="line 1 .*header may be missing.*header_line=0"):
        read(text)
    names = [f"column_{j + 1}" for j in range(rows.split()[0].count(",") + 1)]
    options = {"missing": "?", "decimal": "."}
    with_header = read(delimiter.join(names) + "\n" + text, **options)
    assert read(text, header_line=0, **options) == with_header
    assert len(with_header["column_1"]) == len(rows.split())
    assert read_header(save(text), header_line=0) == names


@pytest.mark.parametrize("end", ["\n", "\n\n"])
@pytest.mark.parametrize("header", ["name,,", ",city,", ",,age", "name,,age"])
@pytest.mark.parametrize("last", [("31", "45"), ("young", "old"), ("?", "old")])
def test_a_header_with_gaps_never_loses_a_row(read, header, last, end):
    text = end.join([header, f"Ann,Rome,{last[0]}", f"Bob,Oslo,{last[1]}"])
    try:
        table = read(text)
    except ValueError as error:
        assert "header_line=1" in str(error)
        table = read(text, header_line=1)
    assert list(table.values())[:2] == [["Ann", "Bob"], ["Rome", "Oslo"]]


CELLS = {
    "word": lambda rng: rng.choice(["Rome", "Oslo", "Lima", "Bern", "Riga", "Kyiv"]),
    "id": lambda rng: "".join(rng.choices("bcdfgh", k=6)),
    "whole": lambda rng: str(rng.randrange(3, 1500)),
    "real": lambda rng: f"{rng.uniform(0, 99):.2f}",
    "date": lambda rng: f"2024-01-{rng.randrange(1, 29):02d}",
}


def untidy_table(rng, strays):
    """Rows with gaps, and near the top stray words in place of numbers."""
    kinds = rng.choices(list(CELLS), k=rng.randrange(2, 6))
    rows = [[CELLS[kind](rng) for kind in kinds] for _ in range(rng.randrange(2, 12))]
    for row in rows[:2]:
        for j in range(1, len(row)):
            if rng.random() < 0.4:
                row[j] = rng.choice(["", "NA", *strays])
    return kinds, rows


def rows_read_silently(path, strays):
    """How many rows come back, or None where there is an error or a warning on the header."""
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        try:
            return len(next(iter(read_csv(path, missing=strays).values())))
        except (ValueError, UserWarning) as problem:
            assert "header_line" in str(problem)
            return None


def test_no_table_with_gaps_in_its_header_loses_a_row_without_a_word(save):
    rng, strays, read = random.Random(0), ["?", "unknown", "forty", "tall", "12kg"], 0
    for _ in range(400):
        kinds, rows = untidy_table(rng, strays)
        header = [rng.choice(["", name]) for name in ["name", "b", "c", "d", "e"][: len(kinds)]]
        titles = rng.choice([[], [], [["A title"]], [["A title"], []]])
        if any(header):
            text = rng.choice(["\n", "\n\n"]).join(map(",".join, [*titles, header, *rows]))
            n = rows_read_silently(save(text), strays)
            assert n is None or n >= len(rows), text
            read += n == len(rows)
    assert read > 100  # so refusing everything would not pass


def test_no_table_of_numbers_without_a_header_loses_a_row_without_a_word(save):
    rng, strays = random.Random(0), ["?", "unknown", "not known"]
    for _ in range(250):
        kinds, rows = untidy_table(rng, strays)
        rows.append([CELLS[kind](rng) for kind in kinds])
        if {"whole", "real"} & set(kinds) and not any(set(row) & set(strays) for row in rows[1:]):
            text = "\n".join(map(",".join, rows))
            assert rows_read_silently(save(text), strays) is None, text


@pytest.mark.parametrize("stray", ["unknown", "forty", "12kg"])
def test_a_stray_word_does_not_make_a_row_the_header(read, stray):
    text = f"name,,age\nAnn,x,{stray}\nBob,y,45\n"
    if stray == "unknown":
        assert read(text)["name"] == ["Ann", "Bob"]
    else:
        with pytest.raises(ValueError, match="line 2 .* may be data.*header_line=1"):
            read(text)
    table = read(text, header_line=1, missing=stray)
    assert table == {"name": ["Ann", "Bob"], "column_2": ["x", "y"], "age": [None, 45]}


def test_words_alone_are_a_header_but_one_that_recurs_is_refused(read, recwarn):
    assert read("Ann,Rome\nBob,Oslo\n") == {"Ann": ["Bob"], "Rome": ["Oslo"]} and not recwarn
    with pytest.raises(ValueError, match="line 1 .* may be data.*header_line=0"):
        read("Ann,Rome\nBob,Oslo\nCy,Rome\n")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text", ["0,1\n5,6\n", "land,2019,2020\nIT,1,2\n", ",x\n0,a\n", "Title,\n,\na,b\nx,1\n"]
)
def test_a_usual_header_gets_no_warning(read, text):
    assert all(len(values) == 1 for values in read(text).values())


@pytest.mark.filterwarnings("error")
def test_classes_that_look_like_numbers_are_kept_on_request_and_never_merged_silently(read):
    cells = ["1.1", "1.10", "+1", "1"]
    assert read(column(cells), categorical="x")["x"] == cells
    assert read(column(cells), numeric="x")["x"] == [1.1, 1.1, 1, 1]
    with pytest.warns(UserWarning, match="holds 1.1 and 1.10.*categorical='x'"):
        read(column(cells))


@pytest.mark.parametrize("digits", [3, 13, 20])
def test_numbers_are_those_of_float_to_the_last_bit(read, digits):
    rng, cells = random.Random(0), []
    for _ in range(2000):
        text = str(rng.randrange(10**digits))
        cut = rng.randrange(len(text) + 1)
        cells.append(rng.choice(["", "-", "+"]) + text[:cut] + "." + text[cut:])
    assert read(column(cells), numeric="x")["x"] == list(map(float, cells))


def test_a_late_odd_row_keeps_the_rows_and_their_lines(read):
    text = "a,b\n" + "x,1\n" * 20_000 + '\n"y\nz",2\n'
    assert read(text) == {"a": ["x"] * 20_000 + ["y\nz"], "b": [1] * 20_000 + [2]}
    with pytest.raises(ValueError, match="line 20005, column 'b': 'oops'"):
        read(text + "w,oops\n")


def test_a_charset_named_in_a_cell_does_not_decide_the_encoding(read):
    cell = "<meta charset=windows-1252>"
    assert read(f"a,b\n{cell},Köln\n") == {"a": [cell], "b": ["Köln"]}


def test_options_overrule_the_guesses(read):
    assert read(column(["007", "NA"]), numeric="x")["x"] == [7, None]
    assert read(column(["7.0", " 7 ", "NA"]), categorical=["x"])["x"] == ["7.0", "7", "NA"]
    assert read(column(["9007199254740993"]), numeric="x")["x"] == [2**53 + 1]
    assert read(column(["5", "-999", "-999.0"]), missing="-999")["x"] == [5, None, None]
    assert read(column(["a", "?"]), missing="?")["x"] == ["a", "?"]
    assert read("a:b\n1:2\n", delimiter=":") == {"a": [1], "b": [2]}
    assert read("a;c\tb\n1;3\t2\n", delimiter="tab") == {"a;c": ["1;3"], "b": [2]}
    assert read('"p,q\n\n7,8\n1,2\n', header_line=3) == {"7": [1], "8": [2]}
    assert read("x\nМосква\n".encode("cp1251"), encoding="cp1251") == {"x": ["Москва"]}


def test_equal_labels_share_one_object(save):
    x = read_csv(save(column(["Rome", "Oslo", "Rome"])))["x"]
    assert x[0] is x[2]


PACKED = gzip.compress(column(range(1000)).encode())
FAULTS = [
    ("", {}, "empty"),
    ("a,b\n", {}, "no rows"),
    ("1.5,2\n3,4\n", {}, "line 1 .* may be data.*--header-line 0.*--header-line 1"),
    ("3\nA\nB\n", {}, "line 1 .* may be data"),
    ("Title\n1,2,3\n4,5,6\n", {}, "line 1 has one field.*--header-line"),
    ("name\nLee, Bo\nRoy, Al\n", {}, "may be a title.*--header-line 2.*--header-line 1"),
    ("a,b\n1,2\n3\n", {}, "line 3 has 1 field but the header on line 1 has 2.*before 'b'"),
    ("a,b\n1,2\n3,4,5\n", {}, "line 3 has 3 fields.*'5'"),
    ("a,b\nx,y,z\nu,v,w\n", {}, "line 2 has 3 fields"),
    ("a;b\nx;1,5\ny;2,5;1\nz;3,5;1\nu;4,5\n", {}, "line 3 has 3 fields"),
    ('a,b\n1,x\n2,"y\n3,z\n', {}, "line 3 has an unclosed quote"),
    ('a,b\n1,"x\n2,y\n3,"z\n', {}, "line 2 has an unclosed quote"),
    ('a,b\n1,"x\n' + "2,y\n" * 50_000, {}, "line 2 has an unclosed quote"),
    ('T\n\na,b\n"x\ny",1\n\nz,2\nw,oops\n', {}, "line 8, column 'b': 'oops'"),
    ("a,b\nx,1\ny,2\nTotal,3\n", {}, "line 4.*row of totals"),
    ("a,b\nx,1\ny,2\nTotal,3\n", {"categorical": "a"}, "line 4.*row of totals"),
    ("a,b\n" + "x,2\n" * 6 + ",12\n", {}, "line 8.*row of totals"),
    (column(["1.5", "2.5", "3,5"]), {}, "line 4, column 'x': '3,5'.*decimal point"),
    (column(["1.5"]), {"decimal": ","}, "line 2, column 'x': '1.5'.*decimal comma"),
    (column(["1.5", "unknown", "unknown"]), {}, "line 3.*--missing unknown"),
    (column(["a", "b"]), {"numeric": "x"}, "line 2, column 'x': 'a' is not a number"),
    (column(["9007199254740993", ""]), {"numeric": "x"}, "line 2.*would be rounded"),
    (column(["1.5", "9" * 5000]), {}, "line 3.*would be rounded"),
    ("price,b\n1,2\n", {"ignore": "prise"}, "no column 'prise'; did you mean 'price'"),
    ("a,b\n1,2\n", {"numeric": "a", "categorical": "a"}, "'a' is in both"),
    ("a,b\n1,2\n", {"delimiter": ";;"}, "--delimiter.*one character"),
    ("a,b\n1,2\n", {"decimal": "dot"}, "--decimal.*'point' or 'comma'"),
    ("a,b\n1,2\n", {"encoding": "hex"}, "'hex' is not an encoding"),
    ("a,b\n1,2\n", {"header_line": -1}, "counts lines from 1"),
    ("a,b\n1,2\n", {"header_line": 9}, "line 9 holds no column names"),
    (b"a\nx\n\xe9\n", {"encoding": "utf-8"}, "line 3 is not utf-8"),
    ("a\nKöln\nKö".encode()[:-1], {}, "line 3 is not utf-8.*--encoding"),
    ("a\n1\n".encode("utf-16-le"), {}, "name its encoding with --encoding"),
    (b"a,b\n" + b"1,2\n" * 1000 + b"\0", {}, "line 1002 holds a NUL byte.*--encoding"),
    ("<html>\n<table>\n", {}, "HTML document"),
    (PACKED[:-20], {}, "gzip data is damaged"),
    (PACKED[:-8] + bytes(8), {}, "gzip data is damaged"),
    (b"PK\x03\x04\x14\x00", {}, "workbook.*save it as CSV"),
    (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", {}, "workbook.*save it as CSV"),
    (b"\x7fELF\x02\x01\x01" + bytes(50), {}, "binary"),
    (random.Random(0).randbytes(5000), {}, "binary"),
    ("a,b\n1," + "x" * 131_073, {}, "line 2 has a field over the limit of 131,072"),
    ("a\n" + "x," * 1_000_001, {}, "line 2 is over the limit of 2,000,000"),
    ("c," * 10_000 + "c\n", {}, "10,001 columns; the limit is 10,000"),
]


@pytest.mark.parametrize(("content", "options", "message"), FAULTS, ids=[f[2] for f in FAULTS])
def test_a_fault_gets_one_line_that_names_it(read, content, options, message):
    limit = csv.field_size_limit()
    with pytest.raises(ValueError, match=message) as error:
        read(content, **options)
    assert str(error.value).isprintable() and len(str(error.value)) < 600
    assert csv.field_size_limit() == limit


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_size_is_checked_before_any_row_is_parsed(read, monkeypatch, pack):
    monkeypatch.setattr(csv_text, "MAX_BYTES", 1_000_000)
    with pytest.raises(ValueError, match="unpacked size is over the limit of 1,000,000"):
        read(pack(b"a,b\nragged\n" + b"1,2\n" * 250_000))


@pytest.mark.parametrize(("city", "encoding"), [("Łódź", "cp1250"), ("Москва", "cp1251")])
def test_windows_1252_is_announced_once_and_the_option_settles_it(read, save, city, encoding):
    content = ("x\n" + "Oslo\n" * 50_000 + city).encode(encoding)
    with pytest.warns(UserWarning, match="read as Windows-1252.*encoding=") as seen:
        assert read_header(save(content)) == ["x"]
        garbled = read(content)["x"][-1]
    assert len(seen) == 1 and garbled in str(seen[0].message) and seen[0].filename == __file__
    assert read(content, encoding=encoding)["x"][-1] == city


def test_a_mixture_of_encodings_is_announced_with_a_garbled_word(read):
    with pytest.warns(UserWarning, match="read as Windows-1252.*'KÃ¶ln'"):
        read("x\nKöln\n".encode() + "Malmö\nOslo\n".encode("cp1252"))


@pytest.mark.filterwarnings("error")
def test_unicode_and_a_named_encoding_are_read_without_a_word(read):
    assert read("x\nOslo\n") == {"x": ["Oslo"]}
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-32"):
        assert read("x\nKöln\n".encode(encoding)) == {"x": ["Köln"]}
    assert read("x\nKöln\n".encode("cp1252"), encoding="cp1252") == {"x": ["Köln"]}


@pytest.mark.parametrize("name", ["BMI", "MZ", "ID3", "OTTO", "PAR1"])
def test_a_header_may_start_as_a_binary_format_does(read, name):
    assert read(f"{name},city\n21.5,Köln\n") == {name: [21.5], "city": ["Köln"]}


def test_scrambled_text_gives_a_table_or_our_own_error(save):
    rng = random.Random(0)
    pieces = [*',,;\t"\n\n\n\r 0123.-$e#é', "NA", "inf", "sep=", "1,234", "\ufeff"]
    for _ in range(1000):
        path = save("".join(rng.choices(pieces, k=rng.randrange(25))))
        try:
            table = read_csv(path)
        except ValueError as error:
            assert any(word in str(error) for word in ("line ", "empty", "no rows")), error
        else:
            assert len({len(values) for values in table.values()}) == 1
            assert read_header(path) == list(table)
