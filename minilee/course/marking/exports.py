"""Who handed in what: in an export of Moodle or Canvas, or in a folder for each student.

Every file that is not clutter ends in the folders of exactly one student, or is named in a note.
"""

import shutil
import tempfile
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from ...util.names import display
from .answers import lessons_of
from .archives import Allowance, unpack
from .platforms import MOODLE, Owner, Upload, from_canvas, from_moodle
from .scratch import files_under, is_clutter, raise_if_full

# Megabytes and files, once unpacked. They are far above any homework, and keep a zip of large data
# from filling the disk.
EXPORT_LIMITS = (4000, 100_000)
STUDENT_LIMITS = (200, 2000)
MOST_ZIPS = 3  # of a student's, one inside another
WORK = (".ipynb", ".zip")


@dataclass
class Student:
    name: str  # no other student has it
    owner: Owner
    folders: list[Path] = field(default_factory=list)
    late: bool = False


class Export:
    """The students in a folder or a zip file, and notes for the teacher.

    It changes nothing there: whatever has to be unpacked or renamed goes under `scratch`.
    """

    def __init__(self, path: Path, scratch: Path) -> None:
        self.scratch = scratch
        self.notes: list[str] = []
        self._found: dict[Owner, Student] = {}
        self._loose_files: dict[Owner, Path] = {}
        self._top = self._opened(path)
        self._read(self._top, zipped=not path.is_dir())
        self.students = [self._found[owner] for owner in sorted(self._found)]
        _make_names_unique(self.students)
        for student in self.students:
            self._unpack_own_zips(student)

    def _new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def _opened(self, path: Path) -> Path:
        if path.is_dir():
            return path
        if not path.is_file():
            raise ValueError(f"{path}: there is no such folder or zip file")
        folder = self._new_folder()
        try:
            unpack(path, folder, Allowance(*EXPORT_LIMITS))
        except ValueError as error:
            raise ValueError(f"cannot unpack {path}: {error}") from None
        return folder

    def _read(self, folder: Path, zipped: bool = False) -> None:
        entries = _entries(folder)
        uploads = _uploads(entries)
        others = [each for each in entries if each not in uploads]
        folders = [each for each in others if each.is_dir() and not _is_a_tools_folder(each)]
        zips = [each for each in others if each.is_file() and each.suffix.lower() == ".zip"]
        a_zip_for_each = len(zips) > 1 and not folders and not uploads
        alone = len(folders) == 1 and not uploads

        for entry in entries:
            name = entry.relative_to(self._top).as_posix()
            if entry in uploads:
                self._add(entry, uploads[entry])
            elif entry in folders and _holds_a_class(entry, alone, zipped):
                if not alone:
                    self.notes.append(f"{name} was read as an export of several students")
                self._read(entry)
            elif entry in folders:
                self._add(entry, Upload(Owner(entry.name), entry.name))
            elif entry in zips and a_zip_for_each:
                self._add(entry, Upload(Owner(entry.stem), entry.name))
            else:
                self.notes.append(f"{name} is in no student's folder, so it was not marked")

    def _add(self, path: Path, upload: Upload) -> None:
        """A file joins the student's other files under its own name, which a notebook may use."""
        owner = upload.owner
        student = self._found.setdefault(owner, Student(owner.name, owner))
        student.late = student.late or upload.late
        if path.is_dir():
            student.folders.append(path)
            return
        if owner not in self._loose_files or (self._loose_files[owner] / upload.file).exists():
            self._loose_files[owner] = self._new_folder()
            student.folders.append(self._loose_files[owner])
        try:
            shutil.copyfile(path, self._loose_files[owner] / upload.file)
        except OSError as error:
            raise_if_full(error)
            self.notes.append(f"{student.name}: {upload.file} could not be read: {error.strerror}")

    def _unpack_own_zips(self, student: Student) -> None:
        allowance = Allowance(*STUDENT_LIMITS)
        newest = student.folders
        for depth in range(MOST_ZIPS + 1):
            archives = [archive for folder in newest for archive in files_under(folder, ".zip")]
            newest = []
            for archive in archives:
                try:
                    if depth == MOST_ZIPS:
                        raise ValueError(f"it lies inside {MOST_ZIPS} other zips, the limit")
                    folder = self._new_folder()
                    unpack(archive, folder, allowance)
                    newest.append(folder)
                except ValueError as error:
                    self.notes.append(f"{student.name}: {archive.name} was not unpacked: {error}")
            student.folders += newest


def _entries(folder: Path) -> list[Path]:
    return sorted(each for each in folder.iterdir() if not is_clutter(each))


def _is_work(path: Path) -> bool:
    return path.suffix.lower() in WORK and path.is_file()


def _is_a_tools_folder(folder: Path) -> bool:
    """Such as .vscode or .venv, beside the students' folders."""
    return folder.name.startswith(".") and not any(files_under(folder, *WORK))


def _uploads(entries: list[Path]) -> dict[Path, Upload]:
    """The entries of a folder that a platform has named."""
    moodle = {each: upload for each in entries if (upload := from_moodle(each.name))}
    canvas = from_canvas([each for each in entries if each.is_file() and each not in moodle])
    if not any(map(_is_work, canvas)):
        return moodle  # a name such as data_1_2_new.csv does not make an export
    _refuse_one_name_for_many(canvas)
    return moodle | canvas


def _refuse_one_name_for_many(canvas: dict[Path, Upload]) -> None:
    """hw_1_20231_ann.zip and hw_1_20232_bo.zip read as two uploads of one student, hw."""
    names = {upload.owner.name.casefold() for upload in canvas.values()}
    if len(names) > 1:
        return
    seen: dict[tuple[Owner, str], Path] = {}
    for path in filter(_is_work, canvas):
        owner = canvas[path].owner
        for lesson in _what_it_is_for(path):
            first = seen.setdefault((owner, lesson), path)
            if first != path:
                raise ValueError(
                    f"{display(first.name)} and {display(path.name)} may be from two students, "
                    f"or be Canvas's names for two files of one student, {display(owner.name)}. "
                    "Make a folder for each student, put their files in it, and mark again"
                )


def _holds_a_class(folder: Path, alone: bool, zipped: bool) -> bool:
    """Whether it wraps the students, and is not one student's own. `alone`: it has no sibling."""
    if alone and zipped and not any(map(_is_work, _entries(folder))):
        return bool(_entries(folder))  # a zip of the class's folder
    work = list(files_under(folder, *WORK))
    parts = {part for path in work for part in path.relative_to(folder).parts}
    if moodle := {upload.owner for upload in map(from_moodle, parts) if upload}:
        return alone or _are_several(moodle)
    canvas = from_canvas(work)
    if alone:
        return bool(canvas) and (zipped or _are_several({each.owner for each in canvas.values()}))
    # A student's own names may look like Canvas's. But in a class, several hand in one lesson.
    by_lesson = defaultdict(set)
    for path, upload in canvas.items():
        for lesson in _what_it_is_for(path):
            by_lesson[lesson].add(upload.owner)
    return any(map(_are_several, by_lesson.values()))


def _what_it_is_for(work: Path) -> list[str]:
    """A notebook's lessons. A zip is not opened yet, so all zips count as the same."""
    if work.suffix.lower() == ".zip":
        return ["a zip"]
    return [f"lesson {number}" for number in lessons_of(work)]


def _are_several(owners: set[Owner]) -> bool:
    """In Moodle's anonymous marking all have one name, but hw_1_2_a and hw_2_3_b are not two."""
    names = {owner.name for owner in owners}
    return len(names) > 1 or (len(owners) > 1 and all(each.platform == MOODLE for each in owners))


def _make_names_unique(students: list[Student]) -> None:
    """Students of one name get their ids in brackets."""
    counts = Counter(student.name for student in students)
    taken = set()
    for student in students:
        if counts[student.name] > 1 and student.owner.id:
            student.name += f" ({student.owner.id})"
        while student.name in taken:
            student.name += " (another)"
        taken.add(student.name)
