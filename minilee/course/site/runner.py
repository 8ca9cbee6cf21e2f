"""Running a lesson's cells in the browser, with the notebook's own `check`.

For each press of a button, the page makes a `Session` and replays the cells that come before.
"""

import ast
import io
import linecache
import traceback
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from typing import Any

import numpy as np

from ...exercises import checker
from ...exercises.checker import EXERCISES, PASSED, WRONG, Answer, Case
from ..marking.unseen import grade

LONGEST = 10_000  # characters of a cell's output


class _Output(io.StringIO):
    """Keeps only the end, where the verdict is, since an endless loop may print."""

    text = ""

    def write(self, more: str) -> int:
        self.text += more
        if len(self.text) > LONGEST:
            self.text = "..." + self.text[-LONGEST // 2 :]
        return len(more)


class Session:
    """A lesson's names, as in a fresh kernel. `report(epoch, epochs, error)` hears of training."""

    def __init__(self, first_cell: str, report: Callable[[int, int, float], None]) -> None:
        self.names: dict[str, Any] = {"__name__": "__main__"}
        self.report = report
        self.checked: set[str] = set()  # the exercises so far
        for statement in ast.parse(first_cell).body:
            with suppress(ImportError, NameError):  # a page has no matplotlib, and needs none
                exec(ast.unparse(statement), self.names)

    def replay(self, code: str, check_lines: str, verdict: str) -> None:
        """Define what an earlier cell defines. Its verdict is known, so nothing is checked."""

        def record(name: str, answer: Answer) -> None:
            checker.record(name, verdict)
            self.checked.add(name)

        self.names["check"] = record
        self._run(code, _Output())
        self._run(check_lines, _Output())

    def check(self, code: str, check_lines: str) -> dict[str, str]:
        """What the notebook would print, and the verdict that marking would give."""
        output, verdicts = _Output(), []

        def check(name: str, answer: Answer) -> None:
            verdicts.append(_check_and_grade(name, answer))
            self.checked.add(name)

        self.names["check"] = check
        ran = self._run(code, output)
        self._run(check_lines, output, show_error=ran)  # the first error says enough
        return {"verdict": verdicts[-1] if verdicts else WRONG, "output": output.text}

    def run(self, code: str) -> dict[str, str]:
        """Run a cell that puts the answers to use. In lesson 12, say whose pieces those were."""
        output, keep_best = _Output(), self.names.get("keep_best")
        if keep_best:
            self.names["keep_best"] = partial(self._reporting, keep_best)
        self._run(code, output)
        if keep_best:
            self.names["keep_best"] = keep_best
        if kit := self.names.get("kit"):
            above = [row for row in str(kit).splitlines() if row.split()[0] in self.checked]
            print("\nWhose pieces were in use:", *above, sep="\n", file=output)
        return {"output": output.text}

    def _reporting(
        self, keep_best: Answer, parameters: Any, one_epoch: Callable[[], float], epochs: int
    ) -> Any:
        errors = []

        def reported_epoch() -> float:
            errors.append(one_epoch())
            self.report(len(errors), epochs, float(errors[-1]))
            return errors[-1]

        return keep_best(parameters, reported_epoch, epochs)

    def _run(self, code: str, output: _Output, show_error: bool = True) -> bool:
        """Whether it ran to its end."""
        file = f"<cell {hash(code):x}>"
        linecache.cache[file] = (len(code), None, code.splitlines(True), file)  # for the hints
        try:
            with redirect_stdout(output), redirect_stderr(output):
                exec(compile(code, file, "exec"), self.names)
        except BaseException as error:
            if show_error:
                output.write(_explained(error, file))
            return False
        return True


def _explained(error: BaseException, file: str) -> str:
    """The student's line and the error, without the frames of this module."""
    frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename == file]
    lines = [f"line {frame.lineno}:  {frame.line}\n" for frame in frames[-1:]]
    if isinstance(error, ModuleNotFoundError):
        lines.append(f"This page has NumPy and minilee, but no module {error.name!r}.\n")
    else:
        lines += traceback.format_exception_only(error)
    return "".join(lines).replace(f'  File "{file}", ', "")


def _check_and_grade(name: str, answer: Answer) -> str:
    checker.record(name, WRONG)  # this stands if `answer` is no function
    checker.check(name, answer)
    if checker.results()[name] != PASSED:
        return checker.results()[name]
    with redirect_stdout(_Output()):
        verdict, mistake, _ = grade(EXERCISES[name], answer)
    if verdict != PASSED:
        checker.record(name, verdict)
        print(f'But marking will say "{verdict}". {mistake}')
    return verdict


def use_native_integers() -> None:
    """A browser's NumPy indexes with 32 bits, and some of its functions refuse codes of 64."""

    def native(value: Any) -> Any:
        is_wide = isinstance(value, np.ndarray) and value.dtype == np.int64
        return value.astype(np.intp) if is_wide else value

    def native_cases(cases: Callable[..., list[Case]], rng: np.random.Generator) -> list[Case]:
        return [{name: native(value) for name, value in case.items()} for case in cases(rng)]

    for exercise in EXERCISES.values():
        exercise.cases = partial(native_cases, exercise.cases)
