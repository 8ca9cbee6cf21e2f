"""Running one student's notebook, so that whatever goes wrong in it costs as little as it can."""

import json
import re
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from ...exercises.checker import BLANK, EXERCISES, PASSED, WRONG, Judgement
from .answers import checks_in, deleted_checks
from .kernel import STARTING, Kernel, Lost
from .platforms import restore_names
from .scratch import check_space, copy_work, files_under

NOT_RUN = "not run"
PATIENCE = 3  # a notebook may take this many times as long as one cell
_SET_UP = """\
import os, sys
sys.path.insert(0, {home!r})
from minilee.course.marking.unseen import take_over
take_over({log!r}, {teachers_file!r}, {skipped!r})
del take_over, sys.path[0]
os.chdir({folder!r})  # only now, as a student's file may have the name of a library
exit = quit = sys.exit  # IPython's would end the kernel during some later, innocent cell
del os, sys
"""


@dataclass
class Sitting:
    """Cells run from the top, and an exercise's last `check` counts. A deleted one is put back.

    A cell that fails or is stopped does not hold up the next. After a crash, a new kernel starts
    from the top again, without the exercise or the cell that was to blame.
    """

    cells: list[str]
    expected: list[str]  # the exercises that this notebook should answer
    timeout: float
    teachers_file: Path | None
    stop: threading.Event
    marks: dict[str, Judgement] = field(default_factory=dict)
    faults: dict[int, str] = field(default_factory=dict)  # what went wrong in a cell
    skipped_cells: set[int] = field(default_factory=set)
    skipped_exercises: list[str] = field(default_factory=list)
    checked_in: dict[str, int] = field(default_factory=dict)  # the cell of the last check that ran
    spent: float = 0.0

    def __post_init__(self) -> None:
        deleted = deleted_checks(self.cells, self.expected)
        self.cells, self.restored = _with_checks(self.cells, deleted)
        self.answers = checks_in(self.cells)
        for name, i in self.restored.items():  # a fault lies in the answer's cell, not in ours
            while i in self.restored.values():
                i -= 1
            self.answers[name] = i, deleted[name][1]
        needed = [i for i, cell in enumerate(self.cells) if re.search(r"\bcheck\(", cell)]
        needed += [i for i, _ in self.answers.values()]
        self.cells = self.cells[: max(needed, default=-1) + 1]  # the rest cannot change a mark

    def run(self, student: Path, notebook: Path, scratch: Path) -> dict[str, Judgement]:
        """Work in a copy of the student's folder, and return a judgement on each exercise."""
        self.log = scratch / "verdicts"
        if self.cells:
            copy = scratch / "work"
            copy_work(student, copy)
            restore_names(list(files_under(copy)))
            folder = copy / notebook.parent.relative_to(student)
            while True:
                with closing(self._started(folder, scratch)) as kernel:
                    if all(self._survives(kernel, i, code) for i, code in self._to_run()):
                        break
        for name in self._unchecked():
            if fault := self.faults.get(self.answers[name][0]):
                self.marks[name] = Judgement(WRONG, f"Its cell {fault}.")
            elif self._time_left() <= 0:
                self.marks[name] = Judgement(NOT_RUN, "The notebook ran out of time before it.")
        return dict.fromkeys(self.expected, Judgement(BLANK)) | self.marks

    def _started(self, folder: Path, scratch: Path) -> Kernel:
        set_up = _SET_UP.format(
            home=str(Path(__file__).parents[3]),
            folder=str(folder),
            log=str(self.log),
            teachers_file=self.teachers_file and str(self.teachers_file.resolve()),
            skipped=self.skipped_exercises,
        )
        for _ in range(3):  # kernels that start side by side can collide on a port
            with ExitStack() as unless_ready:
                kernel = unless_ready.enter_context(closing(Kernel(scratch, self.stop)))
                with suppress(Lost, TimeoutError):
                    if not kernel.run(set_up, STARTING):
                        unless_ready.pop_all()
                        return kernel
        check_space(scratch)
        raise ChildProcessError("no kernel starts: see what `python -m ipykernel_launcher` says")

    def _time_left(self) -> float:
        return PATIENCE * self.timeout - self.spent

    def _unchecked(self) -> list[str]:
        known = [(name, i) for name, (i, _) in self.answers.items() if name in EXERCISES]
        return [name for name, i in known if self.checked_in.get(name, -1) < i]

    def _to_run(self) -> Iterator[tuple[int, str]]:
        """The cells; then any answer whose `check` was never reached, or was put back too early."""
        yield from enumerate(self.cells)
        too_early = [
            name
            for name, judgement in self.marks.items()
            if name in self.restored and "NameError" in judgement.mistake
        ]
        for i, name in enumerate([*self._unchecked(), *too_early], len(self.cells)):
            if answer := self.answers[name][1]:
                yield i, _check(name, answer)

    def _survives(self, kernel: Kernel, i: int, code: str) -> bool:
        """Run a cell, and note its verdicts. False if it needs a new kernel."""
        if i in self.skipped_cells or self._time_left() <= 0:
            return True
        self.log.write_text("")
        start = time.monotonic()
        alive = True
        costly = True  # it hung or crashed, so it must not be run again
        try:
            error = kernel.run(code, min(self.timeout, self._time_left()))
            fault = f"raised {error}" if error else ""
            costly = False
        except TimeoutError:
            fault = "never finished"
        except Lost as lost:
            fault = str(lost)
            alive = False
        self.spent += time.monotonic() - start
        if fault:
            check_space(self.log.parent)
        name = ""
        finished = True
        for line in self.log.read_text(encoding="utf-8").split("\n")[:-1]:
            name, verdict, mistake, finished = json.loads(line)
            self.checked_in[name] = i
            has_passed = name in self.marks and self.marks[name].verdict == PASSED
            if not (has_passed and i == self.restored.get(name)):  # ours must not undo their own
                self.marks[name] = Judgement(verdict, mistake)
        if costly and not finished:  # an exercise is to blame, and the rest of its cell is not
            self.skipped_exercises.append(name)
            return False
        if costly:
            self.skipped_cells.add(i)
        if fault:
            self.faults[i] = fault
        return alive


def _check(name: str, answer: str) -> str:
    return f"__import__('minilee').exercises.check({name!r}, {answer})"


def _with_checks(
    cells: list[str], deleted: dict[str, tuple[int, str]]
) -> tuple[list[str], dict[str, int]]:
    """The cells, with a new one for each deleted `check`; and where those are.

    It follows its answer's cell, but comes before a `kit.take`, which asks if the answer passed.
    """
    whole = []
    places = {}
    for i, cell in enumerate(cells):
        names = [name for name in deleted if deleted[name][0] == i]
        take = re.search(r"^\w+ *= *kit\.take\(", cell, re.MULTILINE) if names else None
        whole.append(cell[: take.start()] if take else cell)
        for name in names:
            places[name] = len(whole)
            whole.append(_check(name, deleted[name][1]))
        if take:
            whole.append(cell[take.start() :])
    return whole, places
