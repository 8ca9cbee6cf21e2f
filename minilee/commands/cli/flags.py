"""The flags that several commands share, and the check on where their output goes."""

import argparse
import os
from collections.abc import Callable, Iterable
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ...tables.csv.numbers import is_number
from ...tables.dates import ORDERS
from ...tables.targets import TASKS
from ...util.files import check_writable
from ..roles.file import CsvFile
from ..roles.training import Roles, UserTable, read_table


def whole(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if not text.strip().isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"needs a whole number from {least} up, not {text!r}")
        return int(text)

    return whole_number


def _sizes(text: str) -> tuple[int, ...]:
    return tuple(whole(1)(size) for size in text.split(",") if size.strip())


def _table(text: str) -> str:
    """A path, or example:NAME for a table that ships with the package."""
    if not text.startswith("example:") or os.path.exists(text):
        return text
    folder = Path(__file__).parents[2] / "datasets"
    examples = {f"example:{path.name.partition('.')[0]}": path for path in folder.glob("*.csv.gz")}
    if text not in examples:
        raise argparse.ArgumentTypeError(f"the examples are {', '.join(sorted(examples))}")
    return str(examples[text])


def add_table(command: argparse.ArgumentParser) -> None:
    what = "a CSV file, which may be packed with gzip; or example:hotel_rates"
    command.add_argument("file", type=_table, metavar="TABLE", help=what)


def add_table_flags(command: argparse.ArgumentParser) -> None:
    """A table to learn from, and which of its rows to test on."""
    add_table(command)
    command.add_argument("--target", required=True, metavar="COLUMN", help="the column to predict")
    command.add_argument(
        "--task", choices=TASKS, default="auto", help="auto: text or 0/1 is classes"
    )
    for flag, what in (
        ("--categorical", "columns to read as labels"),
        ("--numeric", "columns to read as numbers"),
        ("--dates", "columns to read as dates, with a trend, a season and a weekday"),
        ("--ignore", "columns to leave out"),
    ):
        command.add_argument(flag, action="append", default=[], metavar="A,B", help=what)
    add_form_flags(command)

    rows = command.add_argument_group("the test rows, if not a random fifth")
    choice = rows.add_mutually_exclusive_group()
    choice.add_argument("--split-by", metavar="COLUMN", help="hold out whole groups")
    choice.add_argument("--test", metavar="FILE", help="test on this file's rows")
    choice.add_argument(
        "--test-latest", metavar="COLUMN", help="test on the latest rows, by this date or number"
    )


def add_form_flags(command: argparse.ArgumentParser) -> None:
    form = command.add_argument_group("for a file that is ambiguous")
    form.add_argument("--delimiter", metavar="CHAR", help="one character, or tab")
    form.add_argument("--decimal", metavar="MARK", help="point or comma")
    form.add_argument("--encoding", metavar="NAME", help="such as cp1250")
    form.add_argument(
        "--header-line", type=whole(0), metavar="N", help="the line with the names; 0 if none"
    )
    form.add_argument(
        "--missing", action="append", default=[], metavar="A,B", help="words that mean missing"
    )
    form.add_argument("--date-order", choices=ORDERS, help="of day, month and year")


def csv_file(flags: argparse.Namespace) -> CsvFile:
    # Words are separated by commas, unless the whole is a number such as -9,99.
    parts = ([each] if is_number(each) else each.split(",") for each in flags.missing)
    words = [word.strip() for part in parts for word in part]
    form = flags.delimiter, flags.encoding, flags.header_line, flags.decimal
    return CsvFile(flags.file, *form, words)


def user_table(flags: argparse.Namespace) -> UserTable:
    file, roles = csv_file(flags), dict[str, Any]()
    for role in fields(Roles):
        given = getattr(flags, role.name, None)  # `compare` lacks the flags of a model
        if given is not None:
            roles[role.name] = file.names_in(given) if isinstance(given, list) else given.strip()
    return read_table(file, Roles(**roles), flags.test)


def add_network_flags(group: Any) -> None:
    group.add_argument("--p", type=whole(1), default=4, help="numbers per category (default 4)")
    group.add_argument(
        "--hidden", type=_sizes, default=(64, 32), metavar="N,N", help="default 64,32"
    )
    group.add_argument("--seed", type=whole(0), default=0, metavar="N", help="default 0")


def add_output_flags(command: argparse.ArgumentParser) -> None:
    command.add_argument("--out", default="results", metavar="DIR", help="default: results")
    command.add_argument("--jobs", type=whole(1), metavar="N", help="default: every core")


def check_outputs(paths: Iterable[Path], inputs: Iterable[str | None] = ()) -> None:
    """Find out before the work, not after it, that its results could not be kept."""
    sources = [os.path.expanduser(each) for each in inputs if each]
    for path in paths:
        try:
            check_writable(path)
        except OSError as error:
            raise ValueError(f"{path}: {error.strerror}; change --out") from None
        for source in filter(os.path.exists, sources):
            if path.resolve().exists() and path.resolve().samefile(source):
                raise ValueError(f"the results would overwrite the input {source}: change --out")


def needs_teaching_extra(what: str, package: str) -> None:
    if find_spec(package) is None:
        raise ValueError(f'{what} needs {package}: pip install "minilee[teaching]"')
