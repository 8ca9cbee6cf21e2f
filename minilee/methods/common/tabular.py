"""A row of numbers for each category, as a table that prints and that pandas takes."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...util.names import display
from ...util.printing import aligned, notebook_table

SHOWN = 20  # longer tables print their two ends


class Tabular:
    name: Any
    labels: Any
    counts: Any

    def _numbers(self) -> tuple[list[str], Array]:
        """The name of each column, and the (k, columns) numbers."""
        raise NotImplementedError

    def to_dict(self) -> dict[str, Any]:
        """The labels, the counts and the numbers, as a dict of columns."""
        heads, values = self._numbers()
        return {"label": list(self.labels), "count": self.counts} | dict(
            zip(heads, values.T, strict=True)
        )

    def _label_cells(self, h: int | None, digits: int = 0) -> list[str]:
        """What stands before the numbers in row h, or with None in the heading."""
        if h is None:
            return [display(str(self.name)) if self.name != "" else "label", "count"]
        label = self.labels[h]
        text = f"{label:.8g}" if isinstance(label, float) else display(label)
        return [text, f"{self.counts[h]:,.{digits}f}"]

    def _cells(self) -> list[list[str]]:
        heads, values = self._numbers()
        k = len(values)
        shown = range(k) if k <= SHOWN else [*range(SHOWN // 2), *range(k - SHOWN // 2, k)]
        largest = np.abs(values).max(initial=0)
        form = ".4f" if largest == 0 or 0.01 <= largest < 1e7 else ".3e"
        digits = 2 if np.any(self.counts % 1) else 0  # they may be sums of weights
        cells = [[*self._label_cells(None), *map(display, heads)]]
        for h in shown:
            row = [format(value + 0.0, form) for value in values[h]]
            cells.append([*self._label_cells(h, digits), *row])
        if k > SHOWN:
            cells.insert(1 + SHOWN // 2, [f"... {k - SHOWN:,} more", *[""] * (len(cells[0]) - 1)])
        return cells

    def __repr__(self) -> str:
        return aligned(self._cells())

    def _repr_html_(self) -> str:
        return notebook_table(self._cells())
