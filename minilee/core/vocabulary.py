"""The vocabulary of equation (5): v[a] is the row of C that belongs to category a."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from .arrays import Codes


class Vocabulary:
    """The k distinct labels of a column, sorted and numbered from 0.

    >>> v = Vocabulary(["Rome", "Bari", "Rome"])
    >>> v.labels, v["Rome"], v.encode(["Bari", "Pisa"])
    (['Bari', 'Rome'], 1, array([ 0, -1]))
    """

    def __init__(self, column: Iterable[Any]) -> None:
        seen = Counter(column.tolist() if isinstance(column, np.ndarray) else column)
        if any(label != label for label in seen):
            raise ValueError("NaN equals nothing, so it cannot be looked up: use None for missing")
        self.labels = sorted(seen, key=lambda label: (label is None, isinstance(label, str), label))
        self.counts = np.array([seen[label] for label in self.labels])
        self.index = {label: code for code, label in enumerate(self.labels)}

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, label: Any) -> int:
        return self.index[label]

    def encode(self, column: Iterable[Any]) -> Codes:
        """One code for each row. An unseen label gets -1, which no lookup accepts."""
        return np.array([self.index.get(label, -1) for label in column], dtype=np.intp)
