"""Who handed in what. Blank notebooks need no kernel, so most of these run none."""

import csv
import io
import runpy
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from minilee.course import notebooks
from minilee.course.marking import exports

helpers = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("classroom.py"))))
ONE, TWO = (path.read_bytes() for path in notebooks.lessons() if path.name[:2] in ("01", "02"))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def mark(tmp_path, files, as_zip=False):
    """The result, with the gradebook and the lessons that each student handed in."""
    given = {"class.zip": zipped(files)} if as_zip else {f"class/{n}": files[n] for n in files}
    for name, data in given.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    before, book = set(tmp_path.rglob("*")), tmp_path / "book.csv"
    result = helpers.mark(tmp_path / ("class.zip" if as_zip else "class"), "--gradebook", str(book))
    assert set(tmp_path.rglob("*")) - before <= {book, tmp_path / "marks.csv"}
    if book.exists():
        result.book = list(csv.reader(book.read_text("utf-8-sig").splitlines()))
        result.lessons = {(name, id): set() for name, id, *_ in result.book[1:]}
        for key, lessons in result.lessons.items():
            theirs = [row for row in result.rows if row["student"] == key[0]]
            lessons.update(int(r["lesson"]) for r in theirs if r["verdict"] != "not handed in")
    return result


EXPORTS = {
    "canvas": (
        {
            "aa_11_901_01_postcodes.ipynb": ONE,
            "aa_11_902_02_category_means-1.ipynb": TWO,
            "b_b_LATE_12_903_01_postcodes.ipynb": ONE,
            "cc_13_904_work.zip": zipped({"work/two.ipynb": TWO}),
            "cc_14_905_1_2_3.ipynb": ONE,
            "dd_15_text.html": b"",
        },
        {("aa", "11"): {1, 2}, ("b_b", "12"): {1}, ("cc (13)", "13"): {2}, ("cc (14)", "14"): {1}}
        | {("dd", "15"): set()},
    ),
    "moodle": (
        {
            "Zoë A_11_assignsubmission_file/01.ipynb": ONE,
            "Zoë A_11_assignsubmission_onlinetext/onlinetext.html": b"",
            "B_2_B_12_assignsubmission_file_/week/02.ipynb": TWO,
            "C C_13_assignsubmission_file_02.ipynb": TWO,
        },
        {("Zoë A", "11"): {1}, ("B_2_B", "12"): {2}, ("C C", "13"): {2}},
    ),
    "anonymous": (
        {f"Participant_{id}_assignsubmission_file/01.ipynb": ONE for id in (7, 8)},
        {("Participant (7)", "7"): {1}, ("Participant (8)", "8"): {1}},
    ),
}


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize("wrapper", ["", "submissions/", "term/week 1/"])
@pytest.mark.parametrize("platform", EXPORTS)
def test_an_export_gives_one_student_for_each_person(tmp_path, platform, wrapper, as_zip):
    files, students = EXPORTS[platform]
    files = {wrapper + name: data for name, data in files.items()} | {"__MACOSX/._a.ipynb": b""}
    result = mark(tmp_path, files, as_zip)
    assert result.code == 0 and result.lessons == students
    assert ("late, and marked like the rest: b_b" in result.printed) == (platform == "canvas")


def test_two_exports_side_by_side_are_one_class(tmp_path):
    files = {
        f"{w}/{n}_{i}_9_a.ipynb": each
        for w, each in (("w1", ONE), ("w2", TWO))
        for n, i in ("a1", "b2")
    }
    assert mark(tmp_path, files).lessons == {("a", "1"): {1, 2}, ("b", "2"): {1, 2}}


@pytest.mark.parametrize(
    ("files", "as_zip"),
    [
        ({"a/hw_1_2_x.ipynb": ONE, "a/hw_2_3_x.ipynb": TWO, "b/01.ipynb": ONE}, False),
        ({"a/1/x.ipynb": ONE, "a/2/x.ipynb": TWO, "b/x.ipynb": ONE, "data_1_2_x.csv": b""}, True),
        ({"class/a/1.ipynb": ONE, "class/a/2.ipynb": TWO, "class/b/1.ipynb": ONE}, True),
        ({"a\\1.ipynb": ONE, "a\\2.ipynb": TWO, "b\\1.ipynb": ONE}, True),
        ({"a.zip": zipped({"1.ipynb": ONE, "2.ipynb": TWO}), "b.zip": zipped({"1.ipynb": ONE})}, 0),
        (
            {
                "a/1.ipynb": ONE,
                "a/z.ZIP": zipped({"y.zip": zipped({"2.ipynb": TWO})}),
                "b/1.ipynb": ONE,
            },
            0,
        ),
    ],
)
def test_a_folder_or_a_zip_for_each_student(tmp_path, files, as_zip):
    assert mark(tmp_path, files, as_zip).lessons == {("a", ""): {1, 2}, ("b", ""): {1}}


def test_a_class_that_is_taken_for_one_student_is_pointed_out(tmp_path):
    damaged = {f"group/{name}/01_postcodes.ipynb": b"" for name in "abc"}
    assert "group: of several notebooks (3 for lesson 1)" in mark(tmp_path, damaged).printed


def test_a_name_that_macos_zipped_keeps_its_accents(tmp_path):
    content = zipped({"ZoXX/1.ipynb": ONE}).replace(b"ZoXX", "Zoë".encode())
    (tmp_path / "class.zip").write_bytes(content)
    assert helpers.mark(tmp_path / "class.zip").of("Zoë")


def with_password(content):
    at = content.rindex(b"PK\x01\x02") + 8
    return content[:at] + b"\x01" + content[at + 1 :]


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth > 1 else {"1.ipynb": ONE})


@pytest.mark.parametrize(
    ("name", "content", "note"),
    [
        ("01.pdf", b"", "there is no notebook (.ipynb), only 01.pdf"),
        ("work.rar", b"", "only work.rar"),
        (".ipynb_checkpoints/01.ipynb", ONE, "there is no notebook"),
        ("mine.ipynb", b'{"cells": []}', "mine.ipynb checks no known exercise"),
        ("w.zip", zipped({"01.py": b""}), "there is no notebook"),
        ("w.zip", zipped({"1.ipynb": ONE})[:-30], "w.zip was not unpacked: it is damaged"),
        ("w.zip", with_password(zipped({"1.ipynb": ONE})), "needs a password"),
        ("w.zip", zipped({"big": bytes(3_000_000)}), "it holds 3 MB, and the limit is 2"),
        ("w.zip", zipped({f"{i}": b"" for i in range(11)}), "11 files, and the limit is 10"),
        (
            "w.zip",
            zipped({f"{i}.zip": zipped({"a": bytes(1_500_000)}) for i in (1, 2)}),
            "2.zip was",
        ),
        ("w.zip", zipped({"a/" * 30 + "1.ipynb": ONE}), "deeper than the limit"),
        ("w.zip", zipped({"a": b"", "a/1.ipynb": ONE}), "w.zip was not unpacked"),
        ("w.zip", zipped({"a": b""}, zipfile.ZIP_BZIP2), "unusual method"),
        ("w.zip", nested(4), "inside 3 other zips"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_no_zero_is_silent(tmp_path, monkeypatch, name, content, note):
    monkeypatch.setattr(exports, "STUDENT_LIMITS", (2, 10))
    result = mark(tmp_path, {"a/1.ipynb": ONE, f"b/{name}": content})
    assert result.lessons == {("a", ""): {1}, ("b", ""): set()}
    assert any(line.startswith("Note: b: ") and note in line for line in result.printed.split("\n"))


def test_an_export_that_cannot_be_read_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(exports, "EXPORT_LIMITS", (2, 1))
    assert "no such folder or zip" in helpers.mark(tmp_path / "class.zip").errors
    assert "the limit is 1" in mark(tmp_path, {"a/1.ipynb": ONE, "b/1.ipynb": ONE}, True).errors
    (tmp_path / "class.zip").write_text("text")
    assert "is not a zip file" in helpers.mark(tmp_path / "class.zip").errors


def test_nothing_is_unpacked_outside_the_temporary_folder(tmp_path):
    scratch, link = tmp_path / "one" / "scratch", zipfile.ZipInfo("a/link")
    scratch.mkdir(parents=True)
    link.external_attr = 0o120777 << 16
    files = {"../../up.txt": "", "a/../../../up.txt": "", f"{tmp_path}/absolute.txt": ""}
    (tmp_path / "class.zip").write_bytes(zipped(files | {link: str(tmp_path), "a/link/in.txt": ""}))
    exports.Export(tmp_path / "class.zip", scratch)
    written = list(tmp_path.rglob("*.txt"))
    assert len(written) == 4 and all(scratch in path.resolve().parents for path in written)


def test_the_gradebook_adds_up_a_canvas_zip_whose_notebook_imports_its_helper(tmp_path):
    answer = helpers.cell("count_categories", "(labels): return size(set(labels))")
    cells = helpers.START, "from helper import size", answer, helpers.cell("encode")
    helpers.hand_in(tmp_path / "mine.ipynb", *cells)
    files = {"aa_11_1_mine.ipynb": (tmp_path / "mine.ipynb").read_bytes()}
    files |= {"aa_11_2_helper.py": b"size = len", "bb_12_3_two.ipynb": TWO}
    assert mark(tmp_path, files, as_zip=True).book == [
        ["student", "id", "lesson 1", "lesson 2", "total"],
        ["aa", "11", "2", "0", "2"],
        ["bb", "12", "0", "0", "0"],
    ]
