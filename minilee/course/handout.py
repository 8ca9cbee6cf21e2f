"""The files that a student is given, and writing them without harming any work."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

from ..util.files import atomic
from .notebooks import guides, lessons

Cell = dict[str, Any]
_LOCAL_LINK = re.compile(r"\[([^][]+)\]\((?!\w+:|#)([\w./-]+)(#[\w-]*)?\)")


def files() -> dict[str, bytes]:
    """The notebooks, without the outputs that answer a prediction, and the guides. By name."""
    found = {path.name: guide(path).encode() for path in guides()}
    for path in lessons():
        lesson = notebook(path)
        lesson["cells"] = [
            not_run(cell) if answers_a_prediction(cell) else cell for cell in lesson["cells"]
        ]
        found[path.name] = (json.dumps(lesson, indent=1, ensure_ascii=False) + "\n").encode()
    return found


def guide(path: Path) -> str:
    return _without_dead_links(path.read_text(encoding="utf-8"))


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
    handed_out = {path.name for path in lessons() + guides()}
    return _LOCAL_LINK.sub(lambda link: link[0] if link[2] in handed_out else link[1], markdown)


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
