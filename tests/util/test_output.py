import csv
import gzip

import pytest

from minilee.util.csv import write_csv
from minilee.util.names import abbreviated

HARMLESS = ["-5%", "-$5.00", "-", "--", "'=x", "+1", "-1.234,50 €", "-1e-3", "+44 20 7946", "-5 kg"]
FORMULAS = ["=1+1", "-1+2", "+A1", "@SUM(A1)", " =x", "\t=x", "-2+3+cmd|' /C calc'!A0", "-1e+A1"]


def written(path, cells):
    write_csv(path, ["cell"], zip(cells))
    with open(path, newline="", encoding="utf-8-sig") as file:
        return [row[0] for row in csv.reader(file)][1:]


def test_only_what_a_spreadsheet_would_run_is_guarded_and_only_once(tmp_path):
    once = written(tmp_path / "a.csv", HARMLESS + FORMULAS)
    assert once == HARMLESS + [f"'{each}" for each in FORMULAS]
    assert written(tmp_path / "a.csv", once) == once


def test_a_file_has_the_format_that_its_name_promises(tmp_path):
    for name in ("a.csv.gz", "a.TSV"):
        write_csv(tmp_path / name, "ab", [[1, 2]])
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()) == b"a,b\r\n1,2\r\n"
    assert (tmp_path / "a.TSV").read_bytes() == b"a\tb\r\n1\t2\r\n"
    for name in ("a.xlsx", "a.parquet", "a.json.gz", "a.csv.zip"):
        with pytest.raises(ValueError, match=r"cannot write a \."):
            write_csv(tmp_path / name, "ab", [[1, 2]])


def test_long_names_are_told_apart_wherever_they_differ():
    names = ["x" * at + "Y" + "x" * (80 - at) for at in range(80)] + ["short"]
    short = abbreviated(names, 20)
    assert len(set(short)) == len(names) and max(map(len, short)) < 30 and short[-1] == "short"
