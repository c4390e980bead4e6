"""Kernels on a CSR matrix whose rows may repeat a column."""

import numpy as np

from tasks.base.arrays import Floats, Ints, Offsets
from tasks.kernels.compiled import kernel
from tasks.kernels.simd import VECTOR_LENGTH, add_scaled, broadcast, store


@kernel
def transposed(
    offsets: Offsets, columns: Ints, values: Floats, width: int
) -> tuple[Offsets, Ints, Floats]:
    """The offsets, columns and values of the transpose of a CSR matrix of ``width`` columns."""
    bounds = np.zeros(width + 2, np.int64)
    for column in columns:
        bounds[column + 2] += 1
    bounds = np.cumsum(bounds)
    rows, moved = np.empty_like(columns), np.empty_like(values)
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            place = bounds[columns[entry] + 1]
            rows[place], moved[place] = row, values[entry]
            bounds[columns[entry] + 1] += 1
    return bounds[:-1], rows, moved


@kernel
def sparse_product(
    offsets: Offsets, columns: Ints, values: Floats, dense: Floats, product: Floats
) -> None:
    """Fill ``product`` (m × n) with a CSR matrix (m × k) times ``dense`` (k × n)."""
    # A few columns at a time, so that they stay in cache.
    for block in range(0, dense.shape[1], VECTOR_LENGTH):
        for row in range(len(product)):
            total = broadcast(0, VECTOR_LENGTH)
            for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                total = add_scaled(total, dense, columns[entry], block, values[entry])
            store(product, row, block, total)
