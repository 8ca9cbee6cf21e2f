"""The one training loop: shuffle, then forward, backward and a step for each batch."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .arrays import Array, Codes, Seed
from .batches import Run, Schedule, Stopping, check_rows
from .columns import Mixed
from .network import Network
from .optimizers import SGD, Adam
from .parts import deal_noise, layers_in
from .target import Target, as_target


@dataclass
class History:
    """The mean loss per row in each epoch, without any penalty."""

    train_loss: list[float] = field(default_factory=list)
    validation_loss: list[float] = field(default_factory=list)


class Diverged(FloatingPointError, ValueError):
    """The loss ran away."""


def numpy_engine(net: Network, optimizer: SGD, x: Any, y: Any) -> Callable[[Run], Array]:
    """An engine takes the steps of a run of batches, and returns each batch's summed loss."""
    parameters = net.parameters()
    layers = layers_in(net)
    target = as_target(y)

    def take_step(rows: Codes, noise: Array, pace: float) -> float:
        batch = target[rows]
        deal_noise(layers, noise, batch.weights)  # only a layer with a prior takes any
        loss = net.loss.forward(net.forward(x[rows]), batch)
        net.backward(net.loss.backward())
        optimizer.step(parameters, n=len(rows), pace=pace)
        return loss

    def take_steps(run: Run) -> Array:
        try:
            return np.array([take_step(rows, noise, pace) for rows, noise, pace in run])
        finally:
            deal_noise(layers, None)  # outside training there is no noise

    return take_steps


@np.errstate(over="ignore", invalid="ignore")  # reported once, as Diverged
def train(
    net: Network,
    x: Any,
    y: Array | Target,
    *,
    optimizer: SGD | None = None,
    epochs: int = 100,
    batch_size: int = 32,
    cosine: bool = False,
    warm_up: float = 0.0,
    validation: tuple[Any, Array | Target] | None = None,
    patience: int | None = None,
    seed: Seed = None,
    engine: Callable[..., Callable[[Run], Array]] = numpy_engine,
    progress: Callable[[float], None] | None = None,
    stride: int = 1,
) -> History:
    """Pass over the shuffled rows `epochs` times, by default with Adam.

    cosine      lower the learning rate to 0 along half a cosine wave
    warm_up     the share of the epochs over which a penalty's strength rises from 0
    validation  held-out (x, y), scored after each epoch
    patience    stop this many epochs after the best validation loss, and go back to it
    progress    called after each run with the share of the epochs done
    stride      take so many epochs in one go, at one strength: far quicker for a small table
    """
    x = x if isinstance(x, Mixed) else np.asarray(x)
    y = y if isinstance(y, Target) else np.asarray(y)
    check_rows(x, y, epochs, batch_size)
    if patience is not None and validation is None:
        raise ValueError("patience needs rows to stop on: pass validation=(x, y)")
    if stride < 1 or (stride > 1 and validation is not None):
        raise ValueError(f"stride must be at least 1, and with validation just 1, got {stride}")
    take_steps = engine(net, optimizer or Adam(), x, y)
    schedule = Schedule(net, len(y), epochs, stride, batch_size, cosine, seed)
    *_, history = run_epochs(net, take_steps, schedule, warm_up, validation, patience, progress)
    return history


def run_epochs(
    net: Network,
    take_steps: Callable[[Run], Array],
    schedule: Schedule,
    warm_up: float = 0.0,
    validation: tuple[Any, Array | Target] | None = None,
    patience: int | None = None,
    progress: Callable[[float], None] | None = None,
) -> Iterator[History]:
    """The loop of `train`. It yields the history after each epoch, for whoever wants to watch."""
    history = History()
    stopping = Stopping(net, patience)
    layers = layers_in(net)
    loss = 1.0
    for epoch in range(0, schedule.epochs, schedule.stride):
        now = range(epoch, min(epoch + schedule.stride, schedule.epochs))
        net.prepare_epoch(layers, loss, warmth=min(1, now.stop / max(warm_up * schedule.epochs, 1)))
        batch_losses = []
        for run in schedule.runs(now):
            batch_losses.append(take_steps(run))
            _finite(np.sum(batch_losses[-1]), epoch)
            if progress:
                progress(run.done)
        by_epoch = np.hstack(batch_losses).reshape(len(now), -1)
        history.train_loss += (by_epoch.sum(axis=1) / schedule.n).tolist()
        loss = history.train_loss[-1]
        if validation is not None:
            held_out = net.loss.forward(net.forward(validation[0]), validation[1])
            history.validation_loss.append(_finite(held_out, epoch) / len(validation[1]))
        yield history
        if stopping.is_due(history.validation_loss):
            break
    stopping.go_back()
    _finite(sum(float(each.value.sum()) for each in net.parameters().values()), epoch)


def _finite(loss: float, epoch: int) -> float:
    if not np.isfinite(loss):
        raise Diverged(
            f"training diverged in epoch {epoch + 1}: the loss is no longer finite. "
            "Lower the learning rate, or standardise y and the numbers"
        )
    return loss
