"""A notebook as the body of a page."""

import json
import re
from collections import Counter
from pathlib import Path
from string import Template

from .. import handout
from ..handout import Cell
from .cells import NEED_NUMBA, code_cell, tags
from .prose import page_name, prose

_HERE = Path(__file__).parent
_PROGRESS = "<!-- progress -->"  # takes the place of the notebook's `summary`
_HEADING = re.compile(r'<h(?P<level>[23]) id="(?P<id>[^"]*)">(?P<text>.*?)</h[23]>', re.DOTALL)
_EXERCISE = re.compile(r'<section class="exercise" id="(\w+)"')
_WHAT_RUNS = """\
<p class="note about">You can write and check the exercises on this page. A cell with no button
shows a stored result. To change such a cell or run it, <a href="#download">download the
notebook</a>.</p>"""
_OPEN_PROBLEM = """\
<p class="note">For this problem you need the notebook: <a href="#download">download it</a>.</p>"""
_PRESENT = """\
<p class="buttons about"><button id="present">Show as slides</button>
<span>One screen at a time, for a projector. Printing gives one screen on each page.</span></p>"""


class Lesson:
    """A lesson's page: its file's `name`, its `body`, and its list of exercises, `progress`."""

    def __init__(self, path: Path) -> None:
        self.name = page_name(path.name)
        notebook = handout.notebook(path)
        parts = _parts(notebook["cells"])
        has_exercises = any(map(_EXERCISE.search, parts))
        if has_exercises:
            parts.insert(1, _WHAT_RUNS)
        body = _with_unique_ids("\n".join(parts))
        self.progress = _progress(self.name, body) if has_exercises else ""
        if not has_exercises:  # it is a lecture
            body = _as_screens(body)
        self.body = body.replace(_PROGRESS, self.progress) + _download(
            path, notebook, has_exercises
        )


def headings(body: str) -> list[tuple[int, str, str]]:
    """The level, the id and the HTML of each heading under the title."""
    return [(int(level), id, text) for level, id, text in _HEADING.findall(body)]


def _parts(cells: list[Cell]) -> list[str]:
    parts = []
    for number, cell in enumerate(cells):
        if "notebook" in tags(cell):
            continue
        if cell["cell_type"] == "markdown":
            html = prose(cell["source"])
            parts.append(re.sub("An open problem.*?</h2>", rf"\g<0>\n{_OPEN_PROBLEM}", html))
        elif re.fullmatch(r"summary\(\d+\)", cell["source"]):
            parts.append(f'<h2 id="your-exercises">Your exercises</h2>\n{_PROGRESS}')
        else:
            parts.append(code_cell(cell, earlier=cells[:number]))
    return parts


def _with_unique_ids(body: str) -> str:
    """Each cell was made by itself, so two headings may have got the same id."""
    uses = Counter(_EXERCISE.findall(body))

    def numbered(heading: re.Match[str]) -> str:
        id = heading["id"]
        uses[id] += 1
        if uses[id] == 1:
            return heading[0]
        return heading[0].replace(f'id="{id}"', f'id="{id}-{uses[id]}"', 1)

    return _HEADING.sub(numbered, body)


def _progress(page: str, body: str) -> str:
    """A link to the heading above each exercise's question. site.js adds the verdicts."""
    items = []
    for exercise in _EXERCISE.finditer(body):
        name = exercise[1]
        _, heading, _ = headings(body[: exercise.start()])[-1]
        link = f'<a href="{page}#{heading}">{name}</a>'
        if name in NEED_NUMBA:
            items.append(f"<li>{link} (in Jupyter)</li>")
        else:
            items.append(f'<li data-exercise="{name}">{link} <span></span></li>')
    return f'<div class="progress"><p></p><ul>{"".join(items)}</ul></div>'


def _as_screens(body: str) -> str:
    """The title is the first screen, and each heading of the next level starts another."""
    screens = [f'<section class="screen">{part}</section>' for part in re.split("(?=<h2 )", body)]
    script = '<script defer src="assets/screens.js"></script>'
    return "\n".join([_PRESENT, *screens, script])


def _download(path: Path, notebook: dict[str, list[Cell]], has_exercises: bool) -> str:
    blank = notebook | {"cells": [handout.not_run(cell) for cell in notebook["cells"]]}
    return Template((_HERE / "download.html").read_text(encoding="utf-8")).substitute(
        file=path.name,
        label="Download the notebook with my answers" if has_exercises else "Download the notebook",
        hidden="" if has_exercises else " hidden",
        notebook=json.dumps(blank).replace("<", "\\u003c"),  # so that no cell can end the <script>
    )
