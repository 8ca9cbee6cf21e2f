"""One column's effects, by the network and by the additive model, and how sure they are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Array, Codes
from ...methods.common.effects import Effects
from ...methods.common.supervised import class_codes
from ...tables.schema import Schema
from ...tables.warning import collected
from ...util.csv import categories_csv
from ..roles.training import Rows, UserTable
from .assessment import ADDITIVE, NETWORK, predictions_of

UNUSUAL = 0.04  # of the rows, at each end of a number. A headline is about the others


@dataclass
class Column:
    name: str
    kind: str  # "label", "date" or "number"
    file: str
    effects: dict[str, Effects]  # by each model
    errors: Array  # (k, outputs): see `robust_errors`
    usual: Codes  # of a number: those of its k values that are not at either extreme
    usual_share: float  # and the share of the rows between them
    # With an exposure:
    exposure: Array | None = None  # of each category
    base_rate: float | None = None
    new_label: float | None = None  # the additive model's factor for a label that it never saw

    def csv(self) -> bytes:
        columns = self.effects[NETWORK].to_dict()
        if ADDITIVE in self.effects:
            for head, values in self.effects[ADDITIVE].to_dict().items():
                if head not in ("label", "count", "exposure"):
                    columns[f"additive_{head}"] = values
        if self.exposure is not None:
            columns["exposure"] = self.exposure
        # These stand in every row, so that the files are a whole tariff.
        for head, value in {"base_rate": self.base_rate, "new_label": self.new_label}.items():
            if value is not None:
                columns[head] = np.full(len(self.errors), value)
        return categories_csv(columns)


def residuals_of(model: Any, rows: Rows) -> tuple[Array, Array]:
    """Each row's weighted residual, (n, outputs), and its weight in its category's effect.

    A category's effect is about the sum of the first over the sum of the second.
    """
    weights = np.ones(len(rows)) if rows.weights is None else rows.weights
    with collected():
        predicted = predictions_of(model, rows)
    observed = rows.y[:, None]
    if hasattr(model, "classes_"):
        codes = class_codes(model.classes_, rows.y, len(rows))[0]
        observed = codes[:, None] == np.arange(len(model.classes_))
    elif model.loss == "poisson":
        return weights[:, None] * (observed - predicted), weights * predicted[:, 0]
    elif model.loss == "gamma":
        return weights[:, None] * (observed / predicted - 1), weights
    return weights[:, None] * (observed - predicted), weights


def robust_errors(places: Codes, k: int, residuals: Array, weights: Array) -> Array:
    """Each category's standard error by its own rows' residuals (White, 1980).

    A model's bounds assume the same noise everywhere. If amounts are skewed, one large sale then
    makes its whole category look expensive. Here it also makes the category's error as large.
    """
    squares = np.column_stack([np.bincount(places, each**2, k) for each in residuals.T])
    totals = np.maximum(np.bincount(places, weights, k), 1e-300)
    rows = np.bincount(places, minlength=k)
    errors = np.sqrt(squares) / totals[:, None] * np.sqrt(rows / np.maximum(rows - 1, 1))[:, None]
    errors[rows < 2] = np.inf  # one row cannot show how much its category varies
    return errors


def column_of(
    model: Any, table: UserTable, name: str, file: str, residuals: tuple[Array, Array]
) -> Column:
    rows = table.rows
    additive = model.additive_
    is_tariff = additive is not None and rows.exposure is not None
    with collected():  # the page itself says if there are no bounds
        effects = {NETWORK: model.effects(rows.X, name, rows.weights)}
        if is_tariff or (additive is not None and getattr(model, "loss", None) == "squared"):
            effects[ADDITIVE] = additive.effects(name)  # with no link, averaging changes nothing
        elif additive is not None:
            effects[ADDITIVE] = additive.averaged_effects(rows.X, name, rows.weights)

    kind = table.kind_of(name)
    labels = effects[NETWORK].labels
    places = _places(rows.X[name], labels, kind)
    errors = robust_errors(places, len(labels), *residuals)
    if kind == "date":  # a date with one row still has its season and its weekday
        errors[np.isinf(errors)] = 0
    usual, share = _usual(rows.X[name], labels) if kind == "number" else (np.arange(0), 0.0)
    column = Column(name, kind, file, effects, errors, usual, share)

    if rows.exposure is not None:
        weights = 1 if rows.weights is None else rows.weights
        column.exposure = np.bincount(places, rows.exposure * weights, len(labels))
    if is_tariff:
        column.exposure = effects[ADDITIVE].exposure
        column.base_rate = additive.base_
        if kind == "label":
            column.new_label = float(np.exp(additive.quantifications_[name].unseen[0]))
    return column


def _places(values: Array, labels: list[Any], kind: str) -> Codes:
    """Each row's place among the labels. A number takes the nearest, and a missing one the last."""
    if kind == "number":
        knots = np.array([each for each in labels if each is not None])
        nearest = np.searchsorted((knots[:-1] + knots[1:]) / 2, values)
        return np.where(np.isnan(values), len(labels) - 1, nearest)
    with collected():  # as the model read them: it puts moments in several time zones on one clock
        _, x = Schema.learn({"it": values}, ["it"], dates=["it"] if kind == "date" else None)
    return x.codes[:, 0]


def _usual(values: Array, labels: list[Any]) -> tuple[Codes, float]:
    known = values[~np.isnan(values)]
    if not len(known):
        return np.arange(0), 0.0
    knots = np.array(labels, float)
    low, high = np.quantile(known, [UNUSUAL, 1 - UNUSUAL])
    usual = np.flatnonzero((low <= knots) & (knots <= high))
    if len(usual) < 2:
        return usual, 0.0
    return usual, float(np.mean((knots[usual[0]] <= values) & (values <= knots[usual[-1]])))
