"""From a user's table to a tested model, a saved one, and their files."""

import re
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ...core.arrays import Codes
from ...evaluation.splitting import Splitter
from ...methods.lee import LEEClassifier, LEERegressor, load
from ...methods.lee.base import refitted
from ...tables.labels import factorize
from ...tables.schema import Schema
from ...tables.warning import NoBetterThanConstant, OutOfRange, UnseenLabels, collected
from ...util.names import display, file_stems
from ...util.parallel import run_all
from ..roles.description import ids, look_like_dates
from ..roles.training import Rows, UserTable
from ..study.designs import check_testable, group_codes, groups_for_fit, held_out_folds, latest_rows
from . import conclusions
from .assessment import Assessment, Band
from .columns import ColumnEffects
from .leaks import how_it_leaks

MODEL, PAGE = "model.minilee", "report.html"


@dataclass
class Findings:
    table: UserTable
    model: Any  # the saved one
    tested_on: str  # which rows those were
    test: Assessment
    bands: list[Band]
    importance: dict[str, float]
    columns: list[ColumnEffects]  # all but the ids
    doubts: list[tuple[str, str]]  # about columns that should perhaps not be there
    notes: list[str]  # the warnings of the fits

    def conclusions(self) -> list[tuple[str, str]]:
        """Each one, and what it rests on."""
        test, table = self.test, self.table
        found = [conclusions.on_quality(test), conclusions.on_network(test)]
        found.append(conclusions.on_promise(test, self.bands))
        if self.importance:
            names = ", then ".join(map(display, list(self.importance)[:3]))
            found.append((f"The {test.best_model()} relies most on {names}.", ""))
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
            self.model.save(path := Path(folder, MODEL))
            return {MODEL: path.read_bytes()} | files


def effects_files(labels: Iterable[str], columns: Iterable[str] = ()) -> dict[str, str]:
    """Each column's file. The label columns get the first choice of names."""
    names = list(dict.fromkeys([*labels, *columns]))
    return {a: f"effects_{stem}.csv" for a, stem in zip(names, file_stems(names), strict=True)}


def earlier_files(folder: Path) -> list[Path]:
    """The tables of effects that came with the model in this folder. Others are the user's own."""
    with suppress(OSError, ValueError, AttributeError), collected():
        model: Any = load(folder / MODEL)
        names = model.source_.get("files", effects_files(model.categorical_).values())
        return [path for path in folder.glob("effects_*.csv") if path.name in names]
    return []


def investigate(table: UserTable, options: dict[str, Any]) -> Findings:
    """`options` go to the estimator. The tested model comes first: no test row chooses for it."""
    rows, of_classes = table.rows, table.task == "classification"
    check_testable(rows.y, of_classes)
    splitter = _splitter(table, rows)
    train, test, units, tested_on = _split(table, splitter, options["random_state"])
    options = options | {"categorical": table.categorical, "dates": list(table.dates) or None}
    if not of_classes:
        options["loss"] = table.roles.loss or "squared"
    estimator = LEEClassifier if of_classes else LEERegressor

    with collected() as of_test:
        model = tested = _fit(estimator(**options).fit, train, "the model to test, on")
        assessment = Assessment(tested, train, test, units)
        bands, importance = assessment.bands(), assessment.importance()
    with collected() as of_model:
        if train is not rows:
            model = _fit(partial(refitted, tested), rows, "the model to save, on all")
    named_ids, files = ids(table), effects_files(table.categorical, rows.X)
    jobs = [partial(_effects, model, table, a, files[a]) for a in rows.X if a not in named_ids]
    columns = run_all(jobs, options["n_jobs"])
    notes = _notes(table, named_ids, of_model, of_test)
    doubts = _doubts(table, named_ids, splitter)
    return Findings(table, model, tested_on, assessment, bands, importance, columns, doubts, notes)


def _splitter(table: UserTable, rows: Rows) -> Splitter:
    y = factorize(rows.y)[1] if table.task == "classification" else rows.y
    with collected():  # the fit gives the same warnings
        x = Schema.learn(rows.X, table.categorical)[1]
        return Splitter.of(x, y, group_codes(rows.groups))


def _split(table: UserTable, splitter: Splitter, seed: int) -> tuple[Rows, Rows, Codes | None, str]:
    """The rows to learn from; and the test rows, their units, and words for them."""
    rows, roles = table.rows, table.roles
    if table.test is not None:
        words = f"those of {display(Path(table.sizes[1][0]).name)}"
        return rows, table.test, _splitter(table, table.test).units, words
    if table.times is not None:
        held, words = latest_rows(splitter, table.times), f"the latest by {roles.test_latest}"
    else:
        held, words = held_out_folds(splitter, 1, np.random.default_rng(seed))[0], "drawn at random"
        if roles.split_by:
            words = f"{splitter[held].n_units:,} whole groups of {roles.split_by}, {words}"
        elif splitter.units is not None:
            words += ", each with all its copies"
    if np.ptp(splitter.strata[~held]) == 0:
        raise ValueError(
            "without the test rows the target has one value: its others need more rows"
        )
    return rows[~held], rows[held], splitter[held].units, words


def _fit(fit: Callable[..., Any], rows: Rows, what: str) -> Any:
    print(f"fitting {what} {len(rows):,} rows", file=sys.stderr, flush=True)
    groups = groups_for_fit(group_codes(rows.groups))
    beside = {"sample_weight": rows.weights, "exposure": rows.exposure, "groups": groups}
    return fit(rows.X, rows.y, **{name: a for name, a in beside.items() if a is not None})


def _effects(model: Any, table: UserTable, name: str, file: str) -> ColumnEffects:
    rows, additive = table.rows, model.additive_
    kind = "date" if name in table.dates else "label" if name in table.categorical else "number"
    with collected():  # the page itself says if the bounds lack an additive model
        column = ColumnEffects(kind, file, model.effects(rows.X, name, rows.weights))
    if additive is not None and rows.exposure is not None:
        column.additive, column.base_rate = additive.effects(name), additive.base_
        column.exposure = column.additive.exposure
    elif additive is not None and getattr(model, "loss", None) == "squared":
        column.additive = additive.effects(name)  # with no link, averaging changes nothing
    elif additive is not None:
        column.additive = additive.averaged_effects(rows.X, name, rows.weights)
    elif rows.exposure is not None and kind == "label":
        weights = 1 if rows.weights is None else rows.weights
        column.exposure = np.bincount(factorize(rows.X[name])[1], rows.exposure * weights)
    return column


def _doubts(table: UserTable, named_ids: list[str], splitter: Splitter) -> list[tuple[str, str]]:
    rows, doubts = table.rows, []
    if splitter.units is not None and rows.groups is None:  # a row and its copy agree in anything
        rows = rows[np.unique(splitter.units, return_index=True)[1]]
    for name, column in rows.X.items():
        advice = f"fit again with --ignore {_as_typed(name)}."
        if name in named_ids:
            why = f"It hardly ever repeats, and gets no effects: {advice}"
            if column.dtype != object:
                why += " If it is a measurement, name it in --numeric."
            elif look_like_dates(factorize(column)[0].labels):
                why += " If it holds dates, name it in --dates."
            doubts.append((f"Column {display(name)} looks like an id.", why))
        elif how := how_it_leaks(column, rows.y, table.task == "classification"):
            why = f"{how} Unless it is known before the target is, the test flatters the model:"
            doubts.append((f"Column {display(name)} gives the answer away.", f"{why} {advice}"))
    return doubts


def _as_typed(name: str) -> str:
    return name if name.isidentifier() else f'"{display(name)}"'


def _notes(
    table: UserTable, named_ids: list[str], of_model: list[Warning], of_test: list[Warning]
) -> list[str]:
    """Every warning, once. The tested model repeats the saved one's with other figures and rows."""

    def wording(warning: Warning) -> object:
        return (
            re.sub(r"[\d,.]+", "", str(warning)) if type(warning) is UserWarning else type(warning)
        )

    notes = [str(each) for each in of_model if not isinstance(each, NoBetterThanConstant)]
    said = {NoBetterThanConstant, *map(wording, of_model)}  # the test rows alone give that verdict
    for each in of_test:
        if isinstance(each, UnseenLabels):  # as ids and held-out groups are meant to be
            if not table.roles.split_by and not any(repr(a) in str(each) for a in named_ids):
                notes.append(f"in the test: {each}")
        elif wording(each) not in said:
            notes.append(f"in the test: {each}" if isinstance(each, OutOfRange) else str(each))
    return list(dict.fromkeys(notes))
