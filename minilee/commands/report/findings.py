"""From a user's table to a tested model, a saved one, and their files."""

import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...evaluation.splitting import Splitter
from ...methods.common.tallies import as_cases
from ...methods.lee import LEEClassifier, LEERegressor
from ...methods.lee.base import refitted
from ...methods.loading import load
from ...tables.labels import factorize
from ...tables.schema import Schema
from ...tables.warning import NoBetterThanConstant, OutOfRange, UnseenLabels, collected
from ...util.names import file_stems
from ...util.parallel import run_all
from ..roles.training import Rows, UserTable
from ..study.designs import check_testable, group_codes, groups_for_fit, rows_to_test
from . import conclusions
from .assessment import Assessment
from .calibration import Band, bands_of
from .columns import Column, column_of, residuals_of
from .leaks import how_it_leaks
from .pairs import Pair, strongest_pairs
from .units import Units
from .wording import Statement, as_typed, named

MODEL, PAGE = "model.minilee", "report.html"


@dataclass
class Findings:
    table: UserTable
    model: Any  # the saved one
    tested_on: str  # which rows those were
    test: Assessment
    bands: list[Band]
    rises: dict[str, float]  # in the loss, when each column is shuffled
    important: list[str]  # the columns whose rise is clear
    units: Units
    columns: list[Column]
    pairs: list[Pair]
    suspects: list[Statement]  # about columns that were left out, or perhaps should be
    notes: list[str]  # the warnings of the fits

    def conclusions(self) -> list[Statement]:
        table = self.table
        found = [conclusions.on_quality(self.test), conclusions.on_network(self.test)]
        if self.pairs:
            first = self.pairs[0]
            found.append((f"The strongest interaction is of {first.title}.", first.sentence()))
        found.append(conclusions.on_promise(self.test, self.bands))
        if self.important:
            names = ", then ".join(map(named, self.important[:3]))
            found.append((f"The {self.test.best_model()} relies most on {names}.", ""))
        if table.dates and table.test is None and table.times is None:
            why = "The test rows are from the same period as the rest, and the future is harder."
            advice = "For that, fit with --test-latest."
            found.append(("This is no test of a forecast.", f"{why} {advice}"))
        return found

    def files(self) -> dict[str, bytes]:
        """The model and the effects, by their names."""
        files = {column.file: column.csv() for column in self.columns}
        self.model.source_ = self.table.source() | {"files": list(files)}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, MODEL)
            self.model.save(path)
            return {MODEL: path.read_bytes()} | files


def effects_files(columns: Iterable[str]) -> dict[str, str]:
    """Each column's file."""
    names = list(columns)
    return {a: f"effects_{stem}.csv" for a, stem in zip(names, file_stems(names), strict=True)}


def earlier_files(folder: Path) -> list[Path]:
    """The tables of effects that came with the model in this folder. Others are the user's own."""
    with suppress(OSError, ValueError, AttributeError, KeyError), collected():
        model: Any = load(folder / MODEL)
        names = model.source_["files"]
        return [path for path in folder.glob("effects_*.csv") if path.name in names]
    return []


def investigate(table: UserTable, options: dict[str, Any]) -> Findings:
    """`options` go to the estimator. The tested model comes first: no test row chooses for it."""
    rows = table.rows
    of_classes = table.task == "classification"
    check_testable(rows.y, of_classes)
    train, test, test_units, tested_on = _split(table, options["random_state"])
    options = options | {"categorical": table.categorical, "dates": list(table.dates) or None}
    if not of_classes:
        options["loss"] = table.roles.loss or "squared"
    estimator = LEEClassifier if of_classes else LEERegressor

    with collected() as of_test:
        model = tested = _fit(estimator(**options).fit, train, "the model to test, on")
        assessment = Assessment(tested, train, test, test_units)
        bands = bands_of(assessment)
    rises, important = assessment.importance()
    with collected() as of_model:
        if train is not rows:
            model = _fit(partial(refitted, tested), rows, "the model to save, on all")

    residuals = residuals_of(model if model.additive_ is None else model.additive_, rows)
    files = effects_files(rows.X)
    jobs = [partial(column_of, model, table, name, files[name], residuals) for name in files]
    units = Units.of_the_page(table.roles.target, assessment)
    return Findings(
        table=table,
        model=model,
        tested_on=tested_on,
        test=assessment,
        bands=bands,
        rises=rises,
        important=important,
        units=units,
        columns=run_all(jobs, options["n_jobs"]),
        pairs=strongest_pairs(model, rows, assessment, units, options["n_jobs"]),
        suspects=_suspects(table),
        notes=_notes(table, of_model, of_test),
    )


def _coded(table: UserTable, rows: Rows) -> tuple[Mixed, Array, Codes | None]:
    """X, y and any groups, as a `Splitter` takes them."""
    with collected():  # the fit gives the same warnings
        x = Schema.learn(rows.X, table.categorical)[1]
    y = factorize(rows.y)[1] if table.task == "classification" else rows.y
    return x, y, group_codes(rows.groups)


def _splitter(table: UserTable, rows: Rows) -> Splitter:
    with collected():
        return Splitter.of(*_coded(table, rows))


def _split(table: UserTable, seed: int) -> tuple[Rows, Rows, Codes | None, str]:
    """The rows to learn from; and the test rows, their units, and words for them."""
    rows = table.rows
    roles = table.roles
    if table.test is not None:
        words = f"those of {named(Path(table.sizes[1][0]).name)}"
        return rows, table.test, _splitter(table, table.test).units, words

    times = table.times
    x, y, groups = _coded(table, rows)
    cases = as_cases(x, y, rows.weights, groups) if table.task == "classification" else None
    if cases is not None:  # of a tally, single cases are held out, and not all those of one class
        originals, weights = cases
        rows = replace(rows[originals], weights=weights)
        times = None if times is None else times[originals]
    splitter = _splitter(table, rows)
    (held,) = rows_to_test(splitter, times, 1, np.random.default_rng(seed))
    if np.ptp(splitter.strata[~held]) == 0:
        raise ValueError(
            "without the test rows the target has one value: its others need more rows"
        )

    words = "drawn at random"
    if roles.test_latest:
        words = f"the latest by {named(roles.test_latest)}"
    elif roles.split_by:
        words = f"{splitter[held].n_units:,} whole groups of {named(roles.split_by)}, {words}"
    elif splitter.units is not None:
        words += ", each with all its copies"
    if cases is not None:
        words += ", from the cases that the weights count"
    return rows[~held], rows[held], splitter[held].units, words


def _fit(fit: Callable[..., Any], rows: Rows, what: str) -> Any:
    print(f"fitting {what} {len(rows):,} rows", file=sys.stderr, flush=True)
    groups = groups_for_fit(group_codes(rows.groups))
    return fit(rows.X, rows.y, sample_weight=rows.weights, exposure=rows.exposure, groups=groups)


def _suspects(table: UserTable) -> list[Statement]:
    suspects = []
    for name, flag in table.ids.items():
        why = "It only numbers or names the rows, so it would say nothing true about a new row."
        advice = f"If it is more than that, fit again with {flag} {_in_a_shell(name)}."
        suspects.append((f"Column {named(name)} was left out.", f"{why} {advice}"))

    rows = table.rows
    copies = _splitter(table, rows).units if rows.groups is None else None
    if copies is not None:  # a row and its copy agree in anything
        rows = rows[np.sort(np.unique(copies, return_index=True)[1])]
    for name, column in rows.X.items():
        how = how_it_leaks(name, column, rows.y, table.task == "classification")
        if how:
            why = f"{how} Unless it is known before the target is, the test flatters the model:"
            advice = f"fit again with --ignore {_in_a_shell(name)}."
            suspects.append((f"Column {named(name)} gives the answer away.", f"{why} {advice}"))
    return suspects


def _in_a_shell(name: str) -> str:
    return named(name) if name.isidentifier() else f'"{named(name)}"'


def _notes(table: UserTable, of_model: list[Warning], of_test: list[Warning]) -> list[str]:
    """Every warning, once. The tested model repeats the saved one's with other figures and rows."""

    def wording(warning: Warning) -> object:
        if type(warning) is UserWarning:
            return re.sub(r"[\d,.]+", "", str(warning))
        return type(warning)

    notes = [str(each) for each in of_model if not isinstance(each, NoBetterThanConstant)]
    said = {NoBetterThanConstant, *map(wording, of_model)}  # the test rows alone give that verdict
    for each in of_test:
        if isinstance(each, UnseenLabels):
            if not table.roles.split_by:  # held-out groups are meant to be unseen
                notes.append(f"in the test: {each}")
        elif wording(each) not in said:
            notes.append(f"in the test: {each}" if isinstance(each, OutOfRange) else str(each))
    return [as_typed(note) for note in dict.fromkeys(notes)]
