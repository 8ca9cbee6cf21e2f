"""Files that are either whole or absent. An error names the user's file, never a draft."""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def _destination(path: str | os.PathLike[str]) -> Iterator[Path]:
    """The file that `path` leads to. Whatever goes wrong meanwhile is said of `path`."""
    try:
        real = Path(os.path.realpath(path))
        if os.path.isdir(path):
            raise OSError(errno.EISDIR, "it is a folder")
        if os.path.exists(path) and not os.path.isfile(path):  # a device must not be replaced
            raise OSError(errno.EINVAL, "it is not an ordinary file")
        yield real
    except OSError as error:
        reason = f"cannot write it: {error.strerror or error}"
        raise OSError(error.errno, reason, os.fspath(path)) from None


def _beside(path: Path) -> Path:
    """A name that nothing else has. `tempfile` would retry for hours where Windows refuses it."""
    return path.with_name(f".minilee-{os.urandom(6).hex()}.part")


@contextmanager
def _draft(real: Path, draft: Path) -> Iterator[BinaryIO]:
    if not real.parent.is_dir():
        raise OSError(errno.ENOENT, f"there is no folder {real.parent}")
    with open(draft, "xb") as file:
        if real.exists():
            draft.chmod(real.stat().st_mode)
        yield file
        file.flush()
        os.fsync(file.fileno())


def _remove(path: Path) -> None:
    if os.path.lexists(path):
        path.unlink()


@contextmanager
def atomic(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write beside `path`, and take its name only once everything is on disk."""
    with _destination(path) as real, ExitStack() as tidy:
        tidy.callback(_remove, draft := _beside(real))
        with _draft(real, draft) as file:
            yield file
        os.replace(draft, real)


def write_together(contents: Mapping[Path, bytes], outdated: Iterable[Path] = ()) -> None:
    """Write all these files and remove the outdated ones, or else change nothing.

    Once every draft is on disk, the old files step aside and the drafts take their names. An error
    or Ctrl-C meanwhile undoes each move.
    """
    new = []  # moves: the user's name for a file, from where, and to where
    with ExitStack() as tidy:
        for path, content in contents.items():
            with _destination(path) as real:
                real.parent.mkdir(parents=True, exist_ok=True)
                tidy.callback(_remove, draft := _beside(real))
                with _draft(real, draft) as file:
                    file.write(content)
            new.append((path, draft, real))
        places = {path: path for path in outdated} | {path: real for path, _, real in new}
        old = [(path, place, _beside(place)) for path, place in places.items() if place.is_file()]
        with ExitStack() as undo:
            for path, source, target in old + new:
                undo.callback(_move_back, source, target)
                with _destination(path):
                    os.replace(source, target)
            undo.pop_all()
        for _, _, aside in old:
            tidy.callback(_remove, aside)


def _move_back(source: Path, target: Path) -> None:
    if os.path.lexists(target):  # or the move was never made
        os.rename(target, source)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Fail now if `path` and its missing folders could not be made later. Nothing is left."""
    with _destination(path) as real:
        if real.exists() and not os.access(real, os.W_OK):
            raise OSError(errno.EACCES, "it is read-only")
        folder = next(each for each in real.parents if each.exists())
        if not folder.is_dir():
            raise OSError(errno.ENOTDIR, f"{folder} is not a folder")
        (rehearsal := _beside(folder / real.name)).mkdir()
        try:
            Path(rehearsal, real.relative_to(folder)).mkdir(parents=True)
        finally:
            shutil.rmtree(rehearsal)
