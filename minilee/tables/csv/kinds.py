"""Whether a column holds labels or numbers, and with which decimal mark."""

import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import chain

from .hints import flag
from .numbers import INFINITY, TYPOGRAPHIC, UNITS, marks_that_fit, to_ascii, to_shapes
from .rows import JOINT, TextColumn, cells_of, replace_cells

MARK_NAMES = {".": "point", ",": "comma"}
NUMBER_START = re.compile(f"{JOINT}[-+.,0-9{UNITS}{TYPOGRAPHIC}]")
MAX_SHAPES = 20_000  # far more than numbers take, so they need not be looked at

# These patterns are matched against shapes, in which every digit but a leading 0 is a 9.
ZERO_LED = re.compile(r"[+-]?09")
CODE = re.compile(r"(?=.*\d)[A-Z\d]+(?:[-/.,:_ ][A-Z\d]+)*")  # SW1A 1AA, BA117, 10115-2204
OPEN_ENDED = re.compile(r"\d+ ?\+|[<>≤≥]=? ?\d+")  # 3+, <5
SIGN_FOR_MISSING = re.compile(r"\W+|#.+[!?]|\.[a-z]")  # ?, a spreadsheet's #VALUE!, Stata's .a
CHOICES = re.compile(r"99?(,99?)?")  # 1,2 may be the first and the second of several choices


@dataclass
class Survey:
    """What is known of a column of numbers before its decimal mark is chosen."""

    column: TextColumn
    missing: set[str]  # the words for missing that it may hold
    unit: str = ""
    numbers: set[str] = field(default_factory=set)  # their shapes

    def chunks(self) -> Iterator[str]:
        """The column's chunks in plain characters, with the missing cells made empty."""
        for chunk in map(to_ascii, self.column.chunks):
            for word in self.missing:
                chunk = replace_cells(chunk, word, "")
            yield chunk

    def shapes(self) -> Iterator[str]:
        shapes = chain.from_iterable(map(to_shapes, self.chunks()))
        return (bare(shape, self.unit) for shape in shapes) if self.unit else shapes

    def first_row(self, shapes: Collection[str]) -> int:
        return next(i for i, shape in enumerate(self.shapes()) if shape in shapes)

    def needing(self, mark: str) -> set[str]:
        """The shapes that are numbers with this decimal mark only."""
        return {shape for shape in self.numbers if marks_that_fit(shape) == mark}

    def marks(self) -> set[str]:
        """The decimal marks for which the column gives evidence."""
        return {mark for mark in MARK_NAMES if self.needing(mark)}


def survey_numbers(column: TextColumn, missing: frozenset[str], forced: bool) -> Survey | None:
    """Survey a column of numbers; None for labels; an error for numbers with stray words."""
    if not (forced or any(NUMBER_START.search(JOINT + chunk) for chunk in column.chunks)):
        return None
    # A word without digits is its own shape, so the shapes will tell whether it occurs.
    survey = Survey(column, {word for word in missing if re.search(r"\d", word)})
    found = set(survey.shapes())
    if not forced and len(found) > MAX_SHAPES:
        return None
    gaps = found & (missing - survey.missing)
    survey.missing |= gaps - {""}
    survey.unit = common_unit(found := found - gaps)
    shapes = {bare(shape, survey.unit) for shape in found}
    survey.numbers = {s for s in shapes if marks_that_fit(s) or INFINITY.fullmatch(s)}
    words = shapes - survey.numbers
    if not forced and is_labels(survey, words):
        return None
    if words:
        raise stray_word(column, survey.first_row(words), forced)
    return survey


def common_unit(shapes: Collection[str]) -> str:
    """The column's currency or percent sign, unless some number goes without one."""
    text = "".join(shapes)
    units = [unit for unit in UNITS if unit in text]
    return units[0] if len(units) == 1 and not any(map(marks_that_fit, shapes)) else ""


def bare(shape: str, unit: str) -> str:
    """The shape without the unit at its start or end; a unit alone is left as a word."""
    if not unit or shape.count(unit) != 1:
        return shape
    before, after = (part.strip(" ") for part in shape.split(unit))
    rest = before + after if before in ("", "-", "+") or not after else shape
    return rest if marks_that_fit(rest) else shape


def is_labels(survey: Survey, words: set[str]) -> bool:
    """Tell a column of labels from numbers, with or without a few stray words."""
    numbers = survey.numbers  # of which there may be none
    if all(map(INFINITY.fullmatch, numbers)) or any(map(ZERO_LED.match, numbers)):
        return True
    if not words:
        return False
    counts = Counter(survey.shapes())
    n_numbers, n_words = (sum(counts[shape] for shape in kind) for kind in (numbers, words))
    digits_only = all(shape.isdigit() for shape in numbers)
    with_digits = sum(counts[word] for word in words if "9" in word or "0" in word)
    if n_words >= n_numbers:
        # One word again and again among measurements is somebody's way to say missing.
        if len(words) == 1 and SIGN_FOR_MISSING.fullmatch(min(words)):
            return False
        return digits_only or len(words) > 1 or with_digits > 0
    common = n_words > 1 and n_words >= 0.1 * (n_words + n_numbers)
    coded = sum(counts[word] for word in words if CODE.fullmatch(word)) >= n_words / 2
    if not digits_only:
        return common and coded
    if all(OPEN_ENDED.fullmatch(word) for word in words):
        return True
    if coded:
        return n_words > 1 or n_numbers < 20  # one code among many numbers may be a slip: 1O5
    return common and (len(words) >= 3 or with_digits == n_words)


def stray_word(column: TextColumn, row: int, forced: bool) -> ValueError:
    ways = ["correct it", f"count it as missing with {flag('missing', column.cell(row))}"]
    if not forced:
        ways.append(f"read the column as labels with {flag('categorical', column.name)}")
    if row == 0:
        ways.append(f"give the line of the column names with {flag('header_line')}")
    return ValueError(
        f"{column.where(row)} is not a number, in a column of numbers; "
        f"{', '.join(ways[:-1])}, or {ways[-1]}"
    )


def may_list_choices(survey: Survey) -> bool:
    """Whether the column has cells such as 1 and 1,2, as a question with several answers has."""
    with_comma = {"," in shape for shape in survey.numbers}
    return with_comma == {True, False} and all(map(CHOICES.fullmatch, survey.numbers))


def lists_choices(survey: Survey, in_file: set[str], delimiter: str) -> bool:
    """Choices are listed from the lowest up, and a file seldom has two decimal marks."""
    pairs = {cell for cell in cells_of(survey.chunks()) if "," in cell}
    rising = all(int(a) < int(b) and b[0] != "0" for a, b in (pair.split(",") for pair in pairs))
    if rising and in_file == {"."}:
        return True
    if "," in in_file or delimiter == ";" or not (rising or in_file):
        return False
    name = survey.column.name
    raise ValueError(
        f"{survey.column.where(survey.first_row(survey.needing(',')))} may be two choices, or a "
        f"number with a decimal comma; pass {flag('categorical', name)} or {flag('numeric', name)}"
    )


def choose_decimal(survey: Survey, given: str | None, in_file: set[str], delimiter: str) -> str:
    """The column's decimal mark: as given, else by the column, the file, then the delimiter."""
    own = survey.marks()
    if given or own:
        counts = Counter(survey.shapes() if len(own) > 1 else ())
        mark = given or max(sorted(own), key=lambda m: sum(counts[s] for s in survey.needing(m)))
        if others := own - {mark}:
            raise other_mark(survey, mark, others.pop())
        return mark
    unclear = {shape for shape in survey.numbers if "." in shape or "," in shape}
    written = set("".join(unclear)).intersection(MARK_NAMES)
    if mark := implied_mark(written, in_file, delimiter) if unclear else ".":
        return mark
    raise ValueError(
        f"{survey.column.where(survey.first_row(unclear))} may have decimals or thousands; name "
        f"the decimal mark with {flag('decimal', 'point')} or {flag('decimal', 'comma')}"
    )


def implied_mark(written: set[str], in_file: set[str], delimiter: str) -> str:
    """The mark for a column of only 1,234 or 1.234, or "" if nothing settles it."""
    if written == {"."} and delimiter == ",":
        return "" if in_file == {","} else "."
    if in_file:
        return min(in_file) if len(in_file) == 1 else ""
    if delimiter == ",":
        return "."
    # Spreadsheets take to semicolons where the comma is the decimal mark. But programs write
    # 1.234 between semicolons too, so a point settles nothing.
    return "," if delimiter == ";" and written == {","} else ""


def other_mark(survey: Survey, mark: str, other: str) -> ValueError:
    column = survey.column
    return ValueError(
        f"{column.where(survey.first_row(survey.needing(other)))} is not a number with a decimal "
        f"{MARK_NAMES[mark]}; correct it, set {flag('decimal', MARK_NAMES[other])} if that holds "
        f"throughout, or read the column as labels with {flag('categorical', column.name)}"
    )
