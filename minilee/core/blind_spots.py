"""What finite differences would pass over: an input of whole numbers, a repeat, a plain array."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .columns import Mixed
from .parts import deal_noise, layers_in, parameters, total_noise_width


def _rehearse(layer: Any, x: Any) -> tuple[bool, Any]:
    """Whether the layer takes x and gives it finite gradients, and the d_x that it returns."""
    layer = copy.deepcopy(layer)
    try:
        deal_noise(layers_in(layer), np.zeros((len(x), total_noise_width(layer))))
        d_x = layer.backward(np.ones(np.shape(layer.forward(copy.deepcopy(x)))))
        return all(np.isfinite(each.grad).all() for each in parameters(layer).values()), d_x
    except Exception:  # a lookup refuses floats in its own way
        return False, None


def as_floats_if_numbers(layer: Any, x: Any, notes: list[str]) -> Any:
    """Whole numbers are codes, unless the layer gives them a gradient."""
    if isinstance(x, Mixed):
        if x.numbers.size:
            notes.append("not checked: any gradient of x's numbers")
    elif x.dtype.kind in "biu":
        takes_floats, d_x = _rehearse(layer, x.astype(float))
        if d_x is not None:
            return x.astype(float)
        if takes_floats or _rehearse(layer, x)[1] is not None:
            notes.append("not checked: the input, which was taken for codes")
    return x


def with_a_repeat_in_a_row(layer: Any, x: Any, notes: list[str]) -> Any:
    """One more row, whose codes are all the same, if the layer can take it."""
    longer = x[np.append(np.arange(len(x)), 0)]
    codes = longer.codes if isinstance(x, Mixed) else longer
    if codes[0].size < 2 or codes.dtype.kind not in "iu":
        return x
    codes[-1] = codes.max(axis=0).min()  # every column has this code
    if _rehearse(layer, longer)[0]:
        return longer
    notes.append("not checked: one code twice in a row, which the layer cannot take")
    return x


def loose_numbers(held: Any, seen: set[int], name: str = "") -> Iterator[tuple[str, Any]]:
    """Every array, float and list of floats in `held`, by name, but for those already `seen`."""
    is_code = inspect.ismodule(held) or (callable(held) and not hasattr(held, "forward"))
    if isinstance(held, float | np.floating) or _is_list_of_floats(held):
        yield name, held
    elif id(held) not in seen and not is_code:
        seen.add(id(held))
        if isinstance(held, np.ndarray) and held.dtype.kind in "iuf":
            yield name, held
        for step, each in _inside(held):
            yield from loose_numbers(each, seen, (name + step).lstrip("."))


def _is_list_of_floats(held: Any) -> bool:
    """Such as [0.5, 1], or a matrix that is written as rows of one length."""
    if not isinstance(held, list | tuple):
        return False
    if all(isinstance(each, int | float) for each in held):
        return any(isinstance(each, float) for each in held)
    return all(map(_is_list_of_floats, held)) and len(set(map(np.shape, held))) == 1


def _inside(held: Any) -> list[tuple[str, Any]]:
    if isinstance(held, Mapping | list | tuple):
        items = held.items() if isinstance(held, Mapping) else enumerate(held)
        return [(f"[{key!r}]", each) for key, each in items]
    stored = dict(getattr(held, "__dict__", {}))
    if hasattr(held, "forward"):  # a layer may keep its weights in its class, or in slots
        slots = {key: getattr(held, key, None) for key in getattr(held, "__slots__", ())}
        stored = vars(type(held)) | slots | stored
    return [(f".{key}", each) for key, each in stored.items() if not key.startswith("__")]
