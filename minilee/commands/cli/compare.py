"""`minilee reproduce` and `minilee compare`."""

import argparse
from pathlib import Path
from typing import Any

from ...tables.warning import collected
from ..roles.description import describe
from ..study import paper
from ..study.comparison import compare
from ..study.results import file_names
from .flags import (
    add_network_flags,
    add_output_flags,
    add_table_flags,
    check_outputs,
    user_table,
    whole,
)


def add_commands(commands: Any) -> None:
    table = commands.add_parser("reproduce", help="run Table 1 of the paper", allow_abbrev=False)
    table.set_defaults(run=_reproduce)
    table.add_argument("--seeds", type=whole(1), default=5, metavar="N", help="runs (default 5)")
    add_output_flags(table)

    own = commands.add_parser("compare", help="rank every method on a CSV", allow_abbrev=False)
    own.set_defaults(run=_compare)
    add_table_flags(own)
    add_output_flags(own)
    runs = own.add_argument_group("runs and methods")
    runs.add_argument("--splits", type=whole(1), default=5, metavar="N", help="runs (default 5)")
    runs.add_argument("--methods", metavar="A,B", help="only these methods")
    add_network_flags(runs)


def _reproduce(flags: argparse.Namespace) -> None:
    folder = Path(flags.out).expanduser()
    check_outputs(folder / name for name in paper.FILES)
    result = paper.reproduce(flags.seeds, flags.jobs)
    paper.write_paper(result, folder)
    print(f"\n{paper.table_1(result)}\n\nWrote {', '.join(paper.FILES)} in {folder}")


def _compare(flags: argparse.Namespace) -> None:
    folder = Path(flags.out).expanduser()
    table = user_table(flags)
    names = file_names(table.categorical)
    check_outputs((folder / name for name in names), [flags.file, flags.test])
    print(describe(table), flush=True)
    result = compare(
        table.rows.X,
        table.rows.y,
        categorical=table.categorical,
        dates=list(table.dates),
        task=table.task,
        methods=flags.methods and [name.strip() for name in flags.methods.split(",")],
        splits=flags.splits,
        split_by=table.rows.groups,
        test=None if table.test is None else (table.test.X, table.test.y),
        test_latest=table.times,
        p=flags.p,
        hidden=flags.hidden,
        n_jobs=flags.jobs,
        random_state=flags.seed,
    )
    print(f"\n{result}", flush=True)
    with collected() as notes:
        written = result.save(folder)
    for note in notes:
        print(f"Note: {note}.")
    print(
        f"\nWrote results.csv, comparison.png and {len(written) - 2} files on columns in {folder}"
    )
