"""`minilee course` hands the course out, and `minilee playground` opens its site."""

import argparse
import errno
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

from .flags import needs_teaching_extra

PORT = 8642  # always the same, as a browser keeps a student's answers for one address


def add_commands(commands: Any) -> None:
    course = commands.add_parser("course", help="write the course's notebooks", allow_abbrev=False)
    course.set_defaults(run=_course)
    course.add_argument("folder", metavar="DIR", help="files that are there already are kept")
    course.add_argument("--html", action="store_true", help="also a site, to work in a browser")

    playground = commands.add_parser(
        "playground", help="watch four models learn, in your browser", allow_abbrev=False
    )
    playground.set_defaults(run=_playground)
    playground.add_argument(
        "--port", type=int, default=PORT, help=f"default {PORT}; 0 takes any free one"
    )
    playground.add_argument(
        "--pyodide", metavar="DIR", help="a local copy of Pyodide, to work with no network"
    )
    playground.add_argument("--no-browser", action="store_true", help="only print the address")


def _site(needed_by: str) -> dict[str, bytes]:
    for package in ("markdown_it", "mdit_py_plugins", "latex2mathml", "pygments"):
        needs_teaching_extra(needed_by, package)
    from ...course.site import pages

    return pages.files()


def _course(flags: argparse.Namespace) -> None:
    from ...course import handout

    folder = Path(flags.folder).expanduser()
    files = handout.files()
    if flags.html:
        files |= _site("--html")
    written = handout.write_new(folder, files)
    print(f"Wrote {len(written)} of the course's {len(files)} files in {folder}")
    if kept := [name for name in files if name not in written]:
        print(f"Kept as they were, since they may hold work: {', '.join(kept)}")
    if flags.html:
        print(f"Open {folder / 'index.html'} in a browser")
    else:
        print(f"Open them with: {handout.jupyter_command(str(folder))}")


def _playground(flags: argparse.Namespace) -> None:
    from ...course.playground.server import pyodide_files, server

    if not 0 <= flags.port <= 65535:
        raise ValueError(f"--port must be from 0 to 65535, got {flags.port}")
    files: dict[str, bytes | Path] = {}
    if flags.pyodide:
        files.update(pyodide_files(Path(flags.pyodide).expanduser()))
    try:
        serving = server(files, flags.port)
    except OSError as error:
        if error.errno != errno.EADDRINUSE:
            raise
        raise ValueError(f"port {flags.port} is in use: choose another with --port") from None
    with serving:
        print("Building the site...", flush=True)
        files.update(_site("the playground"))
        address = f"http://127.0.0.1:{serving.server_port}/"
        print(f"The playground is at {address} until you press Ctrl-C", flush=True)
        if not flags.no_browser:
            webbrowser.open(address)
        with suppress(KeyboardInterrupt):
            serving.serve_forever()
