"""This copy of minilee as a wheel, made with no source tree, build tool or network.

A wheel is a zip of the package and its metadata, with a list of both in RECORD (PEP 427).
"""

import base64
import hashlib
import io
import zipfile
from importlib.metadata import distribution
from pathlib import Path

from .. import __version__
from .notebooks import guides, lessons, scripts

NAME = f"minilee-{__version__}-py3-none-any.whl"
_PACKAGE = Path(__file__).resolve().parents[1]
_INFO = f"minilee-{__version__}.dist-info"
_WHEEL = b"Wheel-Version: 1.0\nGenerator: minilee\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def package_files() -> dict[str, bytes]:
    """The code and its data, without caches or notebooks. By their paths in a wheel."""
    paths = [path.relative_to(_PACKAGE) for path in _PACKAGE.rglob("*") if path.is_file()]
    return {
        f"minilee/{path.as_posix()}": (_PACKAGE / path).read_bytes()
        for path in sorted(paths)
        if not {"__pycache__", "tutorials"} & set(path.parts)
    }


def wheel() -> bytes:
    paths = lessons() + guides() + scripts()
    course = {f"minilee/tutorials/{path.name}": path.read_bytes() for path in paths}
    files = package_files() | course | _metadata()
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{_INFO}/RECORD"] = "".join([*record, f"{_INFO}/RECORD,,\n"]).encode()
    return zipped(files)


def _metadata() -> dict[str, bytes]:
    installed = distribution("minilee")
    about = installed.read_text("METADATA") or installed.read_text("PKG-INFO")  # in a clone
    files = {
        f"{_INFO}/METADATA": (about or "").encode(),
        f"{_INFO}/entry_points.txt": (installed.read_text("entry_points.txt") or "").encode(),
        f"{_INFO}/WHEEL": _WHEEL,
    }
    for path in installed.files or []:
        if path.name == "LICENSE":
            files[f"{_INFO}/licenses/LICENSE"] = path.read_binary()
    return files


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")


def zipped(files: dict[str, bytes]) -> bytes:
    """The same files always give the same bytes, as no entry has the time of day."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16  # an ordinary file that anyone may read
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return content.getvalue()
