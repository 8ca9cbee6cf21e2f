"""Markdown as HTML, with its formulas and its code."""

import re
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from . import formulas


def page_name(file_name: str) -> str:
    """The page that shows a notebook, a guide or a script."""
    return "guide.html" if file_name == "README.md" else file_name.rpartition(".")[0] + ".html"


def prose(markdown: str) -> str:
    """Links to notebooks, guides and scripts lead to their pages."""
    parser = MarkdownIt("commonmark").enable("table").use(anchors_plugin, max_level=3)
    parser.use(dollarmath_plugin, double_inline=True, allow_labels=False, renderer=_formula)
    html = parser.render(markdown)
    return re.sub(r'(?<=href=")\w+\.(ipynb|md|py)\b', lambda name: page_name(name[0]), html)


def _formula(tex: str, options: dict[str, Any]) -> str:
    return formulas.displayed(tex) if options["display_mode"] else formulas.inline(tex)


def code(source: str) -> str:
    return highlight(source, PythonLexer(), HtmlFormatter(cssclass="code"))
