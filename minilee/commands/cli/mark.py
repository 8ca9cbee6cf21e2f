"""`minilee mark` runs a class's notebooks, and writes their marks."""

import argparse
from contextlib import suppress
from pathlib import Path
from typing import Any

from ...util.csv import check_csv_name
from .flags import check_outputs, needs_teaching_extra, whole


def add_commands(commands: Any) -> None:
    mark = commands.add_parser(
        "mark",
        help="run and mark a class's notebooks",
        description="This runs the students' code, with your rights.",
        allow_abbrev=False,
    )
    mark.set_defaults(run=_mark)
    mark.add_argument(
        "export",
        metavar="EXPORT",
        help="a zip or folder: from Moodle or Canvas, or with a folder for each student",
    )
    mark.add_argument("--out", required=True, metavar="FILE", help="the marks, as a CSV file")
    mark.add_argument(
        "--gradebook",
        metavar="FILE",
        help="also one row for each student, as CSV. Canvas can import it; Moodle's participant "
        "numbers in it are not user ids",
    )
    mark.add_argument(
        "--timeout",
        type=_seconds,
        default=120,
        metavar="SECONDS",
        help="for one cell; a notebook gets three times as long (default 120)",
    )
    mark.add_argument("--exercises", metavar="FILE", help="a script or notebook with your own")
    mark.add_argument("--jobs", type=whole(1), metavar="N", help="default: every core")


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < float("inf"):
            return float(text)
    raise argparse.ArgumentTypeError(f"needs a number of seconds above 0, not {text!r}")


def _mark(flags: argparse.Namespace) -> None:
    from ...course.marking import marker
    from ...util.parallel import cores
    from ...util.progress import Progress

    needs_teaching_extra("marking", "ipykernel")
    inputs = [flags.export, flags.exercises]
    out = _csv_file(flags.out, "--out", inputs)
    gradebook = flags.gradebook and _csv_file(flags.gradebook, "--gradebook", inputs)
    if gradebook and gradebook.resolve() == out.resolve():
        raise ValueError("--out and --gradebook name the same file")
    marks = marker.mark(
        Path(flags.export).expanduser(),
        timeout=flags.timeout,
        teachers_file=flags.exercises and Path(flags.exercises).expanduser(),
        jobs=flags.jobs or cores(),
        progress=Progress("marking"),
    )
    try:
        written = marks.save(out, gradebook)
    finally:
        print(marks.overview())
    print(f"\n{written}")


def _csv_file(name: str, flag: str, inputs: list[str | None]) -> Path:
    path = Path(name).expanduser()
    if path.suffix.lower() in (".ipynb", ".py"):
        raise ValueError(f"cannot write the marks to {path}: give {flag} a file like marks.csv")
    check_csv_name(path)
    try:
        check_outputs([path], inputs)
    except ValueError as error:
        raise ValueError(str(error).replace("--out", flag)) from None
    return path
