"""Marking a class: one row for each student and exercise."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ...exercises.checker import BLANK, EXERCISES, PASSED, WRONG, Judgement
from ...exercises.comparing import changed
from ...util.names import display, listed
from ..notebooks import code_cells, lessons
from .answers import checks_in, deleted_checks, exercises_of
from .exports import Export, Student
from .gradebook import Marks, Row
from .scratch import files_under, raise_if_full, scratch_folder
from .sitting import NOT_RUN, Sitting
from .unseen import load_exercises, unseen_cases

ABSENT = "not handed in"
_BEST_FIRST = (PASSED, WRONG, NOT_RUN, BLANK, ABSENT)  # if two notebooks answer one exercise


@dataclass
class _Notebook:
    student: Student
    folder: Path  # it runs in a copy of this
    path: Path
    cells: list[str] = field(default_factory=list)
    fault: str = ""  # why it cannot be run
    marks: dict[str, Judgement] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            self.cells = code_cells(self.path)
        except (ValueError, OSError) as error:
            self.fault = str(error)

    def judge(self, timeout: float, teachers_file: Path | None, stop: threading.Event) -> None:
        expected = exercises_of(self.path, self.cells)
        if self.cells in _untouched():
            self.marks = dict.fromkeys(expected, Judgement(BLANK))
            return
        if not self.fault:
            sitting = Sitting(self.cells, expected, timeout, teachers_file, stop)
            with scratch_folder() as scratch:
                try:
                    self.marks = sitting.run(self.folder, self.path, scratch)
                    return
                except ChildProcessError:  # the machine's fault, not the student's
                    raise
                except (OSError, ValueError) as error:  # such as a file that cannot be copied
                    raise_if_full(error)
                    self.fault = f"{self.path.name} could not be run: {error}"
        self.marks = dict.fromkeys(expected, Judgement(NOT_RUN, self.fault))

    def without_answers(self) -> list[str]:
        """The exercises of which it has no trace, though a renamed answer may be there."""
        found = checks_in(self.cells) | deleted_checks(self.cells, list(self.marks))
        return [n for n, each in self.marks.items() if n not in found and each.verdict == BLANK]


@cache
def _untouched() -> list[list[str]]:
    return [code_cells(path) for path in lessons()]


def mark(
    path: Path,
    *,
    timeout: float = 120,
    teachers_file: Path | None = None,
    jobs: int = 1,
    progress: Callable[[float], None] = lambda done: None,
) -> Marks:
    """Mark an export, on every lesson that someone handed in."""
    own = load_exercises(teachers_file) if teachers_file else []
    with scratch_folder() as scratch:
        export = Export(path, scratch)
        notebooks = [
            _Notebook(student, folder, notebook)
            for student in export.students
            for folder in student.folders
            for notebook in files_under(folder, ".ipynb")
        ]
        if not notebooks:
            clues = "".join(f"; {display(note)}" for note in export.notes[:3])
            raise ValueError(
                f"{path} should be an export of Moodle or Canvas, or hold a folder of notebooks "
                f"(.ipynb) for each student{clues}"
            )
        _judge_all(notebooks, timeout, teachers_file, jobs, progress)

        names = [n for n in EXERCISES if n in own or any(n in each.marks for each in notebooks)]
        names.sort(key=lambda name: EXERCISES[name].lesson)
        rows = []
        notes = export.notes
        for student in export.students:
            theirs = [each for each in notebooks if each.student is student]
            rows += [_row(student.name, name, theirs) for name in names]
            notes += [f"{student.name}: {note}" for note in _notes_on(student, theirs)]
    if late := [student.name for student in export.students if student.late]:
        notes.append(f"handed in late, and marked like the rest: {listed(late)}")
    owners = {student.name: student.owner for student in export.students}
    return Marks(rows, owners, [*notes, *_notes_on_exercises(notebooks, own)])


def _judge_all(
    notebooks: list[_Notebook],
    timeout: float,
    teachers_file: Path | None,
    jobs: int,
    progress: Callable[[float], None],
) -> None:
    progress(0)
    pool = ThreadPoolExecutor(jobs)
    stop = threading.Event()
    try:
        futures = [pool.submit(each.judge, timeout, teachers_file, stop) for each in notebooks]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            progress(done / len(futures))
    finally:  # after Ctrl-C too, each thread ends its kernel before we leave
        stop.set()
        pool.shutdown(cancel_futures=True)


def _row(student: str, name: str, notebooks: list[_Notebook]) -> Row:
    found = [each.marks[name] for each in notebooks if name in each.marks] or [Judgement(ABSENT)]
    verdict, mistake, _ = min(found, key=lambda each: _BEST_FIRST.index(each.verdict))
    return Row(student, EXERCISES[name].lesson, name, verdict, int(verdict == PASSED), mistake)


def _notes_on(student: Student, notebooks: list[_Notebook]) -> Iterator[str]:
    """Whatever may have cost a student marks, or given one the marks of several."""
    if not notebooks:
        files = [path.name for folder in student.folders for path in files_under(folder)]
        if len(files) > 3:
            files = [*files[:3], f"{len(files) - 3} more"]
        others = f", only {listed(files)}" if files else ""
        yield f"there is no notebook (.ipynb){others}"
    for notebook in notebooks:
        if notebook.fault:
            yield notebook.fault
        elif not notebook.marks:
            yield f"{notebook.path.name} checks no known exercise, so it gets no mark of its own"
        elif lost := notebook.without_answers():
            yield f"found no `check` and no answer for {listed(lost)} in {notebook.path.name}"
    worked = [each for each in notebooks if each.cells not in _untouched()]
    copies = Counter(n for each in worked for n in {EXERCISES[name].lesson for name in each.marks})
    if repeated := [f"{count} for lesson {n}" for n, count in sorted(copies.items()) if count > 1]:
        yield (
            f"of several notebooks ({listed(repeated)}), the best answer counts. If they are "
            "from different students, give each student a folder, and mark again"
        )


def _notes_on_exercises(notebooks: list[_Notebook], own: list[str]) -> Iterator[str]:
    checked = {name for notebook in notebooks for name in checks_in(notebook.cells)}
    if unknown := sorted(checked - set(EXERCISES)):
        yield f"no such exercise, so not marked: {', '.join(unknown)}. Is --exercises missing?"
    for name in own:
        shown = EXERCISES[name].practice_cases()
        if not any(
            all(changed(new, old) for old in shown) for new in unseen_cases(EXERCISES[name])
        ):
            yield f"{name} draws no case from rng, so an answer made to fit its cases would pass"
