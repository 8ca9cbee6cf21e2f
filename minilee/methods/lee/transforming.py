"""What `transform` gives for a column in `dates`, besides its C and its days.

Most of a date's effect reaches the network through its calendar, and so is not in C. So it also
gets a column that holds its whole effect, and one for each class if there are more than two.
"""

import numpy as np

from ...core import Mixed
from ...core.arrays import Array
from .model import Model
from .predictor import Predictor


def date_effects(model: Model, predictor: Predictor, x: Mixed) -> list[Array]:
    """A block for each date column: what the date adds to the link of a typical row.

    `predictor` is the model's own, or one that was fitted without the rows x.
    """
    blocks = []
    for d in model.date_effects:
        assert model.domain.stand_ins is not None
        c, days = model.schema.places_of_date(d)
        typical = model.domain.stand_ins.mean(axis=0)
        # Each distinct date once, and after them the stand-ins, whose mean is the average date.
        gaps = np.isnan(x.numbers[:, days])
        label_and_days = x.codes[:, c] + 1j * np.nan_to_num(x.numbers[:, days])
        dates, places = np.unique(label_and_days, return_inverse=True)
        count = len(dates) + len(model.domain.stand_ins)
        rows = Mixed(np.full((count, x.codes.shape[1]), -1), np.tile(typical, (count, 1)))
        rows.codes[: len(dates), c] = dates.real
        rows.numbers[:, days] = np.append(dates.imag, model.domain.stand_ins[:, days])

        link = predictor.loss.output(predictor.without_stand_ins().mean(rows))
        if link.shape[1] == 2:
            link = link[:, 1:] - link[:, :1]  # the log odds of the second class
        unit = model.y_scale.deviation if predictor.loss.standardises else 1
        blocks.append(unit * (link[places] - link[len(dates) :].mean(axis=0)))
        blocks[-1][gaps] = 0  # the average date's
    return blocks


def date_effect_names(model: Model, names: list[str]) -> list[str]:
    """Given a name for each column of the table."""
    ends = ["effect"]
    if model.classes is not None and len(model.classes) > 2:
        ends = [f"effect_{each}" for each in model.classes]
    dated = [model.schema.dates[d][0] for d in model.date_effects]
    return [f"{names[j]}_{end}" for j in dated for end in ends]
