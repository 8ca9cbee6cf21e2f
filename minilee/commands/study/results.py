"""What a comparison found, as a ranked table and a verdict."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ...evaluation.verdicts import clearly_better, standard_error, student_t
from ...methods.common.quantifications import Quantifications
from ...tables.containers import Key
from ...tables.warning import UnseenLabels, WildOutlier, warn
from ...util.csv import categories_csv
from ...util.files import write_together
from ...util.names import counted, figure, file_stems, listed
from ...util.printing import aligned
from .designs import FOLDS, Design
from .trials import CAPTIONS, Runs, Trial

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_RUNS = 3  # for a verdict: with two, a gap must be 12.7 standard errors wide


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
        self, every: Runs, shown: int, skipped: dict[str, str], design: Design, notes: list[str]
    ) -> None:
        """Runs after the first `shown` serve the verdict alone."""
        self.skipped = skipped | every.failures
        if not every.trials:
            raise ValueError(f"no method could be fitted: {self.skipped}")
        self._runs = runs = every.first(shown)
        self._judged_on = len(every.splits)
        self._design = design
        self._table_notes = notes
        self._one_table = design.repeats_one_table(shown)
        self.ranking = runs.ranking
        self.results = runs.results
        self.leaders = [method for method in self.ranking if not self._is_behind(method, every)]
        source = [runs.trials[m][0] for m in ("lee-prior", "lee", "morals") if m in runs.trials]
        self.quantifications: dict[Key, Quantifications] = (
            source[0].quantifications if source else {}
        )

    def _is_behind(self, method: str, runs: Runs) -> bool:
        """Luck has two sources: the rows that happen to be tested, and the seed of each fit."""
        pair = self.ranking[0], method
        split = runs.splits[0]
        best, other = (runs.losses(each) for each in pair)
        if not self._one_table:  # the runs differ in both
            return clearly_better(best, other, overlap=len(split.y_test) / len(split.setup.y))
        # The lead must hold over the rows even after giving up what lucky seeds could explain.
        seeds = student_t(max(len(best) - 1, 1)) * standard_error(other - best)
        best, other = (runs.losses(each, "row_losses").mean(axis=0) for each in pair)
        return len(runs.splits) > 1 and clearly_better(best + seeds, other, split.units)

    def __repr__(self) -> str:
        loss = self._runs.loss_name
        losses = self._runs.losses
        rows = [["", "method", f"test {loss}", "lowest", "highest", f"train {loss}", "parameters"]]
        for rank, method in enumerate(self.ranking, 1):
            test = losses(method)
            train = losses(method, "train_loss")
            figures = map(figure, (test.mean(), test.min(), test.max(), train.mean()))
            size = f"{np.median(losses(method, 'parameters')):,.0f}"
            rows.append([str(rank), CAPTIONS.get(method, method), *figures, size])
        lines = [aligned(rows, left=2), ""]
        lines.append(f"Means of {counted(len(self._runs.splits), 'run')} on {self._design.value}.")
        if len(self.ranking) > 1:
            lines.append(self._verdict())
        if "catboost" in self.ranking:
            lines.append("catboost is an encoder in front of a network, not the CatBoost library.")
        lines += [f"Skipped {method}: {reason}." for method, reason in self.skipped.items()]
        lines += [f"Note: {note}." for note in self._table_notes]
        return "\n".join([*lines, *self._notes()])

    def _verdict(self) -> str:
        runs = self._judged_on
        extra = runs - len(self._runs.splits)
        how = (
            f"paired t test over {runs} runs{' and their test rows' if self._one_table else ''}, 5%"
        )
        if extra:
            how += f"; {extra} of the runs served this test alone"
        if len(self.leaders) == 1:
            return f"{self.leaders[0]} is ahead of every other method ({how})."
        names = listed(self.leaders)
        if runs < FEWEST_RUNS:
            few = "One run is" if runs == 1 else "Two runs are"
            return f"{few} too few to rank {names}, and this table allows no more."
        hint = ""
        if runs < FOLDS and self._design is not Design.GROUPS:
            hint = f" {runs} runs are too few to find a small gap: try {FOLDS} splits."
        last = self.ranking.index(self.leaders[-1])
        steady = [each for each in self.ranking[:last] if each not in self.leaders]
        if steady:
            hint += f" The gap to {listed(steady)} is smaller, but steadier from run to run."
        return f"{names} cannot be told apart ({how}).{hint}"

    def _notes(self) -> list[str]:
        """Each kind of warning once, with the methods that gave it."""
        # An outlier is noted for the whole table, and a held-out group is meant to be unseen.
        expected = (WildOutlier, UnseenLabels) if self._design is Design.GROUPS else WildOutlier
        first: dict[object, Trial] = {}  # a kind is worded as in the first trial that had it
        notes: dict[str, object] = {}
        methods: dict[object, dict[str, None]] = {}
        for trial in chain(*self._runs.trials.values()):
            for warning in (each for each in trial.warnings if not isinstance(each, expected)):
                kind = str(warning) if type(warning) is UserWarning else type(warning)
                methods.setdefault(kind, {})[trial.method] = None
                if first.setdefault(kind, trial) is trial:
                    notes[str(warning)] = kind
        fresh = (each for each in notes.items() if each[0] not in self._table_notes)
        return [f"Note ({', '.join(methods[kind])}): {note}." for note, kind in fresh]

    def plot(self) -> "Figure":
        """The test loss of each method, overall and by how rare a row's rarest category is."""
        from .charts import comparison_chart  # matplotlib is slow to import

        return comparison_chart(self._runs, self.leaders)

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write results.csv, the chart, and each label column's map and quantifications."""
        from .charts import column_map, font_lacks, is_our_picture, png

        paths = [Path(folder, name) for name in file_names(self.quantifications)]
        contents = [self._runs.csv(), png(self.plot(), paths[1])]
        for q, picture in zip(self.quantifications.values(), paths[3::2], strict=True):
            header = ["label", "count", *(f"dimension_{r + 1}" for r in range(q.values.shape[1]))]
            contents.append(categories_csv(dict(zip(header, q.to_dict().values(), strict=True))))
            contents.append(column_map(q, picture))
            if font_lacks([q.name, *q.labels]):
                warn(f"the font lacks some letters for {picture.name}; its CSV has them all")
        earlier = list(filter(is_our_picture, Path(folder).glob("map_*.png")))
        earlier += [a.with_name(f"quantifications_{a.stem[4:]}.csv") for a in earlier]
        write_together(dict(zip(paths, contents, strict=True)), earlier)
        return paths


def file_names(columns: Iterable[Key]) -> list[str]:
    """What a comparison with these label columns writes."""
    pairs = ((f"quantifications_{stem}.csv", f"map_{stem}.png") for stem in file_stems(columns))
    return ["results.csv", "comparison.png", *chain(*pairs)]
