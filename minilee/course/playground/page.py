"""The playground's part of the site: its HTML, its scripts, and a recorded run of each preset."""

import base64
import functools
import json
from html import escape
from importlib.metadata import distribution
from pathlib import Path
from string import Template
from typing import Any

from ..notebooks import lessons
from ..wheel import zipped
from . import live, own_table
from .contest import Plain
from .learners import EPOCHS, METHODS
from .settings import CHOICES, DEFAULTS, LARGEST_SEED, PRESETS

FOLDER = "assets/playground"
SCRIPTS = (
    "pictures.js",
    "heatmap.js",
    "dots.js",
    "curves.js",
    "view.js",
    "address.js",
    "player.js",
    "file.js",
    "playground.js",
)
SLIDERS = {
    "interaction": "Interaction",
    "categories": "Categories",
    "rows": "Rows a category",
    "p": "Width of C, p",
    "hidden": "Hidden units",
    "rate": "Learning rate",
}
_HERE = Path(__file__).parent


def body() -> str:
    """What stands inside <section id="playground">."""
    facts = {
        "choices": CHOICES,
        "defaults": DEFAULTS,
        "largestSeed": LARGEST_SEED,
        "methods": list(METHODS),
        "presets": {name: preset._asdict() for name, preset in PRESETS.items()},
        "maxBytes": own_table.MAX_BYTES,
        "tooLarge": own_table.TOO_LARGE,
    }
    presets = [
        f'<button type="button" data-preset="{name}">{escape(preset.question)}</button>'
        for name, preset in PRESETS.items()
    ]
    methods = [
        f'<option value="{name}">{escape(each.title)}</option>' for name, each in METHODS.items()
    ]
    corner = Template(_source("corner.html"))
    corners = [corner.substitute(number=i + 1, methods="".join(methods)) for i in range(4)]
    return Template(_source("body.html")).substitute(
        {name: _slider(name) for name in SLIDERS}
        | {f"lesson_{int(path.name[:2])}": f"{path.stem}.html" for path in lessons()},
        facts=json.dumps(facts).replace("<", "\\u003c"),
        scripts="\n".join(f'<script defer src="{FOLDER}/{name}"></script>' for name in SCRIPTS),
        presets="\n".join(presets),
        corners="".join(corners),
        epochs=EPOCHS,
        largest_seed=LARGEST_SEED,
    )


def _slider(name: str) -> str:
    """Its value is a position in the setting's choices."""
    return (
        f'<label class="slider"><span>{SLIDERS[name]}</span> <b aria-hidden="true"></b>'
        f'<input type="range" name="{name}" min="0" max="{len(CHOICES[name]) - 1}"></label>'
    )


@functools.cache
def files() -> dict[str, bytes]:
    """By their paths in the site. Data are scripts too, as a page on disk can fetch no file."""
    texts = {name: _source(name) for name in (*SCRIPTS, "playground.css")}
    for name, preset in PRESETS.items():
        texts[f"recorded-{name}.js"] = _script(f"recordings.{name}", record(preset.changes))
    texts["chardet.js"] = _script("chardet", base64.b64encode(_chardet()).decode())
    return {f"{FOLDER}/{name}": text.encode() for name, text in texts.items()}


def record(texts: dict[str, str]) -> Plain:
    """A whole run, by the very calls that the page makes in the worker."""
    run = live.start(texts)
    run["frames"] += [live.step() for _ in range(EPOCHS)]
    return run


def _chardet() -> bytes:
    """The installed chardet and its licence, without the compiled modules that only speed it up."""
    paths = distribution("chardet").files or []
    wanted = [path for path in paths if path.suffix in (".py", ".bin") or path.name == "LICENSE"]
    return zipped({path.as_posix(): path.read_binary() for path in wanted})


def _script(name: str, value: Any) -> str:
    return f"Playground.{name} = {json.dumps(value, separators=(',', ':'))};\n"


def _source(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")
