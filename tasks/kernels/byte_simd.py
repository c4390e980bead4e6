"""Sixteen int32 sums of byte products, which numba kernels keep in two AVX2 registers.

Only a processor with AVX2 can compile ``add_products``.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from tasks.kernels.intrinsics import INT32, array_fields, repeated

SUMS = 16
LARGEST_PRODUCT = 32767 // 4
"""Four products are added in 16 bits."""
_HALF = SUMS // 2
_SUMS = ir.VectorType(INT32, SUMS)
_INTS, _SHORTS, _BYTES = (ir.VectorType(ir.IntType(bits), 256 // bits) for bits in (32, 16, 8))


class _Sums(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("simd_sums")


@register_model(_Sums)
class _SumsModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, sums: _Sums) -> None:
        super().__init__(manager, sums, _SUMS)


def _address(builder: Any, data: Any, index: Any, kind: Any, further: int = 0) -> Any:
    place = builder.add(index, index.type(further))
    return builder.bitcast(builder.gep(data, [place]), kind.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def start_sums(typing: Any, array: Any, index: Any, factor: Any) -> Any:
    """``factor * array.flat[index : index + 16]``, of a contiguous int32 array."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = array_fields(context, builder, array, values[0]).data
        entries = builder.load(_address(builder, data, values[1], _SUMS), align=4)
        return builder.mul(entries, repeated(builder, values[2], SUMS))

    return _Sums()(array, types.intp, types.int32), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_products(typing: Any, sums: Any, left: Any, at: Any, right: Any, index: Any) -> Any:
    """Add eight products to each sum. Both arrays are contiguous, with four bytes in an int32.

    ``left.flat[at : at + 2]`` holds eight unsigned bytes. Sum ``n`` multiplies them with the signed
    ones in ``right.flat[index + n]`` and ``right.flat[index + 16 + n]``.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def call(name: str, result: Any, *vectors: Any) -> Any:
            kind = ir.FunctionType(result, [vector.type for vector in vectors])
            declared = builder.module.declare_intrinsic(f"llvm.x86.avx2.{name}", fnty=kind)
            return builder.call(declared, vectors)

        unsigned = array_fields(context, builder, left, values[1]).data
        signed = array_fields(context, builder, right, values[3]).data

        def pair_sums(quad: int, first: int) -> Any:
            own = builder.load(_address(builder, unsigned, values[2], INT32, quad))
            theirs = _address(builder, signed, values[4], _BYTES, quad * SUMS + first)
            copies = builder.bitcast(repeated(builder, own, _HALF), _BYTES)
            return call("pmadd.ub.sw", _SHORTS, copies, builder.load(theirs, align=4))

        shorts = (builder.add(pair_sums(0, first), pair_sums(1, first)) for first in (0, _HALF))
        halves = [call("pmadd.wd", _INTS, half, _SHORTS([1] * SUMS)) for half in shorts]
        return builder.add(values[0], builder.shuffle_vector(*halves, _SUMS([*range(SUMS)])))

    return sums(sums, left, types.intp, right, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def store_sums(typing: Any, array: Any, index: Any, sums: Any, factor: Any) -> Any:
    """Write ``factor * sums`` to ``array.flat[index : index + 16]``, of contiguous float32."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        kind = ir.VectorType(ir.FloatType(), SUMS)
        floats = builder.fmul(builder.sitofp(values[2], kind), repeated(builder, values[3], SUMS))
        data = array_fields(context, builder, array, values[0]).data
        builder.store(floats, _address(builder, data, values[1], kind), align=4)

    return types.void(array, types.intp, sums, types.float32), generate
