"""`minilee fit`: a model, its effects and a report, from a CSV file."""

import argparse
from pathlib import Path
from typing import Any

from ...evaluation.losses import REGRESSION_LOSSES
from ...util.files import write_together
from ...util.names import counted
from ..report.findings import MODEL, PAGE, earlier_files, effects_files, investigate
from ..report.page import page
from ..report.wording import for_a_terminal
from ..roles.description import describe
from .flags import (
    add_network_flags,
    add_output_flags,
    add_table_flags,
    check_outputs,
    user_table,
    whole,
)


def add_commands(commands: Any) -> None:
    fit = commands.add_parser(
        "fit",
        help="fit a model to a CSV, and write its effects and a report",
        description="Writes model.minilee, report.html and effects_COLUMN.csv in --out.",
        allow_abbrev=False,
    )
    fit.set_defaults(run=_fit)
    add_table_flags(fit)
    add_output_flags(fit)
    model = fit.add_argument_group("the model")
    model.add_argument(
        "--loss",
        choices=REGRESSION_LOSSES,
        help="poisson for counts, gamma for amounts above 0 (default: squared, or with "
        "--exposure, poisson)",
    )
    model.add_argument("--weights", metavar="COLUMN", help="how much each row counts")
    model.add_argument("--exposure", metavar="COLUMN", help="each row's time or size at risk")
    model.add_argument(
        "--epochs", type=whole(1), metavar="N", help="default: chosen on held-out rows"
    )
    model.add_argument("--members", type=whole(1), metavar="N", help="networks to average")
    add_network_flags(model)


def _fit(flags: argparse.Namespace) -> None:
    folder = Path(flags.out).expanduser()
    table = user_table(flags)
    names = [MODEL, PAGE, *effects_files(table.rows.X).values()]
    outdated = earlier_files(folder)
    check_outputs([*(folder / name for name in names), *outdated], [flags.file, flags.test])
    print(describe(table), flush=True)

    options = {name: getattr(flags, name) for name in ("p", "hidden", "epochs", "members")}
    found = investigate(table, options | {"n_jobs": flags.jobs, "random_state": flags.seed})
    files = found.files() | {PAGE: page(found)}
    write_together({folder / name: content for name, content in files.items()}, outdated)

    print()
    for statement, reason in found.suspects + found.conclusions():
        print(for_a_terminal(f"{statement} {reason}").rstrip())
    for note in found.notes:
        print(f"Note: {note}.")
    tables = counted(len(found.columns), "table")
    print(f"\nWrote {MODEL}, {PAGE} and {tables} of effects in {folder}")
