"""Matrices of float32 as 8-bit integers with scales."""

import numpy as np

from tasks.base.arrays import Array, Floats, Ints
from tasks.kernels.compiled import kernel


def rounded(values: Floats, groups: Ints | None = None) -> tuple[Array, Floats]:
    """The matrix as int8, with one scale for each row, or for each group of rows."""
    integers = np.empty(values.shape, np.int8)
    groups = np.arange(len(values), dtype=np.int32) if groups is None else groups
    return integers, round_rows(values, groups, integers)


def round_rows(values: Floats, groups: Ints, integers: Array) -> Floats:
    """Fill the int8 ``integers`` so that ``values[row] ≈ integers[row] * scales[groups[row]]``."""
    scales: Floats = np.maximum(largest_magnitudes(values, groups), np.float32(1e-20))
    scales /= np.float32(127)
    _scale_and_round(values, groups, scales, integers)
    return scales


def largest_magnitudes(values: Floats, groups: Ints) -> Floats:
    """The largest absolute value in each group of rows. ``groups`` numbers them from 0."""
    largest = np.zeros(groups.max() + 1, np.float32)
    _find_largest(values.view(np.int32), groups, largest.view(np.int32))
    return largest


@kernel
def _find_largest(bits: Ints, groups: Ints, largest: Ints) -> None:
    # Magnitudes order as their bits do, and a maximum of integers vectorises.
    for row in range(len(bits)):
        top = largest[groups[row]]
        for column in range(bits.shape[1]):
            top = max(top, np.int32(bits[row, column] & 0x7FFFFFFF))
        largest[groups[row]] = top


@kernel
def _scale_and_round(values: Floats, groups: Ints, scales: Floats, integers: Array) -> None:
    for row in range(len(values)):
        inverse = np.float32(1) / scales[groups[row]]
        for column in range(values.shape[1]):
            integers[row, column] = np.int32(np.rint(values[row, column] * inverse))
