"""Prefetching for numba kernels, and what other intrinsics share. The LLVM suits any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

CACHE_LINE = 64
INT32, BYTE_POINTER = ir.IntType(32), ir.IntType(8).as_pointer()


def array_fields(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """The LLVM values of an array's ``data``, ``shape`` and ``nitems``."""
    return context.make_array(array_type)(context, builder, array)


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start loading ``array.flat[index]`` of a contiguous array into the cache."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.gep(array_fields(context, builder, array, values[0]).data, [values[1]])
        kind = ir.FunctionType(ir.VoidType(), [BYTE_POINTER, INT32, INT32, INT32])
        hint = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        read, keep, data = INT32(0), INT32(3), INT32(1)
        builder.call(hint, [builder.bitcast(address, BYTE_POINTER), read, keep, data])

    return types.void(array, types.uint64), generate
