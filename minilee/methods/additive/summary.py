"""What a paper reports of a mixed model: its variance components, and each number's slope."""

from typing import Any

import numpy as np

from ...core.arrays import Array
from ...tables.containers import Key
from ..common.summary import Summary
from .fitted import AdditiveModel

SCALES = {"squared": "the target's own scale", "log": "the scale of log odds"}


def deviations(model: AdditiveModel, keys: list[Key]) -> dict[Key, list[float]]:
    """Each tau that was learned, for each output."""
    pairs = zip(keys, model.columns, strict=True)
    found = {key: column.deviations for key, column in pairs if column.deviations}
    if model.group_deviations:
        name = "groups"
        while name in keys:
            name += "_"
        found[name] = model.group_deviations
    return found


def summary(name: str, model: AdditiveModel, keys: list[Key], classes: Array | None) -> Summary:
    """With more than two classes, each table has rows for each class."""
    sources = list(deviations(model, keys).items())
    if model.link_noise is not None:
        sources.append(("noise", [model.link_noise] * len(model.intercept)))
    variances: list[dict[str, Any]] = []
    slopes: list[dict[str, Any]] = []
    for output in range(len(model.intercept)):
        of_class = {}
        if classes is not None and len(classes) > 2:
            of_class = {"class": classes.tolist()[output]}
        total = np.hypot.reduce([each[output] for _, each in sources], initial=0)
        for source, each in sources:
            row = of_class | {"source": source, "standard deviation": each[output]}
            if model.link_noise is not None:
                row["share"] = float(each[output] / total) ** 2 if total else 0.0
            variances.append(row)
        for key, column in zip(keys, model.columns, strict=True):
            if column.slope is not None:
                slope, error = column.slope[:, output].tolist()
                slopes.append(of_class | {"column": key, "slope": slope, "standard error": error})

    tables = {}
    for caption, rows in [("Variance", variances), ("Slopes", slopes)]:
        if rows:
            tables[caption] = {head: [row[head] for row in rows] for head in rows[0]}
    notes = []
    if model.link_noise is None:
        notes.append("This model was stored without its noise and its slopes: fit it again.")
    elif model.loss != "squared":
        notes.append("The noise is given on that scale too, so it differs from noise_.")
    if slopes:
        notes.append("A slope is that of the straight line nearest to the number's curve.")
    scale = SCALES.get(model.loss, "the scale of the logarithm of the mean")
    return Summary(f"{name}, on {scale}", tables, notes, in_users_units=True)
