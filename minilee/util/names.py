"""Labels, numbers and lists for the eye, and columns' names for the file system."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix
from unicodedata import bidirectional, category

LARGEST = 1e15  # to be written in full. A float has no more digits than this
_TURNS_TEXT = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def display(label: str | None) -> str:
    r"""A label for the eye: as it was typed, but what could steer a terminal is spelt out.

    >>> print(display("two\nlines"))
    two\nlines
    """
    if label is None:
        return "(missing)"
    return "".join(repr(each)[1:-1] if _is_control(each) else each for each in label) or '""'


def _is_control(letter: str) -> bool:
    """Whether it breaks the line, is no text at all, or turns round the text that follows it.

    Wide spaces, joiners and soft hyphens are not: many languages are written with them.
    """
    if letter.isprintable():
        return False
    return category(letter) in ("Cc", "Cs", "Zl", "Zp") or bidirectional(letter) in _TURNS_TEXT


def value_names(values: Sequence[str | float | None]) -> list[str]:
    """A column's labels, or its numbers as people write them: years have no comma, and a fraction
    has four digits, unless two values need more to differ.

    >>> value_names([1999.0, 2015.0, None]), value_names([0.12345678, 2015.0, 3.97e9])
    (['1999', '2015', '(missing)'], ['0.1235', '2,015', '3,970,000,000'])
    """
    numbers = {each for each in values if isinstance(each, float)}
    comma = "," if max(map(abs, numbers), default=0) >= 10_000 else ""

    def written(number: float, digits: int) -> str:
        if 1 <= abs(number) < LARGEST:
            digits = max(digits, len(str(round(abs(number)))))  # never round a whole number
        return f"{number + 0.0:{comma}.{digits}g}"

    digits = 4
    while len({written(each, digits) for each in numbers}) < len(numbers) and digits < 17:
        digits += 1
    return [written(each, digits) if isinstance(each, float) else display(each) for each in values]


def abbreviated(texts: Sequence[str], longest: int) -> list[str]:
    """Long texts by their two ends. Those that share their ends also show where they differ.

    >>> abbreviated(["Clinic of the north side, ward 7", "Clinic of the south side, ward 7"], 16)
    ['Clin…the nort…rd 7', 'Clin…the sout…rd 7']
    """
    half, quarter = longest // 2, longest // 4
    sharing = defaultdict(list)
    for text in sorted({text for text in texts if len(text) > longest}):
        sharing[text[:half], text[1 - half :]].append(text)
    short: dict[str, str] = {}
    for (start, end), alike in sharing.items():
        at = len(commonprefix(alike)) - quarter
        forms = [f"{start[:quarter]}…{text[at : at + half]}…{end[-quarter:]}" for text in alike]
        if len(alike) == 1:
            forms = [f"{start}…{end}"]
        elif len(set(forms)) < len(forms):  # they differ in several places
            forms = [f"{form} ({i})" for i, form in enumerate(forms, 1)]
        short.update(zip(alike, forms, strict=True))
    return [short.get(text, text) for text in texts]


def figure(value: float) -> str:
    """Four significant digits, or a whole number."""
    return f"{value:,.0f}" if 1e3 <= abs(value) < LARGEST else f"{value:#.4g}"


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1500, "row")
    ('1 row', '1,500 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    """
    >>> listed(["a"]), listed(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def file_stems(names: Iterable[object]) -> list[str]:
    """Letters, digits, - and _ only, and distinct even where file names ignore case."""
    stems: list[str] = []
    for name in names:
        stem = base = re.sub(r"[^\w-]+", "_", str(name)).strip("_")[:50] or "column"
        while stem.casefold() in map(str.casefold, stems):
            stem = f"{base}_{len(stems) + 1}" if stem == base else f"{stem}_"
        stems.append(stem)
    return stems
