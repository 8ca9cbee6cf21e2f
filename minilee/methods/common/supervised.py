"""What the models of a target share: reading the training rows, and the targets of new ones."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...core import CrossEntropy, Likelihood, Mixed
from ...core.arrays import Array, Codes
from ...core.target import Target
from ...evaluation.copies import find_copies
from ...evaluation.splitting import Splitter, read_groups
from ...tables.containers import Key, Table
from ...tables.kinds import position
from ...tables.labels import as_label, factorize
from ...tables.scaling import Scale
from ...tables.schema import Schema
from ...tables.targets import class_target, number_target, target_column
from ...tables.warning import WildOutlier, collected, warn
from ...tables.weights import read_exposure, read_weights, refuse_first, with_mean_1, without_absent
from .tallies import as_cases


@dataclass
class Sample:
    """Training rows, as codes and numbers. `sample[rows]` is some of them."""

    schema: Schema
    x: Mixed
    y: Target  # in the units of `y_scale`, or the codes of classes. Weights have a mean of 1
    groups: Codes | None
    kind: type[Likelihood]
    y_scale: Scale  # the way back to the target's own units
    classes: Array | None
    total: float  # the user's rows, or the sum of their weights
    of_tallies: bool = False  # whether the rows were made by repeating each tally for its cases
    cases_per_row: float = 1.0  # on average. It is more only for tallies of very many cases

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: Any) -> "Sample":
        groups = None
        if self.groups is not None:  # they are counted from 0 again
            groups = np.unique(self.groups[rows], return_inverse=True)[1]
        return replace(self, x=self.x[rows], y=self.y[rows], groups=groups)

    @property
    def n_outputs(self) -> int:
        return 1 if self.classes is None else len(self.classes)

    @property
    def loss_unit(self) -> float:
        """Turns a loss on `y` into one in the target's own units."""
        return float(self.y_scale.deviation) ** (2 - self.kind.power)

    def splitter(self) -> Splitter:
        """It holds out whole groups, or else a row with any copies of it."""
        if self.of_tallies:
            return Splitter(self.y.values, self.groups)
        with collected():  # it is for `without_copies` to warn
            return Splitter.of(self.x, self.y.values, self.groups)

    def without_copies(self) -> "Sample":
        """A row and its copies are one piece of evidence. They become one row with their weight."""
        if self.of_tallies:
            return self
        further = [each for each in (self.groups, self.y.offset) if each is not None]
        x = self.x
        if further:  # a copy repeats these too
            x = Mixed(x.codes, np.column_stack([x.numbers, *further]))
        with nullcontext() if self.groups is None else collected():  # its warning asks for groups
            originals = find_copies(x, self.y.values)
        if originals is None:
            return self
        first = np.sort(np.unique(originals, return_index=True)[1])
        sample = self[first]
        sample.y.weights = with_mean_1(np.bincount(originals, self.y.weights)[originals[first]])
        return sample


def read_sample(
    model: Any,
    kind: type[Likelihood],
    table: Table,
    y: Any,
    weights: Any,
    exposure: Any,
    groups: Any,
) -> tuple[Sample, Array | slice]:
    """The sample, and the table's row for each of its rows.

    A row of weight 0 is absent, and a tally is repeated. `model` has the options `categorical` and
    `dates`.
    """
    n = len(table)
    weights = read_weights(weights, n)
    offset = read_offset(kind, exposure, n, weights)
    present: Array | slice = slice(None)
    if weights is not None and not weights.all():
        y = target_column(y, n).values
        in_place = [without_absent(each, weights > 0) for each in (table, y)]
        with collected():  # read only for its errors
            read_sample(model, kind, in_place[0], in_place[1], None, None, None)
        present = np.flatnonzero(weights)
        table = table[present]
        y = y[present]
        weights = weights[present]
    schema, x = Schema.learn(table, model.categorical, dates=model.dates)
    if len(x) == 1:
        raise ValueError("X has 1 sample, and nothing can be learned from one: pass more rows")

    classes = None
    if issubclass(kind, CrossEntropy):
        classes, values = _classes(y, len(x))
        y_scale = Scale(np.zeros(()), np.ones(()))
    else:
        values = accepted_target(kind(), y, len(x))
        if kind.standardises:
            warn_of_outliers(values, present)
        y_scale = _scale_of(kind(), values)
        values = (values - y_scale.mean) / (y_scale.deviation or 1)
    target = Target(values, None, None if offset is None else offset[present])
    if weights is not None:
        target.weights = with_mean_1(weights)
        for categories, codes in zip(schema.categories, x.codes.T, strict=True):
            categories.counts = np.bincount(codes, weights)
    groups = read_groups(groups, n, present)
    total = n if weights is None else float(weights.sum())
    sample = Sample(schema, x, target, groups, kind, y_scale, classes, total)

    cases = None if classes is None else as_cases(x, values, weights, groups)
    if cases is None:
        return sample, present
    rows, weights = cases
    sample = replace(sample[rows], of_tallies=True, cases_per_row=total / len(rows))
    sample.y.weights = with_mean_1(weights)
    return sample, np.arange(n)[present][rows]


def read_offset(
    kind: type[Likelihood], exposure: Any, n: int, weights: Array | None = None
) -> Array | None:
    """The logarithm of each row's exposure."""
    if exposure is None:
        return None
    if not kind.multiplies:
        raise ValueError('an exposure multiplies the mean: it needs loss="poisson" or "gamma"')
    return np.log(read_exposure(exposure, n, weights))  # type: ignore[arg-type]


def position_in(schema: Schema, column: Key) -> int:
    """Where a column, given by name or position, stood in the training table."""
    return position(Table(schema.names, [None] * len(schema.keys)), column)  # type: ignore


def accepted_target(loss: Likelihood, y: Any, n: int) -> Array:
    values = number_target(y, n)
    rule = f'{loss.takes} for loss="{loss.name}"'
    refuse_first(values, loss.accepts(values), "the target y", rule)
    return values


def _scale_of(loss: Likelihood, y: Array) -> Scale:
    if not loss.standardises:
        return Scale(np.zeros(()), np.array(loss.unit(y)))
    scale = Scale.of(y)
    if scale.apply(y).any():
        return scale
    warn(f"the target is the constant {y[0]:g} in every row: there is nothing to learn")
    return Scale(scale.mean, np.zeros(()))


def _classes(y: Any, n: int) -> tuple[Array, Codes]:
    classes, codes = class_target(y, n)
    if len(classes) == 1:
        raise ValueError(
            f"y has one class, {as_label(classes[0])!r}: pass rows of at least two classes"
        )
    fractions = classes.dtype.kind == "f" and np.any(classes % 1)
    if len(classes) > (n / 2 if fractions else max(n / 2, 1000)):
        raise ValueError(
            f"Unknown label type: y has {len(classes):,} values in {n:,} rows, and looks "
            "continuous. For a number, use LEERegressor"
        )
    return classes, codes


def class_codes(classes: Array, y: Any, n: int) -> tuple[Codes, list[Any]]:
    """Each row's place among the fitted classes, or -1; and y's labels, with unknown ones first."""
    known, places = factorize(classes)
    given, rows = factorize(target_column(y, n).values)
    found = known.find(known.respelt(given))
    labels = [given.labels[h] for h in np.argsort(found, kind="stable")]
    return np.where(found < 0, -1, np.argsort(places)[found])[rows], labels


def warn_of_outliers(y: Array, present: Array | slice = slice(None)) -> None:
    """Squared error lets one wild value outweigh a whole table. Clipping would bias heavy tails.

    `present` says which of the user's rows y holds.
    """
    squares = (y - y.mean()) ** 2
    if squares.max() <= 0.02 * squares.sum():
        return
    low = np.quantile(y, 0.01, method="higher")
    high = np.quantile(y, 0.99, method="lower")
    wild = np.maximum(y - high, low - y) > 5 * (high - low)
    if high > low and squares[wild].sum() > 0.2 * squares.sum():
        worst = int(squares.argmax())
        row = worst if isinstance(present, slice) else present[worst]
        warn(
            f"the target has a wild outlier: {y[worst]:g} in row {row}, where nearly all "
            f"values lie from {low:g} to {high:g}. It can ruin the fit: check it, or fit the "
            "logarithm of y",
            WildOutlier,
        )
