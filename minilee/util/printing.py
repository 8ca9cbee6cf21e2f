"""A table of text, for a terminal or a notebook. Its first row is the header."""

import html
from collections.abc import Sequence


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns flush left, the others flush right.

    >>> print(aligned([["town", "rows"], ["Bari", "7"]]))
    town  rows
    Bari     7
    """
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(width) if i < left else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def tagged(tag: str, *texts: str) -> str:
    """Each text in an HTML element of its own."""
    # A notebook typesets what stands between two $, unless an element separates them.
    safe = (html.escape(text).replace("$", "<span>$</span>") for text in texts)
    return "".join(f"<{tag}>{text}</{tag}>" for text in safe)


def notebook_table(rows: Sequence[Sequence[str]], caption: str = "") -> str:
    title = tagged("caption", caption) if caption else ""
    body = "".join(f"<tr>{tagged('td', *row)}</tr>" for row in rows[1:])
    return (
        f'<table class="tex2jax_ignore mathjax_ignore">{title}'
        f"<thead><tr>{tagged('th', *rows[0])}</tr></thead><tbody>{body}</tbody></table>"
    )
