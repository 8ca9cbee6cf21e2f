"""The shape of the course: the square, the core path, the questions and the teacher's pages."""

import re
import runpy
from pathlib import Path

import pytest

TUTORIALS = Path(__file__).parents[2] / "tutorials"
TEACHER = TUTORIALS / "teacher"
LESSONS = sorted((TUTORIALS / "solutions").glob("[0-9][0-9]_*.py"))
QUESTION = r"Question (\d+)\.(\d) \((derive|prove|interpret|find the flaw)\)"
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.stem)
each_lesson_but_the_tour = pytest.mark.parametrize(
    "lesson", LESSONS[1:], ids=lambda path: path.stem
)
GUIDE = (TUTORIALS / "README.md").read_text(encoding="utf-8")
CORE = {0, 1, 2, 3, 5, 6, 7, 9, 10, 12}
SQUARE = """\
# | | a sum | a hidden layer |
# |---|---|---|
# | no prior | MORALS | the paper's LEE |
# | a prior | the additive model | LEE with a prior |
"""


def numbers_in(text):
    return {int(number) for number in re.findall(r"\d+", text)}


def row_in_the_guide(lesson):
    """Its cells: the link, the lessons that it builds on, and the minutes."""
    (row,) = re.findall(rf"^\| \**\[\d.*\({lesson.stem}\.ipynb\).*", GUIDE, re.M)
    return [cell.strip() for cell in row.split("|")[1:4]]


def teachers_page(lesson):
    return (TEACHER / f"lesson_{lesson.name[:2]}.md").read_text(encoding="utf-8")


@each_lesson_but_the_tour
def test_the_teachers_page_answers_the_lessons_questions_in_order(lesson):
    asked = re.findall(rf"^# \*\*{QUESTION}\.\*\*", lesson.read_text(encoding="utf-8"), re.M)
    numbers = [(int(number), int(part)) for number, part, _ in asked]
    assert len(asked) >= 3
    assert numbers == [(int(lesson.name[:2]), part + 1) for part in range(len(asked))]
    assert re.findall(rf"^## {QUESTION}$", teachers_page(lesson), re.M) == asked


@each_lesson_but_the_tour
def test_each_answer_has_four_marks_and_the_open_problem_has_a_note(lesson):
    _, *answers, note = teachers_page(lesson).split("\n## ")
    assert note.startswith("The open problem\n")
    for answer in answers:
        model, marks = answer.split("**Marks.**")
        assert "**Answer.**" in model
        assert sum(map(int, re.findall(r"^- (\d): ", marks, re.M))) == 4, answer


def test_the_teachers_index_links_every_page_and_no_link_is_broken():
    linked = {}
    for page in [*TEACHER.glob("*.md"), TUTORIALS / "notation.md"]:
        linked[page.name] = re.findall(r"\]\(([^)#]+)", page.read_text(encoding="utf-8"))
        assert all((page.parent / target).exists() for target in linked[page.name]), page.name
    assert {page.name for page in TEACHER.glob("*.*")} - set(linked["README.md"]) == {"README.md"}


def test_each_question_of_the_exam_has_twelve_marks_and_so_has_its_answer():
    for name in ("exam.md", "exam_answers.md"):
        _, *questions = (TEACHER / name).read_text(encoding="utf-8").split("\n## ")
        prose = [re.sub(r"\$.*?\$", "", question) for question in questions]
        assert [sum(map(int, re.findall(r"\((\d)\)", each))) for each in prose] == [12] * 6


@each_lesson
def test_the_guide_gives_the_estimated_time_to_a_quarter_of_an_hour(lesson):
    stated = row_in_the_guide(lesson)[2]
    estimated = runpy.run_path(str(TEACHER / "times.py"))["minutes"](lesson)
    assert abs(int(stated) - estimated) <= 15


def test_the_guides_hours_are_the_sums_of_its_minutes():
    minutes = [int(row_in_the_guide(lesson)[2]) for lesson in LESSONS]
    core, whole = map(int, re.findall(r"about (\d+)\s+hours", GUIDE))
    assert core == round(sum(minutes[number] for number in CORE) / 60)
    assert whole == round(sum(minutes) / 60)


@each_lesson
def test_a_lesson_has_its_title_in_the_guide_a_subtitle_and_its_place_in_the_square(lesson):
    source = lesson.read_text(encoding="utf-8")
    title = re.match(r"# %% \[markdown\]\n# # Lesson (.+)\n#\n# \*[^*]+\*\n", source)[1]
    assert f"[{title}]" in row_in_the_guide(lesson)[0]
    opening = source if lesson == LESSONS[0] else source.split("\n# %%")[0]
    assert "**In the square.**" in opening
    assert SQUARE in re.sub(r"\*\*([^*]+) \(this lesson\)\*\*", r"\1", opening)


@each_lesson
def test_a_lesson_builds_on_earlier_ones_and_a_core_lesson_only_on_the_core(lesson):
    number = int(lesson.name[:2])
    link, builds_on, _ = row_in_the_guide(lesson)
    assert all(earlier < number for earlier in numbers_in(builds_on))
    assert link.startswith("**") == (number in CORE)
    assert number not in CORE or numbers_in(builds_on) <= CORE


def test_the_plan_teaches_no_lesson_before_those_that_it_builds_on():
    plan = (TEACHER / "README.md").read_text(encoding="utf-8").split("| Week |")[1].split("\n\n")[0]
    taught = set()
    for week in plan.splitlines()[2:]:
        choices = [numbers_in(choice) for choice in week.split("|")[2].split("; or")]
        for choice in choices:
            for number in choice:
                assert numbers_in(row_in_the_guide(LESSONS[number])[1]) <= taught | choice, number
        taught |= set.intersection(*choices)
    assert taught >= CORE
