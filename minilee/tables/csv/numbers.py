"""How numbers are written: decimal marks, thousands, signs and the words for missing."""

import re

MISSING_WORDS = frozenset(
    {"", "None", "#N/A", "#NA", "<NA>", "\\N", "NaN", "-nan", "#NULL!", ".", ".."}
    | {
        spell(word)
        for word in ("na", "n/a", "n.a.", "nan", "null")
        for spell in (str.lower, str.upper, str.title)
    }
)
TYPOGRAPHIC = "\u2212\u2013\u00a0\u202f\u2009\u2019０１２３４５６７８９．，－＋"
TO_ASCII = str.maketrans(TYPOGRAPHIC, "--   '0123456789.,-+")
INFINITY = re.compile(r"[+-]?inf(inity)?", re.IGNORECASE | re.ASCII)
UNITS = "$€£¥₹%"
ZERO_AFTER_UNIT = re.compile(f"([{UNITS}] ?[+-]?)0")
DIGITS = bytes.maketrans(b"0123456789\r", b"99999999990")


def grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    """Numbers with this decimal mark. Groups must be exact, or 1.2.3 would be 123."""
    mark = re.escape(decimal)
    in_threes = rf"[1-9]\d{{0,2}}(?P<gap>[{thousands} '])\d{{3}}(?:(?P=gap)\d{{3}})*"
    lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}" if thousands == "," else "(?!)"
    whole = rf"(?:\d+|{in_threes}|{lakhs})"
    return re.compile(rf"[+-]?(?:{whole}(?:{mark}\d*)?|{mark}\d+)(?:[eE][+-]?\d+)?", re.ASCII)


NUMBER = {".": grammar(".", ","), ",": grammar(",", ".")}


def marks_that_fit(text: str) -> str:
    """The decimal marks under which the text is a number.

    >>> [marks_that_fit(text) for text in ["1.5", "1.234,5", "1,234", "0,234", "1.2.3"]]
    ['.', ',', '.,', ',', '']
    """
    return "".join(mark for mark, pattern in NUMBER.items() if pattern.fullmatch(text))


def is_number(text: str) -> bool:
    return bool(marks_that_fit(to_ascii(text)))


def to_ascii(text: str) -> str:
    """Typographic signs, spaces and digits as their plain forms."""
    return text if text.isascii() else text.translate(TO_ASCII)


def to_shapes(chunk: str) -> list[str]:
    r"""Each cell with its digits turned to 9, but for a leading 0.

    A million numbers have only a few shapes, and the shape says how a number is written.

    >>> to_shapes("12.50\x0000185\x00-0,5\x00B12")
    ['99.99', '09999', '-0,9', 'B99']
    """
    chunk = "\0" + chunk
    for start in ("\0", "\0-", "\0+"):
        chunk = chunk.replace(start + "0", start + "\r")  # the lines never hold a "\r"
    if any(unit in chunk for unit in UNITS):
        chunk = ZERO_AFTER_UNIT.sub("\\1\r", chunk)
    return chunk[1:].encode().translate(DIGITS).decode().split("\0")


def to_python(chunk: str, decimal: str, unit: str) -> str:
    """Well-formed numbers, rewritten as `float` and `int` read them."""
    for extra in (unit, " ", "'", "," if decimal == "." else "."):
        chunk = chunk.replace(extra, "")
    return chunk.replace(",", ".")
