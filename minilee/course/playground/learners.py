"""The four corners of the square, and two encodings, each learning an epoch at a time.

The contest is fair. All see the same training rows, and none sees a test row. The sums are solved
exactly. The networks have the same layers, optimiser and epochs, and those without a prior stop
early, so that no corner wins against an overtrained rival.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ... import MORALS, AdditiveRegressor, TargetEncoder
from ...core import (
    Adam,
    Concatenate,
    Embedding,
    Network,
    NoisyEmbedding,
    lee_network,
    one_hot_network,
)
from ...core.arrays import Array, Codes
from ...core.batches import Schedule
from ...core.network import dense_layers
from ...core.training import Diverged, numpy_engine, run_epochs
from .settings import Settings
from .tables import Table

EPOCHS = 80
BATCHES = 8  # in an epoch, whatever the rows, so that every table is learned in about the same time
RATE = 0.02  # Adam's, for the dense layers
TABLE_RATE = 0.1  # and for C, as a row of it is in few batches
WARM_UP = 0.25  # the share of the epochs over which the prior's strength rises
VALIDATION = 0.1  # the share of the training rows that tells a network without a prior when to stop
RUNAWAY = 100  # y has variance 1 in training, so with such a loss a network has diverged
CLOSE = 1e-3  # standard deviations of y: so near to its solution, the picture of a sum is still


class Learner:
    """Whatever can stand in a corner."""

    n_parameters: int
    in_units_of_y = False  # whether C holds effects on y, so that two pictures can share a scale

    def __init__(self, table: Table, settings: Settings) -> None:
        self.table = table
        self.settings = settings
        self.note = ""  # how the learning ended

    def learn(self) -> Iterator[None]:
        """Pauses after each epoch, and ends with the last."""
        raise NotImplementedError

    def predict(self, codes: Codes) -> Array:
        raise NotImplementedError

    def quantifications(self, j: int) -> Array:
        """Column j's matrix C, with a row for each code."""
        raise NotImplementedError


class Sum(Learner):
    """MORALS: y = a base + one effect for each column, by least squares."""

    in_units_of_y = True

    def __init__(self, table: Table, settings: Settings) -> None:
        super().__init__(table, settings)
        self.base = table.train.y.mean()
        self.effects = [np.zeros(k) for k in table.sizes]
        # Adding a constant to a column's effects changes nothing that the base cannot undo.
        self.n_parameters = 1 + sum(int(np.count_nonzero(each)) - 1 for each in table.counts)

    def fit(self) -> tuple[Any, list[float]]:
        """The package's own estimator, and the shrinkage lambda that it gave each column."""
        columns = list(range(len(self.effects)))
        model = MORALS(categorical=columns, verbose=False)
        return model.fit(self.table.train.codes, self.table.train.y), [0.0] * len(columns)

    def learn(self) -> Iterator[None]:
        """The estimator does not pause, so backfitting shows the way to its solution."""
        model, shrinkages = self.fit()
        train = self.table.train
        solution = model.predict(train.codes)
        for _ in range(EPOCHS - 1):
            self.sweep(shrinkages)
            yield
            if np.abs(self.predict(train.codes) - solution).max() < CLOSE * train.y.std():
                break
        self.take_effects_of(model)

    def sweep(self, shrinkages: list[float]) -> None:
        """Lesson 3: each effect in turn becomes the shrunken mean of what the others leave."""
        train = self.table.train
        for j, counts in enumerate(self.table.counts):
            codes = train.codes[:, j]
            left = train.y - self.predict(train.codes) + self.effects[j][codes]
            sums = np.bincount(codes, left, len(counts))
            self.effects[j] = sums / np.maximum(counts + shrinkages[j], 1)

    def take_effects_of(self, model: Any) -> None:
        """Change one column of a row at a time, and see what the prediction does."""
        train = self.table.train
        self.base = model.predict(train.codes).mean()
        for j, k in enumerate(self.table.sizes):
            rows = np.repeat(train.codes[:1], k, axis=0)
            rows[:, j] = np.arange(k)
            predictions = model.predict(rows)
            self.effects[j] = predictions - predictions[train.codes[:, j]].mean()

    def predict(self, codes: Codes) -> Array:
        return self.base + sum(effect[codes[:, j]] for j, effect in enumerate(self.effects))

    def quantifications(self, j: int) -> Array:
        return self.effects[j][:, None]


class SumWithPrior(Sum):
    """The additive model: the same sum, with each column's effects drawn from N(0, tau ** 2)."""

    def __init__(self, table: Table, settings: Settings) -> None:
        super().__init__(table, settings)
        self.n_parameters += len(table.columns)  # each column's tau

    def fit(self) -> tuple[Any, list[float]]:
        columns = list(range(len(self.effects)))
        model = AdditiveRegressor(categorical=columns)
        model.fit(self.table.train.codes, self.table.train.y)
        noise = model.noise_ or 0.0
        taus = [model.deviations_.get(j, np.inf) for j in columns]  # a few categories have no prior
        return model, [np.divide(noise, tau) ** 2 for tau in taus]


class PaperLEE(Learner):
    """Equation (3), with C drawn from N(0, 1) and then left to the data."""

    stops_early = True

    def __init__(self, table: Table, settings: Settings) -> None:
        super().__init__(table, settings)
        self.rng = np.random.default_rng([settings.seed, 1])  # not the stream that drew the table
        self.mean = table.train.y.mean()
        self.deviation = table.train.y.std()
        n = len(table.train.y)
        held_out = math.ceil(VALIDATION * n) if self.stops_early else 0
        self.is_held_out = self.rng.permutation(n) < held_out
        self.net = self.build()
        self.n_parameters = self.net.n_parameters
        for j, lookup in enumerate(self.lookups):
            unseen = np.ones(table.sizes[j], bool)
            unseen[table.train.codes[~self.is_held_out, j]] = False
            lookup.C.value[unseen] = 0  # no step will reach these rows: they must not be random

    def build(self) -> Network:
        settings = self.settings
        return lee_network(self.table.sizes, p=settings.p, hidden=settings.hidden, seed=self.rng)

    @property
    def lookups(self) -> list[Embedding]:
        return getattr(self.net.layers[0], "columns", [])

    def training_inputs(self) -> Array:
        return self.table.train.codes

    def learn(self) -> Iterator[None]:
        x = self.training_inputs()
        y = (self.table.train.y - self.mean) / self.deviation
        validation = (x[self.is_held_out], y[self.is_held_out]) if self.stops_early else None
        patience = EPOCHS if self.stops_early else None  # run to the end, and then go back
        x = x[~self.is_held_out]
        y = y[~self.is_held_out]

        rate = self.settings.rate
        optimizer = Adam(rate * RATE, table_rate=rate * TABLE_RATE)
        take_steps = numpy_engine(self.net, optimizer, x, y)
        batch_size = math.ceil(len(y) / BATCHES)
        schedule = Schedule(self.net, len(y), EPOCHS, 1, batch_size, True, self.rng)
        for history in run_epochs(self.net, take_steps, schedule, WARM_UP, validation, patience):
            if history.train_loss[-1] > RUNAWAY:
                raise Diverged
            if len(history.train_loss) < EPOCHS:
                yield
        if self.stops_early:
            self.note = f"Early stop: epoch {np.argmin(history.validation_loss) + 1}"

    def predict(self, codes: Codes) -> Array:
        return self.mean + self.deviation * self.net.predict(codes)

    def quantifications(self, j: int) -> Array:
        return self.lookups[j].C.value


class LEEWithPrior(PaperLEE):
    """The same network, with N(0, 1) kept as a prior on C. It needs no rows to stop on."""

    stops_early = False

    def build(self) -> Network:
        p = self.settings.p
        counts = [np.maximum(each, 1) for each in self.table.counts]
        lookups = [NoisyEmbedding(each, p, seed=self.rng) for each in counts]
        widths = [len(lookups) * p, *self.settings.hidden, 1]
        return Network([Concatenate(lookups), *dense_layers(widths, self.rng)])


class OneHot(PaperLEE):
    """Equation (4). A category's weights into the first hidden layer are its row of C."""

    def build(self) -> Network:
        return one_hot_network(self.table.sizes, hidden=self.settings.hidden, seed=self.rng)


class TargetEncoding(PaperLEE):
    """C is fixed before the network starts: each category's shrunken mean of y."""

    in_units_of_y = True

    def build(self) -> Network:
        train = self.table.train
        columns = list(range(len(self.table.columns)))
        encoder = TargetEncoder(task="regression", categorical=columns, random_state=self.rng)
        # Cross-fitting keeps each row's own y out of its input.
        self.encoded = encoder.fit_transform(train.codes, train.y) - self.mean
        every_code = np.arange(max(self.table.sizes))[:, None] % self.table.sizes
        self.means = encoder.transform(every_code) - self.mean
        self.spread = np.maximum(self.encoded.std(axis=0), 1e-9 * self.deviation)
        return Network(dense_layers([len(columns), *self.settings.hidden, 1], self.rng))

    def training_inputs(self) -> Array:
        return self.encoded / self.spread

    def predict(self, codes: Codes) -> Array:
        return super().predict(np.take_along_axis(self.means, codes, axis=0) / self.spread)

    def quantifications(self, j: int) -> Array:
        return self.means[: self.table.sizes[j], j, None]


class Method(NamedTuple):
    title: str
    summary: str
    learner: Callable[[Table, Settings], Learner]


METHODS = {
    "morals": Method("MORALS", "a sum, no prior", Sum),
    "lee": Method("The paper's LEE", "a hidden layer, no prior", PaperLEE),
    "additive": Method("The additive model", "a sum, with a prior", SumWithPrior),
    "prior": Method("LEE with a prior", "a hidden layer, with a prior", LEEWithPrior),
    "onehot": Method("One-hot", "dummies, then a hidden layer", OneHot),
    "target": Method("Target encoding", "means of y, then a hidden layer", TargetEncoding),
}
