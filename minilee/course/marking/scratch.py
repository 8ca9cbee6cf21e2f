"""The temporary folders in which marking works. A full disk must never pass for a wrong answer."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath

SPARE = 2**20  # bytes, without which the disk counts as full
_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_FULL_ON_WINDOWS = (39, 112, 1295)  # two kinds of "disk full", and "disk quota exceeded"
_CLUTTER = {
    *(".ipynb_checkpoints", ".virtual_documents"),  # Jupyter's old copies of a notebook
    *("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", "site-packages"),
    *("__MACOSX", ".DS_Store", ".git"),
}


class DiskFull(OSError):
    def __init__(self) -> None:
        super().__init__(
            f"the temporary folder {tempfile.gettempdir()} has no space left, so no marks were "
            "written: make room, or set TMPDIR to a folder on another disk"
        )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="minilee-", ignore_cleanup_errors=True) as folder:
            yield Path(folder)
    except OSError as error:
        raise_if_full(error)
        raise


def raise_if_full(error: Exception) -> None:
    """By the error's number, as its words depend on the system and its language."""
    is_full = getattr(error, "errno", None) in _FULL
    is_full_on_windows = getattr(error, "winerror", None) in _FULL_ON_WINDOWS
    if isinstance(error, DiskFull) or is_full or is_full_on_windows:
        raise DiskFull from None


def check_space(folder: Path) -> None:
    """Raises an OSError if the disk is full."""
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(SPARE))


def is_clutter(path: PurePath) -> bool:
    """Whether a program made this file or folder. Any other name may be a student's, or their work.

    Of a virtual environment only the packages count, since a beginner may work anywhere in it.
    """
    if path.name.startswith("._") and "_assignsubmission_" not in path.name:
        return True  # macOS keeps a file's attributes under such a name
    return path.name in _CLUTTER or path.parts[-2:] == ("share", "jupyter")


def files_under(folder: Path, *suffixes: str) -> Iterator[Path]:
    """All but the clutter; only those with one of the suffixes, if any is given."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_clutter(Path(parent, name)))
        for name in sorted(files):
            path = Path(parent, name)
            if name.lower().endswith(suffixes or "") and path.is_file() and not is_clutter(path):
                yield path


def copy_work(folder: Path, copy: Path) -> None:
    """Without the clutter. `shutil.copytree` would keep only the words of an error."""
    copy.mkdir()
    for path in folder.iterdir():
        if is_clutter(path):
            continue
        if path.is_file():
            shutil.copy(path, copy / path.name)
        elif path.is_symlink():
            (copy / path.name).symlink_to(path.readlink())
        elif path.is_dir():
            copy_work(path, copy / path.name)
