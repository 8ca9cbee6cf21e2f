"""Lanes: a few neighbouring numbers held in registers, with + - * / acting on all at once.

Numba vectorises simple loops, but will not keep a tile of running sums in registers, which is
what makes a matrix product fast. This file gives it the type for that. LLVM turns each operation
into the instructions of whatever processor is at hand. Nothing here checks a bound.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

# A helper is compiled into the kernel, so it needs no cache and no entry point for Python.
# It allocates nothing, so it can do without Numba's reference counts (`_nrt`).
_OPTIONS = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
helper: Any = numba.njit(error_model="numpy", **_OPTIONS)
inlined: Any = numba.njit(error_model="numpy", forceinline=True, **_OPTIONS)


class Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"Lanes({dtype}, {count})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        number = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, lanes.count))


def _address(context: Any, builder: Any, kinds: Any, args: Any, lanes: Lanes) -> Any:
    """A pointer to lanes at array[i, j], where (array, i, j) are the first three arguments."""
    array = context.make_array(kinds[0])(context, builder, args[0])
    index = [context.cast(builder, args[a], kinds[a], types.intp) for a in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, index)
    return builder.bitcast(pointer, context.get_value_type(lanes).as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    """Lanes as they are, or one number copied to every lane."""
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    number = context.cast(builder, value, kind, lanes.dtype)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), lanes.count)(None))


def _call(builder: Any, name: str, result: Any, args: Any, lanes: Lanes, **flags: Any) -> Any:
    full_name = f"llvm.{name}.v{lanes.count}f{lanes.dtype.bitwidth}"
    signature = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, args, **flags)


def _loader(count: int) -> Any:
    @intrinsic
    def load(typer: Any, array: Any, i: Any, j: Any) -> Any:
        """array[i, j : j + count], or for a count of 1 the plain number array[i, j]."""
        lanes = Lanes(array.dtype, count) if count > 1 else array.dtype

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return builder.load(_address(context, builder, signature.args, args, lanes), align=4)

        return lanes(array, i, j), emit

    return load


item, load8, load16, load32 = _loader(1), _loader(8), _loader(16), _loader(32)


@intrinsic
def store(typer: Any, array: Any, i: Any, j: Any, lanes: Any) -> Any:
    """array[i, j : j + count] = lanes, or array[i, j] = a plain number."""
    kind = lanes if isinstance(lanes, Lanes) else array.dtype

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = context.cast(builder, args[3], lanes, kind)
        builder.store(value, _address(context, builder, signature.args, args, kind), align=4)

    return types.void(array, i, j, lanes), emit


@intrinsic
def prefetch(typer: Any, array: Any, i: Any, j: Any) -> Any:
    """Start fetching array[i, j] into the cache, and do not wait for it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature.args, args, types.uint8)
        to_read_data = [ir.IntType(32)(flag) for flag in (0, 2, 1)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[ir.IntType(32)] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *to_read_data])

    return types.void(array, i, j), emit


@intrinsic
def filled(typer: Any, lanes: Any, number: Any) -> Any:
    """Lanes of the same kind, each holding `number`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _spread(context, builder, args[1], number, lanes)

    return lanes(lanes, number), emit


@intrinsic
def total(typer: Any, lanes: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        zero = context.get_constant(lanes.dtype, -0.0)
        arguments = [zero, args[0]]
        return _call(
            builder, "vector.reduce.fadd", zero.type, arguments, lanes, fastmath=["reassoc"]
        )

    return lanes.dtype(lanes), emit


@intrinsic
def sqrt(typer: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, "sqrt", args[0].type, args, lanes)

    return lanes(lanes), emit


def _lane_by_lane(operation: Callable[[Any, Any, Any], Any]) -> Any:
    """An operation on two sets of lanes, or on lanes and one number."""

    @intrinsic
    def apply(typer: Any, a: Any, b: Any) -> Any:
        lanes = a if isinstance(a, Lanes) else b

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            left = _spread(context, builder, args[0], a, lanes)
            return operation(builder, left, _spread(context, builder, args[1], b, lanes))

        return lanes(a, b), emit

    return apply


# A NaN in `a` comes through both, so that a diverging network is noticed.
at_least = _lane_by_lane(lambda emit, a, b: emit.select(emit.fcmp_ordered(">", b, a), b, a))
at_most = _lane_by_lane(lambda emit, a, b: emit.select(emit.fcmp_ordered("<", b, a), b, a))


def _define(symbols: tuple[Any, ...], instruction: str) -> None:
    # "contract" lets a multiplication and an addition become one instruction.
    apply = _lane_by_lane(lambda emit, a, b: getattr(emit, instruction)(a, b, flags=["contract"]))

    def on_lanes(a: Any, b: Any) -> Any:
        def implementation(a: Any, b: Any) -> Any:
            return apply(a, b)

        return implementation if isinstance(a, Lanes) or isinstance(b, Lanes) else None

    for symbol in symbols:
        overload(symbol)(on_lanes)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub,), "fsub")
_define((operator.mul,), "fmul")
_define((operator.truediv,), "fdiv")


def exp(x: Any) -> Any:
    """exp(x) = exp(x / 16) ** 16, where a short Taylor series is exact enough. For x below 4."""
    raise TypeError("exp works on lanes, in compiled code")


@overload(exp, jit_options={"forceinline": True})
def _exp(x: Any) -> Any:
    # Below `lowest`, exp(x) vanishes beside 1 at this precision.
    degree, lowest = (5, -17.0) if x.dtype == types.float32 else (12, -37.0)
    last, *others = (1 / (math.factorial(i) * 16.0**i) for i in range(degree, -1, -1))
    terms = tuple(others)

    def implementation(x: Any) -> Any:
        x = at_least(x, lowest)
        series = filled(x, last)
        for term in terms:
            series = series * x + term
        for _ in range(4):
            series = series * series
        return series

    return implementation
