"""What an exercise is, and how an answer is judged."""

import copy
import textwrap
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .comparing import changed, close, equal, wrong_type
from .feedback import contrast, shown, students_line, text
from .limit import Endless, within

Answer = Callable[..., Any]
Case = dict[str, Any]  # the arguments by name, in order
Same = Callable[[Any, Any, Case], bool]

PASSED, WRONG, BLANK = "passed", "not right yet", "not attempted yet"


@dataclass
class Exercise:
    """A task that `check` can judge. Creating one registers it, in place of any of that name.

    lesson     the number under which `summary` and the marks list it
    cases      given a random generator, a list of {argument: value}, from small to large. The
               first that fails is shown. Marking calls it with other seeds, for unseen cases
    solution   a right answer. It may change an argument, and only then may the student's
    mistakes   for each hint, an answer that makes that mistake
    same       whether a result is as good as the expected one: another sign, say
    run        how to get a result from an answer, if not by calling it with the case
    seconds    how long one case may take
    """

    name: str
    lesson: int
    cases: Callable[[np.random.Generator], list[Case]]
    solution: Answer
    mistakes: dict[str, Answer] = field(default_factory=dict)
    same: Same = close
    run: Callable[..., Any] = lambda answer, *arguments: answer(*arguments)
    seconds: float = 3

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not isinstance(self.lesson, int) or self.lesson < 0:
            raise ValueError('an Exercise starts with its name and a lesson\'s number: "mode", 101')
        if not all(map(callable, (self.cases, self.solution, *self.mistakes.values()))):
            raise ValueError(f"{self.name}: cases, solution and each mistake must be functions")
        EXERCISES[self.name] = self
        _verdicts.pop(self.name, None)

    def practice_cases(self) -> list[Case]:
        """The cases that `check` shows."""
        cases = self.cases(np.random.default_rng(self.lesson))
        if not (isinstance(cases, list | tuple) and {type(case) for case in cases} == {dict}):
            raise ValueError(f"{self.name}: cases(rng) must return a list of {{argument: value}}")
        for case in cases:
            outcome = self.outcome(self.solution, case)
            if isinstance(outcome, Exception):
                raise ValueError(f"{self.name}: the exercise's own solution raised {outcome!r}")
        return cases

    def call(self, answer: Answer, arguments: Case) -> Any:
        with np.errstate(all="ignore"):
            return self.run(answer, *arguments.values())

    def outcome(self, answer: Answer, case: Case) -> Any:
        """The result or the exception. Each call gets its own copy of the arguments."""
        try:
            return self.call(answer, copy.deepcopy(case))
        except Exception as error:
            return error

    def alike(self, got: Any, expected: Any, case: Case) -> bool:
        if isinstance(got, BaseException) or isinstance(expected, BaseException):
            return type(got) is type(expected)
        try:
            return got is not None and bool(self.same(got, expected, case))
        except Exception:  # a result of the wrong kind altogether
            return False


EXERCISES: dict[str, Exercise] = {}
_verdicts: dict[str, str] = {}


class Judgement(NamedTuple):
    verdict: str
    mistake: str = ""  # in a sentence that is the same for everyone who makes it
    details: str = ""  # what to tell the student


class _Try(NamedTuple):
    case: Case
    got: Any  # the result, or the exception
    after: Case  # the arguments, as the answer left them


def examine(exercise: Exercise, answer: Answer, cases: list[Case]) -> Judgement:
    """Run the answer on every case, and explain the first that goes wrong."""
    if hasattr(answer, "py_func"):  # compiled code cannot be stopped, and does not check indices
        plain = examine(exercise, answer.py_func, cases)
        if plain.verdict != PASSED:
            return plain
    tries = []
    for case in cases:
        after = copy.deepcopy(case)
        got = within(exercise.seconds, partial(exercise.call, answer, after))
        if isinstance(got, Endless):
            mistake = "It never finished. Does every loop end?"
            lines = [f"your code {got}, so it was stopped", *students_line(got.where), mistake]
            return _wrong(case, mistake, lines)
        tries.append(_Try(case, got, after))
    if all(isinstance(each.got, NotImplementedError) for each in tries):
        return Judgement(BLANK)
    wrong = _wrong_result(exercise, tries) or _wrong_type_or_side_effect(exercise, tries)
    return wrong or Judgement(PASSED)


def _wrong(case: Case, mistake: str, lines: list[str]) -> Judgement:
    arguments = [shown(f"  {name} = ", value) for name, value in case.items()]
    return Judgement(WRONG, mistake, "\n".join(["With", *arguments, *lines]))


def _filled(sentence: str) -> str:
    return textwrap.fill(sentence, 88, break_on_hyphens=False)


def _wrong_result(exercise: Exercise, tries: list[_Try]) -> Judgement | None:
    def differs(other: Answer) -> _Try | None:
        for each in tries:
            if not exercise.alike(each.got, exercise.outcome(other, each.case), each.case):
                return each
        return None

    failed = differs(exercise.solution)
    if failed is None:
        return None
    got = failed.got
    expected = exercise.outcome(exercise.solution, failed.case)
    if isinstance(got, BaseException):
        mistake = f"It raised {type(got).__name__}."
        lines = [f"your code raised {type(got).__name__}: {text(got)}"]
        lines += students_line(traceback.extract_tb(got.__traceback__))
    elif got is None:
        mistake = "It returned nothing."
        lines = ["your function returned nothing. Is a `return` missing?"]
    else:
        mistake = "The result is wrong."
        lines = _differences(got, expected)
    # A hint is given only if the answer behaves like that mistake on every case.
    broken = all(isinstance(each.got, BaseException) for each in tries)
    hints = [hint for hint, slip in exercise.mistakes.items() if differs(slip) is None]
    if hints and not broken:
        return _wrong(failed.case, hints[0], [*lines, _filled(f"Hint: {hints[0]}")])
    return _wrong(failed.case, mistake, lines)


def _differences(got: Any, expected: Any) -> list[str]:
    """Of results with named parts, only the parts that are wrong."""
    if not (isinstance(expected, dict) and isinstance(got, dict) and got.keys() == expected.keys()):
        return contrast(got, expected)
    wrong = [key for key in expected if not equal(got[key], expected[key])] or expected
    return [line for key in wrong for line in (f"{key}:", *contrast(got[key], expected[key]))]


def _wrong_type_or_side_effect(exercise: Exercise, tries: list[_Try]) -> Judgement | None:
    """The numbers are right, but the answer would break the code around it."""
    for case, got, after in tries:
        reference = copy.deepcopy(case)
        if mistake := wrong_type(got, exercise.call(exercise.solution, reference)):
            return _wrong(case, mistake, [shown("you gave  ", got), _filled(mistake)])
        for name, value in case.items():
            if changed(after[name], value) and not changed(reference[name], value):
                mistake = (
                    f"The result is right, but you changed `{name}`, which the caller still needs. "
                    "Work on a copy. `a += b` and `a[i] = b` change the array a itself, while "
                    "`a = a + b` makes a new array."
                )
                return _wrong(
                    case, mistake, [shown(f"afterwards {name} = ", after[name]), _filled(mistake)]
                )
    return None


def judge(exercise: Exercise, answer: Answer) -> tuple[str, str]:
    """ "passed", "not attempted yet" or "not right yet", and what to tell the student."""
    verdict, _, details = examine(exercise, answer, exercise.practice_cases())
    return verdict, details


def check(name: str, answer: Answer) -> None:
    """Run `answer` on the exercise's cases, and print the verdict. A wrong answer never raises."""
    if name not in EXERCISES:
        raise ValueError(f"there is no exercise {name!r}: exercises.summary() lists the names")
    if not callable(answer):
        print(f"{name}: pass your function itself, with no brackets after its name.")
        return
    verdict, details = judge(EXERCISES[name], answer)
    record(name, verdict)
    print(f"{name}: {verdict}.")
    if details:
        print(details)


def record(name: str, verdict: str) -> None:
    _verdicts[name] = verdict


def forget_verdicts() -> None:
    _verdicts.clear()


def results(lesson: int | None = None) -> dict[str, str]:
    """The latest verdict on each exercise since Python started; of one lesson, if given."""
    chosen = [name for name, each in EXERCISES.items() if lesson in (None, each.lesson)]
    return {name: _verdicts.get(name, BLANK) for name in chosen}


def summary(lesson: int | None = None) -> None:
    """Print `results` as a table."""
    verdicts = results(lesson)
    width = max(map(len, verdicts), default=0)
    for name, verdict in verdicts.items():
        print(f"lesson {EXERCISES[name].lesson:>2}  {name:<{width}}  {verdict}")
    print(f"{list(verdicts.values()).count(PASSED)} of {len(verdicts)} passed")
    unchecked = verdicts.keys() - _verdicts.keys()
    if unchecked and (lesson is not None or not _verdicts):
        print(
            f"{len(unchecked)} of them have not been checked since Python started. When the kernel "
            "restarts, it forgets\nall results, so the exercises' cells have to be run again."
        )
