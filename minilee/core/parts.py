"""Finding the layers and parameters inside a layer. A first reading can skip this file."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .arrays import Array
from .layers import Layer, Parameter

_PLAIN = (np.ndarray, float, int, str, type(None))  # nothing is inside these


def parts(held: Any, name: str = "", above: tuple[int, ...] = ()) -> Iterator[tuple[str, Any]]:
    """Every layer and Parameter in `held`, itself included, each with its dotted name."""
    if id(held) in above:  # a layer that points back at its owner
        return
    inside: Any
    if _learns(held) or hasattr(held, "forward"):
        yield name, held
        step, inside = ".{}", getattr(held, "__dict__", {}).items()
    elif isinstance(held, Mapping | list | tuple):
        step, inside = "[{!r}]", held.items() if isinstance(held, Mapping) else enumerate(held)
    else:
        return
    for key, each in inside:
        if not isinstance(each, _PLAIN):
            yield from parts(each, (name + step.format(key)).lstrip("."), (*above, id(held)))


def _learns(part: Any) -> bool:
    """A Parameter, or a student's own class that looks like one."""
    return hasattr(part, "value") and hasattr(part, "grad")


def parameters(layer: Any) -> dict[str, Parameter]:
    """Everything that the layer learns, by name."""
    return {name: part for name, part in parts(layer) if _learns(part)}


def layers_in(layer: Any) -> list[Layer]:
    return [part for _, part in parts(layer) if isinstance(part, Layer)]


def total_penalty(layer: Any) -> float:
    return sum(part.penalty() for _, part in parts(layer) if callable(getattr(part, "penalty", 0)))


def total_noise_width(layer: Any) -> int:
    return sum(each.noise_width for each in layers_in(layer))


def deal_noise(layers: list[Layer], noise: Array | None, weights: Array | None = None) -> None:
    """Start a batch: each layer takes its own columns of `noise`. With None, end the batch."""
    start = 0
    for layer in layers:
        end = start + layer.noise_width
        layer.start_batch(None if noise is None else noise[:, start:end], weights)
        start = end
