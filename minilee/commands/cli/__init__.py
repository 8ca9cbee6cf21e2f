"""The command line. Each module adds its commands to the parser."""

import argparse
import os
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn

from ... import __version__
from . import compare, course, fit, mark, predict


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, like every other mistake."""
        self.exit(2, f"minilee: {' '.join(message.split())} (see {self.prog} --help)\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="minilee", description="Embeddings and optimal scaling, side by side.")
    parser.add_argument("--version", action="version", version=f"minilee {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (fit, predict, compare, course, mark):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0, 2 for a mistake in the input, or 130 after Ctrl-C."""
    flags = _parser().parse_args(argv)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label that the terminal lacks
    try:
        flags.run(flags)
    except BrokenPipeError:  # as in `minilee ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (ValueError, OSError, MemoryError) as error:
        plain = isinstance(error, OSError) and error.filename
        message = f"{error.filename}: {error.strerror}" if plain else str(error)  # type: ignore
        print("minilee:", " ".join(message.splitlines()) or "out of memory", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("\nminilee: stopped", file=sys.stderr, flush=True)
        if threading.active_count() > 1:
            os._exit(130)  # a worker may be deep in the compiler, and has no file open
        return 130
    return 0
