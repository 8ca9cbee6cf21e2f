"""Files and pickles of format version 3. Each family of methods has its part of the upgrade."""

from ..archive import Content
from . import additive, lee, scaling


def upgraded(content: Content) -> Content:
    """A file of version 3 holds a LEE, with the additive model of the same rows inside it."""
    return lee.upgraded(additive.upgraded(content)) | {"version": 4}


def upgraded_attributes(classes: set[str], attributes: Content) -> Content:
    if "Additive" in classes:
        return additive.upgraded_attributes(attributes)
    return scaling.upgraded_attributes(classes, attributes)
