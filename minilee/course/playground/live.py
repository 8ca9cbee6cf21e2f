"""What the page calls in the worker. The module remembers one contest and one file."""

import base64
import io
import os
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

from . import tables
from .contest import Contest, Plain
from .own_table import OwnFile
from .settings import Settings

_contest: Contest
_file: OwnFile | None = None


def start(texts: dict[str, str], columns: list[str] | None = None) -> Plain:
    """Begin a run with these settings. The reader's own table also needs its three columns."""
    global _contest
    _contest = new_contest(texts, columns)
    return {"scene": _contest.scene(), "frames": [_contest.first_frame()]}


def warm_up() -> None:
    """Import all that a run needs, so that the reader's first change does not wait for it."""
    contest = new_contest({"categories": "10", "rows": "5"})
    contest.scene()
    contest.step()


def step() -> list[Plain | None]:
    return _contest.step()


def new_contest(texts: dict[str, str], columns: list[str] | None = None) -> Contest:
    settings = Settings.read(texts)
    if settings.table == "smooth":
        return Contest(tables.smooth(settings), settings)
    if settings.table == "paper":
        return Contest(tables.paper(settings), settings)
    if _file is None or not columns:
        raise ValueError("Choose a CSV file, or drop one on this page.")
    target, first, second = columns
    return Contest(_file.table(target, first, second, settings.seed), settings)


def open_file(name: str, content: bytes, options: dict[str, str]) -> Plain:
    """Read a file with these options of `read_csv`, and say which columns can be picked."""
    global _file
    given: dict[str, Any] = {key: text for key, text in options.items() if text}
    for key in given.keys() & {"categorical", "numeric", "ignore", "missing"}:
        given[key] = given[key].split(",")
    if options.get("header_line", "").isdecimal():
        given["header_line"] = int(options["header_line"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(name).name)
        path.write_bytes(content)
        try:
            _file = OwnFile(path, **given)
        except ValueError as error:
            raise ValueError(_without(folder, str(error))) from None
    return {
        "columns": list(_file.values),
        "targets": _file.targets,
        "suggestion": _file.suggestion(),
        "warnings": [_without(folder, warning) for warning in _file.warnings],
    }


def _without(folder: str, message: str) -> str:
    """The reader knows the file by its name alone."""
    return message.replace(folder + os.sep, "")


def install(packed: str) -> None:
    """Unpack chardet, which `read_csv` needs. The page fetches it only when a file is chosen."""
    folder = tempfile.mkdtemp()
    zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))).extractall(folder)
    sys.path.append(folder)
