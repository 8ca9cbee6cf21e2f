"""Who handed in what: in an export of Moodle or Canvas, or in a folder for each student."""

import os
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from .archives import Allowance, unpack
from .scratch import is_clutter, raise_if_full

# Name_123_assignsubmission_file/, or without folders, Name_123_assignsubmission_file_01.ipynb
MOODLE = re.compile(r"(?P<name>.+?)(_(?P<id>\d+))?_assignsubmission_[a-z]+(_(?P<file>.*))?")
# name_123_456_01.ipynb and name_LATE_123_456_01.ipynb, or name_123_text.html for a typed answer
CANVAS = re.compile(
    r"(?P<name>.+?)(?P<late>_LATE|_late)?_(?P<id>[1-9]\d*)_(\d+_|(?=text\.|link\.))(?P<file>.+)"
)
EXPORT_LIMITS, STUDENT_LIMITS = (4000, 100_000), (200, 2000)  # megabytes and files, unpacked
MOST_ZIPS = 3  # of a student's, one inside another


@dataclass
class Student:
    name: str
    id: str = ""  # the platform's
    folders: list[Path] = field(default_factory=list)
    late: bool = False


def files_under(folder: Path, *suffixes: str) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_clutter(Path(parent, name)))
        paths = (Path(parent, name) for name in sorted(files) if name.lower().endswith(suffixes))
        yield from (path for path in paths if path.is_file() and not is_clutter(path))


class Export:
    """The students in a folder or a zip file, and notes for the teacher.

    It changes nothing there: whatever has to be unpacked or renamed goes under `scratch`.
    """

    def __init__(self, path: Path, scratch: Path) -> None:
        self.scratch = scratch
        self.notes: list[str] = []
        self._found: dict[tuple[str, str], Student] = {}
        self._loose_files: dict[tuple[str, str], Path] = {}
        self._read(self._opened(path), zipped=not path.is_dir())
        self.students = [self._found[key] for key in sorted(self._found)]
        namesakes = Counter(student.name for student in self.students)
        for student in self.students:
            if namesakes[student.name] > 1 and student.id:
                student.name += f" ({student.id})"
            self._unpack_own_zips(student)

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def _opened(self, path: Path) -> Path:
        if path.is_dir():
            return path
        if not path.is_file():
            raise ValueError(f"{path}: there is no such folder or zip file")
        try:
            unpack(path, folder := self._new_folder(), Allowance(*EXPORT_LIMITS))
        except ValueError as error:
            raise ValueError(f"cannot unpack {path}: {error}") from None
        return folder

    def _read(self, folder: Path, zipped: bool = False) -> None:
        entries = _entries(folder)
        is_canvas = any(_is_work(each) and CANVAS.fullmatch(each.name) for each in entries)
        for entry in entries:
            owner = MOODLE.fullmatch(entry.name) or (is_canvas and CANVAS.fullmatch(entry.name))
            if owner:
                self._add_from_platform(entry, owner.groupdict())
            elif entry.is_dir() and _holds_a_class(entry, len(entries) == 1, zipped):
                self._read(entry)
            elif entry.is_dir():
                self._student(entry.name).folders.append(entry)
            elif all(each.suffix.lower() == ".zip" for each in entries) and len(entries) > 1:
                self._add_file(self._student(entry.stem), entry, entry.name)
            else:
                self.notes.append(f"{entry.name} is in no student's folder")

    def _student(self, name: str, id: str = "") -> Student:
        return self._found.setdefault((name, id), Student(name, id))

    def _add_from_platform(self, entry: Path, parts: dict[str, str]) -> None:
        student = self._student(parts["name"], parts["id"] or "")
        student.late |= bool(parts.get("late"))
        if entry.is_dir():
            student.folders.append(entry)
        else:
            self._add_file(student, entry, parts["file"] or entry.name)

    def _add_file(self, student: Student, path: Path, name: str) -> None:
        """Put it with the student's other files under its own name, which a notebook may use."""
        key = student.name, student.id
        if key not in self._loose_files or (self._loose_files[key] / name).exists():
            self._loose_files[key] = self._new_folder()
            student.folders.append(self._loose_files[key])
        try:
            shutil.copyfile(path, self._loose_files[key] / name)
        except OSError as error:
            raise_if_full(error)
            self.notes.append(f"{student.name}: {name} could not be read: {error.strerror}")

    def _unpack_own_zips(self, student: Student) -> None:
        allowance, folders = Allowance(*STUDENT_LIMITS), student.folders
        for depth in range(MOST_ZIPS + 1):
            archives, folders = [z for each in folders for z in files_under(each, ".zip")], []
            for archive in archives:
                try:
                    if depth == MOST_ZIPS:
                        raise ValueError(f"it lies inside {MOST_ZIPS} other zips, the limit")
                    unpack(archive, folder := self._new_folder(), allowance)
                    folders.append(folder)
                except ValueError as error:
                    self.notes.append(f"{student.name}: {archive.name} was not unpacked: {error}")
            student.folders += folders


def _entries(folder: Path) -> list[Path]:
    return sorted(each for each in folder.iterdir() if not is_clutter(each))


def _is_work(path: Path) -> bool:
    return path.suffix.lower() in (".ipynb", ".zip") and path.is_file()


def _holds_a_class(folder: Path, alone: bool, zipped: bool) -> bool:
    """Whether it wraps the students, and is not one student's own."""
    if alone and zipped and not any(map(_is_work, _entries(folder))):
        return True  # a zip of the class's folder
    work = [path.relative_to(folder) for path in files_under(folder, ".ipynb", ".zip")]
    moodle = [found for path in work for part in path.parts if (found := MOODLE.fullmatch(part))]
    owners = moodle or [found for path in work if (found := CANVAS.fullmatch(path.name))]
    several = all(len({owner[part] for owner in owners}) > 1 for part in ("name", "id"))
    return several or (alone and bool(owners) and (bool(moodle) or zipped))
