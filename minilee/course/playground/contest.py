"""Four learners on one table, and all that the page draws of them, as plain lists and texts.

A run is one *scene*, which never changes, and a *frame* for the start and for each epoch.
"""

import base64
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...core.training import Diverged
from ...tables.warning import collected
from .learners import EPOCHS, METHODS, Learner
from .settings import Settings
from .tables import Table

Plain = dict[str, Any]


class Contest:
    def __init__(self, table: Table, settings: Settings) -> None:
        self.table = table
        self.settings = settings
        self.grid = table.grid
        self.epoch = 0
        with collected():  # a category without a training row is expected here
            self.learners = [METHODS[name].learner(table, settings) for name in settings.corners]
        self.learning = {i: learner.learn() for i, learner in enumerate(self.learners)}
        self.planes: dict[tuple[Learner, int], Array] = {}  # see `_in_a_plane`

        # All the heat maps share one scale of colours: two standard deviations each way.
        values = table.train.y if table.truth is None else table.truth
        self.low = max(values.mean() - 2 * values.std(), values.min())
        self.high = min(values.mean() + 2 * values.std(), values.max())

    def scene(self) -> Plain:
        table = self.table
        truth = table.cell_means(table.test) if table.truth is None else table.truth
        columns = [
            {
                "name": column.name,
                "labels": [column.labels[code] for code in column.drawn],
                "counts": counts[column.drawn].tolist(),
                "cells": len(column.in_grid),
            }
            for column, counts in zip(table.columns[:2], table.counts, strict=False)
        ]
        corners = [
            {
                "name": name,
                "title": METHODS[name].title,
                "summary": METHODS[name].summary,
                "parameters": learner.n_parameters,
                "width": learner.quantifications(0).shape[1],
                "inUnitsOfY": learner.in_units_of_y,
            }
            for name, learner in zip(self.settings.corners, self.learners, strict=True)
        ]
        return {
            "description": table.description,
            "target": table.target,
            "epochs": EPOCHS,
            "columns": columns,
            "corners": corners,
            "isSimulated": table.truth is not None,
            "truth": self._shades(truth),
            "seen": self._shades(table.cell_means(table.seen)),
            "range": [float(self.low), float(self.high)],
            "floors": table.floors,
            "errorOfMean": float(np.mean((table.test.y - table.train.y.mean()) ** 2)),
        }

    def first_frame(self) -> list[Plain | None]:
        return [self._picture(learner) for learner in self.learners]

    def step(self) -> list[Plain | None]:
        """One more epoch. A corner that had finished before it has nothing new: None."""
        self.epoch += 1
        frame: list[Plain | None] = [None] * len(self.learners)
        for i, epochs in list(self.learning.items()):
            try:
                with collected(), np.errstate(all="ignore"):
                    if next(epochs, "finished") == "finished":
                        del self.learning[i]
                    frame[i] = self._picture(self.learners[i])
            except Diverged:
                self.learning.pop(i, None)
                frame[i] = {"diverged": self.epoch}
        return frame

    def _picture(self, learner: Learner) -> Plain:
        test = self.table.test
        error = float(np.mean((learner.predict(test.codes) - test.y) ** 2))
        if not np.isfinite(error):
            raise Diverged
        return {
            "error": error,
            "map": self._shades(learner.predict(self.grid)),
            "dots": [_rounded(self._in_a_plane(learner, j)) for j in range(2)],
            "note": learner.note,
        }

    def _in_a_plane(self, learner: Learner, j: int) -> Array:
        """The drawn rows of C. With more than two columns, their two principal components."""
        C = learner.quantifications(j)[self.table.columns[j].drawn]
        if C.shape[1] <= 2:
            return C
        C = C - C.mean(axis=0)
        plane = np.linalg.eigh(C.T @ C).eigenvectors[:, -2:]
        if (learner, j) in self.planes:
            # Components can swap or change sign. Procrustes' rotation keeps the picture steady.
            U, _, Vt = np.linalg.svd(plane.T @ self.planes[learner, j])
            plane = plane @ U @ Vt
        self.planes[learner, j] = plane
        return C @ plane

    def _shades(self, values: Array) -> str:
        """A byte for each cell, in base 64: from 1 for `low` to 255 for `high`, and 0 for NaN."""
        shares = np.clip((values - self.low) / (self.high - self.low), 0, 1)
        shades = np.nan_to_num(1 + 254 * shares).round().astype(np.uint8)
        return base64.b64encode(shades.tobytes()).decode()


def _rounded(C: Array) -> list[list[float]]:
    """To about four digits of the largest entry, which keeps a recorded run small."""
    largest = np.abs(C).max() or 1.0
    return C.round(3 - int(np.floor(np.log10(largest)))).tolist()
