"""One citation's scores in every lane, which numba alone would not keep in registers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tasks.kernels.intrinsics import emit_prefetch, emit_repeated

LANES = 64
_LOOKAHEAD = 96


@intrinsic  # type: ignore[untyped-decorator]
def score_row(
    typing: Any, columns: Any, values: Any, start: Any, stop: Any, block: Any, out: Any, row: Any
) -> Any:
    """``out[row] = values[start:stop] @ block[columns[start:stop]]``, summed in registers.

    ``block`` is features × ``LANES`` of int16, and ``out`` rows × ``LANES`` of float32.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        columns, values, block, out = (
            context.make_array(signature.args[at])(context, builder, arguments[at])
            for at in (0, 1, 4, 5)
        )
        start, stop, row = (arguments[at] for at in (2, 3, 6))
        shorts, floats = (ir.VectorType(kind, LANES) for kind in (ir.IntType(16), ir.FloatType()))

        def weights_of(entry: Any) -> Any:
            column = builder.load(builder.gep(columns.data, [entry]))
            return builder.gep(builder.bitcast(block.data, shorts.as_pointer()), [column])

        total = cgutils.alloca_once(builder, floats)
        builder.store(floats(None), total)
        with cgutils.for_range(builder, stop, start=start) as loop:
            later = builder.add(loop.index, loop.index.type(_LOOKAHEAD))
            later = builder.select(builder.icmp_signed("<", later, columns.nitems), later, start)
            emit_prefetch(builder, weights_of(later), 2 * LANES)
            value = builder.load(builder.gep(values.data, [loop.index]))
            weights = builder.sitofp(builder.load(weights_of(loop.index), align=2), floats)
            product = builder.fmul(
                emit_repeated(builder, value, LANES), weights, flags=("contract",)
            )
            builder.store(builder.fadd(builder.load(total), product, flags=("contract",)), total)
        place = builder.gep(builder.bitcast(out.data, floats.as_pointer()), [row])
        builder.store(builder.load(total), place, align=4)
        return context.get_dummy_value()

    return types.void(columns, values, start, stop, block, out, row), generate
