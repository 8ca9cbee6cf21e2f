"""The pairs of columns that act together, where that is what makes the network better."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ...core.arrays import Array
from ...methods.lee.interactions import on_the_link
from ...methods.lee.joint_effects import JointEffects
from ...plots.pairs import colour_limit
from ...tables.warning import collected
from ...util.names import value_names
from ...util.parallel import run_all
from ..roles.training import Rows
from . import pictures
from .assessment import ADDITIVE, NETWORK, Assessment
from .markup import Markup, captioned, pair, tag
from .units import Units
from .wording import amount, named

MOST_PAIRS = 3
# Of the variance by which the network departs from the additive model. A network has traces of
# every interaction, and may also win by a finer curve in one column: those traces are no finding.
LEAST_SHARE = 0.03


@dataclass
class Pair:
    joint: JointEffects
    strength: float
    units: Units

    def __post_init__(self) -> None:
        """Of several classes, speak of the one whose probability a sum would miss most."""
        values = self.units.of(self.joint.values)
        rest = values - values.mean(axis=0) - values.mean(axis=1)[:, None] + values.mean((0, 1))
        self.output = int(np.einsum("ij,ijc->c", self.joint.counts, rest**2).argmax())
        self.values = values[..., self.output]
        self.row_names = value_names(self.joint.row_labels)
        self.column_names = value_names(self.joint.column_labels)
        self.first = named(str(self.joint.row_name))
        self.second = named(str(self.joint.column_name))
        self.title = f"{self.first} and {self.second}"

    def sentence(self) -> str:
        """What one change in the second column does, at two values of the first."""
        top, bottom, left, right = clearest_contrast(self.values, self.joint.counts)
        changes = self.values[[top, bottom], right] - self.values[[top, bottom], left]
        one, other = (self.units.text(a, np.abs(changes).max()) + self.units.word for a in changes)
        return (
            f"In the network, when {self.second} goes from {named(self.column_names[left])} to "
            f"{named(self.column_names[right])}, {self.units.subject(self.output)} changes by "
            f"{one} if {self.first} is {named(self.row_names[top])}, but by {other} if it is "
            f"{named(self.row_names[bottom])}."
        )

    def _heat_map(self, cells: Array, units: Units, caption: str) -> Markup:
        limit = colour_limit(cells, self.joint.counts)
        picture = pictures.heat_map(
            cells.T / limit,
            self.joint.counts.T > 0,
            (self.column_names, self.row_names),
            (units.text(-limit, limit), units.text(limit, limit)),
            f"{caption}, for {self.title}",
        )
        return captioned(picture, f"{caption}. Across, {self.first}; upwards, {self.second}.")

    def markup(self) -> Markup:
        units = self.units
        both = f"The effect of both columns on {units.subject(self.output)}"
        missed = f"What a sum would miss ({amount(100 * self.strength, 2)}% of all variation)"
        interaction = self.joint.interaction
        if units.classes:
            both += ", in points"
            missed += ", as a factor on the odds"
            interaction = interaction[..., units.outputs[self.output]]
            units = Units(units.target, is_factor=True, outputs=[0], classes=[])
        maps = pair(
            self._heat_map(self.values, self.units, both),
            self._heat_map(interaction, units, missed),
        )
        return tag("section", tag("h3", self.title), tag("p", self.sentence()), maps)


def clearest_contrast(values: Array, counts: Array) -> tuple[int, int, int, int]:
    """Two rows and two columns, whose four cells depart most clearly from a sum.

    The difference of their differences is divided by its standard error, so that cells with many
    rows are preferred. An empty cell counts as a hundredth of the smallest.
    """
    variances = 1 / np.maximum(counts, counts[counts > 0].min(initial=1) / 100)
    best_score = -1.0
    for top in range(len(values)):
        gaps = values[top] - values  # against each other row: (rows, columns)
        noise = variances[top] + variances
        differences = gaps[:, :, None] - gaps[:, None, :]  # (rows, columns, columns)
        scores = differences**2 / (noise[:, :, None] + noise[:, None, :])
        bottom, left, right = map(int, np.unravel_index(scores.argmax(), scores.shape))
        if scores.max() > best_score:
            best_score = scores.max()
            best = top, bottom, left, right
    return best


def strongest_pairs(
    model: Any, rows: Rows, test: Assessment, units: Units, n_jobs: int | None
) -> list[Pair]:
    """There are none unless the network beats the additive model on the test rows."""
    if not test.network_pays():
        return []
    exposure = 1 if test.test.exposure is None else test.test.exposure[:, None]
    network = on_the_link(test.kind(), test.predictions[NETWORK] / exposure)
    additive = on_the_link(test.kind(), test.predictions[ADDITIVE] / exposure)
    departure = np.var(network - additive, axis=0).sum() / np.var(network, axis=0).sum()

    def pair_of(columns: tuple[str, str], strength: float) -> Pair:
        # A number comes second, so that the sentence can say what happens as it rises.
        a, b = sorted(columns, key=lambda each: rows.X[each].dtype != object)
        with collected():
            return Pair(model.joint_effects(rows.X, a, b, rows.weights), strength, units)

    with collected():
        strengths = list(model.interactions(rows.X, rows.weights).items())[:MOST_PAIRS]
    jobs = [partial(pair_of, *each) for each in strengths if each[1] > LEAST_SHARE * departure]
    return run_all(jobs, n_jobs) if jobs else []
