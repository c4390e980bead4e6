"""Prefetching and bit masks for numba kernels. The LLVM suits any processor."""

from functools import cache
from typing import Any

from llvmlite import ir
from llvmlite.binding import get_host_cpu_features
from numba import config, types
from numba.extending import intrinsic

CACHE_LINE = 64
MASK_BITS = 64
INT32, BYTE_POINTER = ir.IntType(32), ir.IntType(8).as_pointer()


@cache
def cpu_has(feature: str) -> bool:
    """Whether kernels may use this x86 extension, as LLVM names it."""
    if config.CPU_FEATURES is not None:
        return f"+{feature}" in config.CPU_FEATURES.split(",")
    try:
        return bool(config.ENABLE_AVX and get_host_cpu_features().get(feature))
    except RuntimeError:  # LLVM cannot tell on every platform.
        return False


def array_fields(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """The LLVM values of an array's ``data``, ``shape`` and ``nitems``."""
    return context.make_array(array_type)(context, builder, array)


def repeated(builder: Any, value: Any, length: int) -> Any:
    """An LLVM vector with ``value`` in every place."""
    first = builder.insert_element(ir.VectorType(value.type, length)(None), value, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, length)(None))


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


@intrinsic  # type: ignore[untyped-decorator]
def mask_outside(typing: Any, array: Any, index: Any, low: Any, high: Any) -> Any:
    """A bit for each of ``MASK_BITS`` float32 from ``index`` on: is it under low or over high?"""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.VectorType(ir.FloatType(), MASK_BITS)
        address = builder.gep(array_fields(context, builder, array, values[0]).data, [values[1]])
        floats = builder.load(builder.bitcast(address, kind.as_pointer()), align=4)
        under = builder.fcmp_ordered("<", floats, repeated(builder, values[2], MASK_BITS))
        over = builder.fcmp_ordered(">", floats, repeated(builder, values[3], MASK_BITS))
        return builder.bitcast(builder.or_(under, over), ir.IntType(MASK_BITS))

    signature = types.uint64(array, types.intp, types.float32, types.float32)
    return (signature, generate) if (array.dtype, array.layout) == (types.float32, "C") else None


@intrinsic  # type: ignore[untyped-decorator]
def lowest_bit(typing: Any, mask: Any) -> Any:
    """The position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.uint64), generate
