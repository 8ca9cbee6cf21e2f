"""MORALS, HOMALS and PRINCALS, from version 3 to version 4."""

import numpy as np

from ..archive import Content


def upgraded_attributes(classes: set[str], attributes: Content) -> Content:
    """A pickle holds its own choice of `missing`, so the new defaults do not reach it."""
    if "_schema" not in attributes:  # it was never fitted
        return attributes
    attributes = dict(attributes)
    if "PRINCALS" in classes:
        attributes["_imputation"] = None
    # The earliest pickles recorded neither the number of rows nor MORALS' correlations.
    if "Map" in classes and not attributes["_n"]:
        attributes["_n"] = len(attributes["object_scores_"])
    if "MORALS" in classes and attributes["_correlations"] is None:
        attributes["_correlations"] = np.full(len(attributes["coef_"]), np.nan)
        counted = [int(q.counts.sum()) for q in attributes["quantifications_"].values()]
        attributes["_n"] = counted[0] if counted else np.nan
    return attributes
