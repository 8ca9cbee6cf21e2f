"""Each method on each split: the part that `compare` and `reproduce` share."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from ...core import SSE, CrossEntropy
from ...core.arrays import Array, Codes
from ...core.target import Target
from ...core.training import Diverged
from ...evaluation.losses import row_losses
from ...methods.common.quantifications import Quantifications
from ...methods.encoders.unsupervised import TooLarge
from ...tables.containers import Key, Table
from ...tables.schema import Schema
from ...tables.warning import collected
from ...util.csv import csv_bytes
from ...util.parallel import run_all
from ...util.progress import Progress, announcing_compilation
from .contenders import CONTENDERS, Setup

RARITY = {"unseen": 0, "1-2": 2, "3-9": 9, "10-49": 49, "50+": np.inf}  # training rows, at most
RESULTS = ("method", "run", "train_loss", "test_loss", "parameters")
CAPTIONS = {"catboost": "catboost (encoder)"}  # where the name alone would mislead


@dataclass
class Split:
    """`setup` holds the training rows."""

    setup: Setup
    X_test: Table
    y_test: Array
    units: Codes | None = None  # each test row's group, or the row that it is a copy of

    def rarity(self) -> Array:
        """For each test row, the band of RARITY that its rarest category falls in."""
        with collected():
            schema, _ = Schema.learn(self.setup.X, self.setup.categorical)
            codes = schema.read(self.X_test).codes
        rarest = np.full(len(codes), np.inf)
        for column, each in zip(codes.T, schema.categories, strict=True):
            rarest = np.minimum(rarest, np.where(column < 0, 0, each.counts[column]))
        return np.searchsorted(list(RARITY.values()), rarest)


@dataclass
class Trial:
    """One method on one split."""

    method: str
    run: int
    train_loss: float = np.nan
    test_loss: float = np.nan
    parameters: int = 0
    row_losses: Array = field(default_factory=lambda: np.empty(0), repr=False)
    predictions: Array = field(default_factory=lambda: np.empty(0), repr=False)  # run 0 only
    quantifications: dict[Key, Quantifications] = field(default_factory=dict, repr=False)
    warnings: list[Warning] = field(default_factory=list, repr=False)
    failure: str | None = None


class Runs:
    """The trials of each method that could be fitted on every split."""

    def __init__(self, trials: list[Trial], splits: list[Split]) -> None:
        self.splits = splits
        self.failures = {each.method: each.failure for each in trials if each.failure}
        self.trials: dict[str, list[Trial]] = {}
        for trial in trials:
            if trial.method not in self.failures:
                self.trials.setdefault(trial.method, []).append(trial)
        self.loss_name = "log loss" if splits[0].setup.n_classes else "MSE"
        self.ranking = sorted(self.trials, key=lambda method: self.losses(method).mean())
        self.results: list[dict[str, Any]] = [
            {name: getattr(trial, name) for name in RESULTS}
            for runs in self.trials.values()
            for trial in runs
        ]

    def first(self, runs: int) -> "Runs":
        kept = [trial for each in self.trials.values() for trial in each[:runs]]
        return Runs(kept, self.splits[:runs])

    def csv(self) -> bytes:
        return csv_bytes(RESULTS, (row.values() for row in self.results)).replace(b"\r\n", b"\n")

    def losses(self, method: str, part: str = "test_loss") -> Array:
        return np.array([getattr(trial, part) for trial in self.trials[method]])

    def by_rarity(self) -> tuple[Array, dict[str, Array]]:
        """The test rows in each band of RARITY, and each method's mean loss on them."""
        bands = np.concatenate([split.rarity() for split in self.splits])
        rows = np.bincount(bands, minlength=len(RARITY))
        losses = {
            method: np.bincount(bands, np.concatenate([t.row_losses for t in runs]), len(RARITY))
            for method, runs in self.trials.items()
        }
        return rows, {method: total / np.maximum(rows, 1) for method, total in losses.items()}


def _row_losses(predicted: Array, y: Array) -> Array:
    if predicted.ndim == 1:
        return row_losses(SSE, predicted[:, None], Target(y))
    # A class that training never saw has probability 0; the floor keeps its loss in bounds.
    return row_losses(CrossEntropy, np.maximum(predicted, 1e-15), Target(y))


def _trial(method: str, run: int, split: Split, changes: dict[str, Any]) -> Trial:
    setup = replace(split.setup, **changes)
    with collected() as warnings:
        try:
            fitted = CONTENDERS[method](setup)
        except (Diverged, TooLarge) as error:
            return Trial(method, run, failure=str(error))
        train_loss = float(_row_losses(fitted.predict(setup.X), setup.y).mean())
        predicted = fitted.predict(split.X_test)
    losses = _row_losses(predicted, split.y_test)
    trial = Trial(method, run, train_loss, float(losses.mean()), fitted.parameters, losses)
    if run == 0:
        trial.predictions, trial.quantifications = predicted, fitted.quantifications
    trial.warnings = warnings
    return trial


def run_trials(
    splits: list[Split], methods: dict[str, dict[str, Any]], n_jobs: int | None, verbose: bool
) -> Runs:
    """`methods` gives, for each name, what is to differ from the splits' own setup."""
    jobs: list[Callable[[], Trial]] = [
        partial(_trial, method, run, split, changes)
        for run, split in enumerate(splits)
        for method, changes in reversed(methods.items())  # the slowest are last in the list
    ]
    progress = Progress(f"fitting {len(jobs)} models") if verbose else None
    if progress:
        progress(0)
    with announcing_compilation() if verbose else nullcontext():
        trials = run_all(jobs, n_jobs, progress)
    trials.sort(key=lambda trial: (list(methods).index(trial.method), trial.run))
    return Runs(trials, splits)
