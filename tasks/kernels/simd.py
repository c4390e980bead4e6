"""Fixed-length vectors of float32 that numba kernels keep in SIMD registers.

Numba vectorises a loop over memory, but cannot hold a row's running sum or maximum in registers
across an outer loop. LLVM lowers these vectors to the registers of whatever CPU it runs on.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from tasks.kernels.intrinsics import BYTE_POINTER, array_fields, repeated

# LLVM handles only powers of two well, so a vector is an array of parts of this many values.
_PART = 16
_FLOATS = ir.VectorType(ir.FloatType(), _PART)
VECTOR_LENGTH = 7 * _PART
"""Seven AVX-512 registers: the paper's 100 filters fit, and so do three such vectors at once."""
_Typed = tuple[Any, Any] | None


class _Vector(types.Type):  # type: ignore[misc]
    def __init__(self, length: int) -> None:
        self.length = length
        super().__init__(f"simd_vector_{length}")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.ArrayType(_FLOATS, vector.length // _PART))


def _map_parts(builder: Any, operation: Any, *vectors: Any) -> Any:
    """The vector whose nth part is ``operation`` of the nth parts of ``vectors``."""
    result = vectors[0]
    for part in range(len(result.type)):
        operands = (builder.extract_value(vector, part) for vector in vectors)
        result = builder.insert_value(result, operation(*operands), part)
    return result


def _locate(context: Any, builder: Any, matrix: Any, values: Any) -> tuple[Any, Any, Any]:
    """The address of ``matrix[row, column]``, and the entries left in its row and in the matrix."""
    fields, (row, column) = array_fields(context, builder, matrix, values[0]), values[1:3]
    width = builder.extract_value(fields.shape, 1)
    place = builder.add(builder.mul(row, width), column)
    left = builder.sub(width, column), builder.sub(fields.nitems, place)
    return builder.gep(fields.data, [place]), *left


def _buffer(builder: Any, value: Any) -> Any:
    """The address of a copy of ``value`` on the stack."""
    with builder.goto_entry_block():
        address = builder.alloca(value.type)
    builder.store(value, address)
    return address


def _copy(builder: Any, target: Any, source: Any, count: Any, dtype: Any) -> None:
    size = builder.mul(count, count.type(dtype.bitwidth // 8))
    copy = builder.module.declare_intrinsic("llvm.memcpy", [BYTE_POINTER, BYTE_POINTER, size.type])
    pointers = (builder.bitcast(address, BYTE_POINTER) for address in (target, source))
    builder.call(copy, [*pointers, size, ir.IntType(1)(0)])


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def broadcast(typing: Any, value: Any, length: Any) -> _Typed:
    """A vector of ``length`` copies of ``value``. The length is a constant multiple of 16."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        empty = ir.ArrayType(_FLOATS, length.literal_value // _PART)(None)
        return _map_parts(builder, lambda _: repeated(builder, values[0], _PART), empty)

    return _Vector(length.literal_value)(types.float32, length), generate


@intrinsic  # type: ignore[untyped-decorator]
def add_scaled(typing: Any, total: Any, matrix: Any, row: Any, column: Any, factor: Any) -> _Typed:
    """``total + factor * matrix[row, column:]``, for a matrix of float32 or signed integers.

    Places past the end of the row read the next row's entries, which is cheaper than masking them.
    """
    is_float = matrix.dtype == types.float32

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address, _, left = _locate(context, builder, matrix, values[1:])
        part = _FLOATS if is_float else ir.VectorType(ir.IntType(matrix.dtype.bitwidth), _PART)
        stored = ir.ArrayType(part, total.length // _PART)
        source = _buffer(builder, builder.bitcast(address, stored.as_pointer()))
        with builder.if_then(builder.icmp_signed("<", left, left.type(total.length)), likely=False):
            padded = _buffer(builder, stored(None))
            _copy(builder, padded, address, left, matrix.dtype)
            builder.store(padded, source)
        entries = builder.load(builder.load(source), align=matrix.dtype.bitwidth // 8)
        factors, fused = repeated(builder, values[4], _PART), ("contract",)

        def add(sums: Any, part: Any) -> Any:
            floats = part if is_float else builder.sitofp(part, _FLOATS)
            return builder.fadd(sums, builder.fmul(floats, factors, flags=fused), flags=fused)

        return _map_parts(builder, add, values[0], entries)

    signature = total(total, matrix, types.intp, types.intp, types.float32)
    return (signature, generate) if matrix.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, matrix: Any, row: Any, column: Any, vector: Any) -> _Typed:
    """Write the vector to ``matrix[row, column:]`` (float32), as far as the row goes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, left, _ = _locate(context, builder, matrix, values)
        is_short = builder.icmp_signed("<", left, left.type(vector.length))
        with builder.if_else(is_short) as (short, whole):
            with short:
                _copy(builder, address, _buffer(builder, values[3]), left, matrix.dtype)
            with whole:
                target = builder.bitcast(address, values[3].type.as_pointer())
                builder.store(values[3], target, align=4)

    signature = types.void(matrix, types.intp, types.intp, vector)
    return (signature, generate) if matrix.layout == "C" else None


@intrinsic  # type: ignore[untyped-decorator]
def where_greater(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> _Typed:
    """``np.where(left > right, then, otherwise)``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def choose(*parts: Any) -> Any:
            return builder.select(builder.fcmp_ordered(">", *parts[:2]), *parts[2:])

        return _map_parts(builder, choose, *values)

    return left(left, left, left, left), generate
