"""Plain lists, dicts and arrays in one file: a zip of model.json and NumPy arrays.

docs/saving.md has the format.
"""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numpy as np

from ..core.arrays import Array
from ..util.files import atomic

FORMAT, VERSION = "minilee model", 4

Content = dict[str, Any]
Built = TypeVar("Built")


def write(content: Content, path: str | os.PathLike[str]) -> None:
    arrays: list[Array] = []

    def stored(value: Any) -> Any:
        """What JSON cannot hold: an array becomes the number of a member of its own."""
        if isinstance(value, np.generic):
            return value.item()
        if hasattr(value, "forward"):
            raise ValueError("cannot save a network_ with layers or a loss of your own: pickle it")
        if not isinstance(value, np.ndarray):
            raise ValueError(
                f"cannot save {value!r}: classes and options must be text, numbers or booleans"
            )
        if value.dtype.kind in "OT":
            if any(isinstance(each, tuple | list) for each in value):
                raise ValueError("cannot save tuples as classes: give them as text")
            return {"objects": value.tolist()}
        arrays.append(value)
        return {"array": len(arrays) - 1, "crc": zlib.crc32(value.tobytes())}

    text = json.dumps(content, default=stored)
    with atomic(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo("model.json"), text)  # undated: same model, same bytes
        for i, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{i}.npy"), "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def plain_option(value: Any) -> Any:
    if isinstance(value, np.random.Generator | np.random.RandomState):
        return None  # a used generator cannot repeat the fit anyway
    if isinstance(value, tuple):
        return {"tuple": list(value)}
    if isinstance(value, dict):
        return {"dict": list(value.items())}
    return list(value) if hasattr(value, "__iter__") and not isinstance(value, str) else value


def read(path: str | os.PathLike[str], build: Callable[[Content], Built]) -> Built:
    """What `build` makes of the file's content. If it fails, the file is damaged."""
    with open(path, "rb") as file:
        try:
            archive = zipfile.ZipFile(file)
            text = _member(archive, "model.json")
            header = json.loads(text)
            version = header["version"] + 0 if header["format"] == FORMAT else 0
        except Exception:  # zipfile, json and struct each have errors of their own
            version = 0
        if version < 1:
            raise ValueError(f"{path} is not a minilee model, or is damaged or cut short")
        if version > VERSION:
            raise ValueError(
                f"{path} was saved by a newer minilee (format version {version}; this one reads "
                f"up to {VERSION}): upgrade minilee"
            )
        try:
            hook = partial(_restored, archive)
            return build(
                json.loads(text, object_hook=hook, parse_float=_finite, parse_constant=_finite)
            )
        except Exception as error:
            raise ValueError(f"{path} is damaged ({error}): restore it, or fit again") from error


def _finite(text: str) -> float:
    if not np.isfinite(float(text)):
        raise ValueError(f"a number is {text}")
    return float(text)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """Reading a member whole checks its CRC."""
    info = archive.getinfo(name)
    if info.file_size > 100 * info.compress_size + 10**6:
        raise ValueError(f"{name} would unpack to {info.file_size:,} bytes")
    return archive.read(name)


def _restored(archive: zipfile.ZipFile, value: dict[str, Any]) -> Any:
    if "array" in value:
        name = f"{value['array']}.npy"
        array = np.load(io.BytesIO(_member(archive, name)), allow_pickle=False)
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise ValueError("an array holds NaN or infinity")
        if "crc" in value and value["crc"] != zlib.crc32(array.tobytes()):
            raise ValueError(f"{name} is not the array that model.json describes")
        return array
    if "objects" in value:
        return np.array(value["objects"], dtype=object)
    if "dict" in value:
        return dict(value["dict"])
    return tuple(value["tuple"]) if "tuple" in value else value
