"""What a comparison found, as a ranked table and a verdict."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.arrays import Array
from ..methods.quantifications import Quantifications
from ..tables.containers import Key
from .trials import RARITY, Split, Trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Student's t for a two-sided 95% interval, by degrees of freedom.
_T = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 9: 2.26, 14: 2.14, 29: 2.05}


def aligned(rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """A plain table: the first `left` columns flush left, the others flush right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(
            cell.ljust(width) if i < left else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    return "\n".join(line.rstrip() for line in lines)


def figure(value: float) -> str:
    return f"{value:,.0f}" if 1e3 <= value < 1e12 else f"{value:#.4g}"


class Comparison:
    """The result of `compare`. Print it for the ranked table.

    Attributes
    ----------
    ranking : list of str
        The methods, by mean test loss.
    leaders : list of str
        The first, and those that cannot be told apart from it.
    results : list of dict
        The rows of results.csv: method, run, train_loss, test_loss and parameters.
    skipped : dict
        The reason for each method that did not run.
    quantifications : dict of Quantifications
        From the first split, by lee-prior (or else lee, or else morals).
    """

    def __init__(
        self,
        trials: list[Trial],
        skipped: dict[str, str],
        splits: list[Split],
        how: str,
        notes: Sequence[str] = (),
    ) -> None:
        self.skipped = skipped | {each.method: each.failure for each in trials if each.failure}
        self._trials: dict[str, list[Trial]] = defaultdict(list)
        for trial in trials:
            if trial.method not in self.skipped:
                self._trials[trial.method].append(trial)
        if not self._trials:
            raise ValueError(f"no method could be fitted: {self.skipped}")
        self._splits, self._how, self._table_notes = splits, how, notes
        self._by_rows = len(splits) == 1 or how == "one test table"  # then it is the rows that vary
        self._loss_name = "log loss" if splits[0].setup.n_classes else "MSE"
        self.ranking = sorted(self._trials, key=lambda method: self._losses(method).mean())
        self.leaders = [method for method in self.ranking if not self._is_behind(method)]
        columns = ("method", "run", "train_loss", "test_loss", "parameters")
        self.results: list[dict[str, Any]] = [
            {name: getattr(trial, name) for name in columns}
            for runs in self._trials.values()
            for trial in runs
        ]
        source = [self._trials[m][0] for m in ("lee-prior", "lee", "morals") if m in self._trials]
        self.quantifications: dict[Key, Quantifications] = (
            source[0].quantifications if source else {}
        )

    def _losses(self, method: str, part: str = "test_loss") -> Array:
        return np.array([getattr(trial, part) for trial in self._trials[method]])

    def _is_behind(self, method: str) -> bool:
        """A paired t test against the leader, at 5%."""
        pairs = list(zip(self._trials[method], self._trials[self.ranking[0]], strict=True))
        if self._by_rows:
            gaps = np.mean([ours.row_losses - best.row_losses for ours, best in pairs], axis=0)
            overlap = 0.0
        else:  # splits share training rows, so their spread understates (Nadeau and Bengio, 2003)
            gaps = np.array([ours.test_loss - best.test_loss for ours, best in pairs])
            overlap = len(self._splits[0].y_test) / len(self._splits[0].setup.y)
        if len(gaps) < 2:
            return False
        t = _T[max(freedom for freedom in _T if freedom < len(gaps))]
        return bool(gaps.mean() > t * gaps.std(ddof=1) * np.sqrt(1 / len(gaps) + overlap))

    def _by_rarity(self) -> tuple[Array, dict[str, Array]]:
        """The test rows in each band of RARITY, and each method's mean loss on them."""
        bands = np.concatenate([split.rarity() for split in self._splits])
        rows = np.bincount(bands, minlength=len(RARITY))
        losses = {
            method: np.bincount(bands, np.concatenate([t.row_losses for t in runs]), len(RARITY))
            for method, runs in self._trials.items()
        }
        return rows, {method: total / np.maximum(rows, 1) for method, total in losses.items()}

    def __repr__(self) -> str:
        loss, runs = self._loss_name, len(self._splits)
        rows = [["", "method", f"test {loss}", "lowest", "highest", f"train {loss}", "parameters"]]
        for rank, method in enumerate(self.ranking, 1):
            test, train = self._losses(method), self._losses(method, "train_loss")
            figures = map(figure, (test.mean(), test.min(), test.max(), train.mean()))
            size = f"{np.median(self._losses(method, 'parameters')):,.0f}"
            rows.append([str(rank), method, *figures, size])
        lines = [
            aligned(rows, left=2),
            "",
            f"Means of {runs} run{'s' * (runs > 1)} on {self._how}.",
        ]
        how = f"paired t test over {'test rows' if self._by_rows else 'runs'}, 5%"
        if len(self.leaders) > 1:
            names = f"{', '.join(self.leaders[:-1])} and {self.leaders[-1]}"
            lines.append(f"{names} cannot be told apart ({how}).")
        elif len(self.ranking) > 1:
            lines.append(f"{self.leaders[0]} is ahead of every other method ({how}).")
        lines += [f"Skipped {method}: {reason}." for method, reason in self.skipped.items()]
        lines += [f"Note: {note}." for note in self._table_notes]
        return "\n".join([*lines, *self._notes()])

    def _notes(self) -> list[str]:
        """Each kind of warning once, with the methods that gave it."""
        notes: dict[str, tuple[str, dict[str, None]]] = {}
        for method, runs in self._trials.items():
            for message in (message for trial in runs for message in trial.warnings):
                expected = self._how == "splits by group" and "is unseen" in message
                if not expected and "wild outlier" not in message:  # said of the whole table
                    kind = message.partition(" (")[0].partition(":")[0]
                    notes.setdefault(kind, (message, {}))[1][method] = None
        return [f"Note ({', '.join(methods)}): {message}." for message, methods in notes.values()]

    def plot(self) -> "Figure":
        """The test loss of each method, overall and by how rare a row's rarest category is."""
        from .charts import comparison_chart

        return comparison_chart(self)

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write results.csv, the chart, and each label column's map and quantifications."""
        from .output import write_comparison

        return write_comparison(self, Path(folder))
