"""Running a lesson's cells in the browser, with the notebook's own `check`.

For each press of a button, the page makes a `Session` and replays the cells that come before.
"""

import ast
import io
import linecache
import re
import symtable
import traceback
from collections.abc import Callable, Iterable
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from typing import Any

import numpy as np

from ...exercises import checker
from ...exercises.checker import EXERCISES, PASSED, WRONG, Answer, Case
from ..marking.unseen import grade

LONGEST = 10_000  # characters of a cell's output
_JUPYTER_COMMAND = re.compile(r"^[%!](?=%?[a-z])", re.MULTILINE)  # such as %timeit or !pip
_COMMAND_SKIPPED = "A line that starts with % or ! runs only in the notebook, so it was skipped."
_ONLY_IN_THE_NOTEBOOK = (
    "`{name}` exists only in the notebook, because this page does not run the cell that makes it. "
    "An answer should work with its own arguments."
)


class _Output(io.StringIO):
    """Keeps only the end, where the verdict is, since an endless loop may print."""

    text = ""

    def write(self, more: str) -> int:
        self.text += more
        if len(self.text) > LONGEST:
            self.text = "..." + self.text[-LONGEST // 2 :]
        return len(more)


class Session:
    """A lesson's names, as in a fresh kernel.

    first_cell  the lesson's imports
    report      `report(epoch, epochs, error)` is called after each epoch of training
    not_run     the cells that only the notebook runs
    """

    def __init__(
        self,
        first_cell: str,
        report: Callable[[int, int, float], None],
        not_run: Iterable[str] = (),
    ) -> None:
        self.names: dict[str, Any] = {"__name__": "__main__"}
        self.report = report
        self.not_run = [first_cell, *not_run]
        self.checked: set[str] = set()  # the exercises so far
        checker.forget_verdicts()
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
        output = _Output()
        verdicts = []

        def check(name: str, answer: Answer) -> None:
            verdicts.append(_check_and_grade(name, answer))
            self.checked.add(name)

        self.names["check"] = check
        ran = self._run(code, output)
        self._run(check_lines, output, show_error=ran)  # the first error says enough
        self._explain_missing_names(output)
        return {"verdict": verdicts[-1] if verdicts else WRONG, "output": output.text}

    def run(self, code: str) -> dict[str, str]:
        """Run a cell that puts the answers to use. In lesson 12, say whose pieces those were."""
        output = _Output()
        keep_best = self.names.get("keep_best")
        if keep_best:
            self.names["keep_best"] = partial(self._reporting, keep_best)
        self._run(code, output)
        if keep_best:
            self.names["keep_best"] = keep_best
        if kit := self.names.get("kit"):
            above = [row for row in str(kit).splitlines() if row.split()[0] in self.checked]
            print("\nWhose pieces were in use:", *above, sep="\n", file=output)
        return {"output": output.text}

    def _explain_missing_names(self, output: _Output) -> None:
        missing = set(re.findall(r"NameError: name '(\w+)' is not defined", output.text))
        if not missing:
            return
        in_the_notebook = {name for cell in self.not_run for name in _names_made_by(cell)}
        for name in sorted(missing & in_the_notebook - set(self.names)):
            print(_ONLY_IN_THE_NOTEBOOK.format(name=name), file=output)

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
        code, skipped = _JUPYTER_COMMAND.subn("#", code)
        if skipped:
            print(_COMMAND_SKIPPED, file=output)
        linecache.cache[file] = (len(code), None, code.splitlines(True), file)  # for the hints
        try:
            with redirect_stdout(output), redirect_stderr(output):
                _run_as_a_cell(code, file, self.names)
        except BaseException as error:
            if show_error:
                output.write(_explained(error, file))
            return False
        return True


def _run_as_a_cell(code: str, file: str, names: dict[str, Any]) -> None:
    """As in a notebook, a last line that is an expression shows its value, unless `;` ends it."""
    module = ast.parse(code, file)
    last = module.body[-1] if module.body else None
    if not isinstance(last, ast.Expr) or code.rstrip().endswith(";"):
        exec(compile(module, file, "exec"), names)
        return
    module.body.pop()
    exec(compile(module, file, "exec"), names)
    value = eval(compile(ast.Expression(last.value), file, "eval"), names)
    if value is not None:
        print(repr(value))


def _names_made_by(cell: str) -> list[str]:
    try:
        symbols = symtable.symtable(cell, "<cell>", "exec").get_symbols()
    except SyntaxError:  # it has one of Jupyter's commands
        return []
    return [each.get_name() for each in symbols if each.is_assigned() or each.is_imported()]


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
        print(f'But marking tests more than `check` does, and will say "{verdict}". {mistake}')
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
