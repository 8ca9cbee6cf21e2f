"""A notebook's cells as HTML. Nothing is run: the outputs are those that the notebook stores."""

import base64
import re
import struct
from html import escape
from typing import Any, NamedTuple

from ..handout import Cell, answers_a_prediction
from .prose import code, prose

NEED_NUMBA = {"own_scatter"}  # which no browser has
LEGIBLE = 0.7  # a picture shrinks no further than this, and then scrolls sideways

_CHECK = re.compile(r'^check\("(\w+)"', re.MULTILINE)
# A slider's note, and the script that hides it, which would run before all of a page has arrived.
_FOR_A_NOTEBOOK = re.compile(r'<p><em>The slider needs .*?</p>|\sonload="[^"]*"')
_EXERCISE = """\
<section class="exercise" id="{name}" data-cell="{number}" aria-label="Exercise {name}">
<textarea aria-label="Your answer to {name}" aria-describedby="{name}-keys" rows="{rows}"
 wrap="off" spellcheck="false" autocapitalize="off" autocorrect="off" autocomplete="off">
{stub}</textarea>
<p class="keys" id="{name}-keys">Once you type, Tab indents. Esc and then Tab moves on.</p>
{check_lines}
{numba_note}
<p class="buttons">{check_button}
<button class="reset">Start again</button> <span class="state"></span></p>
<pre class="result" role="status"></pre>
</section>"""
_CHECK_BUTTON = '<button class="go" aria-keyshortcuts="Control+Enter">Check</button>'
_NUMBA_NOTE = """\
<p class="note">This exercise needs Numba, which does not run in a browser. You can write your
answer here, but check it in the notebook: <a href="#download">download it with your answers</a>,
and <a href="index.html#jupyter">open it in Jupyter</a>.</p>"""
_RUNNABLE = """\
<section class="runnable" data-cell="{number}">
{code}
<p class="buttons"><button class="go">Run with my answers</button>
<progress hidden aria-label="Epochs trained"></progress> <span class="state"></span></p>
<pre class="result" role="status"></pre>
</section>
<details><summary>What it prints with minilee's answers</summary>{outputs}</details>"""
_NEEDS_ANSWERS = """\
<p class="note">This cell uses your answers, and runs only in the notebook. What it shows here was
made without them.</p>"""


class Task(NamedTuple):
    """An exercise's cell, cut where the student's part ends."""

    name: str
    stub: str
    check_lines: str


def task_in(cell: Cell) -> Task | None:
    source = cell["source"]
    check = _CHECK.search(source)
    if cell["cell_type"] == "code" and check and "raise NotImplementedError" in source:
        return Task(check[1], source[: check.start()].rstrip(), source[check.start() :])
    return None


def body(cells: list[Cell], progress: str) -> str:
    """`progress` takes the place of the notebook's `summary`."""
    parts = []
    for number, cell in enumerate(cells):
        if "notebook" in _tags(cell):
            continue
        if cell["cell_type"] == "markdown":
            parts.append(prose(cell["source"]))
        elif re.fullmatch(r"summary\(\d+\)", cell["source"]):
            parts.append(f"<h2>Your exercises</h2>\n{progress}")
        else:
            parts.append(_code_cell(cell, number))
    return "\n".join(parts)


def _tags(cell: Cell) -> list[str]:
    return cell["metadata"].get("tags", [])


def _code_cell(cell: Cell, number: int) -> str:
    if task := task_in(cell):
        return _exercise(task, number)
    source, outputs = code(cell["source"]), "\n".join(map(_output, cell["outputs"]))
    if "page" in _tags(cell):
        if outputs:
            return _RUNNABLE.format(number=number, code=source, outputs=outputs)
        return f'<div class="helper" data-cell="{number}">{source}</div>'
    if outputs and answers_a_prediction(cell):
        outputs = f"<details><summary>Show the result</summary>{outputs}</details>"
    uses_answers = re.search(r"\bresults\(|\(kit\)", cell["source"])
    return source + (_NEEDS_ANSWERS if uses_answers else "") + outputs


def _exercise(task: Task, number: int) -> str:
    needs_numba = task.name in NEED_NUMBA
    return _EXERCISE.format(
        name=task.name,
        number=number,
        rows=task.stub.count("\n") + 2,
        stub=escape(task.stub),
        check_lines=code(task.check_lines),
        numba_note=_NUMBA_NOTE if needs_numba else "",
        check_button="" if needs_numba else _CHECK_BUTTON,
    )


def _output(output: dict[str, Any]) -> str:
    data = {kind: "".join(lines) for kind, lines in output.get("data", {}).items()}
    if "image/png" in data:
        return _picture(data["image/png"], output["metadata"].get("image/png", {}).get("alt", ""))
    if "text/html" in data:
        return f'<div class="shown">{_FOR_A_NOTEBOOK.sub("", data["text/html"])}</div>'
    text = data.get("text/plain") or "".join(output["text"])
    return f'<pre class="printed">\n{escape(text)}</pre>'


def _picture(png: str, description: str) -> str:
    width, height = struct.unpack(">II", base64.b64decode(png)[16:24])  # from the PNG's header
    return (
        f'<div class="picture"><img src="data:image/png;base64,{png.strip()}" '
        f'alt="{escape(description)}" width="{width}" height="{height}" '
        f'style="min-width: min({LEGIBLE * width:.0f}px, 48rem)"></div>'
    )
