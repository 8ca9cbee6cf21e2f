"""The additive model, from version 3 to version 4."""

from ..archive import Content


def upgraded(content: Content) -> Content:
    """The additive models inside a LEE's content."""
    return content


def upgraded_attributes(attributes: Content) -> Content:
    """A pickled AdditiveRegressor or AdditiveClassifier."""
    return {"_domain" if name == "_familiar" else name: each for name, each in attributes.items()}
