import numpy as np
import pytest

from minilee import exercises
from minilee.exercises.checker import EXERCISES, judge

MISTAKES = [
    pytest.param(exercise, hint, id=f"{name}-{i}")
    for name, exercise in EXERCISES.items()
    for i, hint in enumerate(exercise.mistakes)
]


def test_there_are_25_exercises_and_each_knows_a_mistake():
    assert len(EXERCISES) >= 25 and all(each.mistakes for each in EXERCISES.values())
    assert {each.lesson for each in EXERCISES.values()} == set(range(1, 12))


@pytest.mark.parametrize(("exercise", "hint"), MISTAKES)
def test_each_known_mistake_gets_its_own_hint(exercise, hint):
    status, message = judge(exercise, exercise.mistakes[hint])
    assert status == "not right yet"
    assert message.partition("Hint: ")[2].split() == hint.split()


@pytest.mark.parametrize("name", EXERCISES)
@pytest.mark.parametrize("nonsense", [None, "text", 12.345, np.full((2, 7), np.nan)], ids=str)
def test_nonsense_fails_without_a_guess(name, nonsense):
    status, message = judge(EXERCISES[name], lambda *arguments: nonsense)
    assert status == "not right yet" and "Hint" not in message


def test_a_wrong_answer_is_shown_the_smallest_failing_case(capsys):
    exercises.check("look_up", lambda C, codes: C[codes] + 0.5)
    printed = capsys.readouterr().out
    assert "codes = [1, 0, 1]" in printed and "largest difference is 0.5" in printed


def test_an_exception_is_shown_with_the_students_line(capsys):
    def look_up(C, codes):
        return np.reshape(C, (7, 7))

    exercises.check("look_up", look_up)
    printed = capsys.readouterr().out
    assert "ValueError" in printed and "return np.reshape(C, (7, 7))" in printed


def test_the_summary_keeps_the_latest_verdict(capsys):
    def stub(C, codes):
        raise NotImplementedError

    for answer, status in ((lambda C, c: [C[h] for h in c], "passed"), (stub, "not attempted yet")):
        exercises.check("look_up", answer)
        exercises.summary()
        lines = [line for line in capsys.readouterr().out.splitlines() if "look_up" in line]
        assert lines[0] == f"look_up: {status}." and lines[1].endswith(status)
