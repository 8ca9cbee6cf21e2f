"""HTML in which text stays text: whatever is not already `Markup` is escaped on its way in."""

import html
from collections.abc import Iterable, Sequence
from pathlib import Path

# Should anything ever slip through, the browser is told to run nothing and to fetch nothing.
POLICY = "default-src 'none'; style-src 'unsafe-inline'"
STYLE = Path(__file__).with_name("style.css")


class Markup(str):
    """Finished HTML."""


def join(*parts: str) -> Markup:
    return Markup("".join(p if isinstance(p, Markup) else html.escape(p) for p in parts))


def tag(element: str, *parts: str, **attributes: str) -> Markup:
    """An element. `class_` stands for class.

    >>> tag("p", "1 < 2 ", tag("b", "&"), class_="note")
    '<p class="note">1 &lt; 2 <b>&amp;</b></p>'
    """
    pairs = "".join(f' {key.rstrip("_")}="{html.escape(v)}"' for key, v in attributes.items())
    end = "" if element == "meta" else f"</{element}>"
    inline = element in ("a", "b", "bdi", "p", "small", "span", "td", "th")
    return Markup(f"<{element}{pairs}>{join(*parts)}{end}" + "\n" * (not inline))


def bullets(items: Iterable[str]) -> Markup:
    return tag("ul", *(tag("li", item) for item in items))


def table(rows: Sequence[Sequence[str]], text: Sequence[int] = (0,)) -> Markup:
    """The first row is the header. The columns in `text` are flush left, the rest flush right."""

    def row(element: str, cells: Sequence[str]) -> Markup:
        looks = ({"class_": "text"} if j in text else {} for j in range(len(cells)))
        return tag("tr", *(tag(element, c, **look) for c, look in zip(cells, looks, strict=True)))

    head, body = tag("thead", row("th", rows[0])), tag("tbody", *(row("td", r) for r in rows[1:]))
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
