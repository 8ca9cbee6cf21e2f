"""Who handed in what. Blank notebooks need no kernel, so most of these run none."""

import csv
import io
import random
import re
import runpy
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from minilee.course import notebooks
from minilee.course.marking import exports
from minilee.course.marking.platforms import restore_names
from minilee.course.marking.scratch import files_under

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
    "canvas groups": (
        {
            "team_2_501_9001_01_postcodes.ipynb": ONE,
            "team_2_501_9002_12_notes.txt": b"",
            "team_3_LATE_502_9003_01_postcodes.ipynb": ONE,
            "team_41_50300_9004_two.ipynb": TWO,
            "aa_11_9005_12_your_own_lee.ipynb": ONE,
            "bb_12_9006_2026_work.ipynb": ONE,
            "bb_12_9007_mine.py": b"",
            "cc_51234_9008_20231234_work.ipynb": ONE,
        },
        {("team_2", "501"): {1}, ("team_3", "502"): {1}, ("team_41", "50300"): {2}}
        | {("aa", "11"): {1}, ("bb", "12"): {1}, ("cc", "51234"): {1}},
    ),
    "canvas anonymous": (
        {
            "anon_3kTqW_901_01_postcodes.ipynb": ONE,
            "anon_3kTqW_902_12_02.ipynb": TWO,
            "LATE_anon_77219_903_01_postcodes.ipynb": ONE,
            "anon_Zx9Ab_text.html": b"",
        },
        {("anon_3kTqW", ""): {1, 2}, ("anon_77219", ""): {1}, ("anon_Zx9Ab", ""): set()},
    ),
    "moodle": (
        {
            "Zoë A_11_assignsubmission_file/01.ipynb": ONE,
            "Zoë A_11_assignsubmission_onlinetext/onlinetext.html": b"",
            "B_2_B_12_assignsubmission_file_/week/02.ipynb": TWO,
            "C C_13_assignsubmission_file_02.ipynb": TWO,
            ". Dewi_14_assignsubmission_file/01.ipynb": ONE,
        },
        {("Zoë A", "11"): {1}, ("B_2_B", "12"): {2}, ("C C", "13"): {2}, (". Dewi", "14"): {1}},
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
    late = {"canvas": ["b_b"], "canvas groups": ["team_3"], "canvas anonymous": ["anon_77219"]}
    assert re.findall(r"late, and marked like the rest: (.*)\.", result.printed) == late.get(
        platform, []
    )


def test_the_gradebook_says_what_its_ids_are(tmp_path):
    """Canvas's importer wants Student, ID and Section first, and at least one more column."""
    books = {name: mark(tmp_path / name, files) for name, (files, _) in EXPORTS.items()}
    for name in ("canvas", "canvas groups", "canvas anonymous"):
        assert books[name].book[0][:4] == ["Student", "ID", "Section", "lesson 1"]
        assert ("cannot match" in books[name].printed) == (name == "canvas anonymous")
    assert books["moodle"].book[0][:2] == ["student", "participant number"]
    assert "are not user ids" in " ".join(books["moodle"].printed.split())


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


@pytest.mark.parametrize("as_zip", [False, True])
@pytest.mark.parametrize("others", [{}, {"Bo/01.ipynb": ONE}], ids=["alone", "with Bo"])
@pytest.mark.parametrize(
    "names",
    [
        ("01_postcodes_15_10_2026.ipynb", "02_category_means_22_10_2026.ipynb"),
        ("one_2026_10_15_final.ipynb", "two_2026_10_22_final.ipynb"),
        ("one_15_10_26.ipynb", "two_22_10_26.ipynb"),
        ("01_postcodes_20261015_1430_v2.ipynb", "02_category_means_20261022_0900_v2.ipynb"),
        (".one.ipynb", ".work/two.ipynb"),
    ],
)
def test_what_a_student_calls_her_files_does_not_matter(tmp_path, names, others, as_zip):
    files = {f"Ann/{names[0]}": ONE, f"Ann/{names[1]}": TWO} | others
    expected = {("Ann", ""): {1, 2}} | ({("Bo", ""): {1}} if others else {})
    assert mark(tmp_path, files, as_zip).lessons == expected


@pytest.mark.parametrize("as_zip", [False, True])
def test_a_dot_or_an_environment_hides_no_student(tmp_path, as_zip):
    files = {
        ".ann/1.ipynb": ONE,
        "bo/pyvenv.cfg": b"",
        "bo/1.ipynb": ONE,
        "bo/Scripts/2.ipynb": TWO,
        "cy/1.ipynb": ONE,
        "cy/.venv/lib/python3.12/site-packages/example/2.ipynb": TWO,
        "di/.ipynb_checkpoints/1.ipynb": ONE,
        ".vscode/settings.json": b"",
    }
    result = mark(tmp_path, files, as_zip)
    assert result.lessons == {(".ann", ""): {1}, ("bo", ""): {1, 2}, ("cy", ""): {1}} | {
        ("di", ""): set()
    }
    assert "di: there is no notebook" in result.printed and ".vscode is in no" in result.printed


@pytest.mark.parametrize("suffix", ["zip", "ipynb"])
def test_names_that_may_be_one_student_or_two_are_refused(tmp_path, suffix):
    work = zipped({"1.ipynb": ONE}) if suffix == "zip" else ONE
    result = mark(tmp_path, {f"hw_1_{each}.{suffix}": work for each in ("20231_ann", "20232_bo")})
    assert result.code == 2 and "Make a folder for each student" in result.errors
    assert f"hw_1_20231_ann.{suffix} and hw_1_20232_bo.{suffix}" in result.errors


PEOPLE = ["ann", "Bo Li", ".cy", "team_2", "hw_1_2", "01", "Zoë", "anon", "lib", "x_LATE", "._"]
STEMS = ["01_postcodes", "12_lee", "a_15_10_2026", "hw_1_2_x", "lab_3_400_y", ".w", "mine-1", "a b"]
FOLDERS = ["", "", "", "week 1/", ".old/", "env/", "w_1_2_3/", "bin/"]


def random_export(rng, layouts):
    """The files by name, and the person behind each. A file's content is its own number."""
    files = {}
    authors = {}
    for id, person in enumerate(rng.sample(PEOPLE, rng.randint(2, 5)), start=500):
        layout = rng.choice(layouts)
        own = {}
        for stem in rng.sample(STEMS, rng.randint(1, 3)):
            number = 9000 + len(authors)
            authors[number] = person
            suffix = rng.choice([".ipynb", ".ipynb", ".py"]) if own else ".ipynb"
            own[stem + suffix] = number
        nested = {rng.choice(FOLDERS) + name: b"%d" % number for name, number in own.items()}
        if rng.random() < 0.3:
            nested["pyvenv.cfg"] = b""
        if person == "._":  # macOS has that name, so only Moodle can give it to a person
            person = "._" if layout.startswith("moodle") else "dot"
        in_canvas = re.sub(r"_(\d+)_", r"\1", re.sub(r"\W", "", person.lower()))
        late = rng.choice(["", "LATE_"])
        prefixes = {
            "moodle flat": f"{person}_{id}_assignsubmission_file_",
            "canvas": f"{in_canvas}_{late}{id}_{{number}}_",
            "anonymous": f"{late}anon_{id}Ab_{{number}}_",
            "loose": f"{person}-",
        }
        if layout == "zip":
            files[f"{person}.zip"] = zipped(nested)
        elif layout in prefixes:
            for name, number in own.items():
                files[prefixes[layout].format(number=number) + name] = b"%d" % number
        else:
            folder = f"{person}_{id}_assignsubmission_file" if layout == "moodle" else person
            files |= {f"{folder}/{name}": content for name, content in nested.items()}
    return files, authors


LAYOUTS = ["folder", "zip", "moodle", "moodle flat", "canvas", "anonymous"]


@pytest.mark.parametrize("layouts", [*([each] for each in LAYOUTS), [*LAYOUTS, "loose"]], ids=str)
def test_each_file_belongs_to_exactly_one_student_or_is_named_in_a_note(tmp_path, layouts):
    """And unless layouts are mixed, the students are exactly the people."""
    for seed in range(25):
        rng = random.Random(seed)
        files, authors = random_export(rng, layouts)
        given = tmp_path / str(seed) / "class"
        scratch = given.with_name("scratch")
        scratch.mkdir(parents=True)
        if rng.random() < 0.5:
            wrapper = rng.choice(["", "submissions/"]) if layouts != ["zip"] else ""
            given.write_bytes(zipped({wrapper + name: data for name, data in files.items()}))
        else:
            for name, data in files.items():
                (given / name).parent.mkdir(parents=True, exist_ok=True)
                (given / name).write_bytes(data)
        export = exports.Export(given, scratch)

        owners = {number: [] for number in authors}
        for student in export.students:
            for folder in student.folders:
                for path in files_under(folder, ".ipynb", ".py"):
                    owners[int(path.read_bytes())].append(student.name)
        for number, found in owners.items():
            (name,) = (n for n, data in files.items() if number in numbers_in(n, data))
            is_noted = any(name.split("/")[0] in note for note in export.notes)
            assert len(found) == 1 or (not found and is_noted), (seed, name, found)
        if len(layouts) == 1:
            pairs = {(authors[number], *found) for number, found in owners.items()}
            assert len(pairs) == len(set(authors.values())) == len(export.students), (seed, files)
            assert len({student for _, student in pairs}) == len(pairs), (seed, files)


def numbers_in(name, data):
    if not name.endswith(".zip"):
        return [int(data or 0)]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return [int(archive.read(each) or 0) for each in archive.namelist()]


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
    files |= {"aa_11_2_helper-1.py": b"size = len", "bb_12_3_two.ipynb": TWO}  # a second upload
    assert mark(tmp_path, files, as_zip=True).book == [
        ["Student", "ID", "Section", "lesson 1", "lesson 2", "total"],
        ["aa", "11", "", "2", "0", "2"],
        ["bb", "12", "", "0", "0", "0"],
    ]


def test_a_file_that_canvas_renamed_gets_its_name_back_and_replaces_none(tmp_path):
    code = "0a1b2c3d-0000-4000-8000-0123456789ab"
    for name in ("a-1.py", "a-2.py", "b-3.csv.gz", f"c-{code}.py", "d-1.py", "d.py", "e-x.py"):
        (tmp_path / name).write_text(name)
    restore_names(list(tmp_path.iterdir()))
    restored = {path.name: path.read_text() for path in tmp_path.iterdir() if "-" not in path.name}
    assert restored == {"a.py": "a-2.py", "b.csv.gz": "b-3.csv.gz", "c.py": f"c-{code}.py"} | {
        "d.py": "d.py"
    }
