"""What the guide's tables say of each lesson, so that the index need not say it again."""

import re
from typing import NamedTuple

# | **[1. What number is a postcode?](01_postcodes.ipynb)** | builds on | minutes | ...
_ROW = re.compile(r"\| *(?P<bold>\*\*)?\[.*?\]\((?P<file>\w+\.ipynb)\).*?\|.*?\| *(?P<minutes>\d+)")


class Entry(NamedTuple):
    topic: str = "More lessons"  # the heading above its table
    is_core: bool = False  # bold in the table
    minutes: int = 0


def entries(guide: str) -> dict[str, Entry]:
    """By the name of the lesson's notebook, in the guide's order."""
    found = {}
    topic = ""
    for line in guide.splitlines():
        if line.startswith("#"):
            topic = line.lstrip("# ")
        elif row := _ROW.match(line):
            found[row["file"]] = Entry(topic, bool(row["bold"]), int(row["minutes"]))
    return found
