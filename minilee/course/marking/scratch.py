"""The temporary folders in which marking works. A full disk must never pass for a wrong answer."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SPARE = 2**20  # bytes, without which the disk counts as full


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
    """By its words, as `shutil.copytree` keeps nothing else of an error."""
    causes = map(os.strerror, (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))
    if isinstance(error, DiskFull) or any(cause in str(error) for cause in causes):
        raise DiskFull from None


def check_space(folder: Path) -> None:
    """Raises an OSError if the disk is full."""
    with tempfile.TemporaryFile(dir=folder) as file:
        file.write(bytes(SPARE))


def is_hidden(name: str) -> bool:
    return (name.startswith(".") and name != "..") or name in ("__MACOSX", "__pycache__")


def is_clutter(path: Path) -> bool:
    """Checkpoints, caches and environments, which come along with a student's folder."""
    return is_hidden(path.name) or os.path.exists(path / "pyvenv.cfg")
