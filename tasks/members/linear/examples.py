"""Training citations as the solvers read them, and the steps that the solvers share."""

from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Floats, SparseRows
from tasks.kernels.compiled import fast_kernel, kernel


class Examples(NamedTuple):
    """A view of citations × features as CSR. Unsigned indices spare numba a sign check."""

    starts: Array
    stops: Array
    columns: Array
    values: Floats
    squared_norms: Floats

    @classmethod
    def of(cls, features: SparseRows) -> Self:
        starts = features.offsets[:-1].astype(np.uint64)
        stops = features.offsets[1:].astype(np.uint64)
        norms = _squared_norms(starts, stops, features.values)
        return cls(starts, stops, features.columns.view(np.uint32), features.values, norms)


@kernel
def _squared_norms(starts: Array, stops: Array, values: Floats) -> Floats:
    norms = np.empty(len(starts), np.float32)
    for row in range(len(starts)):
        total = 0.0
        for entry in range(starts[row], stops[row]):
            total += values[entry] * values[entry]
        norms[row] = total
    return norms


@fast_kernel
def dot(columns: Array, values: Floats, start: int, stop: int, weights: Floats) -> np.float32:
    """The product of ``weights`` and the sparse row whose entries are ``start:stop``."""
    total = np.float32(0)
    for entry in range(start, stop):
        total += values[entry] * weights[columns[entry]]
    return total


@kernel
def add_row(
    columns: Array, values: Floats, start: int, stop: int, scale: np.float32, weights: Floats
) -> None:
    """Add ``scale`` times the sparse row whose entries are ``start:stop`` to ``weights``."""
    for entry in range(start, stop):
        weights[columns[entry]] += scale * values[entry]


@kernel
def shuffle(rows: Array, seed: int) -> None:
    """Fisher-Yates on its own generator, so the order depends on the seed alone."""
    state = np.uint64(seed) * np.uint64(0x9E3779B97F4A7C15)
    for last in range(len(rows) - 1, 0, -1):
        state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
        other = ((state >> np.uint64(32)) * np.uint64(last + 1)) >> np.uint64(32)
        rows[last], rows[other] = rows[other], rows[last]
