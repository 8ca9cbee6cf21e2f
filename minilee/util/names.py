"""Labels, numbers and lists for the eye, and columns' names for the file system."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix


def display(label: str | None) -> str:
    """A label for the eye: control characters are spelt out, and cannot steer a terminal."""
    if label is None:
        return "(missing)"
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in label) or '""'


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
    return f"{value:,.0f}" if 1e3 <= abs(value) < 1e12 else f"{value:#.4g}"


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
