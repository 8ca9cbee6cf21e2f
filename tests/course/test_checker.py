import _thread
import copy
import dataclasses
import signal
import sys
import threading
import time
from pathlib import Path

import numba
import numpy as np
import pytest

from minilee import exercises
from minilee.course import notebooks
from minilee.exercises import Exercise
from minilee.exercises.checker import EXERCISES, judge

MISTAKES = [
    pytest.param(exercise, hint, id=f"{name}-{i}")
    for name, exercise in EXERCISES.items()
    for i, hint in enumerate(exercise.mistakes)
]


@pytest.fixture(autouse=True)
def registry_restored():
    before = dict(EXERCISES)
    yield
    EXERCISES.clear()
    EXERCISES.update(before)


def test_every_lesson_has_exercises_and_each_knows_a_mistake():
    assert all(each.mistakes for each in EXERCISES.values())
    numbers = {int(path.name[:2]) for path in notebooks.lessons()} - {0}  # 0 is the tour
    assert {each.lesson for each in EXERCISES.values()} == numbers


def test_no_lesson_replaces_anothers_exercise():
    files = Path(exercises.__file__).parent.rglob("*.py")
    made = sum(path.read_text(encoding="utf-8").count("\nExercise(") for path in files)
    assert made == len(EXERCISES)


@pytest.mark.parametrize("name", EXERCISES)
def test_each_solution_passes(name):
    assert judge(EXERCISES[name], EXERCISES[name].solution) == ("passed", "")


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
        assert exercises.results()["look_up"] == exercises.results(1)["look_up"] == status
    assert "look_up" not in exercises.results(2)


class Unprintable(BaseException):
    def __str__(self):
        raise RuntimeError


def raising(error):
    def answer(*arguments):
        raise error

    return answer


def recurring(*arguments):
    return recurring(*arguments)


@pytest.mark.parametrize("name", ["count_lee", "look_up", "dense_backward", "factor_block"])
@pytest.mark.parametrize(
    "answer",
    [
        lambda *_: sys.exit(),
        *map(raising, (KeyboardInterrupt, GeneratorExit, MemoryError, Unprintable)),
        recurring,
        lambda *_: 10**400,
        lambda *_: [10**5000, 1],
        lambda *_: Unprintable(),
        lambda *_: tuple(range(100_000)),
        lambda *_: [[1, 2], [3]],
        lambda *_: iter(int, 1),
        lambda *_: {"a": 1},
    ],
)
def test_whatever_an_answer_raises_or_returns_is_a_wrong_answer_in_a_few_lines(name, answer):
    status, message = judge(EXERCISES[name], answer)
    assert status == "not right yet" and len(message) < 2000


def spinning(out, codes, d_X):
    while len(codes):
        pass


def stubborn(*arguments):
    while True:
        try:  # noqa: SIM105
            len(arguments)
        except BaseException:
            pass


def hasty(name):
    return dataclasses.replace(EXERCISES[name], seconds=0.2)


def threads_end(before):
    for thread in set(threading.enumerate()) - before:
        thread.join(20)
    return set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    "answer", [spinning, stubborn, numba.njit(spinning), lambda *_: time.sleep(2)]
)
def test_an_endless_answer_is_stopped_and_told_so(answer):
    before = set(threading.enumerate())
    status, message = judge(hasty("scatter_loop"), answer)
    assert status == "not right yet" and "still running after 0.2 seconds" in message
    assert ", line " in message and threads_end(before)


def test_ctrl_c_ends_the_check_and_the_answer():
    def interrupted(*arguments):
        _thread.interrupt_main()
        spinning(*arguments)

    before, handler = set(threading.enumerate()), signal.getsignal(signal.SIGINT)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    with pytest.raises(KeyboardInterrupt):
        exercises.check("scatter_loop", interrupted)
    signal.signal(signal.SIGINT, handler)
    assert threads_end(before)


def test_a_slow_import_is_not_an_endless_loop(tmp_path, monkeypatch):
    (tmp_path / "slow_library.py").write_text("import time; time.sleep(0.5)")
    monkeypatch.syspath_prepend(tmp_path)
    assert judge(hasty("look_up"), lambda C, h: __import__("slow_library") and C[h])[0] == "passed"


def test_a_compiled_answer_cannot_write_past_its_array():
    @numba.njit
    def scatter_loop(out, codes, d_X):
        out[10**9, 0] = 1

    assert "IndexError" in judge(EXERCISES["scatter_loop"], scatter_loop)[1]


def and_then(name, meddle):
    def answer(*arguments):
        result = copy.deepcopy(EXERCISES[name].solution(*copy.deepcopy(arguments)))
        meddle(*arguments)
        return result

    return answer


@pytest.mark.parametrize(
    ("name", "meddle", "argument"),
    [
        ("look_up", lambda C, codes: C.fill(0), "C"),
        ("look_up_unseen", lambda C, codes, default: codes.clip(0, out=codes), "codes"),
        ("count_categories", list.sort, "labels"),
        ("encode", lambda vocabulary, labels: vocabulary.append("Oslo"), "vocabulary"),
        ("morals_sweep", lambda codes, y, effects: effects[1].fill(7), "effects"),
        ("one_hot_twin", lambda tables, W: tables[0].fill(7), "tables"),
        ("sse_backward", lambda out, y: y.resize(len(y), 1, refcheck=False), "y"),
    ],
)
def test_changing_an_argument_is_named(name, meddle, argument):
    status, message = judge(EXERCISES[name], and_then(name, meddle))
    assert status == "not right yet" and f"you changed `{argument}`" in message


def test_only_the_argument_that_was_asked_for_may_change():
    def scatter(out, codes, d_X):
        np.add.at(out, codes, d_X)
        return out

    def nudging(f, v, step):
        slopes = []
        for i in range(len(v)):
            v[i] += step
            above = f(v)
            v[i] -= 2 * step
            slopes.append((above - f(v)) / (2 * step))
            v[i] += step
        return slopes

    assert judge(EXERCISES["central_differences"], nudging)[0] == "passed"
    assert judge(EXERCISES["scatter_loop"], scatter)[0] == "passed"
    _, message = judge(EXERCISES["scatter_loop"], lambda *a: (scatter(*a), a[2].fill(0))[0])
    assert "you changed `d_X`" in message


@pytest.mark.parametrize(
    ("name", "retype", "words"),
    [
        ("encode", lambda codes: codes * 1.0, "they are floats"),
        ("encode", lambda codes: [float(code) for code in codes], "they are floats"),
        ("encode", lambda codes: codes.astype(str), "That is text"),
        ("encode", lambda codes: codes.astype(np.uint8), ""),
        ("encode", list, ""),
        ("choose_method", float, "they are floats"),
        ("choose_method", int, ""),
        ("future_rows", lambda mask: mask * 1, "not True and False"),
        ("count_lee", str, "That is text"),
        ("count_lee", float, ""),
        ("indicator_matrix", lambda G: G.astype(bool), ""),
    ],
)
def test_codes_and_masks_must_work_as_indices(name, retype, words):
    status, message = judge(EXERCISES[name], lambda *a: retype(EXERCISES[name].solution(*a)))
    assert (status == "passed") == (not words) and words in " ".join(message.split())


def test_running_a_teachers_cell_again_replaces_the_exercise_and_its_verdict():
    def define(factor):
        Exercise("times", 20, lambda rng: [{"x": rng.normal()}], lambda x: factor * x)

    define(2)
    exercises.check("times", lambda x: 2 * x)
    assert exercises.results(20) == {"times": "passed"}
    define(3)
    assert exercises.results(20) == {"times": "not attempted yet"}
    exercises.check("times", lambda x: 2 * x)
    assert exercises.results(20) == {"times": "not right yet"}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("Como", "Bari"),
        (["a", "b"], ["a", "c"]),
        ({"a", "b"}, {"a"}),
        ({"a": 1.0, "b": np.ones(2)}, {"a": 1.0, "b": np.zeros(2)}),
        ([np.ones(2), np.ones(3)], [np.ones(2), np.ones(2)]),
        (np.array([np.nan, 1]), np.array([0, 1])),
        (True, False),
    ],
)
def test_a_teachers_result_need_not_be_an_array_of_numbers(right, wrong):
    exercise = Exercise("any", 20, lambda rng: [{}], lambda: right)
    verdicts = [judge(exercise, lambda r=r: copy.deepcopy(r))[0] for r in (right, wrong)]
    assert verdicts == ["passed", "not right yet"]


@pytest.mark.parametrize(
    ("lesson", "cases", "solution", "cause"),
    [
        ("one", lambda rng: [{"x": 1}], abs, "lesson's number"),
        (20, [{"x": 1}], abs, "must be functions"),
        (20, lambda rng: [], abs, "must return a list"),
        (20, lambda rng: [(1,)], abs, "must return a list"),
        (20, lambda rng: [{"x": 0}], lambda x: 1 / x, "own solution raised ZeroDivisionError"),
    ],
)
def test_a_faulty_exercise_is_not_blamed_on_the_student(lesson, cases, solution, cause):
    with pytest.raises(ValueError, match=cause):
        judge(Exercise("faulty", lesson, cases, solution), solution)
