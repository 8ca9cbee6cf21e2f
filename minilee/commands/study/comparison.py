"""`compare`: Table 1 for your own data."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...evaluation.splitting import Splitter
from ...methods.common.protocol import generator, one_of, whole_number
from ...methods.common.supervised import warn_of_outliers
from ...methods.lee.base import hidden_layers
from ...tables.columns import Column, as_numbers
from ...tables.containers import Table, as_table
from ...tables.schema import Schema
from ...tables.targets import class_target, number_target, target_column
from ...tables.warning import collected
from ..roles.training import chosen_task
from .contenders import CONTENDERS, Setup, reason_to_skip
from .designs import Design, check_testable, column_of, group_codes, rows_to_test
from .results import FEWEST_RUNS, Comparison
from .trials import Split, run_trials


def compare(
    X: Any,
    y: Any,
    *,
    categorical: Any = None,
    dates: Any = None,
    task: str = "auto",
    methods: Sequence[str] | None = None,
    splits: int = 5,
    split_by: Any = None,
    test: tuple[Any, Any] | None = None,
    test_latest: Any = None,
    p: int = 4,
    hidden: Sequence[int] = (64, 32),
    n_jobs: int | None = None,
    verbose: bool = True,
    random_state: Any = 0,
) -> Comparison:
    """Run every method on the same splits, with the same hidden layers. Print the result.

    Parameters
    ----------
    categorical : list of names or positions, optional
        The label columns. Guessed from the types if None.
    dates : list of names or positions, optional
        Label columns that hold dates. additive and the two LEEs learn their calendar.
    task : "auto", "regression" or "classification"
        "auto" takes text, booleans and a target of only 0 and 1 as classes.
    methods : list of str, optional
        Some of constant, label, hashing, target, leave-one-out, catboost, one-hot, morals, ridge,
        additive, lee and lee-prior. All if None.
    splits : int
        How many times a fifth of the rows is held out. Up to five, no row is tested twice.
        Five groups or fewer give at most one split each. The verdict needs three runs, and makes
        any that are lacking for itself.
    split_by : a column of X, or one label for each row, optional
        Hold out whole groups, such as customers or dates. The fits hold them out too.
    test : (X, y), optional
        Test on these rows. The runs then differ only in their seeds.
    test_latest : a column of X, or one date or number for each row, optional
        Test on the latest fifth of the rows. The runs then differ only in their seeds.
    p, hidden
        As in `LEERegressor`.
    n_jobs : int, optional
        Fits at a time; every core if None or -1. The results do not depend on it.
    verbose : bool
        Progress on standard error.
    random_state : int

    Examples
    --------
    >>> from minilee import datasets
    >>> X, y = datasets.simulation(n=2000, k=20)
    >>> compare(X, y, methods=["morals", "lee"], splits=2, verbose=False).ranking
    ['lee', 'morals']
    """
    chosen = [methods] if isinstance(methods, str) else methods
    chosen = list(CONTENDERS if chosen is None else chosen)
    for method in chosen or [""]:
        one_of("each method", method, tuple(CONTENDERS))
    splits = whole_number("splits", splits)
    p = whole_number("p", p)
    hidden = hidden_layers(hidden)
    n_jobs = None if n_jobs in (None, -1) else whole_number("n_jobs", n_jobs)
    rng = generator(random_state)
    ways = {Design.GROUPS: split_by, Design.TEST_TABLE: test, Design.LATEST: test_latest}
    given = [way for way, option in ways.items() if option is not None]
    if len(given) > 1:
        raise ValueError("give one of test, split_by and test_latest, not several")
    design = given[0] if given else Design.RANDOM

    table = as_table(X)
    n = len(table)
    schema, x = Schema.learn(table, categorical, dates=dates)
    table = _settled(table, schema)
    target = target_column(y, n)
    classification = chosen_task(task, target, n) == "classification"
    if test is not None:
        X_test, x_test, target = _with_test(schema, target, test)
    y, n_classes = _coded(target, classification)
    check_testable(target.values[:n], classification)
    notes = _notes_on_target(target, y, n, classification)

    reasons = {name: reason_to_skip(name, n_classes, len(schema.labels)) for name in chosen}
    skipped = {name: reason for name, reason in reasons.items() if reason}
    running: dict[str, Any] = {name: {} for name in chosen if name not in skipped}
    if not running:
        raise ValueError(f"no method applies: {skipped[chosen[0]]}")

    runs = max(splits, FEWEST_RUNS) if len(running) > 1 else splits
    groups = None if split_by is None else group_codes(column_of(table, split_by, "split_by"))
    with collected() as warnings:
        splitter = Splitter.of(x, y[:n], groups)
    notes += map(str, warnings)
    # For each run: the rows to train on, and the test rows' X, y and units.
    parts: list[tuple[Any, Table, Array, Codes | None]]
    if design is Design.TEST_TABLE:
        parts = [(slice(n), X_test, y[n:], Splitter.of(x_test, y[n:]).units)] * runs
    else:
        when = None if test_latest is None else column_of(table, test_latest, "test_latest")
        folds = rows_to_test(splitter, when, runs, rng)
        if design.repeats_one_table(splits):
            folds = [folds[0]] * runs
        parts = [(~rows, table[rows], y[rows], splitter[rows].units) for rows in folds]

    made = []
    for run, (train, X_test, y_test, units) in enumerate(parts):
        seed = int(rng.integers(2**31))
        setup = Setup(table[train], y[train], n_classes, schema.label_keys, p, hidden, seed)
        setup.groups = None if groups is None else groups[train]
        setup.units = splitter[train].units
        setup.dates = {schema.keys[j]: order for j, order in schema.dates}
        if not n_classes or np.ptp(setup.y):
            made.append(Split(setup, X_test, y_test, units))
        elif run < splits:
            raise ValueError("a split leaves one class to train on: the others need more rows")
    return Comparison(run_trials(made, running, n_jobs, verbose), splits, skipped, design, notes)


def _with_test(schema: Schema, target: Column, test: Any) -> tuple[Table, Mixed, Column]:
    """The test table, its codes, and both targets end to end so that classes get the same codes."""
    if not isinstance(test, tuple | list) or len(test) != 2:
        raise ValueError("test must be a pair, (X_test, y_test)")
    X_test = as_table(test[0])
    with collected():
        x = schema.read(X_test)  # fail now, not after the first fit
    if len(X_test) == 0:
        raise ValueError("the test table has no rows")
    parts = [target.values, target_column(test[1], len(X_test)).values]
    same = parts[0].dtype == parts[1].dtype
    both = np.concatenate([part if same else part.astype(object) for part in parts])
    return X_test, x, Column(both)


def _coded(target: Column, classification: bool) -> tuple[Array, int | None]:
    n = len(target.values)
    if not classification:
        return number_target(target, n, "for classes, choose the task classification"), None
    classes, y = class_target(target, n)
    return y, len(classes)


def _notes_on_target(target: Column, y: Array, n: int, classification: bool) -> list[str]:
    """Found in the whole table, so that a row's number is the user's and not a split's."""
    if not classification:
        with collected() as notes:
            warn_of_outliers(y[:n])
        return list(map(str, notes))
    new = n + np.flatnonzero(~np.isin(y[n:], y[:n]))
    if not len(new):
        return []
    found = f"{len(new):,} of the {len(y) - n:,} test rows have a class that training lacks"
    found += f", such as {str(target.values[new[0]])!r}"
    if len(new) == len(y) - n:
        raise ValueError(f"{found} (training has {str(target.values[0])!r}): spell them alike")
    return [found]


def _settled(table: Table, schema: Schema) -> Table:
    """Fix each column's kind, so that no subset of the rows can be read another way."""
    columns = [replace(c, declared_label=j in schema.labels) for j, c in enumerate(table.columns)]
    for j in schema.numbers:
        columns[j] = Column(as_numbers(columns[j].values, "", ""))
    return replace(table, columns=columns)
