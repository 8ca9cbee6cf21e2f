"""The units in which the page gives effects: the target's own, factors, or percentage points."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Array
from ...tables.labels import as_label
from ...util.names import display
from .assessment import Assessment
from .wording import amount, named


@dataclass
class Units:
    """A factor is kept as its logarithm, so that 0 is always no effect."""

    target: str
    is_factor: bool
    outputs: list[int]  # those that the page speaks of. Of two classes, only the rarer
    classes: list[str]  # their names, if they are classes

    @classmethod
    def of_the_page(cls, target: str, test: Assessment) -> "Units":
        if not test.of_classes:
            return cls(target, test.kind.multiplies, [0], [])
        classes = test.model.classes_
        outputs = list(range(len(classes))) if test.rarer is None else [test.rarer]
        return cls(target, False, outputs, [display(as_label(classes[c])) for c in outputs])

    @property
    def scale(self) -> int:
        return 100 if self.classes else 1

    @property
    def word(self) -> str:
        return " points" if self.classes else ""

    def of(self, values: Array) -> Array:
        """A model's effects in these units, with a last axis for the outputs."""
        if self.classes:
            return self.scale * values[..., self.outputs]
        return np.log(values.clip(1e-9, 1e9))[..., None] if self.is_factor else values[..., None]

    def subject(self, output: int) -> str:
        if self.classes:
            return f"the probability of class {named(self.classes[output])}"
        return f"the predicted {named(self.target)}"

    def text(self, value: float, widest: float) -> str:
        """All effects of one table get the decimals that suit its widest."""
        if self.is_factor:
            factor = np.exp(value)
            return f"×{factor:.3f}" if 0.1 <= factor < 10 else f"×{amount(factor, 3)}"
        if self.classes:
            widest = min(widest, 10)  # which gives points at least one decimal
        return amount(value, 3, like=widest, sign="+")
