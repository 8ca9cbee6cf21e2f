"""Finding the course's notebooks, and reading one."""

import json
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def lessons() -> list[Path]:
    """The students' notebooks. A wheel holds tutorials/ as minilee/tutorials/: see setup.cfg."""
    for folder in (_PACKAGE / "tutorials", _PACKAGE.parent / "tutorials"):
        if found := sorted(folder.glob("[0-9][0-9]_*.ipynb")):
            return found
    raise FileNotFoundError("this copy of minilee has no notebooks: install it again")


def guides() -> list[Path]:
    """The pages that go with the lessons: the guide, and the notation."""
    return [
        path for name in ("README.md", "notation.md") for path in lessons()[0].parent.glob(name)
    ]


def scripts() -> list[Path]:
    """The paper in one file, in NumPy and in PyTorch. Lesson 13 imports both."""
    return [lessons()[0].with_name(name) for name in ("lee.py", "lee_torch.py")]


def code_cells(path: Path) -> list[str]:
    """A notebook's code, and nothing else of it: stored output is never trusted."""
    try:
        cells = json.loads(path.read_bytes())["cells"]
        is_code = {"code": True, "markdown": False, "raw": False}
        return ["".join(cell["source"]) for cell in cells if is_code[cell["cell_type"]]]
    except (ValueError, KeyError, TypeError, RecursionError):
        raise ValueError(f"{path.name} is damaged, or is not a Jupyter notebook") from None
