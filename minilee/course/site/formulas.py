"""TeX as MathML, which a browser shows with no script and no network."""

import html
import re
import unicodedata
from contextlib import suppress
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element

_TAG = re.compile(r"\\tag\{(.*?)\}")
_SYNONYMS = {"{aligned}": "{align*}", r"\lVert": "‖", r"\rVert": "‖"}  # for latex2mathml
_BREAKS_BEFORE = set("=≈≤≥→←∝+−")
_WIDE_SPACES = ("1em", "2em")  # \quad and \qquad


def inline(tex: str) -> str:
    """A formula within a sentence."""
    return "".join(piece for clause in _clauses(tex, "inline") for piece in clause)


def displayed(tex: str) -> str:
    """A formula on a line of its own, with its number if it has a \\tag."""
    clauses = _clauses(_TAG.sub("", tex), "block")
    lines = "".join(f"<span>{''.join(pieces)}</span>" for pieces in clauses)
    number = "".join(f"<span>({html.escape(tag)})</span>" for tag in _TAG.findall(tex))
    return f'<span class="formula"><span class="clauses">{lines}</span>{number}</span>'


def _clauses(tex: str, display: str) -> list[list[str]]:
    """Browsers break no line inside a <math>, so cut the formula up where a typesetter might.

    Wide spaces part it into clauses, and commas and signs such as = part a clause into pieces.
    """
    for unknown, known in _SYNONYMS.items():
        tex = tex.replace(unknown, known)
    (row,) = convert_to_element(tex, display=display)
    for element in row.iter():
        _restyle(element)
    clauses: list[list[list[Element]]] = [[[]]]
    for element in row:
        pieces = clauses[-1]
        if display == "block" and element.tag == "mspace" and element.get("width") in _WIDE_SPACES:
            clauses.append([[]])
        elif element.text in _BREAKS_BEFORE and _ends_with_an_operand(pieces[-1]):
            element.set("form", "infix")  # or it would be spaced as the sign of a number
            pieces.append([element])
        elif pieces[-1] and pieces[-1][-1].text == ",":
            pieces.append([element])
        else:
            if element.text == "−":  # with no operand before it
                element.set("form", "prefix")
            pieces[-1].append(element)
    return [[_math(piece, display) for piece in pieces] for pieces in clauses]


def _ends_with_an_operand(piece: list[Element]) -> bool:
    visible = [element for element in piece if element.tag != "mspace"]
    return bool(visible) and (visible[-1].tag != "mo" or visible[-1].text in (")", "]", "…"))


def _math(elements: list[Element], display: str) -> str:
    math = Element("math", {"displaystyle": "true"} if display == "block" else {})
    math.extend(elements)
    return tostring(math, encoding="unicode", short_empty_elements=False)


def _restyle(element: Element) -> None:
    """Rewrite what MathML Core, the part of MathML that all browsers have, would set badly."""
    element.text = html.unescape(element.text or "")
    variant = element.get("mathvariant", "normal")
    if variant != "normal":
        element.text = "".join(_styled(letter, variant) for letter in element.text)
        del element.attrib["mathvariant"]
    if element.tag == "mi" and len(element.text) > 1:  # such as log, which needs room
        element.set("class", "function")
    if element.text in ("‖", "|", "/") and "fence" not in element.attrib:
        element.attrib.update(lspace="0", rspace="0", stretchy="false")


def _styled(letter: str, variant: str) -> str:
    """Unicode has letters of its own for bold, script and so on: 𝐲 is MATHEMATICAL BOLD SMALL Y."""
    name = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(letter))
    style = variant.upper().replace("BOLD-", "BOLD ")
    for styled in (f"MATHEMATICAL {style} {name}", f"{style} {name}"):  # ℝ has the shorter name
        with suppress(KeyError):
            return unicodedata.lookup(styled)
    return letter
