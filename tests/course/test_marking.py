"""`minilee mark`, on a class of short notebooks. Each notebook costs a kernel, so they are few."""

import errno
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import time
import venv
from copy import copy
from functools import partial
from importlib.util import find_spec
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from minilee.course.marking.scratch import DiskFull, raise_if_full
from minilee.course.marking.unseen import grade, unseen_cases
from minilee.exercises import check, lesson_11, results, summary
from minilee.exercises.checker import EXERCISES, judge

ROOT = Path(__file__).parents[2]
helpers = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("classroom.py"))))
START, ANSWERS, RIGHT = helpers.START, helpers.ANSWERS, helpers.RIGHT
cell, hand_in, mark = helpers.cell, helpers.hand_in, helpers.mark
OWN = """from minilee.exercises import Exercise
Exercise("twice", 101, lambda rng: [{"x": rng.random()}], lambda x: 2 * x)"""
FIRST = ROOT / "tutorials" / "01_postcodes.ipynb"
FORMULA = '=1+1, "Zoë"'


def teachers_example():
    """The manual's two blocks: the teacher's file, and the student's cell."""
    page = (ROOT / "docs" / "teaching.md").read_text(encoding="utf-8")
    return re.findall(r"```python\n(.*?)```", page, re.S)


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marking") / "class"
    hand_in(
        folder / "right" / "week 1" / "mine (2).ipynb",
        START,
        "from helper import size\nopen('scribble', 'w')",
        "%run more.ipynb",
        cell("count_categories", "(labels): return len(labels)"),
        cell("count_categories", "(labels): return size(set(labels))"),
        "def encode" + ANSWERS["encode"],
        cell("indicator_matrix").replace("\ncheck", "\n1 / 0\ncheck"),
        "exit()",
        "input()",
        cell("look_up", "(C, codes): return rows_of(C, codes)"),
        cell("look_up_unseen"),
    )
    (folder / "right" / "week 1" / "helper.py").write_text("size = len")
    more = folder / "right" / "week 1" / "more.ipynb"
    hand_in(more, "def rows_of(C, codes): return C[codes]", encoding="utf-8")
    (folder / "right" / "week 1" / "numba.py").write_text("raise SystemExit")
    shutil.copy(FIRST, folder / "right")
    hand_in(
        folder / FORMULA / "01_postcodes.ipynb",
        START,
        "from minilee.exercises import Exercise\nfrom minilee.exercises.checker import EXERCISES",
        cell("count_categories", "(labels): return len(labels)"),
        "check('encode', EXERCISES['encode'].solution)",
        cell("indicator_matrix", "(codes, k) return"),
        "Exercise('look_up', 1, lambda rng: [{'C': 0, 'codes': 0}], lambda C, codes: 0)",
        cell("look_up", "(C, codes): return 0"),
        "shown = {str(c): c for c in EXERCISES['look_up_unseen'].practice_cases()}\n"
        + cell(
            "look_up_unseen",
            "(C, codes, default):\n case = shown[str(dict(C=C, codes=codes, default=default))]\n"
            " return np.vstack([C, default])[codes]",
        ),
    )
    hand_in(
        folder / "unlucky" / "01_postcodes.ipynb",
        START,
        cell("count_categories", "(labels): __import__('os')._exit(1)") + "\n" + cell("encode"),
        "while True: print('again')",
        cell("indicator_matrix"),
        cell("look_up", "(C, codes): raise NotImplementedError"),
        cell("look_up_unseen"),
    )
    for student in ("blank", "broken", "007"):
        (folder / student).mkdir()
    shutil.copy(FIRST, folder / "blank")
    (folder / "broken" / "01_postcodes.ipynb").write_text('{"cells": [{"cell_ty')
    hand_in(folder / "007" / ".ipynb_checkpoints" / "01.ipynb", START, cell("encode"))
    (folder / "late.zip").touch()
    files = sorted(folder.rglob("*"))
    result = mark(folder, "--timeout", "4", "--jobs", "2")
    assert result.code == 0 and sorted(folder.rglob("*")) == files
    return result


def test_right_answers_count_whatever_else_happens_in_the_notebook(marked):
    assert marked.of("right") == RIGHT and set(marked.of("right", "mark").values()) == {"1"}


def test_wrong_borrowed_and_hard_coded_answers_earn_nothing(marked):
    assert set(marked.of(f"'{FORMULA}", "mark").values()) == {"0"}
    mistakes = marked.of(f"'{FORMULA}", "mistake")
    assert "You counted the rows" in mistakes["count_categories"]
    assert "library's own" in mistakes["encode"]
    assert "SyntaxError" in mistakes["indicator_matrix"]
    assert "not new ones" in mistakes["look_up_unseen"]


def test_a_crash_or_an_endless_cell_costs_only_its_own_exercise(marked):
    lost = {"count_categories": "not right yet", "look_up": "not attempted yet"}
    assert marked.of("unlucky") == RIGHT | lost


@pytest.mark.parametrize(
    ("student", "verdict"),
    [("blank", "not attempted yet"), ("broken", "not run"), ("007", "not handed in")],
)
def test_students_with_nothing_to_run_have_their_rows_too(marked, student, verdict):
    assert marked.of(student) == dict.fromkeys(ANSWERS, verdict)


def test_the_teacher_gets_a_table_progress_totals_mistakes_and_notes(marked):
    assert list(marked.rows[0])[:4] == ["student", "lesson", "exercise", "verdict"]
    assert len(marked.rows) == 6 * 5 and "marking: 100%" in marked.errors
    for words in ("5 of 5  right", "1  count_categories: You counted", "late.zip", "is damaged"):
        assert words in marked.printed


def test_the_manuals_exercise_is_checked_and_marked(tmp_path):
    teacher, student = teachers_example()
    (tmp_path / "homework.py").write_text(teacher)
    hand_in(tmp_path / "class" / "ada" / "homework.ipynb", student)
    result = mark(tmp_path / "class", "--exercises", str(tmp_path / "homework.py"))
    assert list(result.of("ada").values()) == ["passed"] and "Note" not in result.printed


def test_a_teachers_exercise_joins_the_lesson_of_its_number(monkeypatch):
    ours = list(results(14))
    monkeypatch.setitem(EXERCISES, "twice", None)  # so that it is taken out afterwards
    exec(OWN, {})
    assert list(results(101)) == ["twice"] and list(results(14)) == ours
    exec(OWN.replace("101", "14"), {})
    assert list(results(14)) == [*ours, "twice"]


def test_after_a_restart_the_summary_says_to_run_the_exercises_again(monkeypatch, capsys):
    monkeypatch.setattr("minilee.exercises.checker._verdicts", {})
    for lesson in (2, None):
        summary(lesson)
        assert "have to be run again" in capsys.readouterr().out
    for name in results(2):
        check(name, len)
    summary(2)
    assert capsys.readouterr().out.endswith(f"0 of {len(results(2))} passed\n")


def test_a_teacher_hears_of_an_exercise_with_no_unseen_cases(tmp_path):
    hand_in(tmp_path / "class" / "ada" / "empty.ipynb")
    hand_in(
        tmp_path / "own.ipynb",
        "%matplotlib inline\nfrom minilee.exercises import Exercise",
        "Exercise('twice', 20, lambda rng: [{'x': 1}], lambda x: 2 * x)",
    )
    result = mark(tmp_path / "class", "--exercises", str(tmp_path / "own.ipynb"))
    assert result.of("ada") == {"twice": "not handed in"}
    assert "twice draws no case from rng" in result.printed


@pytest.mark.parametrize(
    ("own", "cause"), [("1 / 0", "ZeroDivisionError"), ("x = 1", "makes no Exercise")]
)
def test_a_faulty_exercises_file_is_named(tmp_path, own, cause):
    hand_in(tmp_path / "class" / "ada" / "empty.ipynb")
    (tmp_path / "own.py").write_text(own)
    result = mark(tmp_path / "class", "--exercises", str(tmp_path / "own.py"))
    assert result.code == 2 and "own.py" in result.errors and cause in result.errors


def test_a_folder_without_students_is_refused(tmp_path):
    hand_in(tmp_path / "class" / "01_postcodes.ipynb")
    result = mark(tmp_path / "class")
    assert result.code == 2 and "for each student" in result.errors and not result.rows


@pytest.mark.skipif(os.name != "posix", reason="names an environment's bin/python")
def test_a_notebook_cannot_uninstall_a_package(tmp_path):
    """The package is a dummy, in an environment that borrows this one's pip."""
    venv.create(tmp_path / "env", symlinks=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "pip.pth").write_text(str(Path(find_spec("pip").origin).parents[1]))
    (packages / "dummy-1.dist-info").mkdir()
    (packages / "dummy-1.dist-info" / "METADATA").write_text("Name: dummy\nVersion: 1\n")
    (packages / "dummy-1.dist-info" / "RECORD").write_text("dummy.py,,\n")
    (packages / "dummy.py").touch()
    uninstall = [str(tmp_path / "env/bin/python"), "-m", "pip", "uninstall", "-qy", "dummy"]
    hand_in(
        tmp_path / "class" / "a" / "01.ipynb",
        f"import sys; sys.executable = {uninstall[0]!r}",
        "%pip uninstall -y dummy",
        f"import pip, subprocess; subprocess.check_call({uninstall})\n{START}",
        cell("encode"),
    )
    assert mark(tmp_path / "class").of("a")["encode"] == "passed"
    assert (packages / "dummy.py").exists()
    subprocess.check_call(uninstall)
    assert not (packages / "dummy.py").exists()


def no_space(*arguments, **options):
    raise OSError(errno.ENOSPC, "Es steht nicht genug Speicherplatz zur Verfügung")


def test_a_full_disk_is_known_by_its_number_and_not_by_its_words():
    on_windows = OSError(errno.EINVAL, "The disk is full")
    on_windows.winerror = 39
    with pytest.raises(DiskFull):
        raise_if_full(on_windows)
    raise_if_full(FileNotFoundError(errno.ENOENT, "not found", os.strerror(errno.ENOSPC)))


@pytest.mark.parametrize(
    "where", ["shutil.copyfile", "tempfile.mkdtemp", "minilee.course.marking.sitting.check_space"]
)
def test_a_full_disk_is_an_error_and_the_old_marks_stay(tmp_path, monkeypatch, where):
    hand_in(tmp_path / "class" / "a" / "01.ipynb", "raise OSError", START, cell("encode"))
    (tmp_path / "class" / "a" / "helper.py").touch()
    (tmp_path / "marks.csv").write_text("old")
    monkeypatch.setattr("minilee.commands.cli.mark.check_outputs", lambda *given: None)
    monkeypatch.setattr(where, no_space)
    result = mark(tmp_path / "class")
    assert result.code == 2 and "no space left" in result.errors and "TMPDIR" in result.errors
    assert (tmp_path / "marks.csv").read_text() == "old"


def test_marks_that_cannot_replace_the_old_file_are_saved_beside_it(tmp_path, monkeypatch):
    def unless_open(draft, path, replace=os.replace):
        if path.name == "marks.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(draft, path)

    (tmp_path / "class" / "a").mkdir(parents=True)
    shutil.copy(FIRST, tmp_path / "class" / "a")
    for name in ("marks.csv", "marks-2.csv"):
        (tmp_path / name).write_text("old")
    monkeypatch.setattr("os.replace", unless_open)
    result = mark(tmp_path / "class", "--gradebook", str(tmp_path / "book.csv"))
    assert result.code == 2 and f"saved in {tmp_path / 'marks-3.csv'}" in result.errors
    written = [(tmp_path / f"{name}.csv").read_text() for name in ("marks-2", "marks-3", "book")]
    assert [len(each.splitlines()) for each in written] == [1, 6, 2]


@pytest.mark.parametrize(
    ("name", "cause"), [("marks.csv", "same file"), ("a.xlsx", ".csv"), ("class", "--gradebook")]
)
def test_a_gradebook_that_could_not_be_kept_is_refused_before_the_work(tmp_path, name, cause):
    hand_in(tmp_path / "class" / "a" / "01.ipynb")
    result = mark(tmp_path / "class", "--gradebook", str(tmp_path / name))
    assert result.code == 2 and cause in result.errors and "marking" not in result.errors


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_leaves_no_kernel_and_no_file(tmp_path):
    pid, out = tmp_path / "pid", tmp_path / "marks.csv"
    stubborn = (
        "import os, pathlib, signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)\n"
        f"pathlib.Path({str(pid)!r}).write_text(str(os.getpid()))\nsum(iter(int, 1))"
    )
    hand_in(tmp_path / "class" / "ada" / "01.ipynb", stubborn, cell("encode"))
    (tmp_path / "temp").mkdir()
    command = subprocess.Popen(
        [sys.executable, "-m", "minilee", "mark", tmp_path / "class", "--out", out],
        env=os.environ | {"TMPDIR": str(tmp_path / "temp")},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while command.poll() is None and not (pid.exists() and pid.read_text()):
        time.sleep(0.1)
    command.send_signal(signal.SIGINT)
    assert command.wait(60) == 130
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)
    assert not out.exists() and not list((tmp_path / "temp").iterdir())


@pytest.mark.parametrize("name", EXERCISES)
def test_an_answer_that_only_knows_the_shown_cases_earns_nothing(name):
    """It is right on the cases that `check` shows, and repeats their results on any other."""
    exercise = EXERCISES[name]
    shown = exercise.practice_cases()
    known = cycle([exercise.outcome(exercise.solution, case) for case in shown])

    def by_heart():
        return next(known)

    def run(answer, *arguments):
        """Results come straight from `by_heart`, so that it can stand for a class too."""
        return by_heart() if answer is by_heart else exercise.run(answer, *arguments)

    asked = copy(exercise)
    asked.run = run
    assert len(unseen_cases(exercise)) == 5 * len(shown)
    assert judge(asked, by_heart)[0] == "passed"
    verdict, mistake, _ = grade(asked, by_heart)
    assert verdict == "not right yet" and "not new ones" in mistake


def test_only_a_students_own_class_earns_the_mark():
    class Renamed(lesson_11.Distance):
        pass

    class Half(lesson_11.Distance):
        def forward(self, x):
            return super().forward(x)

    class Own:
        def forward(self, x):
            self.gap = x[:, 0] - x[:, 1]
            return np.sqrt(np.sum(self.gap**2, axis=1, keepdims=True))

        def backward(self, d_out):
            d = d_out * self.gap / np.linalg.norm(self.gap, axis=1, keepdims=True)
            return np.stack([d, -d], axis=1)

    exercise = EXERCISES["distance_layer"]
    kinds = lesson_11.Distance, partial(lesson_11.Distance), Renamed, Half, Own
    assert {judge(exercise, kind)[0] for kind in kinds} == {"passed"}
    assert [grade(exercise, kind).verdict == "passed" for kind in kinds] == [False] * 4 + [True]
