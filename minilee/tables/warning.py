"""Warnings that point at the user's own line."""

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_thread = threading.local()
_OURS = "minilee", "contextlib"  # which runs our context managers


class UnseenLabels(UserWarning):
    """The rows to predict hold labels that training did not."""


class OutOfRange(UserWarning):
    """The rows to predict hold numbers or dates far from those of training."""


class WildOutlier(UserWarning):
    """One value of the target could outweigh the whole table."""


class NoBetterThanConstant(UserWarning):
    """The fit has learned nothing that holds on other rows."""


class GuessedEncoding(UserWarning):
    """A file was read as Windows-1252, which any other code page passes for."""


class MergedSpellings(UserWarning):
    """A file's 1.1 and 1.10 were read as one number, and may be two labels."""


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    if getattr(_thread, "caught", None) is not None:
        _thread.caught.append(category(message))
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _OURS:
        frame = frame.f_back
        level = level + 1
    warnings.warn(message, category, stacklevel=level)


@contextmanager
def collected() -> Iterator[list[Warning]]:
    """Gather this thread's warnings in a list. warnings.catch_warnings is not safe in threads."""
    before = getattr(_thread, "caught", None)
    _thread.caught = []
    try:
        yield _thread.caught
    finally:
        _thread.caught = before
