"""How Moodle and Canvas name the files that students hand in."""

import re
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from ..notebooks import lessons

MOODLE, CANVAS = "Moodle", "Canvas"

# Name_123_assignsubmission_file/, or without folders, Name_123_assignsubmission_file_01.ipynb
_MOODLE = re.compile(r"(?P<name>.+?)(_(?P<id>\d+))?_assignsubmission_[a-z]+(_(?P<file>.*))?")
# After the student, Canvas writes the upload's own number and its name, or text.html or link.html
# for an answer that was typed.
_UPLOAD = r"_(?:(?P<upload>\d+)_|(?=text\.|link\.))(?P<file>.+)"
_CANVAS = re.compile(r"(?P<name>.+?)(?P<late>_LATE|_late)?_(?P<id>[1-9]\d*)" + _UPLOAD)
_CANVAS_ANONYMOUS = re.compile(r"(?P<late>LATE_)?(?P<name>anon_[A-Za-z0-9]+)" + _UPLOAD)
# team_2_123_456_a.ipynb may be from the group team_2, or from user 2, who uploaded 456_a.ipynb.
# Groups and lessons are numbered below 100, and Canvas's uploads far above.
_CANVAS_GROUP = re.compile(r"(?P<name>.+?_\d\d?)_(?P<id>[1-9]\d*)(?=_[1-9]\d\d)" + _UPLOAD)
# In work_15_10_2026.ipynb and work_2026_10_15_final.ipynb, the numbers are a date and not ids.
_DATE = re.compile(
    r"[1-3]?\d_[0-3]?\d_(20[2-9]\d(?!\d)|[2-9]\d\.)|20[2-9]\d_[01]?\d_[0-3]?\d(?!\d)"
)
# Canvas stores a second mine.py as mine-1.py, and after seven of them it adds a random code.
_UPLOADED_AGAIN = re.compile(r"(.+)-(?:\d+|[0-9a-f]{8}(?:-[0-9a-f]+){4})((?:\.\w+)+)")


@dataclass(frozen=True, order=True)
class Owner:
    name: str
    id: str = ""  # Canvas's user id, or Moodle's number for a participant in one assignment
    platform: str = ""


@dataclass
class Upload:
    owner: Owner
    file: str  # the name that the student gave it
    late: bool = False


def from_moodle(name: str) -> Upload | None:
    if found := _MOODLE.fullmatch(name):
        return Upload(Owner(found["name"], found["id"] or "", MOODLE), found["file"] or name)
    return None


def from_canvas(files: list[Path]) -> dict[Path, Upload]:
    """The files that have Canvas's names. They are read together, as one can explain another."""
    uploads = {}
    by_owner = defaultdict(list)
    for path in files:
        if found := _CANVAS_ANONYMOUS.fullmatch(path.name):
            uploads[path] = _canvas_upload(found)
        elif (found := _CANVAS.fullmatch(path.name)) and not _named_by_a_student(found):
            uploads[path] = _canvas_upload(found)
            by_owner[uploads[path].owner].append(path)
    for owner, paths in by_owner.items():
        readings = [_CANVAS_GROUP.fullmatch(path.name) for path in paths]
        as_group = [_canvas_upload(each) for each in readings if each]
        names = {each.owner.name for each in as_group}
        all_agree = len(as_group) == len(paths) and len({each.owner for each in as_group}) == 1
        if all_agree and names == {f"{owner.name}_{owner.id}"}:
            uploads.update(zip(paths, as_group, strict=True))
    return uploads


def _canvas_upload(found: re.Match[str]) -> Upload:
    """An anonymous code is no user id: Canvas would read 3kTqW as user 3."""
    parts = found.groupdict()
    owner = Owner(parts["name"], parts.get("id", ""), CANVAS)
    return Upload(owner, parts["file"], late=bool(parts.get("late")))


def _named_by_a_student(found: re.Match[str]) -> bool:
    """Whether it only looks like Canvas's name: it holds a date, or starts as a lesson's does."""
    from_the_id = found.string[found.start("id") :]
    stems = tuple(path.stem for path in lessons())
    return bool(_DATE.match(from_the_id)) or found["name"].startswith(stems)


def restore_names(files: list[Path]) -> None:
    """Give each file that Canvas renamed a copy with its first name, which a notebook will use."""
    for path in sorted(files, reverse=True):  # of mine-1.py and mine-2.py, the later one counts
        if found := _UPLOADED_AGAIN.fullmatch(path.name):
            first = path.with_name(found[1] + found[2])
            if not first.exists():
                shutil.copyfile(path, first)
