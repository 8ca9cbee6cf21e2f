"""`minilee.load`: a saved file says which estimator wrote it."""

import os
from typing import Any

from ..storage import archive
from .additive import AdditiveClassifier, AdditiveRegressor
from .common.stored import Saveable, restored
from .lee import LEEClassifier, LEERegressor


def load(path: str | os.PathLike[str]) -> Any:
    """Read the LEE or the additive model that `model.save` wrote. No code in the file is run."""
    return archive.read(path, _estimator)


def _estimator(content: archive.Content) -> Saveable:
    has_classes = content.get("classes") is not None
    kind: type[Saveable]
    if content.get("method") == "additive":
        kind = AdditiveClassifier if has_classes else AdditiveRegressor
    else:
        kind = LEEClassifier if has_classes else LEERegressor
    return restored(kind, content)
