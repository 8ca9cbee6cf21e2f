"""The one training loop. It makes every decision; an engine only takes the steps."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arrays import Array, Codes, Seed
from .columns import Mixed
from .losses import SSE
from .network import Network
from .optimizers import SGD, Adam
from .prior import noise_source, noise_width, noisy_layers, penalty, set_noise


@dataclass
class Run:
    """Consecutive batches: an epoch, or a part of one short enough to let Ctrl-C in."""

    rows: Codes
    batch_size: int
    paces: Array  # for each batch, the share of the learning rate
    noise: Array  # for each row, its draws from N(0, 1); no columns without a prior


@dataclass
class History:
    """The mean loss per row in each epoch, without the prior's penalty."""

    train_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)


class Diverged(FloatingPointError, ValueError):
    """The loss ran away."""


Engine = Callable[[Network, SGD, Any, Array], Callable[[Run], float]]


def numpy_engine(net: Network, optimizer: SGD, x: Any, y: Array) -> Callable[[Run], float]:
    """Forward, backward, step: for each batch of a run. Returns the run's summed loss."""
    parameters, noisy = net.parameters(), noisy_layers(net)

    def take_steps(run: Run) -> float:
        total = 0.0
        for b, pace in enumerate(run.paces.tolist()):
            batch = slice(b * run.batch_size, (b + 1) * run.batch_size)
            rows = run.rows[batch]
            set_noise(noisy, run.noise[batch])
            try:
                total += net.loss_and_backward(x[rows], y[rows]) - penalty(net)
            finally:
                set_noise(noisy, None)
            optimizer.step(parameters, n=len(rows), pace=pace)
        return total

    return take_steps


@np.errstate(over="ignore", invalid="ignore")  # reported once, as Diverged
def train(
    net: Network,
    x: Any,
    y: Array,
    *,
    optimizer: SGD | None = None,
    epochs: int = 100,
    batch_size: int = 32,
    cosine: bool = False,
    warm_up: float = 0.0,
    validation: tuple[Any, Array] | None = None,
    patience: int | None = None,
    seed: Seed = None,
    engine: Engine = numpy_engine,
    progress: Callable[[float], None] | None = None,
) -> History:
    """Pass over the shuffled rows `epochs` times, by default with Adam.

    cosine      lower the learning rate to 0 along half a cosine wave
    warm_up     the share of the epochs over which a prior's strength rises from 0
    validation  held-out (x, y), scored after each epoch
    patience    stop this many epochs after the best validation loss, and go back to it
    progress    called after each run with the share of the epochs done
    """
    x, y = x if isinstance(x, Mixed) else np.asarray(x), np.asarray(y)
    _check(x, y, epochs, batch_size)
    if patience is not None and validation is None:
        raise ValueError("patience needs rows to stop on: pass validation=(x, y)")
    rng, history = np.random.default_rng(seed), History()
    take_steps = engine(net, optimizer or Adam(), x, y)
    noisy, learned = noisy_layers(net), net.parameters().values()
    n, run_size = len(y), _run_size(net, batch_size)
    draw_noise = noise_source(min(n, run_size), noise_width(noisy), rng)
    best_epoch, best_values = 0, []

    def runs(epoch: int) -> Iterator[Run]:
        order = rng.permutation(n)
        for start in range(0, n, run_size):
            rows = order[start : start + run_size]
            done = (epoch + np.arange(start, start + len(rows), batch_size) / n) / epochs
            paces = (1 + np.cos(np.pi * done)) / 2 if cosine else np.ones(len(done))
            yield Run(rows, batch_size, paces, draw_noise(len(rows)))
            if progress:
                progress((epoch + (start + len(rows)) / n) / epochs)

    loss = 1.0
    for epoch in range(epochs):
        # Squared error is -2 s^2 times the log likelihood, so the KL term is scaled to match.
        strength = 2 * loss if isinstance(net.loss, SSE) else 1.0
        for layer in noisy:
            layer.strength = strength * min(1, (epoch + 1) / max(warm_up * epochs, 1))
        loss = sum(_finite(take_steps(run), epoch) for run in runs(epoch)) / n
        history.train_loss.append(loss)
        if validation is not None:
            held_out = net.loss.forward(net.forward(validation[0]), validation[1])
            history.validation_loss.append(_finite(held_out, epoch) / len(validation[1]))
        if patience is not None:
            if np.argmin(history.validation_loss) == epoch:
                best_epoch, best_values = epoch, [each.value.copy() for each in learned]
            elif epoch - best_epoch >= patience:
                break
    for parameter, value in zip(learned, best_values, strict=False):
        parameter.value[...] = value
    _finite(sum(float(each.value.sum()) for each in learned), epoch)
    return history


def _run_size(net: Network, batch_size: int) -> int:
    """Whole batches that cost about two billion multiplications on the way forward."""
    per_row = sum(each.value.size for name, each in net.parameters().items() if name[-1] == "W")
    return max(1, 2_000_000_000 // (per_row + 10_000) // batch_size) * batch_size


def _finite(loss: float, epoch: int) -> float:
    if not np.isfinite(loss):
        raise Diverged(
            f"training diverged in epoch {epoch + 1}: the loss is no longer finite. "
            "Lower the learning rate, or standardise y and the numbers"
        )
    return loss


def _check(x: Any, y: Array, epochs: int, batch_size: int) -> None:
    if y.ndim == 0 or len(x) != len(y) or len(y) == 0:
        raise ValueError(f"x has {len(x)} rows and y has shape {y.shape}: they must match, above 0")
    if epochs < 1 or batch_size < 1:
        raise ValueError(f"epochs and batch_size must be at least 1, got {epochs} and {batch_size}")
    for name, values in {"x": x.numbers if isinstance(x, Mixed) else x, "y": y}.items():
        if not np.isfinite(values).all():
            row = np.argwhere(~np.isfinite(values))[0, 0]
            raise ValueError(f"{name} is NaN or infinite in row {row}")
