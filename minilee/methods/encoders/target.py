"""The encoders that replace a category by a mean of the target.

For one category, n is its count and S its sum of y; `mean` is the mean of all y. They differ in
`fit_transform`, where a row's own target must be kept out of its encoding.
"""

from typing import Any

import numpy as np

from ...core import Mixed
from ...core.arrays import Array, Codes
from ...evaluation.splitting import plain_parts
from ...tables.schema import Schema
from ...tables.targets import class_target, is_classification, looks_continuous, number_target
from ...util.names import display
from ..common.columnwise import Columnwise, assemble, by_name
from ..common.protocol import generator, one_of, positive_number, whole_number
from ..common.quantifications import category_sums, quantify
from ..common.target_means import best_smoothing


class _MeanEncoder(Columnwise):
    categorical: Any
    task: str

    def _table(self, codes: Codes, Y: Array, k: int) -> Array:
        """C, for `transform`."""
        raise NotImplementedError

    def _training_rows(self, x: Mixed, Y: Array, sizes: list[int]) -> list[Array]:
        """A block for each label column, for `fit_transform`."""
        raise NotImplementedError

    def _check_options(self) -> None:
        pass

    def _learn(self, X: Any, y: Any) -> tuple[Mixed, Array]:
        self._check_options()
        schema, x = Schema.learn(X, self.categorical)
        if is_classification(self.task, y, len(x)):
            classes, codes = class_target(y, len(x))
            if looks_continuous(classes, len(x)):
                raise ValueError(
                    f"y would be {len(classes):,} classes in {len(x):,} rows: "
                    'if it holds numbers, pass task="regression"'
                )
            Y = class_indicators(codes, len(classes))
            self.classes_ = classes
        else:
            Y = number_target(y, len(x), 'for classes, pass task="classification"')[:, None]
        tables = [
            quantify(schema, c, self._table(x.codes[:, c], Y, len(each)), unseen=Y.mean(axis=0))
            for c, each in enumerate(schema.categories)
        ]
        self._schema = schema
        self.quantifications_ = by_name(tables)
        return x, Y

    def _fit(self, X: Any, y: Any) -> None:
        self._learn(X, y)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and encode the training rows. Use this for them, not `transform`."""
        with self._refitting() as draft:
            x, Y = draft._learn(X, y)
            blocks = draft._training_rows(x, Y, [len(each) for each in draft._schema.categories])
        return self._in_container(assemble(self._schema, blocks, x.numbers), X)

    def _suffixes(self, c: int) -> list[str]:
        classes = getattr(self, "classes_", [])
        return [f"_{display(str(each))}" for each in classes] if len(classes) > 2 else [""]


def class_indicators(codes: Codes, n_classes: int) -> Array:
    """A column for each class. With two classes, the second one's says it all."""
    return (codes[:, None] == ([1] if n_classes == 2 else np.arange(n_classes))).astype(float)


def _totals(codes: Codes, Y: Array, k: int) -> tuple[Array, Array]:
    """S and n for each category."""
    return category_sums(codes, Y, k), np.bincount(codes, minlength=k)[:, None]


class TargetEncoder(_MeanEncoder):
    """(S + m mean) / (n + m): the category's mean, pulled towards everyone's.

    Parameters
    ----------
    smoothing : float or "auto"
        m. "auto" is the variance within categories over the variance between them.
    cv : int or None
        `fit_transform` encodes each of this many folds from the others.
        `smoothing=0, cv=None` is the paper's encoder, which leaks.
    shuffle : bool
        Whether folds are random, or runs of consecutive rows.
    task : "auto", "regression" or "classification"
        "auto" takes text and booleans as classes. Each class's share is then encoded.
    categorical : list of names or positions, optional
        The label columns. Guessed from the types if None.
    random_state : int, optional

    Examples
    --------
    >>> TargetEncoder(smoothing=0).fit({"x": ["a", "a", "b"]}, [1, 2, 6]).quantifications_["x"]
    x  count       1
    a      2  1.5000
    b      1  6.0000
    """

    def __init__(
        self,
        *,
        smoothing: float | str = "auto",
        cv: int | None = 5,
        shuffle: bool = True,
        task: str = "auto",
        categorical: Any = None,
        random_state: Any = None,
    ) -> None:
        self.smoothing = smoothing
        self.cv = cv
        self.shuffle = shuffle
        self.task = task
        self.categorical = categorical
        self.random_state = random_state

    def _check_options(self) -> None:
        if self.smoothing not in ("auto", 0):
            positive_number('smoothing, if not 0 or "auto",', self.smoothing)
        if self.cv is not None:
            whole_number("cv, if not None,", self.cv, least=2)
        one_of("shuffle", self.shuffle, (True, False))

    def _table(self, codes: Codes, Y: Array, k: int) -> Array:
        return smoothed_means(codes, Y, k, self.smoothing)

    def _training_rows(self, x: Mixed, Y: Array, sizes: list[int]) -> list[Array]:
        columns = list(zip(x.codes.T, sizes, strict=True))
        n = len(Y)
        if self.cv is None or n == 1:
            return [self._table(codes, Y, k)[codes] for codes, k in columns]
        rng = generator(self.random_state) if self.shuffle else None
        folds = plain_parts(n, min(self.cv, n), rng)
        return [out_of_fold(codes, Y, k, self.smoothing, folds) for codes, k in columns]


def smoothed_means(codes: Codes, Y: Array, k: int, m: Any) -> Array:
    """(S + m mean) / (n + m), written so that m may be infinite and n may be 0."""
    S, n = _totals(codes, Y, k)
    mean = Y.mean(axis=0)
    own = S / np.maximum(n, 1)
    if m == "auto":
        m = best_smoothing(codes, Y)
    trust = n / np.maximum(n + m, 1)
    return trust * own + (1 - trust) * mean


def out_of_fold(codes: Codes, Y: Array, k: int, m: Any, folds: list[Codes]) -> Array:
    """Each fold's rows, encoded from all the other rows."""
    block = np.empty(Y.shape)
    for fold in folds:
        others = np.ones(len(Y), bool)
        others[fold] = False
        block[fold] = smoothed_means(codes[others], Y[others], k, m)[codes[fold]]
    return block


class LeaveOneOutEncoder(_MeanEncoder):
    """A training row gets the mean of the other rows in its category, (S - y) / (n - 1).

    This still leaks: within a category the encoding falls as y rises, and a tree can read y off
    it. New rows get S / n, and a category of one row gets the overall mean.

    Parameters
    ----------
    task, categorical
        As in `TargetEncoder`.

    Examples
    --------
    >>> LeaveOneOutEncoder().fit_transform({"x": ["a", "a", "b"]}, [1, 2, 6]).ravel()
    array([2., 1., 3.])
    """

    def __init__(self, *, task: str = "auto", categorical: Any = None) -> None:
        self.task = task
        self.categorical = categorical

    def _table(self, codes: Codes, Y: Array, k: int) -> Array:
        S, n = _totals(codes, Y, k)
        return np.where(n > 1, S / n, Y.mean(axis=0))

    def _training_rows(self, x: Mixed, Y: Array, sizes: list[int]) -> list[Array]:
        blocks = []
        for codes, k in zip(x.codes.T, sizes, strict=True):
            S, n = (total[codes] for total in _totals(codes, Y, k))
            blocks.append(np.where(n > 1, (S - Y) / np.maximum(n - 1, 1), Y.mean(axis=0)))
        return blocks


class CatBoostEncoder(_MeanEncoder):
    """A training row sees only the rows before it: (S_before + mean) / (n_before + 1).

    New rows get (S + mean) / (n + 1), and a category of one row gets the overall mean.

    Parameters
    ----------
    shuffle : bool
        Whether "before" is in a random order, or in the order of the rows.
    task, categorical, random_state
        As in `TargetEncoder`.

    Examples
    --------
    >>> CatBoostEncoder(shuffle=False).fit_transform({"x": ["a", "a", "b"]}, [1, 2, 6]).ravel()
    array([3., 2., 3.])
    """

    def __init__(
        self,
        *,
        shuffle: bool = True,
        task: str = "auto",
        categorical: Any = None,
        random_state: Any = None,
    ) -> None:
        self.shuffle = shuffle
        self.task = task
        self.categorical = categorical
        self.random_state = random_state

    def _check_options(self) -> None:
        one_of("shuffle", self.shuffle, (True, False))

    def _table(self, codes: Codes, Y: Array, k: int) -> Array:
        S, n = _totals(codes, Y, k)
        mean = Y.mean(axis=0)
        return np.where(n > 1, (S + mean) / (n + 1), mean)

    def _training_rows(self, x: Mixed, Y: Array, sizes: list[int]) -> list[Array]:
        mean = Y.mean(axis=0)
        blocks = []
        n = len(Y)
        time = generator(self.random_state).permutation(n) if self.shuffle else np.arange(n)
        for codes in x.codes.T:
            order = time[np.argsort(codes[time], kind="stable")]  # by category, then by time
            first = np.searchsorted(codes[order], codes[order])
            centred = Y[order] - mean  # keeps the running sum small, and so exact
            before = np.cumsum(centred, axis=0) - centred
            block = np.empty(Y.shape)
            block[order] = mean + (before - before[first]) / (np.arange(n) - first + 1)[:, None]
            blocks.append(block)
        return blocks
