"""The marks, as the teacher gets them: two tables and an overview."""

import textwrap
from collections import Counter
from dataclasses import astuple, dataclass, fields
from itertools import count
from pathlib import Path
from typing import Any

from ...exercises.checker import WRONG
from ...util.csv import write_csv
from ...util.names import display
from .platforms import CANVAS, MOODLE, Owner

Table = list[list[Any]]  # the header, then the rows
_ON_MOODLES_NUMBERS = (
    "its participant numbers belong to one assignment, and are not user ids. Do not import them as "
    'ids: they match the "Identifier" column of that assignment\'s grading worksheet'
)
_ON_MISSING_IDS = "Canvas cannot match the students whose ID is empty, such as anonymous ones"


@dataclass
class Row:
    student: str
    lesson: int
    exercise: str
    verdict: str
    mark: int
    mistake: str


@dataclass
class Marks:
    rows: list[Row]
    owners: dict[str, Owner]  # by the name under which each student is listed
    notes: list[str]

    def by_exercise(self) -> Table:
        return [[each.name for each in fields(Row)], *(list(astuple(row)) for row in self.rows)]

    def gradebook(self) -> Table:
        lessons = sorted({row.lesson for row in self.rows})
        passed = Counter((row.student, row.lesson) for row in self.rows if row.mark)
        header, students, _ = self._student_columns()
        table: Table = [[*header, *(f"lesson {each}" for each in lessons), "total"]]
        for name, columns in zip(self.owners, students, strict=True):
            marks = [passed[name, lesson] for lesson in lessons]
            table.append([*columns, *marks, sum(marks)])
        return table

    def _student_columns(self) -> tuple[list[str], Table, str]:
        """The gradebook's first columns, their rows, and what to know before importing them."""
        platforms = {owner.platform for owner in self.owners.values()}
        if CANVAS in platforms:  # its importer refuses a file that does not start with these three
            rows = [
                [name, owner.id if owner.platform == CANVAS else "", ""]
                for name, owner in self.owners.items()
            ]
            advice = "" if all(id for _, id, _ in rows) else _ON_MISSING_IDS
            return ["Student", "ID", "Section"], rows, advice
        rows = [[name, owner.id] for name, owner in self.owners.items()]
        if MOODLE in platforms:
            return ["student", "participant number"], rows, _ON_MOODLES_NUMBERS
        return ["student", "id"], rows, ""

    def overview(self, most: int = 10) -> str:
        """Each student's total, then the commonest mistakes and the notes."""
        lines = []
        for name in self.owners:
            marks = [row.mark for row in self.rows if row.student == name]
            lines.append(f"{sum(marks):>3} of {len(marks)}  {display(name)}")
        mistakes = Counter((row.exercise, row.mistake) for row in self.rows if row.verdict == WRONG)
        if mistakes:
            lines += ["", "The commonest mistakes, and how many students made each:"]
        for (exercise, mistake), students in mistakes.most_common(most):
            line = f"{students:>3}  {exercise}: {mistake}"
            lines.append(textwrap.fill(line, 88, subsequent_indent=" " * 5))
        return "\n".join([*lines, *(f"Note: {display(note)}." for note in self.notes)])

    def save(self, out: Path, gradebook: Path | None) -> str:
        """Write both tables, and say so. If one cannot be, an OSError says what became of each."""
        tables = {out: self.by_exercise()}
        if gradebook:
            tables[gradebook] = self.gradebook()
        said = []
        failed = False
        for path, (header, *rows) in tables.items():
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                write_csv(path, header, rows)
                said.append(f"Wrote {len(rows)} rows in {path}")
            except OSError as error:  # as when Excel has it open
                failed = True
                said.append(f"{path}: {error.strerror}. {_save_next_to(path, header, rows)}")
        if failed:
            raise OSError("; ".join(said))
        *_, advice = self._student_columns()
        if gradebook and advice:
            said.append(textwrap.fill(f"Before you import {gradebook.name}: {advice}.", 88))
        return "\n".join(said)


def _save_next_to(path: Path, header: list[Any], rows: Table) -> str:
    stem, dot, endings = path.name.partition(".")
    spares = (path.with_name(f"{stem}-{number}{dot}{endings}") for number in count(2))
    spare = next(each for each in spares if not each.exists())
    try:
        write_csv(spare, header, rows)
    except OSError:
        return "Nothing could be written next to it either"
    return f"The marks are saved in {spare} instead"
