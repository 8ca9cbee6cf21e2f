"""A fitted additive model: centred tables of effects, which are also its plain data."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array
from ..common.trend import days_beyond
from .posterior import Spread
from .terms import Term
from .unknown import STAND_INS, opposite_draws, probabilities


@dataclass
class ColumnEffects:
    """A column's share of the link. Each table is (k + 1, outputs): its last row is for unseen."""

    terms: list[Term]
    tables: list[Array]
    spreads: list[Spread] = field(default_factory=list)  # for each output, if bounds were wanted
    deviations: list[float] = field(default_factory=list)  # and its tau, if that was learned
    counts: Array | None = None  # the rows around each knot. A label's are in the schema
    exposure: Array | None = None
    # For a label column with classes, each less the table's own row:
    stand_ins: Array | None = None  # (STAND_INS, outputs), for an unseen label
    posterior: Array | None = None  # (2, k, outputs): each effect's mean, and its deviation
    slope: Array | None = None  # of a number, (2, outputs): its value and its standard error
    onward: Array | None = None  # (outputs,): the slope of a number or a trend beyond its knots

    def share(self, x: Mixed) -> Array:
        """(n, outputs)."""
        share = np.zeros((len(x), self.tables[0].shape[1]))
        for term, table in zip(self.terms, self.tables, strict=True):
            share += term.places(x).look_up(table)
            if term.part == "number" and self.onward is not None:
                share += self._beyond(term, x.numbers[:, term.column])[:, None] * self.onward
        return share

    def _beyond(self, term: Term, values: Array) -> Array:
        """How far the line has gone on. A number's stops where a prediction starts to warn."""
        assert term.knots is not None
        if term is not self.terms[0]:
            return days_beyond(values, term.knots[0], term.knots[-1])
        _, knots = term.line()
        half_range = knots[-1] / 2 - knots[0] / 2
        beyond = values - values.clip(term.knots[0], term.knots[-1])
        return beyond.clip(-half_range, half_range)

    def errors(self, x: Mixed) -> Array | None:
        """(STAND_INS, n, outputs): equally likely amounts by which the true share is higher."""
        if self.posterior is None or self.stand_ins is None:
            return None
        column = self.terms[0].column
        codes = x.codes[:, column]
        means, deviations = self.posterior[:, codes]
        errors = means + deviations * opposite_draws(STAND_INS // 2, means.shape, seed=column)
        errors[:, codes < 0] = self.stand_ins[:, None]
        return errors

    def effects(self, days: Array | None) -> Array:
        """(k, outputs), for each category or knot. Dates need their days, to add the calendar."""
        effects = self.tables[0][:-1]
        for term, table in zip(self.terms[1:], self.tables[1:], strict=True):
            assert days is not None
            effects = effects + term.places_of(days).look_up(table)
        return effects


@dataclass
class AdditiveModel:
    """Two classes have one output, the second's log odds. More have one each, for a softmax."""

    loss: str
    intercept: Array  # (outputs,)
    columns: list[ColumnEffects]
    noise: float | None = None  # the root of the dispersion
    link_noise: float | None = None  # the noise's standard deviation on the link's scale
    group_deviations: list[float] = field(default_factory=list)  # if `groups` was no column
    group_stand_ins: Array | None = None  # for classes. Otherwise the intercept holds their mean

    def link(self, x: Mixed) -> Array:
        """(n, outputs)."""
        out = np.tile(self.intercept, (len(x), 1))
        for column in self.columns:
            out += column.share(x)
        return out

    def mean(self, link: Array) -> Array:
        """The predictions that these values of the link stand for: (n,), or (n, classes)."""
        if self.loss == "log":
            return probabilities(link)
        return link[:, 0] if self.loss == "squared" else np.exp(link[:, 0])

    def predict(self, x: Mixed) -> Array:
        """As `mean` of `link`, but averaged over the effects of unseen labels and new groups."""
        link = self.link(x)
        unknowns = []  # which rows lack an effect, and the stand-ins for it
        for column in self.columns:
            if column.stand_ins is not None:
                unseen = x.codes[:, column.terms[0].column] < 0
                if unseen.any():
                    unknowns.append((unseen, column.stand_ins))
        if self.group_stand_ins is not None:
            unknowns.append((np.full(len(x), True), self.group_stand_ins))
        predictions = self.mean(link)
        if unknowns:
            rows = np.flatnonzero(np.any([is_unknown for is_unknown, _ in unknowns], axis=0))
            link = link[rows]
            unknowns = [(is_unknown[rows, None], stand_ins) for is_unknown, stand_ins in unknowns]
            total = np.zeros((len(rows), predictions.shape[1]))
            for s in range(STAND_INS):
                effects = sum(is_unknown * stand_ins[s] for is_unknown, stand_ins in unknowns)
                total += self.mean(link + effects)
            predictions[rows] = total / STAND_INS
        return predictions

    def plain(self) -> dict[str, Any]:
        """As lists, dicts and arrays."""
        return asdict(self)

    @classmethod
    def from_plain(cls, plain: dict[str, Any], sizes: list[int], width: int) -> "AdditiveModel":
        """For rows whose label columns have these sizes, and which have `width` numbers."""
        columns = []
        for each in plain["columns"]:
            terms = [Term(**term) for term in each["terms"]]
            spreads = [Spread(**spread) for spread in each["spreads"]]
            columns.append(ColumnEffects(**each | {"terms": terms, "spreads": spreads}))
        plain = plain | {"columns": columns}
        model = cls(**plain)
        outputs = len(model.intercept)
        columns_agree = all(_agrees(column, outputs, sizes, width) for column in columns)
        if not (columns_agree and _has_shape(model.group_stand_ins, STAND_INS, outputs)):
            raise ValueError("the additive model and the columns do not agree")
        return model


def _has_shape(array: Array | None, *shape: int) -> bool:
    return array is None or array.shape == shape


def _agrees(column: ColumnEffects, outputs: int, sizes: list[int], width: int) -> bool:
    k = column.terms[0].size
    by_category = [column.counts, column.exposure]
    for spread in column.spreads:
        by_category += [spread.own, spread.shared[:, 0], spread.shift, spread.shrunk]
    shapes = [(term.size + 1, outputs) for term in column.terms]
    return (
        all(term.suits(sizes, width) for term in column.terms)
        and [table.shape for table in column.tables] == shapes
        and all(_has_shape(each, k) for each in by_category)
        and len(column.spreads) in (0, outputs)
        and _has_shape(column.stand_ins, STAND_INS, outputs)
        and _has_shape(column.posterior, 2, k, outputs)
        and _has_shape(column.slope, 2, outputs)
        and _has_shape(column.onward, outputs)
    )
