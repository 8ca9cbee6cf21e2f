"""The saved file's format, and all that opens a file or a pickle of an earlier version.

    archive      one zip of JSON and arrays
    moved        where today's code keeps each class that an older pickle names
    version_N    one upgrade for each version: it turns what version N stored into version N + 1
    intervals    the prediction intervals that a model of version 1 or 2 keeps

An upgrade works on plain lists, dicts and arrays, so this package imports no method.
"""

from . import moved, version_1, version_2, version_3
from .archive import VERSION, Content

moved.register()


def upgraded(content: Content) -> Content:
    """A saved model's content, taken one version at a time to today's."""
    _refuse_newer(content["version"])
    for version, upgrade in enumerate((version_1, version_2, version_3), start=1):
        if content["version"] == version:
            content = upgrade.upgraded(content)
    return content


def stamped(attributes: Content) -> Content:
    """A method's attributes as its pickle holds them, with the version that wrote them."""
    return attributes | {"_version": VERSION}


def upgraded_attributes(kind: type, pickled: Content) -> Content:
    """The attributes that a pickle holds for a method of this class, as today's class has them."""
    attributes = dict(pickled)
    if "_version" in attributes:
        _refuse_newer(attributes.pop("_version"))
        return attributes
    # Versions 1 to 3 wrote no stamp. Each upgrade changes only what it finds to be old.
    classes = {each.__name__ for each in kind.__mro__}
    for upgrade in (version_1, version_2, version_3):
        attributes = upgrade.upgraded_attributes(classes, attributes)
    return attributes


def _refuse_newer(version: int) -> None:
    if version > VERSION:
        raise ValueError("this model was stored by a newer minilee: upgrade minilee")
