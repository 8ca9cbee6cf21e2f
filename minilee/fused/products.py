"""The dense layers on one batch.

`units` has a row for each unit of the network and a column for each row of the batch, so every
inner loop runs along the batch, however narrow the layer. Each layer's inputs end with a unit
that is always 1: the bias is then one more row of W. On the way back a unit's gradient replaces
its activation, which halves what the cache must hold.
"""

from ..core.arrays import Array
from .lanes import (
    at_least,
    at_most,
    exp,
    filled,
    helper,
    inlined,
    item,
    load8,
    load16,
    load32,
    store,
    total,
)
from .layout import GRAD, VALUE


@inlined
def _tile(
    units: Array, dense: Array, first: int, count: int, w: int, step: int, apart: int, i: int
) -> tuple:
    """Four weighted sums of `count` units, for 16 rows: each load feeds four running sums."""
    a = b = c = d = filled(load16(units, first, i), 0)
    for u in range(first, first + count):
        x = load16(units, u, i)
        a += x * item(dense, VALUE, w)
        b += x * item(dense, VALUE, w + apart)
        c += x * item(dense, VALUE, w + 2 * apart)
        d += x * item(dense, VALUE, w + 3 * apart)
        w += step
    return a, b, c, d


@helper
def forward(units: Array, dense: Array, layer: tuple, size: int) -> None:
    """out = x @ W + b. A last tile of under four units computes four and keeps what it needs."""
    x, n_in, out, n_out, W = layer
    for i in range(0, size, 16):
        for s in range(0, n_out, 4):
            a, b, c, d = _tile(units, dense, x, n_in + 1, W + s, n_out, 1, i)
            store(units, out + s, i, a)
            if s + 1 < n_out:
                store(units, out + s + 1, i, b)
            if s + 2 < n_out:
                store(units, out + s + 2, i, c)
            if s + 3 < n_out:
                store(units, out + s + 3, i, d)


@helper
def elu(units: Array, layer: tuple, size: int) -> None:
    """Both halves of ELU are computed and added, as one of them is 0: no branch is needed."""
    _, _, out, n_out, _ = layer
    for u in range(out, out + n_out):
        for i in range(0, size, 32):
            x = load32(units, u, i)
            store(units, u, i, at_least(x, 0) + (exp(at_most(x, 0)) - 1))


@inlined
def _plus(sums: tuple, x: tuple, d: Array) -> tuple:
    return sums[0] + x[0] * d, sums[1] + x[1] * d, sums[2] + x[2] * d, sums[3] + x[3] * d


@inlined
def _store_sums(dense: Array, w: int, n_out: int, inputs: tuple, sums: tuple) -> None:
    for q in range(4):
        store(dense, GRAD, w + inputs[q] * n_out, total(sums[q]))


@helper
def weight_gradient(units: Array, dense: Array, layer: tuple, size: int) -> None:
    """d_W = x.T @ d_out, four inputs by two outputs at a time. At an edge the last one repeats."""
    x, n_in, out, n_out, W = layer
    zero = filled(load8(units, x, 0), 0)
    for u in range(0, n_in + 1, 4):
        a, b, c, d = u, min(u + 1, n_in), min(u + 2, n_in), min(u + 3, n_in)
        for s in range(0, n_out, 2):
            t = min(s + 1, n_out - 1)
            to_s = to_t = (zero, zero, zero, zero)
            for i in range(0, size, 8):
                inputs = (
                    load8(units, x + a, i),
                    load8(units, x + b, i),
                    load8(units, x + c, i),
                    load8(units, x + d, i),
                )
                to_s = _plus(to_s, inputs, load8(units, out + s, i))
                to_t = _plus(to_t, inputs, load8(units, out + t, i))
            _store_sums(dense, W + s, n_out, (a, b, c, d), to_s)
            _store_sums(dense, W + t, n_out, (a, b, c, d), to_t)


@inlined
def _replace(units: Array, u: int, i: int, d_x: Array, through_elu: bool) -> None:
    """ELU's slope comes from its output, min(out, 0) + 1, so no second exp is needed."""
    if through_elu:
        d_x = d_x * at_most(load16(units, u, i), 0) + d_x
    store(units, u, i, d_x)


@helper
def backward(units: Array, dense: Array, layer: tuple, size: int, through_elu: bool) -> None:
    """d_x = d_out @ W.T: the tile of `forward`, reading W the other way."""
    x, n_in, out, n_out, W = layer
    for u in range(0, n_in, 4):
        for i in range(0, size, 16):
            a, b, c, d = _tile(units, dense, out, n_out, W + u * n_out, 1, n_out, i)
            _replace(units, x + u, i, a, through_elu)
            if u + 1 < n_in:
                _replace(units, x + u + 1, i, b, through_elu)
            if u + 2 < n_in:
                _replace(units, x + u + 2, i, c, through_elu)
            if u + 3 < n_in:
                _replace(units, x + u + 3, i, d, through_elu)
