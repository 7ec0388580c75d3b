"""Instructions that numba has no words for. Only kernels can call these, and none checks its bounds.

On a large graph nearly all time goes to waiting for memory, and to the mispredicted end of each short row.
Arrays here are flat and contiguous.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LINE = 64
"""The bytes of a cache line."""
_BYTES, _INT = ir.IntType(8).as_pointer(), ir.IntType(32)
_LINE = ir.VectorType(ir.IntType(64), LINE // 8)
intrinsic: Callable[[Callable[..., Any]], Any] = extending.intrinsic
"""Callers leave out the first argument of what it decorates."""


def _address(context: Any, builder: Any, signature: Any, args: Any, at: int, kind: Any) -> Any:
    """Of the element that the arguments `at` and `at + 1` name, as an array and an index."""
    array = context.make_array(signature.args[at])(context, builder, args[at])
    index = context.cast(builder, args[at + 1], signature.args[at + 1], types.intp)
    return builder.bitcast(builder.gep(array.data, [index]), kind)


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to load `array[index]`, without waiting for it. Any index is harmless."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [_BYTES, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = _address(context, builder, signature, args, 0, _BYTES)
        builder.call(function, [address, *map(_INT, (0, 3, 1))])

    return types.void(array, index), emit


@intrinsic
def copy_line(typing: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Copy `LINE` bytes from `source[start:]` to `target[to:]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        into, out_of = (_address(context, builder, signature, args, at, _LINE.as_pointer()) for at in (0, 2))
        builder.store(builder.load(out_of, align=1), into, align=1)

    return types.void(target, to, source, start), emit


@intrinsic
def or_line(typing: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    """OR `LINE` bytes of `source[start:]` into `target[to:]`. Returns whether that changed them."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        into, out_of = (_address(context, builder, signature, args, at, _LINE.as_pointer()) for at in (0, 2))
        before = builder.load(into, align=1)
        after = builder.or_(before, builder.load(out_of, align=1))
        builder.store(after, into, align=1)
        lanes = builder.bitcast(builder.icmp_unsigned("!=", before, after), ir.IntType(_LINE.count))
        return builder.icmp_unsigned("!=", lanes, lanes.type(0))

    return types.boolean(target, to, source, start), emit


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])
