"""A fitted additive model: centred tables of effects, which are also its plain data."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from ...core import CrossEntropy, Mixed
from ...core.arrays import Array
from .posterior import Spread
from .terms import Term


@dataclass
class ColumnEffects:
    """A column's share of the link. Each table is (k + 1, outputs): its last row is for unseen."""

    terms: list[Term]
    tables: list[Array]
    spreads: list[Spread] = field(default_factory=list)  # for each output, if bounds were wanted
    deviations: list[float] = field(default_factory=list)  # and its tau, if that was learned
    counts: Array | None = None  # the rows around each knot. A label's are in the schema
    exposure: Array | None = None

    def share(self, x: Mixed) -> Array:
        pairs = zip(self.terms, self.tables, strict=True)
        return np.sum([term.places(x).look_up(table) for term, table in pairs], axis=0)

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

    def link(self, x: Mixed) -> Array:
        """(n, outputs)."""
        out = np.tile(self.intercept, (len(x), 1))
        for column in self.columns:
            out += column.share(x)
        return out

    def mean(self, link: Array) -> Array:
        """The predictions that these values of the link stand for: (n,), or (n, classes)."""
        if self.loss != "log":
            return link[:, 0] if self.loss == "squared" else np.exp(link[:, 0])
        return CrossEntropy().mean(np.hstack([0 * link, link]) if link.shape[1] == 1 else link)

    def plain(self) -> dict[str, Any]:
        """As lists, dicts and arrays."""
        return asdict(self)

    @classmethod
    def from_plain(cls, plain: dict[str, Any], sizes: list[int], width: int) -> "AdditiveModel":
        """For rows whose label columns have these sizes, beside `width` numbers."""
        columns = []
        for each in plain["columns"]:
            terms = [Term(**term) for term in each["terms"]]
            spreads = [Spread(**spread) for spread in each["spreads"]]
            columns.append(ColumnEffects(**each | {"terms": terms, "spreads": spreads}))
        model = cls(plain["loss"], plain["intercept"], columns)
        if not all(_agrees(column, len(model.intercept), sizes, width) for column in columns):
            raise ValueError("the additive model and the columns do not agree")
        return model


def _agrees(column: ColumnEffects, outputs: int, sizes: list[int], width: int) -> bool:
    by_category = [each for each in (column.counts, column.exposure) if each is not None]
    by_category += [part for each in column.spreads for part in (each.own, each.shared)]
    return (
        all(term.suits(sizes, width) for term in column.terms)
        and [table.shape for table in column.tables]
        == [(t.size + 1, outputs) for t in column.terms]
        and all(len(each) == column.terms[0].size for each in by_category)
        and len(column.spreads) in (0, outputs)
    )
