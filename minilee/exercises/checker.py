"""What an exercise is, and how an answer is judged."""

import copy
import inspect
import linecache
import textwrap
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

Answer = Callable[..., Any]
Case = dict[str, Any]  # the arguments by name, in order
Same = Callable[[Any, Any, Case], bool]

_LIBRARIES = (str(Path(np.__file__).parent), str(Path(__file__).parent.parent))


def close(got: Any, expected: Any, case: Case | None = None) -> bool:
    """Equal up to rounding, shapes included. A tuple is compared part by part."""
    if isinstance(expected, tuple):
        parts = isinstance(got, tuple | list | np.ndarray) and len(got) == len(expected)
        return parts and all(map(close, got, expected))
    got, expected = np.asarray(got, dtype=float), np.asarray(expected, dtype=float)
    return got.shape == expected.shape and np.allclose(got, expected, 1e-6, 1e-8, equal_nan=True)


@dataclass
class Exercise:
    """Creating one registers it.

    cases      from the smallest to the largest; the first that fails is shown
    solution   a right answer
    mistakes   for each hint, an answer that makes that mistake
    same       whether a result is as good as the expected one: another sign, say
    run        how to get a result from an answer, if not by calling it with the case
    """

    name: str
    lesson: int
    cases: Callable[[np.random.Generator], list[Case]]
    solution: Answer
    mistakes: dict[str, Answer] = field(default_factory=dict)
    same: Same = close
    run: Callable[..., Any] = lambda answer, *arguments: answer(*arguments)

    def __post_init__(self) -> None:
        if EXERCISES.setdefault(self.name, self) is not self:
            raise ValueError(f"there are two exercises named {self.name!r}")

    def outcome(self, answer: Answer, case: Case) -> Any:
        """The result or the exception. Each call gets its own copy of the arguments."""
        try:
            with np.errstate(all="ignore"):
                return self.run(answer, *copy.deepcopy(case).values())
        except Exception as error:
            return error

    def alike(self, got: Any, expected: Any, case: Case) -> bool:
        if isinstance(got, Exception) or isinstance(expected, Exception):
            return type(got) is type(expected)
        try:
            return got is not None and bool(self.same(got, expected, case))
        except Exception:  # a result of the wrong kind altogether
            return False


EXERCISES: dict[str, Exercise] = {}
_status: dict[str, str] = {}


def judge(exercise: Exercise, answer: Answer) -> tuple[str, str]:
    """ "passed", "not attempted yet" or "not right yet", and what to tell the student."""
    cases = exercise.cases(np.random.default_rng(exercise.lesson))
    outcomes = [exercise.outcome(answer, case) for case in cases]
    if all(isinstance(outcome, NotImplementedError) for outcome in outcomes):
        return "not attempted yet", ""

    def differs(other: Answer) -> Case | None:
        pairs = zip(cases, outcomes, strict=True)
        return next(
            (c for c, got in pairs if not exercise.alike(got, exercise.outcome(other, c), c)), None
        )

    case = differs(exercise.solution)
    if case is None:
        return "passed", ""
    got, expected = exercise.outcome(answer, case), exercise.outcome(exercise.solution, case)
    lines = ["With", *(_shown(f"  {name} = ", value) for name, value in case.items())]
    if isinstance(got, Exception):
        lines += [f"your code raised {type(got).__name__}: {got}", *_students_line(got)]
    elif got is None:
        lines.append("your function returned nothing. Is a `return` missing?")
    else:
        lines += [_shown("expected  ", expected), _shown("you gave  ", got), *_gap(got, expected)]
    # A hint is given only if the answer behaves like that mistake on every case.
    broken = all(isinstance(outcome, Exception) for outcome in outcomes)
    hints = [hint for hint, mistake in exercise.mistakes.items() if differs(mistake) is None]
    if hints and not broken:
        lines.append(textwrap.fill(f"Hint: {hints[0]}", 88, break_on_hyphens=False))
    return "not right yet", "\n".join(lines)


def _shown(prefix: str, value: Any) -> str:
    if isinstance(value, tuple):
        pad = " " * len(prefix)
        return (
            "\n".join(_shown(pad if i else prefix, part) for i, part in enumerate(value)) or prefix
        )
    if isinstance(value, np.ndarray):
        text = np.array2string(
            value, precision=4, suppress_small=True, threshold=60, separator=", "
        )
    elif isinstance(value, float):
        text = f"{value:.6g}"
    else:
        text = inspect.getdoc(value) or "a function" if callable(value) else str(value)
    return prefix + text.replace("\n", "\n" + " " * len(prefix))


def _gap(got: Any, expected: Any) -> list[str]:
    try:
        got, expected = np.asarray(got, dtype=float), np.asarray(expected, dtype=float)
    except (TypeError, ValueError):
        return []
    if got.shape != expected.shape:
        return [f"The shape should be {expected.shape}, not {got.shape}."]
    return (
        [f"The largest difference is {np.abs(got - expected).max():.3g}."] if got.size > 1 else []
    )


def _students_line(error: Exception) -> list[str]:
    """The innermost line that belongs to neither NumPy nor minilee."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
    if not own:
        return []
    line = linecache.getline(own[-1].filename, own[-1].lineno or 0).strip()
    return [f"in {own[-1].name}, line {own[-1].lineno}:  {line}"]


def check(name: str, answer: Answer) -> None:
    """Run `answer` on the exercise's cases, and print the verdict. A wrong answer never raises."""
    if name not in EXERCISES:
        raise ValueError(f"there is no exercise {name!r}: exercises.summary() lists the names")
    if not callable(answer):
        print(f"{name}: pass your function itself, without calling it.")
        return
    _status[name], details = judge(EXERCISES[name], answer)
    print(f"{name}: {_status[name]}.", *([details] if details else []), sep="\n")


def summary(lesson: int | None = None) -> None:
    """Print the latest verdict on each exercise since Python started; of one lesson, if given."""
    chosen = [each for each in EXERCISES.values() if lesson in (None, each.lesson)]
    width = max((len(each.name) for each in chosen), default=0)
    for each in chosen:
        status = _status.get(each.name, "not attempted yet")
        print(f"lesson {each.lesson:>2}  {each.name:<{width}}  {status}")
    print(f"{sum(_status.get(each.name) == 'passed' for each in chosen)} of {len(chosen)} passed")
