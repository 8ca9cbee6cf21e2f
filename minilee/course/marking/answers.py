"""Reading a student's code: which exercises it is for, and where its answers are."""

import re
from functools import cache
from pathlib import Path

from ...exercises.checker import EXERCISES
from ..notebooks import code_cells, lessons

_CHECK = re.compile(r"""\bcheck\(\s*(?:name\s*=\s*)?["'](.+?)["']\s*,\s*(?:answer\s*=\s*)?(\w*)""")
_SUMMARY = re.compile(r"^summary\((?:lesson\s*=\s*)?(\d+)\)", re.MULTILINE)
_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)


def checks_in(cells: list[str]) -> dict[str, tuple[int, str]]:
    """For each name given to `check`, the last cell that does so, and the name of the answer."""
    return {name: (i, f) for i, cell in enumerate(cells) for name, f in _CHECK.findall(cell)}


def exercises_of(path: Path, cells: list[str]) -> list[str]:
    """All of each lesson that the notebook checks from; or else of the one that it seems to be."""
    numbers = {EXERCISES[name].lesson for name in checks_in(cells) if name in EXERCISES}
    stated = re.match(r"(\d\d)_", path.name) or _SUMMARY.search("\n".join(cells))
    if stated and not numbers:
        numbers = {int(stated[1])}
    return [name for name, exercise in EXERCISES.items() if exercise.lesson in numbers]


def lessons_of(path: Path) -> list[int]:
    """The lessons that a file is for. The list is empty if it is no notebook."""
    try:
        names = exercises_of(path, code_cells(path))
    except (ValueError, OSError):
        return []
    return sorted({EXERCISES[name].lesson for name in names})


@cache
def _handed_out_answers() -> dict[str, str]:
    """What the course's notebooks call the answer to each exercise."""
    found = [checks_in(code_cells(path)) for path in lessons()]
    return {name: answer for checks in found for name, (_, answer) in checks.items()}


def deleted_checks(cells: list[str], expected: list[str]) -> dict[str, tuple[int, str]]:
    """For each answer that no `check` follows, the cell that defines it, and its name."""
    written = checks_in(cells)
    live = checks_in([_COMMENT.sub("", cell) for cell in cells])
    found = {}
    for name in expected:
        candidates = [_handed_out_answers().get(name, name), name]
        if name in written and written[name] != live.get(name):  # its `check` is in a comment
            candidates.insert(0, written[name][1])
        checked_in, checked = live.get(name, (-1, ""))
        for answer in filter(str.isidentifier, candidates):
            cell = _definition(cells, answer)
            if cell is None:
                continue
            if cell >= checked_in and answer != checked:
                found[name] = cell, answer
            break
    return found


def _definition(cells: list[str], answer: str) -> int | None:
    """The last cell with its `def` or `class`; or else the first that assigns or imports it."""

    def cells_with(pattern: str) -> list[int]:
        return [i for i, cell in enumerate(cells) if re.search(pattern, cell, re.MULTILINE)]

    defined = cells_with(rf"^(def|class) +{answer}\b")
    bound = cells_with(rf"^{answer} *=(?! *kit\.take)|^from (?!minilee)\S+ import .*\b{answer}\b")
    if defined:
        return defined[-1]
    return bound[0] if bound else None
