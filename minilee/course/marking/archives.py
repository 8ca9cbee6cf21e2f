"""Unpacking a zip file that somebody else made."""

import stat
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from .scratch import is_clutter, raise_if_full

MOST_FOLDERS = 20  # one inside another


@dataclass
class Allowance:
    """How much may still be unpacked."""

    megabytes: float
    files: int


def unpack(archive: Path, folder: Path, allowance: Allowance) -> None:
    """Write its files under `folder`, and nowhere else. A ValueError says why it cannot be done."""
    try:
        with zipfile.ZipFile(archive) as opened:
            members = _wanted(opened.infolist())
            _charge(members, allowance)
            for member in members:
                opened.extract(member, folder)  # it drops any drive, leading / or .. from a name
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeError, NotImplementedError):
        raise ValueError("it is damaged, or is not a zip file") from None
    except OSError as error:
        raise_if_full(error)
        raise ValueError(error.strerror or str(error)) from None


def _wanted(members: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """All but links and clutter, with their names as they were meant.

    The folder that held those stays, as it may be all that there is of a student.
    """
    wanted = []
    emptied = set()
    for member in members:
        member.filename = member.filename.replace("\\", "/")  # from Windows
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            member.filename = member.filename.encode("cp437").decode("utf-8")
        path = PurePosixPath(member.filename)
        clutter = [each for each in [path, *path.parents] if is_clutter(each)]
        if clutter:
            emptied.add(clutter[-1].parent)
        elif stat.S_ISLNK(member.external_attr >> 16):
            emptied.add(path.parent)
        else:
            wanted.append(member)
    return wanted + [zipfile.ZipInfo(f"{folder}/") for folder in sorted(emptied) if folder.name]


def _charge(members: list[zipfile.ZipInfo], allowance: Allowance) -> None:
    """By the sizes that the zip states: `zipfile` reads no more than those."""
    megabytes = sum(member.file_size for member in members) / 1e6
    if megabytes > allowance.megabytes:
        raise ValueError(
            f"it holds {megabytes:,.0f} MB, and the limit is {allowance.megabytes:,.0f}"
        )
    if len(members) > allowance.files:
        raise ValueError(f"it holds {len(members):,} files, and the limit is {allowance.files:,}")
    for member in members:
        if member.filename.count("/") > MOST_FOLDERS:
            raise ValueError(f"its folders go deeper than the limit of {MOST_FOLDERS}")
        if member.flag_bits & 1:
            raise ValueError("it needs a password")
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is packed by an unusual method, so please unpack it yourself")
    allowance.megabytes -= megabytes
    allowance.files -= len(members)
