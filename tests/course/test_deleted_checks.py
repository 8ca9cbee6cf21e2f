"""A right answer earns its mark, though the student deleted its `check`."""

import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from minilee.course.marking.answers import checks_in, deleted_checks, exercises_of
from minilee.course.notebooks import code_cells, lessons
from minilee.exercises.checker import EXERCISES

helpers = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("classroom.py"))))
cell, hand_in, mark = helpers.cell, helpers.hand_in, helpers.mark
SOLUTIONS = Path(__file__).parents[2] / "tutorials" / "solutions"


def without_check(source):
    return re.sub(r'^check\("\w+", (?!first_attempt)\w+\)$', "", source, flags=re.MULTILINE)


@pytest.mark.parametrize("lesson", lessons(), ids=lambda path: path.stem)
def test_every_answer_of_the_course_is_found_where_its_check_was(lesson):
    cells = code_cells(lesson)
    names = [name for name, each in EXERCISES.items() if each.lesson == int(lesson.name[:2])]
    bare = list(map(without_check, cells))
    assert exercises_of(lesson, bare) == names
    assert deleted_checks(cells, names) == {} and deleted_checks(bare, names) == checks_in(cells)


def test_classes_other_names_demonstrations_and_kits(tmp_path):
    """Lesson 12's first four exercises as they are solved, and lesson 1's in odd ways."""
    solved = re.split(r"^# %%.*", (SOLUTIONS / "12_your_own_lee.py").read_text("utf-8"), flags=re.M)
    pieces = [
        each
        for each in solved
        if re.search(r"^class (Parameter|Embedding|Dense|ELU|SSE)", each, re.M)
    ]
    pieces[-1] = pieces[-1].replace("\ncheck(", "\n# check(")
    kit = "from minilee.exercises.lesson_12 import Kit\nkit = Kit()"
    hand_in(tmp_path / "class/a/12_mine.ipynb", helpers.START, kit, *map(without_check, pieces))
    hand_in(
        tmp_path / "class/a/mine.ipynb",
        helpers.START,
        "def first_attempt(labels): return len(labels)\ncheck('count_categories', first_attempt)",
        without_check(cell("count_categories")),
        without_check(cell("encode", "(vocabulary, labels): return later(vocabulary, labels)")),
        "def later" + helpers.ANSWERS["encode"],
        "indicator_matrix = lambda codes, k: np.eye(k)[codes]",
        "indicator_matrix = None",
        "check('look_up', lambda C, codes: C[codes])",
        without_check(cell("look_up", "(C, codes): raise NotImplementedError")),
        without_check(cell("look_up_unseen", "(C, codes, default): return C[codes]")),
    )
    result = mark(tmp_path / "class", "--jobs", "2")
    assert "a: found no `check` and no answer for own_network, " in result.printed
    marks = result.of("a")
    assert marks.pop("look_up_unseen") == "not right yet"
    assert [name for name in marks if marks[name] == "passed"] == [
        *("count_categories", "encode", "indicator_matrix", "look_up"),
        *("own_embedding", "own_dense", "own_elu", "own_sse"),
    ]
