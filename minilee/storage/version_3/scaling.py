"""MORALS, HOMALS and PRINCALS, from version 3 to version 4."""

from ..archive import Content


def upgraded_attributes(classes: set[str], attributes: Content) -> Content:
    return attributes
