"""A code cell as HTML. Nothing is run: the outputs are those that the notebook stores."""

import base64
import re
import struct
from html import escape
from typing import Any, NamedTuple

from ..handout import Cell, answers_a_prediction
from ..marking.answers import checks_in
from .prose import code

NEED_NUMBA = {"own_scatter"}  # which no browser has
LEGIBLE = 0.7  # a picture shrinks no further than this, and then scrolls sideways

_CHECK = re.compile(r'^check\("(\w+)"', re.MULTILINE)
# A slider's note, and the script that hides it, which would run before all of a page has arrived.
_FOR_A_NOTEBOOK = re.compile(r'<p><em>The slider needs .*?</p>|\sonload="[^"]*"')
_EXERCISE = """\
<section class="exercise" id="{name}" data-cell="{number}" aria-label="Exercise {name}">
<textarea aria-label="Your answer to {name}" aria-describedby="{name}-keys" rows="{rows}"
 spellcheck="false" autocapitalize="off" autocorrect="off" autocomplete="off">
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
<p class="buttons"><button class="go">{label}</button>
<progress hidden aria-label="Epochs trained"></progress> <span class="state"></span></p>
<pre class="result" role="status"></pre>
</section>
<details><summary>{summary}</summary>{outputs}</details>"""
_NEEDS_ANSWERS = """\
<p class="note">This cell uses your answers, and runs only in the notebook. The result that is shown
here was stored, and was made without them.</p>"""
_STORED = """\
<p class="note">This result was stored, and was made with minilee's answers. It does not change when
you run yours above. To see your own, use the notebook.</p>"""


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


def tags(cell: Cell) -> list[str]:
    """tutorials/build.py says what each tag means."""
    return cell["metadata"].get("tags", [])


def _runs_answers(cell: Cell, earlier: list[Cell]) -> bool:
    """Whether the page can run this cell, and it calls an answer to an earlier exercise."""
    if not _is_runnable(cell):
        return False
    answers = {answer for _, answer in checks_in([each["source"] for each in earlier]).values()}
    return not answers.isdisjoint(re.findall(r"(\w+)\(", cell["source"]))


def _is_runnable(cell: Cell) -> bool:
    return "page" in tags(cell) and bool(cell.get("outputs"))


def code_cell(cell: Cell, earlier: list[Cell]) -> str:
    """`earlier` holds all the notebook's cells before this one."""
    number = len(earlier)
    if task := task_in(cell):
        return _exercise(task, number)
    is_first = all(each["cell_type"] != "code" for each in earlier)
    source = _source(cell, is_first)
    if _is_runnable(cell):
        with_answers = _runs_answers(cell, earlier)
        return _RUNNABLE.format(
            number=number,
            code=source,
            label="Run with my answers" if with_answers else "Run",
            summary="A stored result, with minilee's answers"
            if with_answers
            else "A stored result",
            outputs="\n".join(map(_output, cell["outputs"])),
        )
    if "page" in tags(cell):
        return f'<div class="helper" data-cell="{number}">{source}</div>'
    note = ""
    follows_a_run = any(_runs_answers(each, earlier[:i]) for i, each in enumerate(earlier))
    if re.search(r"\bresults\(|\(kit\)", cell["source"]):
        note = _NEEDS_ANSWERS
    elif follows_a_run and cell["outputs"]:
        note = _STORED
    return source + note + _outputs(cell)


def _source(cell: Cell, is_first: bool) -> str:
    """Imports and plotting code are folded, so that a figure follows its question."""
    source = code(cell["source"])
    if "show" in tags(cell):
        return f'<div class="always">{source}</div>'
    if is_first:
        return _folded("The imports and settings", source, "source")
    if any(map(_is_picture, cell["outputs"])):
        return _folded("The code of this figure", source, "source")
    return source


def _outputs(cell: Cell) -> str:
    """What answers a prediction is folded. A slider is not, as it starts before the answer."""
    outputs = cell["outputs"]
    if not answers_a_prediction(cell):
        return "\n".join(map(_output, outputs))
    sliders = [_output(each) for each in outputs if _is_slider(each)]
    others = [_output(each) for each in outputs if not _is_slider(each)]
    fold = _folded("Show the result", "\n".join(others), "outputs") if others else ""
    return "\n".join(sliders) + fold


def _folded(summary: str, html: str, kind: str) -> str:
    return f'<details class="{kind}"><summary>{summary}</summary>{html}</details>'


def _is_slider(output: dict[str, Any]) -> bool:
    return "minilee-slider" in "".join(output.get("data", {}).get("text/html", ""))


def _is_picture(output: dict[str, Any]) -> bool:
    return "image/png" in output.get("data", {}) or _is_slider(output)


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
