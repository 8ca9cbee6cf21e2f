"""What finite differences miss: whole numbers, a repeat, a second batch, a plain array."""

import copy
import inspect
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from .arrays import Array
from .columns import Mixed
from .parts import deal_noise, layers_in, parameters, total_noise_width


def _rehearse(layer: Any, x: Any, y: Any = None) -> tuple[bool, Any]:
    """Whether a copy of the layer takes this batch and gives it gradients, and its d_x."""
    layer, x, y = copy.deepcopy((layer, x, y))
    try:
        deal_noise(layers_in(layer), np.zeros((len(x), total_noise_width(layer))))
        out = layer.forward(x)
        loss = np.sum(out) if y is None else layer.loss.forward(out, y)
        d_x = layer.backward(np.ones(np.shape(out)) if y is None else layer.loss.backward())
        return bool(np.isfinite(loss)) and all(map(_has_gradient, parameters(layer).values())), d_x
    except Exception:  # a lookup refuses floats in its own way
        return False, None


def _has_gradient(parameter: Any) -> bool:
    gradient = whole_gradient(parameter)
    return gradient.shape == np.shape(parameter.value) and bool(np.isfinite(gradient).all())


def whole_gradient(parameter: Any) -> Array:
    """A copy. A Parameter of a student's own making has only `grad`."""
    is_ours = hasattr(parameter, "dense_grad")
    return np.array(parameter.dense_grad() if is_ours else parameter.grad, float)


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


def with_repeats(layer: Any, x: Any, y: Any, notes: list[str]) -> tuple[Any, Any]:
    """A batch in which codes repeat. Without a repeat, `grad[codes] += d` would pass."""
    codes = x.codes if isinstance(x, Mixed) else x
    are_codes = codes.dtype.kind in "iu"
    rows = np.append(np.arange(len(x)), 0)  # the first row comes twice
    if not _rehearse(layer, *_take(x, y, rows))[0]:
        # The layer may be made for this number of rows, as one with a bias for each row is.
        rows = np.arange(len(x))
        if are_codes:
            rows[-1] = 0
    x, y = _take(x, y, rows)
    if not are_codes or codes[0].size < 2:
        return x, y

    # One more row, whose codes are all the same.
    longer, longer_y = _take(x, y, np.append(np.arange(len(x)), 0))
    (longer.codes if isinstance(x, Mixed) else longer)[-1] = codes.max(axis=0).min()
    if _rehearse(layer, longer, longer_y)[0]:
        return longer, longer_y
    notes.append("not checked: one code twice in a row, which the layer cannot take")
    return x, y


def another_batch(layer: Any, x: Any, y: Any) -> tuple[Any, Any]:
    """A batch of the same shape, as unlike x as the layer allows: other signs, or other rows."""
    moved, moved_y = _take(x, y, np.roll(np.arange(len(x)), 1))
    floats = not isinstance(x, Mixed) and x.dtype.kind == "f"
    for other in (-x / 2, moved / 2, moved) if floats else (moved,):
        if _rehearse(layer, other, moved_y)[0]:
            return other, moved_y
    return x, y


def _take(x: Any, y: Any, rows: Array) -> tuple[Any, Any]:
    return x[rows], None if y is None else y[rows]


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
