"""The bookkeeping of the training loop. A first reading can skip this file."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from .arrays import Array, Codes, Seed
from .columns import Mixed
from .layers import Dense
from .parts import parts, total_noise_width
from .target import as_target

SPARE = 2**18  # the windows on the noise. Fewer, longer runs need fewer


@dataclass
class Run:
    """Consecutive batches: few enough to let Ctrl-C in, as an engine takes them in one go."""

    rows: Codes
    starts: Codes  # where in `rows` each batch starts, and where the last one ends
    paces: Array  # for each batch, the share of the learning rate
    noise: Array  # for each row, its draws from N(0, 1); no columns if no layer wants any
    done: float  # the share of all the epochs that is over after this run

    def __iter__(self) -> Iterator[tuple[Codes, Array, float]]:
        for (start, end), pace in zip(pairwise(self.starts), self.paces.tolist(), strict=True):
            yield self.rows[start:end], self.noise[start:end], pace


class Schedule:
    """Every run's rows, learning rates and noise, so that both engines are given the same."""

    def __init__(
        self, net: Any, n: int, epochs: int, stride: int, batch_size: int, cosine: bool, seed: Seed
    ) -> None:
        self.n = n
        self.epochs = epochs
        self.stride = stride
        self.cosine = cosine
        self.rng = np.random.default_rng(seed)
        self.starts = np.arange(0, n, batch_size)  # of one epoch's batches
        self.batches = batches_in_a_run(net, batch_size)
        self.width = total_noise_width(net)
        # Noise is a random window on one long draw. The rows are shuffled too, so each meets new
        # noise in every epoch. Drawing it all afresh would take a quarter of the training time.
        longest = min(n * stride, self.batches * batch_size)
        self.windows = max(SPARE // stride, 1)
        size = longest * self.width + self.windows if self.width else 0
        self.pool = self.rng.standard_normal(size, "float32")

    def runs(self, epochs: range) -> Iterator[Run]:
        """These epochs, each with the rows in a new order."""
        n = self.n
        order = np.arange(n * len(epochs), dtype=np.int64)
        by_epoch = order.reshape(-1, n)
        by_epoch[1:] = by_epoch[0]
        self.rng.permuted(by_epoch, axis=1, out=by_epoch)
        starts = np.append(np.arange(0, len(order), n)[:, None] + self.starts, len(order))
        for first in range(0, len(starts) - 1, self.batches):
            some = starts[first : first + self.batches + 1]
            done = (epochs.start + some / n) / self.epochs
            paces = (1 + np.cos(np.pi * done[:-1])) / 2 if self.cosine else np.ones(len(done) - 1)
            rows = order[some[0] : some[-1]].copy()  # a view would keep all of `order` alive
            window = self.pool[self.rng.integers(self.windows) if self.width else 0 :]
            noise = window[: len(rows) * self.width].reshape(len(rows), self.width)
            yield Run(rows, some - some[0], paces, noise, float(done[-1]))


class Stopping:
    """Early stopping: keep the values of the epoch that the held-out rows liked best."""

    def __init__(self, net: Any, patience: int | None) -> None:
        self.learned = net.parameters().values()
        self.patience = patience
        self.best: list[Array] = []

    def is_due(self, losses: list[float]) -> bool:
        if self.patience is None:
            return False
        epochs_since_best = len(losses) - 1 - int(np.argmin(losses))
        if epochs_since_best == 0:
            self.best = [each.value.copy() for each in self.learned]
        return epochs_since_best >= max(self.patience, 1)

    def go_back(self) -> None:
        for parameter, value in zip(self.learned, self.best, strict=False):
            parameter.value[...] = value


def batches_in_a_run(net: Any, batch_size: int) -> int:
    """So many cost about two billion multiplications on the way forward."""
    per_row = sum(part.W.value.size for _, part in parts(net) if isinstance(part, Dense))
    return max(1, 2_000_000_000 // (per_row + 10_000) // batch_size)


def check_rows(x: Any, y: Any, epochs: int, batch_size: int) -> None:
    y = as_target(y)
    if y.values.ndim == 0 or len(x) != len(y) or len(y) == 0:
        shape = y.values.shape
        raise ValueError(f"x has {len(x)} rows and y has shape {shape}: they must match, above 0")
    if epochs < 1 or batch_size < 1:
        raise ValueError(f"epochs and batch_size must be at least 1, got {epochs} and {batch_size}")
    for name, values in {"x": x.numbers if isinstance(x, Mixed) else x, "y": y.values}.items():
        if not np.isfinite(values).all():
            row = np.argwhere(~np.isfinite(values))[0, 0]
            raise ValueError(f"{name} is NaN or infinite in row {row}")
