"""Matrices of float32 as 8-bit integers with scales."""

import numpy as np

from tasks.base.arrays import Array, Floats, Ints
from tasks.kernels.compiled import kernel


def rounded(values: Floats, groups: Ints | None = None, largest: int = 127) -> tuple[Array, Floats]:
    """The matrix as int8 up to ``largest``, with a scale for each row or each group of rows."""
    integers = np.empty(values.shape, np.int8)
    groups = np.arange(len(values), dtype=np.int32) if groups is None else groups
    return integers, round_rows(values, groups, integers, largest)


def round_rows(values: Floats, groups: Ints, integers: Array, largest: int = 127) -> Floats:
    """Fill the int8 ``integers`` so that ``values[row] ≈ integers[row] * scales[groups[row]]``."""
    scales = np.full(groups.max() + 1, 1e-20, np.float32)
    _raise_to_largest(np.ascontiguousarray(values), groups, scales)
    scales /= np.float32(largest)
    _scale_and_round(values, groups, scales, integers)
    return scales


@kernel
def largest_magnitude(values: Floats) -> np.float32:
    # Magnitudes order as their bits do, and a maximum of integers vectorises.
    bits, top = values.view(np.int32), np.int32(0)
    for at in range(len(bits)):
        top = max(top, np.int32(bits[at] & 0x7FFFFFFF))
    return np.int32(top).view(np.float32)


@kernel
def _raise_to_largest(values: Floats, groups: Ints, largest: Floats) -> None:
    for row in range(len(values)):
        largest[groups[row]] = max(largest[groups[row]], largest_magnitude(values[row]))


@kernel
def _scale_and_round(values: Floats, groups: Ints, scales: Floats, integers: Array) -> None:
    for row in range(len(values)):
        inverse = np.float32(1) / scales[groups[row]]
        for column in range(values.shape[1]):
            integers[row, column] = np.int32(np.rint(values[row, column] * inverse))


def coarser(integers: Array, step: int) -> Array:
    """8-bit integers rounded to multiples of ``step``, which compress better."""
    most = 127 // step
    return np.asarray(np.rint(integers / step).clip(-most, most) * step, np.int8)
