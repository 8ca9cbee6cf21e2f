"""`minilee.load`: a saved file says which estimator wrote it."""

import os
from typing import Any

from ..storage import archive
from .additive import AdditiveClassifier, AdditiveRegressor
from .lee import LEEClassifier, LEERegressor


def load(path: str | os.PathLike[str]) -> Any:
    """Read the LEE or the additive model that `model.save` wrote. No code in the file is run."""
    return archive.read(path, _estimator)


def _estimator(content: archive.Content) -> Any:
    has_classes = content.get("classes") is not None
    kind: Any
    if content.get("method") == "additive":
        kind = AdditiveClassifier if has_classes else AdditiveRegressor
    else:
        kind = LEEClassifier if has_classes else LEERegressor
    return kind(**content["options"])._restored(content)
