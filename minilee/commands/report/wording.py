"""Numbers and users' names, as a reader of the page would write them."""

import re
from unicodedata import bidirectional

import numpy as np

from ...util.names import display

Statement = tuple[str, str]  # a short sentence, and what it rests on

LARGE = {1e12: " trillion", 1e9: " billion", 1e6: " million"}
SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# Unicode's marks around a text that has a direction of its own.
ISOLATE, END_ISOLATE = "\u2068", "\u2069"


def percent(share: float) -> str:
    """With a decimal where the share is small."""
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"


def amount(value: float, digits: int = 4, like: float | None = None, sign: str = "") -> str:
    """With so many significant digits; or with the unit and decimals that `like` would get.

    >>> amount(0.000125), amount(31_416.2), amount(3.97e9, 3, sign="+"), amount(2e8, 3, like=4e9)
    ('0.0001250', '31,416', '+3.97 billion', '0.20 billion')
    >>> amount(2.5e19, 2)
    '2.5 × 10¹⁹'
    """
    size = abs(value if like is None else like)
    if size == 0 or not np.isfinite(size):
        return f"{value:g}"
    unit = 1.0
    word = ""
    if not 1e-7 <= size < 1e15:
        power = int(np.floor(np.log10(size)))
        unit = 10.0**power
        word = " × 10" + str(power).translate(SUPERSCRIPTS)
    elif size >= 1e7:
        unit = max(each for each in LARGE if each <= size)
        word = LARGE[unit]
    decimals = max(digits - 1 - int(np.floor(np.log10(size / unit))), 0)
    rounded = round(value / unit, decimals) + 0.0  # which turns -0.0 into 0.0
    return f"{rounded:{sign},.{decimals}f}{word}"


def named(label: str | None) -> str:
    """A name within a sentence. Two Arabic or Hebrew names in a row would otherwise swap places."""
    text = display(label)
    if any(bidirectional(letter) in ("R", "AL") for letter in text):
        return f"{ISOLATE}{text}{END_ISOLATE}"
    return text


def for_a_terminal(text: str) -> str:
    return text.replace(ISOLATE, "").replace(END_ISOLATE, "")


def as_typed(message: str) -> str:
    r"""A warning quotes a label as Python does, with codes for wide spaces and joiners. Undo that.

    >>> as_typed(repr("a\u3000b\x1b")) == "'a\u3000b\\x1b'"
    True
    """

    def letter(match: re.Match[str]) -> str:
        return display(chr(int(match[1][1:], 16))) if match[1] else match[0]

    return re.sub(r"\\\\|\\(x[0-9a-f]{2}|u[0-9a-f]{4})", letter, message)
