"""`reproduce`: the paper's Table 1, as one case of a comparison."""

import textwrap
from pathlib import Path
from typing import Any

import numpy as np

from ... import datasets
from ...methods.lee.network import HELD_OUT, PLAIN_RATE, Options
from ...tables.containers import Key, as_table
from ...util.files import write_together
from ...util.names import counted
from ...util.printing import aligned
from .contenders import Setup
from .trials import Runs, Split, run_trials

# The paper's layers: (8, 3) and p = 2, but (32, 32) for its plain target encoder.
METHODS: dict[str, dict[str, Any]] = {
    "one-hot": {},
    "lee": {},
    "target": {"hidden": (32, 32), "options": {"smoothing": 0, "cv": None}},
    "lee-prior": {"p": 4, "hidden": (64, 32)},  # not in the paper: LEERegressor's defaults
    "morals": {},
    "constant": {},
}
# Di Ciaccio's Table 1: training MSE, test MSE, parameters.
PAPER = {"one-hot": (2.11, 6.18, 4839), "lee": (2.55, 4.82, 1287), "target": (61.47, 61.48, 1217)}
FILES = ("results.csv", "figure1.png", "figure2.png", "learned_c.png")


def reproduce(seeds: int = 5, n_jobs: int | None = None, verbose: bool = True) -> Runs:
    """Each seed draws the simulation afresh, trains on its first half and tests on the other."""
    splits, names = [], ["X1", "X2", "X3"]
    for seed in range(seeds):
        X, y = datasets.simulation(seed=seed)
        table, half = as_table(dict(zip(names, X.T, strict=True))), len(y) // 2
        labels: list[Key] = [*names]
        setup = Setup(table[:half], y[:half], None, labels, p=2, hidden=(8, 3), seed=seed)
        splits.append(Split(setup, table[half:], y[half:]))
    return run_trials(splits, METHODS, n_jobs, verbose)


def table_1(result: Runs) -> str:
    """The paper's figures beside ours, and what they show."""
    rows = [
        ["", "train MSE", "", "test MSE", "", "", "parameters", ""],
        ["method", "paper", "ours", "paper", "ours", "range", "paper", "ours"],
    ]
    ours = {method: float(np.median(result.losses(method))) for method in result.trials}
    for method, median in ours.items():
        test, train = result.losses(method), np.median(result.losses(method, "train_loss"))
        theirs = [f"{value:,}" for value in PAPER[method]] if method in PAPER else ["-"] * 3
        spread, size = f"{test.min():.2f}-{test.max():.2f}", result.losses(method, "parameters")[0]
        errors = [theirs[0], f"{train:.2f}", theirs[1], f"{median:.2f}"]
        rows.append([method, *errors, spread, theirs[2], f"{size:,}"])
    rows.append(["noise floor", "", "", "", f"{datasets.NOISE**2:.2f}", "", "", ""])
    notes = [
        f"Ours is the median over {counted(len(result.splits), 'seed')}. The paper gives no "
        f"optimiser or stopping rule. We give its three networks Adam at {PLAIN_RATE}, batches "
        f"of {Options().batch_size}, and the epoch that did best on {HELD_OUT:.0%} of the "
        "training half, held out. lee-prior is minilee's default model: a prior on C, "
        "p = 4 and wider layers.",
        f"The paper has LEE ahead of one-hot; here they score {ours['lee']:.2f} and "
        f"{ours['one-hot']:.2f}. It says that MORALS, which has no interactions, cannot predict "
        f"well; here it scores {ours['morals']:.2f}.",
    ]
    if ours["target"] < PAPER["target"][1] / 2:
        notes.append(
            f"The target row does not reproduce: we get {ours['target']:.2f}. The paper's "
            f"{PAPER['target'][1]} is about the error of a constant ({ours['constant']:.2f})."
        )
    return "\n\n".join([aligned(rows), *(textwrap.fill(note, 88) for note in notes)])


def write_paper(result: Runs, folder: Path) -> None:
    from . import charts

    figures, y = [], result.splits[0].y_test
    for method, title in (("one-hot", "One-hot"), ("lee", "LEE")):
        trial = result.trials[method][0]
        title += f" on the test set: MSE {trial.test_loss:.2f}"
        figures.append(charts.predictions_chart(y, trial.predictions, title))
    figures.append(charts.learned_chart(list(result.trials["lee"][0].quantifications.values())))
    results, *pictures = (folder / name for name in FILES)
    drawn = {path: charts.png(chart, path) for path, chart in zip(pictures, figures, strict=True)}
    write_together({results: result.csv()} | drawn)
