"""Reading a student's code: which exercises it is for, and where its answers are."""

import re
from functools import cache
from pathlib import Path

from ...exercises.checker import COURSE, EXERCISES, SHARED_LESSONS, sheets
from ..notebooks import code_cells, lessons

_CHECK = re.compile(r"""\bcheck\(\s*(?:name\s*=\s*)?["'](.+?)["']\s*,\s*(?:answer\s*=\s*)?(\w*)""")
_SUMMARY = re.compile(r"^summary\((?:lesson\s*=\s*)?(\d+)\)", re.MULTILINE)
_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)


def checks_in(cells: list[str]) -> dict[str, tuple[int, str]]:
    """For each name given to `check`, the last cell that does so, and the name of the answer."""
    return {name: (i, f) for i, cell in enumerate(cells) for name, f in _CHECK.findall(cell)}


def exercises_of(path: Path, cells: list[str]) -> list[str]:
    """All of each sheet that the notebook checks from; or else of the one that it seems to be."""
    checked = set(checks_in(cells))
    if found := [name for sheet in sheets() if checked & set(sheet) for name in sheet]:
        return found
    number = re.match(r"(\d\d)_", path.name) or _SUMMARY.search("\n".join(cells))
    if not number:
        return []
    candidates = sheets(int(number[1]))
    if int(number[1]) not in SHARED_LESSONS:  # the number alone may be a teacher's
        is_ours = any(path.name.startswith(each.stem) for each in lessons())
        candidates = [sheet for sheet in candidates if _is_ours(sheet[0]) == is_ours]
    return candidates[0] if candidates else []


def _is_ours(name: str) -> bool:
    return EXERCISES[name] is COURSE.get(name)


@cache
def _handed_out_answers() -> dict[str, str]:
    """What the course's notebooks call the answer to each exercise."""
    found = [checks_in(code_cells(path)) for path in lessons()]
    return {name: answer for checks in found for name, (_, answer) in checks.items()}


def deleted_checks(cells: list[str], expected: list[str]) -> dict[str, tuple[int, str]]:
    """For each answer that no `check` follows, the cell that defines it, and its name."""
    written, live = checks_in(cells), checks_in([_COMMENT.sub("", cell) for cell in cells])
    found = {}
    for name in expected:
        usual = _handed_out_answers().get(name, name) if _is_ours(name) else name
        commented = (
            [written[name][1]] if name in written and written[name] != live.get(name) else []
        )
        checked_in, checked = live.get(name, (-1, ""))
        for answer in filter(str.isidentifier, [*commented, usual, name]):
            if (cell := _definition(cells, answer)) is not None:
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
    return defined[-1] if defined else bound[0] if bound else None
