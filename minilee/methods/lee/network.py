"""How one network is built and trained: with the prior, or as the paper does."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ...core import Adam, Concatenate, Embedding, Mixed, Network, NoisyEmbedding, train
from ...core.arrays import Array, Codes
from ...core.network import dense_layers
from ...core.target import Target, as_target
from ...core.training import History, numpy_engine
from ...evaluation.losses import best_constant
from ...evaluation.splitting import Splitter
from ...fused import fused_engine
from ...fused.layout import LOSSES
from ...util.parallel import checkpoint
from ..additive.fitted import AdditiveModel
from ..common.supervised import Sample
from .predictor import Member, lookups_of, output_bias
from .trends import trends_of, with_trends

PRIOR_RATE = 0.003  # the learning rate of the dense layers, with the prior
TABLE_SPEED = 20  # C moves so many times as fast, as a row of it is seldom in a batch
# The share of the epochs over which the prior's strength rises. In a pure interaction no category
# gains by moving alone, so at full strength none would leave the prior.
WARM_UP = 0.25
BIN_STIFFNESS = 3  # a bin must pay this many times a category's price to leave the prior
PLAIN_RATE = 0.01  # the learning rate of every array, without the prior
HELD_OUT = 0.1  # the share of the rows that then says when to stop

Watch = Callable[[float], None]  # hears the share of a job that is done


@dataclass(frozen=True)
class Options:
    """An estimator's options, once checked. None leaves a choice to the fit."""

    p: int = 4
    hidden: tuple[int, ...] = (64, 32)
    prior: bool = True
    epochs: int | None = None
    members: int | None = None
    batch_size: int = 256
    learning_rate: float | None = None
    fused: bool = True
    additive: AdditiveModel | None = None  # of all the rows, if it was solved first: see `trends`


def train_member(
    x: Mixed,
    rows: Sample,
    options: Options,
    epochs: int | None,
    members: int,
    rng: Any,
    watch: Watch,
) -> tuple[Member, History, Array | None]:
    """One of so many members, trained on the features x of these rows.

    With it come its history, and the rows that it held out to stop on if `epochs` is None.
    """
    y = with_trends(rows, trends_of(options.additive, rows))
    counts = [_counts(codes, y.weights) for codes in x.codes.T]
    if not options.prior:
        lookups = [Embedding(len(each), options.p, seed=rng) for each in counts]
        net = _equation_3(lookups, x, rows, options, rng)
        held = None if epochs else rows_to_stop_on(Splitter(rows.y.values, rows.groups), rng)
        history = train_plain(net, x, y, held, options, rng, watch)
        return Member.plain(net, counts), history, held

    assert epochs is not None
    m = rows.x.codes.shape[1]  # the codes after the labels' are those of bins
    counts = [each * rows.cases_per_row for each in counts]
    counts[m:] = [each / BIN_STIFFNESS for each in counts[m:]]
    lookups = [NoisyEmbedding(np.maximum(each, 1e-20), options.p, seed=rng) for each in counts]
    net = _equation_3(lookups, x, rows, options, rng)
    rate = options.learning_rate or PRIOR_RATE
    optimizer = Adam(rate, table_rate=TABLE_SPEED * rate)
    # The rate falls along a cosine, so a run is only good at its end, and cannot stop early.
    schedule = {"epochs": epochs, "cosine": True, "warm_up": WARM_UP, "progress": watch}
    # The prior's strength is set anew after about 32 steps, and at least 10 times in all.
    schedule["stride"] = max(min(32 * options.batch_size // len(x), epochs // 10), 1)
    history = _train(net, x, y, optimizer, options, rng, schedule)
    return Member.noisy(net, m, members, rng), history, None


def _counts(codes: Codes, weights: Array | None) -> Array:
    """As np.bincount, which would copy a long column whole, and in every thread."""
    k = codes.max() + 1
    pieces = [slice(i, i + 2**18) for i in range(0, len(codes), 2**18)]
    return reduce(
        np.add, (np.bincount(codes[i], None if weights is None else weights[i], k) for i in pieces)
    )


def _equation_3(lookups: list[Any], x: Mixed, rows: Sample, options: Options, rng: Any) -> Network:
    widths = [len(lookups) * options.p + x.numbers.shape[1], *options.hidden, rows.n_outputs]
    return Network([Concatenate(lookups), *dense_layers(widths, rng)], rows.kind())


def rows_to_stop_on(splitter: Splitter, rng: np.random.Generator) -> Array:
    """True for a random tenth of the rows or groups; for none if there are too few to spare."""
    return splitter.at_random(HELD_OUT if len(splitter.strata) >= 50 else 0, rng)


def train_plain(
    net: Network,
    x: Mixed,
    y: Array | Target,
    held_out: Array | None,
    options: Options,
    rng: Any,
    watch: Watch = checkpoint,
) -> History:
    """Adam at one rate for everything; with held-out rows, back to the epoch they liked best."""
    optimizer = Adam(options.learning_rate or PLAIN_RATE)
    y = as_target(y)
    schedule: dict[str, Any] = {"epochs": options.epochs or 200, "progress": watch}
    if held_out is None or not held_out.any():
        return _train(net, x, y, optimizer, options, rng, schedule)
    kept = x[~held_out]
    lookups = lookups_of(net)
    counts = [
        np.bincount(kept.codes[:, j], minlength=len(c.C.value)) for j, c in enumerate(lookups)
    ]
    for lookup, count in zip(lookups, counts, strict=True):
        lookup.C.value[count == 0] = 0  # no step will reach these rows: they must not be random
    patience = min(max(2000 // math.ceil(len(kept) / options.batch_size), 5), 50)
    schedule |= {"epochs": 1000, "validation": (x[held_out], y[held_out]), "patience": patience}
    history = _train(net, kept, y[~held_out], optimizer, options, rng, schedule)
    if isinstance(net.layers[0], Concatenate):
        for lookup, count in zip(lookups, counts, strict=True):
            lookup.C.value[count == 0] = count @ lookup.C.value / len(kept)
    return history


def _train(
    net: Network, x: Mixed, y: Target, optimizer: Adam, options: Options, rng: Any, schedule: Any
) -> History:
    """Train in float32, and hand the network back in float64."""
    parameters = net.parameters().values()
    _cast(parameters, np.float32)
    if not net.loss.standardises:  # or else the output already starts from the mean, 0
        bias = output_bias(net)
        bias[:] = best_constant(type(net.loss), y, len(bias))
    is_fused = options.fused and type(net.loss) in LOSSES  # the kernel makes its own copy of y
    history = train(
        net,
        Mixed(x.codes, _single(x.numbers)),
        y if is_fused else Target(*map(_single, (y.values, y.weights, y.offset))),
        optimizer=optimizer,
        batch_size=options.batch_size,
        seed=rng,
        engine=fused_engine if is_fused else numpy_engine,
        **schedule,
    )
    _cast(parameters, np.float64)
    net.loss.forward(net.forward(x[[0]]), y[[0]])  # the layers let go of the rows they last saw
    return history


def _single(values: Any) -> Any:
    floats = values is not None and values.dtype.kind == "f"
    return values.astype(np.float32, copy=False) if floats else values


def _cast(parameters: Any, dtype: type) -> None:
    for parameter in parameters:
        parameter.value = parameter.value.astype(dtype, order="C")
