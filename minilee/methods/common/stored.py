"""What LEE and the additive model store alike: the table's schema, and the way to a file.

A model's *content* is all that it has learned, as plain lists, dicts and arrays. A saved file and a
pickle both hold that, so both outlive changes to the code.
"""

import json
import os
from typing import Any

import numpy as np

from ...storage import archive
from ...storage.archive import Content
from ...tables.labels import Categories
from ...tables.schema import Schema
from .protocol import Method


class Saveable(Method):
    """A method with `save`. It must say how its fit becomes content, and the way back."""

    _derived: tuple[str, ...]  # the attributes that follow from the content
    source_: Any  # only from `minilee fit`: how it read its file

    def _describe(self) -> Content:
        raise NotImplementedError

    def _rebuild(self, content: Content) -> None:
        """Set the derived attributes. Raise an error if the content's parts do not agree."""
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `minilee.load` reads. No pickle is used."""
        self._require_fit()
        options = {name: archive.plain_option(each) for name, each in self.get_params().items()}
        settings = {
            "options": options,
            "output": getattr(self, "_sklearn_output_config", None),
            "source": json.dumps(getattr(self, "source_", None)),
        }
        archive.write(self._describe() | settings, path)

    def _restore(self, content: Content) -> None:
        with self._refitting() as draft:
            draft._rebuild(content)
        source = json.loads(content.get("source", "null"))
        if source is not None:
            self.source_ = source
        self.set_output(**content["output"] or {})

    def __getstate__(self) -> dict[str, Any]:
        attributes = super().__getstate__()
        state = {name: each for name, each in attributes.items() if name not in self._derived}
        if self.__sklearn_is_fitted__():
            state["_content"] = self._describe()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_content" in vars(self):
            self._rebuild(vars(self).pop("_content"))


def restored(kind: type[Saveable], content: Content) -> Saveable:
    """An estimator of this class, with the options, the fit and the settings that `save` wrote."""
    estimator = kind(**content["options"])
    estimator._restore(content)
    return estimator


def describe_schema(schema: Schema) -> Content:
    return vars(schema) | {"categories": [[c.distinct, c.counts] for c in schema.categories]}


def rebuild_schema(content: Content) -> Schema:
    categories: Content = {"categories": [Categories(*each) for each in content["categories"]]}
    schema = Schema(**content | categories)
    agree("the columns", sorted(schema.labels + schema.numbers), list(range(len(schema.keys))))
    agree("the names", len(set(schema.keys)), len(schema.keys))
    agree("the labels and the columns", len(schema.categories), len(schema.labels))
    agree("the means and the columns", np.isfinite(schema.means).sum(), len(schema.numbers))
    agree("the gaps and the columns", set(schema.flagged) <= set(range(len(schema.means))))
    for each in schema.categories:
        kept = each.distinct  # a list of texts, or sorted whole numbers
        distinct = len(set(kept)) if isinstance(kept, list) else 1 + np.sum(np.diff(kept) > 0)
        agree("the labels and their counts", (len(kept), distinct), (len(each),) * 2)
    return schema


def shape_of(schema: Schema) -> tuple[list[int], int]:
    """Each label column's number of categories, and how many numbers a row has."""
    width = len(schema.numbers) + len(schema.flagged) + len(schema.dates)
    return [len(each) for each in schema.categories], width


def agree(what: str, found: Any, expected: Any = True) -> None:
    if found != expected:
        raise ValueError(f"{what} do not agree")
