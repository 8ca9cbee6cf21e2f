"""Every file of the site: an index, a page for each lesson and guide, and what they load."""

import base64
import json
import re
from pathlib import Path
from string import Template

from ...util.names import listed
from .. import handout, wheel
from ..notebooks import guides, lessons, scripts
from ..playground import page as playground
from . import syllabus
from .lesson import Lesson, headings
from .prose import code, page_name, prose
from .syllabus import Entry

# Where a page finds Python, unless the site has a copy in pyodide/. The tests use this version.
PUBLIC_PYODIDE = "https://cdn.jsdelivr.net/pyodide/v314.0.8/full/"
_HERE = Path(__file__).parent
_ASSETS = ("site.css", "reading.js", "screens.js", "site.js", "editor.js", "python.js")

Course = dict[Lesson, Entry]  # in the order of the lessons' numbers


def files() -> dict[str, bytes]:
    """By their paths in the site's folder."""
    entries = syllabus.entries(handout.guide(guides()[0]))
    course = {Lesson(path): entries.get(path.name, Entry()) for path in lessons()}
    topics = [entry.topic for entry in entries.values()]
    top = f'<section id="playground">{playground.body()}</section>'

    texts = {"index.html": _html(top + _welcome(course, topics)), "playground.html": _html(top)}
    for lesson in course:
        contents = _contents(lesson.body, course, current=lesson)
        texts[lesson.name] = _html(lesson.body, contents, _neighbours(lesson, course))
    others = {path.name: prose(handout.guide(path)) for path in guides()}
    others |= {path.name: _script(path) for path in scripts()}
    for name, body in others.items():
        texts[page_name(name)] = _html(body, _contents(body, course))
    texts |= {f"assets/{name}": _source(name) for name in _ASSETS}
    texts["assets/package.js"] = _package_script()

    found = {name: text.encode() for name, text in texts.items()}
    return found | playground.files() | {wheel.NAME: wheel.wheel()}


def _source(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _html(body: str, contents: str = "", neighbours: str = "") -> str:
    template = Template(_source("page.html"))
    return template.substitute(
        title=_title(body), body=body, contents=contents, neighbours=neighbours
    )


def _title(body: str) -> str:
    heading = re.findall(r"<h1[^>]*>(.*?)</h1>", body, re.DOTALL)[0]
    return re.sub("<.*?>", "", heading)


def _short_title(lesson: Lesson) -> str:
    return _title(lesson.body).removeprefix("Lesson ")


def _script(path: Path) -> str:
    download = f'<p><a href="{path.name}" download>Download {path.name}</a> to run it.</p>'
    return f"<h1>{path.name}</h1>\n{download}\n{code(path.read_text(encoding='utf-8'))}"


def _welcome(course: Course, topics: list[str]) -> str:
    """The index, under the playground."""
    lists: dict[str, list[str]] = {topic: [] for topic in topics}
    for lesson, entry in course.items():
        lists.setdefault(entry.topic, []).append(_on_the_index(lesson, entry))
    sections = [
        f'{prose(f"### {topic}")}<ul class="lessons">{"".join(items)}</ul>'
        for topic, items in lists.items()
    ]
    core = [lesson for lesson, entry in course.items() if entry.is_core]
    links = [f'<a href="{page_name(path.name)}">{path.name}</a>' for path in scripts()]
    return Template(_source("welcome.html")).substitute(
        topics="\n".join(sections),
        core=listed([str(int(lesson.name[:2])) for lesson in core]),
        core_hours=round(sum(course[lesson].minutes for lesson in core) / 60),
        scripts=" · ".join(links),
        wheel=wheel.NAME,
    )


def _on_the_index(lesson: Lesson, entry: Entry) -> str:
    parts = [f'<a href="{lesson.name}">{_short_title(lesson)}</a>']
    if entry.is_core:
        parts.append('<span class="core">core path</span>')
    if entry.minutes:
        parts.append(f'<span class="minutes">{entry.minutes} minutes</span>')
    if subtitle := re.search(r"</h1>\s*<p><em>(.*?)</em></p>", lesson.body, re.DOTALL):
        parts.append(f"<p>{subtitle[1]}</p>")
    return f"<li>{' '.join(parts)}{lesson.progress}</li>"


def _contents(body: str, course: Course, current: Lesson | None = None) -> str:
    """The headings of this page, and a way to every lesson."""
    here = [
        f'<li class="level-{level}"><a href="#{id}">{text}</a></li>'
        for level, id, text in headings(body)
    ]
    elsewhere = []
    for lesson, entry in course.items():
        kind = ' class="on-core-path"' if entry.is_core else ""
        mark = ' aria-current="page"' if lesson is current else ""
        elsewhere.append(f'<li{kind}><a href="{lesson.name}"{mark}>{_short_title(lesson)}</a></li>')
    lists = f"<p>On this page</p><ul>{''.join(here)}</ul>" if here else ""
    lists += f"<p>Lessons (the core path is bold)</p><ul>{''.join(elsewhere)}</ul>"
    return (
        '<details id="contents"><summary>Contents</summary>'
        f'<nav aria-label="Contents">{lists}</nav></details>'
    )


def _neighbours(lesson: Lesson, course: Course) -> str:
    order = list(course)
    place = order.index(lesson)
    later = order[place + 1 :]
    later_core = [each for each in later if course[each].is_core]
    links = []
    if place > 0:
        links.append(f'<a rel="prev" href="{order[place - 1].name}">← Previous</a>')
    if course[lesson].is_core and later_core and later_core[0] is not later[0]:
        links.append(f'<a href="{later_core[0].name}">Next on the core path →</a>')
    if later:
        links.append(f'<a rel="next" href="{later[0].name}">Next →</a>')
    return f'<nav class="neighbours" aria-label="Other lessons">{" ".join(links)}</nav>'


def _package_script() -> str:
    """What the worker needs, as a script: a page on disk may load a script, but fetch no file."""
    package = {
        "publicPyodide": PUBLIC_PYODIDE,
        "worker": _source("worker.js"),
        "zip": base64.b64encode(wheel.zipped(wheel.package_files())).decode(),
    }
    return f"window.minileePackage = {json.dumps(package)};\n"
