"""Runs of ``LANES`` float32 values that numba kernels keep in registers.

Numba vectorises a loop over memory, but cannot hold a row's running sum or maximum in registers
across an outer loop. LLVM lowers these types to the vector width of whatever CPU it runs on.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from tasks.kernels.intrinsics import emit_repeated

# Seven AVX-512 registers: the paper's 100 filters fit, and so do three such runs at once.
_PART, _PARTS = 16, 7
LANES = _PART * _PARTS
_VECTOR = ir.VectorType(ir.FloatType(), _PART)
_FLOATS = ir.ArrayType(_VECTOR, _PARTS)
_Typed = tuple[Any, Any]


class _LanesType(types.Type):  # type: ignore[misc]
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _FLOATS)


_lanes = _LanesType("cnn_lanes")


def _parts(builder: Any, *lanes: Any) -> Any:
    """The first vector of each of the runs, then the second of each, and so on."""
    return zip(*(cgutils.unpack_tuple(builder, run) for run in lanes), strict=True)


def _address(context: Any, builder: Any, matrix_type: Any, values: Any) -> tuple[Any, Any]:
    """The address of ``matrix[row, column]``, and how many entries lie from there to its end."""
    matrix = context.make_array(matrix_type)(context, builder, values[0])
    width = builder.extract_value(matrix.shape, 1)
    place = builder.add(builder.mul(values[1], width), values[2])
    return builder.gep(matrix.data, [place]), builder.sub(matrix.nitems, place)


@intrinsic  # type: ignore[untyped-decorator]
def splat(typing: Any, value: Any) -> _Typed:
    """One value in every lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.pack_array(builder, [emit_repeated(builder, values[0], _PART)] * _PARTS)

    return _lanes(types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, matrix: Any, row: Any, column: Any) -> _Typed | None:
    """The entries of a float32 or int32 matrix from ``[row, column]`` on.

    Lanes past the end of the row hold the next row's entries, which is cheaper than masking them.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, left = _address(context, builder, matrix, values)
        stored = ir.ArrayType(ir.VectorType(context.get_data_type(matrix.dtype), _PART), _PARTS)
        spare = cgutils.alloca_once(builder, stored)
        source = cgutils.alloca_once_value(builder, builder.bitcast(address, spare.type))
        with cgutils.if_unlikely(builder, builder.icmp_signed("<", left, left.type(LANES))):
            builder.store(stored(None), spare)
            cgutils.raw_memcpy(builder, spare, address, left, 4)
            builder.store(spare, source)
        loaded = builder.load(builder.load(source), align=4)
        if matrix.dtype == types.float32:
            return loaded
        floats = [builder.sitofp(part, _VECTOR) for (part,) in _parts(builder, loaded)]
        return cgutils.pack_array(builder, floats)

    return (_lanes(matrix, types.intp, types.intp), generate) if matrix.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, matrix: Any, row: Any, column: Any, lanes: Any) -> _Typed | None:
    """Write a float32 matrix from ``[row, column]`` on, up to the end of the row."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, _ = _address(context, builder, matrix, values)
        shape = context.make_array(matrix)(context, builder, values[0]).shape
        left = builder.sub(builder.extract_value(shape, 1), values[2])
        with builder.if_else(builder.icmp_signed("<", left, left.type(LANES))) as (part, whole):
            with part:
                spare = cgutils.alloca_once_value(builder, values[3])
                cgutils.raw_memcpy(builder, address, spare, left, 4)
            with whole:
                builder.store(values[3], builder.bitcast(address, _FLOATS.as_pointer()), align=4)
        return context.get_dummy_value()

    signature = types.none(matrix, types.intp, types.intp, _lanes)
    return (signature, generate) if matrix.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled(typing: Any, total: Any, lanes: Any, factor: Any) -> _Typed:
    """``total + lanes * factor``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factor, fused = emit_repeated(builder, values[2], _PART), {"flags": ("contract",)}
        sums = [
            builder.fadd(total, builder.fmul(part, factor, **fused), **fused)
            for total, part in _parts(builder, *values[:2])
        ]
        return cgutils.pack_array(builder, sums)

    return _lanes(_lanes, _lanes, types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def where_greater(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> _Typed:
    """``np.where(left > right, then, otherwise)``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = [
            builder.select(builder.fcmp_ordered(">", *parts[:2]), *parts[2:])
            for parts in _parts(builder, *values)
        ]
        return cgutils.pack_array(builder, chosen)

    return _lanes(_lanes, _lanes, _lanes, _lanes), generate
