"""The additive model, from version 3 to version 4.

Version 3 held a number at its last value beyond its range, gave an unseen label one effect, and
kept neither the noise nor any slope. An upgraded model says so, and predicts as it did.
"""

from typing import Any

from ..archive import FORMAT, Content

DERIVED = ("base_", "intercept_", "deviations_", "quantifications_")


def upgraded(content: Content) -> Content:
    """The additive models inside a LEE's content: that of its rows, and its variance model."""
    content = content | {"additive": _model(content["additive"])}
    intervals = content["intervals"]
    if intervals is not None:
        content["intervals"] = intervals | {"variance_model": _model(intervals["variance_model"])}
    return content


def upgraded_attributes(attributes: Content) -> Content:
    """A pickled AdditiveRegressor or AdditiveClassifier held objects. Today's holds content."""
    if "model_" not in attributes:  # it was never fitted
        return attributes
    attributes = {name: each for name, each in attributes.items() if name not in DERIVED}
    schema = attributes.pop("_schema")
    categories = [[each.distinct, each.counts] for each in schema.categories]
    attributes["_content"] = {
        "format": FORMAT,
        "version": 4,
        "method": "additive",
        "columns": vars(schema) | {"categories": categories},
        "classes": attributes.pop("classes_", None),
        "additive": _model(_plain(attributes.pop("model_"))),
        "domain": vars(attributes.pop("_familiar")),
    }
    return attributes


def _plain(value: Any) -> Any:
    """The same, with each object turned into the dict of its attributes."""
    if isinstance(value, list):
        return [_plain(each) for each in value]
    if hasattr(value, "__dict__"):
        return {name: _plain(each) for name, each in vars(value).items()}
    return value


def _model(model: Content | None) -> Content | None:
    if model is None:
        return None
    added: Content = {"noise": None, "link_noise": None}
    added |= {"group_deviations": [], "group_stand_ins": None}
    return model | added | {"columns": [_column(each) for each in model["columns"]]}


def _column(column: Content) -> Content:
    return column | {
        "terms": [term | {"separate": []} for term in column["terms"]],
        "spreads": [spread | {"shift": None, "shrunk": None} for spread in column["spreads"]],
        "stand_ins": None,
        "posterior": None,
        "slope": None,
        "onward": None,
    }
