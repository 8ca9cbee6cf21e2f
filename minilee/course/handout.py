"""The files that a student is given, and writing them without harming any work."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from ..util.files import atomic
from .notebooks import guides, lessons, scripts

Cell = dict[str, Any]
_LOCAL_LINK = re.compile(r"\[([^][]+)\]\((?!\w+:|#)([\w./-]+)(#[^\s()]*)?\)")
_PLAYGROUND = "playground.html"
_ONLY_IN_A_CLONE = "\n## In a clone of the repository"  # the guide's last heading


def files() -> dict[str, bytes]:
    """The guides, the scripts, and the notebooks without the outputs that answer a prediction."""
    found = {path.name: _without_playground_links(guide(path)).encode() for path in guides()}
    found |= {path.name: path.read_bytes() for path in scripts()}
    for path in lessons():
        lesson = notebook(path)
        lesson["cells"] = [_for_jupyter(cell) for cell in lesson["cells"]]
        found[path.name] = (json.dumps(lesson, indent=1, ensure_ascii=False) + "\n").encode()
    return found


def _for_jupyter(cell: Cell) -> Cell:
    if cell["cell_type"] == "markdown":
        return cell | {"source": _without_playground_links(cell["source"])}
    return not_run(cell) if answers_a_prediction(cell) else cell


def guide(path: Path) -> str:
    for_students, _, _ = path.read_text(encoding="utf-8").partition(_ONLY_IN_A_CLONE)
    return _without_dead_links(for_students)


def notebook(path: Path) -> dict[str, Any]:
    """A lesson, with each cell's source as one string."""
    lesson = json.loads(path.read_bytes())
    for cell in lesson["cells"]:
        cell["source"] = "".join(cell["source"])
        if cell["cell_type"] == "markdown":
            cell["source"] = _without_dead_links(cell["source"])
    return lesson


def _without_dead_links(markdown: str) -> str:
    """A link to a file of the repository that is not handed out keeps only its words."""
    handed_out = {path.name for path in lessons() + guides() + scripts()} | {_PLAYGROUND}
    return _LOCAL_LINK.sub(lambda link: link[0] if link[2] in handed_out else link[1], markdown)


def _without_playground_links(markdown: str) -> str:
    """The playground needs the site, which a folder of notebooks may lack: say where it is."""

    def in_words(link: re.Match[str]) -> str:
        words, page, settings = link.groups(default="")
        if page != _PLAYGROUND:
            return link[0]
        return f"{words} (on the course's site: `{page}{settings}`)"

    return _LOCAL_LINK.sub(in_words, markdown)


def answers_a_prediction(cell: Cell) -> bool:
    """tutorials/build.py hides the outputs between a prompt and its answer."""
    return cell["metadata"].get("jupyter", {}).get("outputs_hidden", False)


def not_run(cell: Cell) -> Cell:
    if cell["cell_type"] != "code":
        return cell
    return cell | {"outputs": [], "execution_count": None, "metadata": {}}


def write_new(folder: Path, files: dict[str, bytes]) -> list[str]:
    """Write the files that `folder` lacks, and return their names. The others may hold work."""
    if folder.is_file():
        raise ValueError(f"{folder} is a file, and the course needs a folder")
    new = [name for name in files if not os.path.lexists(folder / name)]
    for name in new:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with atomic(folder / name) as file:
            file.write(files[name])
    return new


def jupyter_command(folder: str, *, windows: bool = os.name == "nt") -> str:
    """Double quotes suit sh, cmd.exe and PowerShell, unless sh would look inside them."""
    if not windows and re.search(r'[$`"\\!]', folder):
        return f"jupyter lab {shlex.quote(folder)}"
    plain = re.fullmatch(r"[\w./:\\-]+", folder)
    return f"jupyter lab {folder}" if plain else f'jupyter lab "{folder}"'
