"""`minilee course` hands the course out, as notebooks and as a web site."""

import argparse
from pathlib import Path
from typing import Any

from .flags import needs_teaching_extra


def add_commands(commands: Any) -> None:
    course = commands.add_parser("course", help="write the course's notebooks", allow_abbrev=False)
    course.set_defaults(run=_course)
    course.add_argument("folder", metavar="DIR", help="files that are there already are kept")
    course.add_argument("--html", action="store_true", help="also a site, to work in a browser")


def _course(flags: argparse.Namespace) -> None:
    from ...course import handout

    folder = Path(flags.folder).expanduser()
    files = handout.files()
    if flags.html:
        for package in ("markdown_it", "mdit_py_plugins", "latex2mathml", "pygments"):
            needs_teaching_extra("--html", package)
        from ...course.site import pages

        files |= pages.files()
    written = handout.write_new(folder, files)
    print(f"Wrote {len(written)} of the course's {len(files)} files in {folder}")
    if kept := [name for name in files if name not in written]:
        print(f"Kept as they were, since they may hold work: {', '.join(kept)}")
    if flags.html:
        print(f"Open {folder / 'index.html'} in a browser")
    else:
        print(f"Open them with: {handout.jupyter_command(str(folder))}")
