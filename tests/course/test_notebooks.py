"""Each lesson ends with a cell tagged "solution" that asserts the numbers in its prose."""

import re
import runpy
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest

from minilee.exercises.checker import EXERCISES

build = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "tutorials" / "build.py")))
each_lesson = pytest.mark.parametrize("lesson", build.lessons(), ids=lambda path: path.stem)


@pytest.fixture(scope="module")
def compiled():
    build.compile_kernels()


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def verdicts(notebook):
    """Each exercise's verdicts, in the order in which they were printed."""
    printed, found = "".join(output.get("text", "") for output in outputs(notebook)), {}
    pattern = r"^(\w+): (passed|not attempted yet|not right yet)\.$"
    for name, verdict in re.findall(pattern, printed, re.M):
        found.setdefault(name, []).append(verdict)
    return found


def last_verdicts(notebook):
    return {name: each[-1] for name, each in verdicts(notebook).items()}


def exercises_of(lesson):
    return [name for name, each in EXERCISES.items() if each.lesson == int(lesson.name[:2])]


def committed(lesson):
    return nbformat.read(build.student_path(lesson), as_version=4)


def test_every_lesson_has_its_notebook_and_they_are_under_8_mb():
    notebooks = sorted(build.HERE.glob("*.ipynb"))
    assert notebooks == [build.student_path(lesson) for lesson in build.lessons()]
    assert [int(path.name[:2]) for path in notebooks] == list(range(18))
    assert sum(path.stat().st_size for path in notebooks) < 8e6


def blank_then_wrong(lesson):
    """Each exercise untouched, and then with an answer that notes its call and raises.

    No other cell may call that answer, even in a `try`: another wrong one would never return.
    """
    code = nbformat.v4.new_code_cell
    cells = [code("CALLED = []\ndef wrong_answer(): CALLED.append(1); return IndexError('wrong')")]
    for cell in committed(lesson).cells:
        cells.append(cell)
        if "raise NotImplementedError" in cell.source:
            wrong = cell.source.replace("raise NotImplementedError", "raise wrong_answer()")
            cells += [code("assert not CALLED"), code(wrong), code("CALLED.clear()")]
    return [*cells, code("assert not CALLED")]


def changed_by_solving(cells):
    """The answers, the cells that ask if one has passed, and the teacher's. With a kit, all."""
    if any("Kit()" in cell.source for cell in cells):
        return cells
    asks = re.compile(r"# BEGIN ANSWER|results\(\)").search
    return [c for c in cells if asks(c.source) or "solution" in c.metadata.get("tags", [])]


@pytest.mark.slow
@each_lesson
def test_no_wrong_answer_stops_a_lesson_and_its_solution_and_claims_hold(lesson, compiled):
    """A student runs it all with blank and wrong answers, and then goes back and solves it."""
    notebook = build.solution_notebook(lesson)
    claims = notebook.cells[-1]
    assert "solution" in claims.metadata["tags"] and "assert " in claims.source
    notebook.cells = [*blank_then_wrong(lesson), *changed_by_solving(notebook.cells)]
    found = {name: each[-3:] for name, each in verdicts(build.run(notebook)).items()}
    in_turn = ["not attempted yet", "not right yet", "passed"]
    assert found == dict.fromkeys(exercises_of(lesson), in_turn)


@each_lesson
def test_the_kept_outputs_are_those_of_an_untouched_notebook(lesson):
    blank = dict.fromkeys(exercises_of(lesson), "not attempted yet")
    assert last_verdicts(committed(lesson)) == blank


@each_lesson
def test_the_notebook_has_not_drifted_from_its_source(lesson):
    def cells(notebook):
        return [(cell.cell_type, cell.source) for cell in notebook.cells]

    assert cells(committed(lesson)) == cells(build.student_notebook(lesson)), (
        "run tutorials/build.py"
    )


@each_lesson
def test_no_answer_leaks(lesson):
    def squeezed(text):
        return re.sub(r"\s+", "", text)

    shown = squeezed("".join(cell.source for cell in committed(lesson).cells))
    answers = [body for _, body in build.ANSWER.findall(lesson.read_text(encoding="utf-8"))]
    assert len(answers) >= len(exercises_of(lesson)) and "ANSWER" not in shown
    assert [answer for answer in answers if squeezed(answer) in shown] == []


@each_lesson
def test_the_kept_outputs_have_pictures_and_no_noise(lesson):
    kept = outputs(committed(lesson))
    assert any("image/png" in output.get("data", {}) for output in kept)
    assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in kept)
    text = "".join(o.get("text", "") + o.get("data", {}).get("text/plain", "") for o in kept)
    assert not re.findall(r"0x[0-9a-f]{6}|(?<![\w)])/\w+/\w+|\d ?(?:ms|µs|seconds)\b", text)


@each_lesson
def test_a_lesson_ends_with_two_or_three_things_to_read(lesson):
    prose = "\n".join(c.source for c in committed(lesson).cells if c.cell_type == "markdown")
    heading, *items = prose.rpartition("\n## ")[2].split("\n- ")
    assert heading.strip() == "Read next" and len(items) in (2, 3)
    assert all(re.match(r"[^*]+ \(\d{4}\),\s+\*[^*]+\*", item) for item in items)


@each_lesson
def test_only_code_or_an_exercise_follows_a_predict_prompt(lesson):
    for cell, following in pairwise(committed(lesson).cells):
        for prompt in re.finditer(r"\*\*Predict\.\*\*", cell.source):
            rest = cell.source[prompt.end() :].partition("\n\n")[2]
            assert following.cell_type == "code", cell.source[prompt.start() :]
            assert not rest or rest.startswith("### Exercise"), rest


def test_sliders_are_small_and_fetch_nothing():
    pages = [
        (lesson, output["data"]["text/html"])
        for lesson in build.lessons()
        for output in outputs(committed(lesson))
        if 'type="range"' in output.get("data", {}).get("text/html", "")
    ]
    assert len({lesson for lesson, _ in pages}) >= 3
    assert all(len(page) < 1e6 and "://" not in page for _, page in pages)


@each_lesson
def test_no_cell_is_longer_than_a_screen(lesson):
    for cell in committed(lesson).cells:
        assert len(cell.source.splitlines()) <= 40, cell.source[:80]
