"""`check` as it runs while a notebook is marked: with unseen cases, and for own work only."""

import copy
import io
import json
import os
import sys
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from ...exercises import checker
from ...exercises.checker import (
    BLANK,
    EXERCISES,
    PASSED,
    WRONG,
    Answer,
    Case,
    Exercise,
    Judgement,
    examine,
)
from ..notebooks import code_cells

SEEDS = range(830_417, 830_422)  # fixed, so that marking again gives the same marks
UNFINISHED = "It never finished, or it crashed Python."


def unseen_cases(exercise: Exercise) -> list[Case]:
    """The exercise's cases under other seeds, but for any that its own solution cannot do."""
    cases = [case for seed in SEEDS for case in exercise.cases(np.random.default_rng(seed))]
    return [c for c in cases if not isinstance(exercise.outcome(exercise.solution, c), Exception)]


def grade(exercise: Exercise, answer: Any) -> Judgement:
    if not callable(answer):
        return Judgement(WRONG, "`check` was given a result, not the function.")
    practice = examine(exercise, answer, exercise.practice_cases())
    if practice.verdict != PASSED:
        return practice
    if _borrowed(exercise, answer):
        return Judgement(BLANK, "The answer is the library's own.")
    if examine(exercise, answer, unseen_cases(exercise)).verdict != PASSED:
        return Judgement(WRONG, "It passes the cases that `check` shows, but not new ones.")
    return practice


def _borrowed(exercise: Exercise, answer: Answer) -> bool:
    """Whether it is minilee's code, or a class that inherits what it was asked to write."""
    pieces = [answer, getattr(answer, "func", None)]  # the second, for a functools.partial
    if isinstance(answer, type) and isinstance(exercise.solution, type):
        asked = [name for name in vars(exercise.solution) if not name.startswith("_")]
        pieces += [getattr(answer, name, None) for name in asked]
    homes = [getattr(piece, "__module__", None) or "" for piece in pieces]
    return answer is exercise.solution or any(home.startswith("minilee.") for home in homes)


def load_exercises(path: Path) -> list[str]:
    """Run a teacher's script or notebook, and return the names of the exercises that it makes."""
    before = dict(EXERCISES)
    names = {"__name__": path.stem, "__file__": str(path)}
    sources: list[Any] = [path.read_bytes()]
    if path.suffix.lower() == ".ipynb":
        cells = [cell.splitlines() for cell in code_cells(path)]
        sources = ["\n".join(x for x in cell if not x.startswith(("%", "!"))) for cell in cells]
    sys.path.append(str(path.resolve().parent))  # so a student's notebook can import it too
    try:
        with redirect_stdout(io.StringIO()):
            for source in sources:
                exec(compile(source, path, "exec"), names)
        made = [name for name, each in EXERCISES.items() if before.get(name) is not each]
        for name in made:
            EXERCISES[name].practice_cases()
            unseen_cases(EXERCISES[name])
    except (Exception, SystemExit) as error:
        raise ValueError(f"{path} raised {type(error).__name__}: {error}") from error
    if not made:
        raise ValueError(f"{path} makes no Exercise")
    return made


def take_over(log: str, teachers_file: str | None, skipped: list[str]) -> None:
    """In a student's kernel, make `check` grade and write to `log`, one JSON line at a time."""
    if teachers_file:
        load_exercises(Path(teachers_file))
    # A notebook may define an exercise again, but the teacher's is the one that counts.
    exercises = {name: copy.copy(each) for name, each in EXERCISES.items()}

    def write(name: str, verdict: str, mistake: str, finished: bool) -> None:
        checker.record(name, verdict)
        with open(log, "a", encoding="utf-8") as file:
            print(json.dumps([name, verdict, mistake, finished]), file=file)

    def check(name: str, answer: Answer) -> None:
        if name in skipped:
            write(name, WRONG, UNFINISHED, True)
        elif name in exercises:
            write(name, WRONG, UNFINISHED, False)  # this stands if the next line never returns
            write(name, *grade(exercises[name], answer)[:2], True)

    for module in (checker, import_module("minilee.exercises")):
        vars(module)["check"] = check
    sys.stdout = sys.stderr = open(os.devnull, "w", errors="ignore")  # noqa: SIM115
