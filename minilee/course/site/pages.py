"""Every file of the site: an index, a page for each lesson and guide, and what they load."""

import base64
import json
import re
from pathlib import Path
from string import Template
from typing import NamedTuple

from .. import handout, wheel
from ..notebooks import guides, lessons
from . import lesson
from .prose import page_name, prose

try:
    from ..playground import page as playground
except ImportError:
    playground = None

# Where a page finds Python, unless the site has a copy in pyodide/. The tests use this version.
PUBLIC_PYODIDE = "https://cdn.jsdelivr.net/pyodide/v314.0.8/full/"
_HERE = Path(__file__).parent


class _Page(NamedTuple):
    name: str
    body: str
    progress: str = ""  # a lesson's list of exercises

    @property
    def title(self) -> str:
        return re.sub("<.*?>", "", re.findall(r"<h1[^>]*>(.*?)</h1>", self.body, re.DOTALL)[0])


def files() -> dict[str, bytes]:
    """By their paths in the site's folder."""
    course = [_lesson(path) for path in lessons()]
    others = [_Page(page_name(path.name), prose(handout.guide(path))) for path in guides()]
    texts = {"index.html": _html(_index(course, others), navigation="")}
    texts["playground.html"] = _html(_Page("playground.html", _playground()), navigation="")
    texts |= {page.name: _html(page, _navigation([], [])) for page in others}
    for i, page in enumerate(course):
        texts[page.name] = _html(page, _navigation(course[:i], course[i + 1 :]))
    texts |= {f"assets/{name}": _source(name) for name in ("site.css", "site.js", "python.js")}
    texts["assets/package.js"] = _package_script()
    found = {name: text.encode() for name, text in texts.items()} | {wheel.NAME: wheel.wheel()}
    return found | (playground.files() if playground else {})


def _playground() -> str:
    body = playground.body() if playground else "<h1>The playground</h1>"
    return f'<section id="playground">{body}</section>'


def _source(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _html(page: _Page, navigation: str) -> str:
    template = Template(_source("page.html"))
    return template.substitute(title=page.title, body=page.body, navigation=navigation)


def _lesson(path: Path) -> _Page:
    name, notebook = page_name(path.name), handout.notebook(path)
    cells = notebook["cells"]
    progress = _progress(name, [task.name for task in map(lesson.task_in, cells) if task])
    blank = notebook | {"cells": [handout.not_run(cell) for cell in cells]}
    download = Template(_source("download.html")).substitute(
        file=path.name,
        notebook=json.dumps(blank).replace("<", "\\u003c"),  # so that no cell can end the <script>
    )
    return _Page(name, lesson.body(cells, progress) + download, progress)


def _progress(page: str, exercises: list[str]) -> str:
    """A link to each exercise. site.js adds the verdicts."""
    items = [
        f'<li><a href="{page}#{name}">{name}</a> (in Jupyter)</li>'
        if name in lesson.NEED_NUMBA
        else f'<li data-exercise="{name}"><a href="{page}#{name}">{name}</a> <span></span></li>'
        for name in exercises
    ]
    return f'<div class="progress"><p></p><ul>{"".join(items)}</ul></div>'


def _index(course: list[_Page], others: list[_Page]) -> _Page:
    body = Template(_source("welcome.html")).substitute(
        lessons="\n".join(f"<li>{_link(page)}{page.progress}</li>" for page in course),
        guides=" · ".join(map(_link, others)),
        wheel=wheel.NAME,
    )
    return _Page("index.html", _playground() + body)


def _link(page: _Page) -> str:
    return f'<a href="{page.name}">{page.title}</a>'


def _navigation(earlier: list[_Page], later: list[_Page]) -> str:
    before = f'<a rel="prev" href="{earlier[-1].name}">← Previous</a>' if earlier else ""
    after = f'<a rel="next" href="{later[0].name}">Next →</a>' if later else ""
    contents = '<a href="index.html">Contents</a>'
    return f"<nav><span>{before}</span> {contents} <span>{after}</span></nav>"


def _package_script() -> str:
    """What the worker needs, as a script: a page on disk may load a script, but fetch no file."""
    package = {
        "publicPyodide": PUBLIC_PYODIDE,
        "worker": _source("worker.js"),
        "zip": base64.b64encode(wheel.zipped(wheel.package_files())).decode(),
    }
    return f"window.minileePackage = {json.dumps(package)};\n"
