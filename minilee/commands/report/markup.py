"""HTML in which text stays text: whatever is not already `Markup` is escaped on its way in."""

import html
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

# Should anything ever slip through, the browser is told to run nothing and to fetch nothing.
POLICY = "default-src 'none'; style-src 'unsafe-inline'"
STYLE = Path(__file__).with_name("style.css")
LONG_ON_A_PHONE, LONG_ON_A_DESK = 10, 30  # letters. A table of longer words would not fit


class Markup(str):
    """Finished HTML."""


def join(*parts: str) -> Markup:
    return Markup("".join(p if isinstance(p, Markup) else html.escape(p) for p in parts))


def tag(element: str, *parts: str, **attributes: str) -> Markup:
    """An element. `class_` stands for class.

    >>> tag("span", "1 < 2 ", tag("b", "&"), class_="note")
    '<span class="note">1 &lt; 2 <b>&amp;</b></span>'
    """
    pairs = "".join(f' {a.rstrip("_")}="{html.escape(b)}"' for a, b in attributes.items())
    end = "" if element == "meta" else f"</{element}>"
    inline = element in ("a", "b", "bdi", "small", "span", "td", "th", "title")
    line_end = "" if inline else "\n"
    return Markup(f"<{element}{pairs}>{join(*parts)}{end}{line_end}")


def name(text: str) -> Markup:
    """A user's name, whole. It keeps its own direction, and only its long words may be broken."""
    parts: list[str] = []
    for word in re.split(r"( )", text):
        if len(word) > LONG_ON_A_PHONE:
            word = tag("span", word, class_="longer" if len(word) > LONG_ON_A_DESK else "long")
        parts.append(word)
    return tag("bdi", *parts)


def key(names: Sequence[str]) -> Markup:
    """Which colour is which class. Each dot stays with its name, whichever way that is written."""
    entries = []
    for i, text in enumerate(names):
        dot = tag("span", "●\u00a0", class_=f"colour{i}")
        entries += [tag("span", dot, name(text), class_="key"), join(" ")]
    return join(*entries)


def bullets(items: Iterable[str]) -> Markup:
    return tag("ul", *(tag("li", item) for item in items))


def table(rows: Sequence[Sequence[str]], text: Sequence[int] = (0,)) -> Markup:
    """The first row is the header. The columns in `text` are flush left, the rest flush right."""

    def row(element: str, cells: Sequence[str]) -> Markup:
        looks = ({"class_": "text"} if j in text else {} for j in range(len(cells)))
        return tag("tr", *(tag(element, c, **look) for c, look in zip(cells, looks, strict=True)))

    head = tag("thead", row("th", rows[0]))
    body = tag("tbody", *(row("td", cells) for cells in rows[1:]))
    return tag("table", head, body)


def pair(*parts: str) -> Markup:
    """Side by side, where the screen has room."""
    return tag("div", *parts, class_="pair")


def links(titles: Iterable[str], prefix: str) -> Markup:
    """To the elements whose ids are the prefix and 0, 1, and so on."""
    return tag("nav", *(tag("a", each, href=f"#{prefix}{i}") for i, each in enumerate(titles)))


def captioned(picture: Markup, *caption: str) -> Markup:
    return tag("figure", picture, tag("figcaption", *caption))


def document(title: str, *body: str) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", **{"http-equiv": "Content-Security-Policy", "content": POLICY}),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Markup(STYLE.read_text("utf-8"))),
    )
    return "<!DOCTYPE html>\n" + tag("html", head, tag("body", tag("main", *body)), lang="en")
