"""Operations that numba cannot express, in generic LLVM that compiles for any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

CACHE_LINE = 64


def emit_repeated(builder: Any, value: Any, count: int) -> Any:
    """A vector with the value in each of its ``count`` places."""
    first = builder.insert_element(
        ir.VectorType(value.type, count)(None), value, cgutils.int32_t(0)
    )
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, count)(None))


def emit_prefetch(builder: Any, address: Any, size: int = 1) -> None:
    """Start loading ``size`` bytes into the cache."""
    byte_pointer, int32 = cgutils.voidptr_t, cgutils.int32_t
    kind = ir.FunctionType(ir.VoidType(), [byte_pointer, int32, int32, int32])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    read, keep, data = int32(0), int32(3), int32(1)
    for offset in range(0, size, CACHE_LINE):
        line = builder.gep(builder.bitcast(address, byte_pointer), [int32(offset)])
        builder.call(hint, [line, read, keep, data])


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading ``array.flat[index]`` of a contiguous array into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        emit_prefetch(builder, builder.gep(data, [arguments[1]]))
        return context.get_dummy_value()

    return types.void(array, types.uint64), generate
