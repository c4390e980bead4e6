"""Exact products of int8 matrices, as float32.

Where the numbers are small enough, AVX2's byte instructions take a third of BLAS's time. Two
matrices of 7 bits are, and so is one of 8 bits with one that is stored in coarse steps.

An int32 holds four bytes of a row, a *quad*. The right-hand matrix is laid out in *panels*: the
sums of 16 rows, and then those rows, interleaved quad by quad.
"""

from functools import cached_property

import numpy as np

from tasks.base.arrays import Array, Floats, Ints
from tasks.kernels.byte_simd import LARGEST_PRODUCT, SUMS, add_products, start_sums, store_sums
from tasks.kernels.compiled import kernel
from tasks.kernels.intrinsics import CACHE_LINE, cpu_has, prefetch

SEVEN_BITS = 63
_ROWS_AT_ONCE = 4
_CACHED_PANELS = 32


class IntegerRows:
    """An int8 matrix, with the forms in which it is multiplied, each made on first use."""

    def __init__(self, matrix: Array) -> None:
        self._matrix = np.ascontiguousarray(matrix)
        self._step, self._largest = _step_and_largest(self._matrix.ravel())

    def _as_quads(self, offset: int) -> Ints:
        """Each row's sum, and then its quads, in steps and plus ``offset``."""
        height, width = self._matrix.shape
        quads = np.zeros((height, 1 + 2 * -(-width // 8)), np.int32)
        _divide(self._matrix, np.float32(1 / self._step), offset, quads)
        return quads

    @cached_property
    def _unsigned(self) -> Ints:
        return self._as_quads(self._largest)

    @cached_property
    def _signed(self) -> Ints:
        return self._as_quads(0)

    @cached_property
    def _panels(self) -> Ints:
        return _panels_of(self._signed, np.arange(len(self._matrix)))

    @cached_property
    def _floats(self) -> Floats:
        return self._matrix.astype(np.float32)

    def _suits_bytes(self, other: "IntegerRows") -> bool:
        return cpu_has("avx2") and 2 * self._largest * other._largest <= LARGEST_PRODUCT

    def times(self, other: "IntegerRows") -> Floats:
        """``self @ other.T``."""
        if not self._suits_bytes(other):
            return self._floats @ other._floats.T
        products = np.empty((len(self._matrix), len(other._matrix)), np.float32)
        scaling = self._largest, self._step * other._step
        _multiply(self._unsigned, np.arange(len(products)), other._panels, *scaling, products)
        return products

    def times_chosen(self, rows: Array, other: "IntegerRows", other_rows: Array) -> Floats:
        """``self[rows] @ other[other_rows].mT``, for two matrices of row numbers."""
        if not self._suits_bytes(other):
            return self._floats[rows] @ other._floats[other_rows].mT
        products = np.empty((*rows.shape, other_rows.shape[1]), np.float32)
        scaling = self._largest, self._step * other._step
        for own, theirs, product in zip(rows.astype(np.int64), other_rows, products, strict=True):
            _multiply(self._unsigned, own, _panels_of(other._signed, theirs), *scaling, product)
        return products


@kernel
def _step_and_largest(numbers: Array) -> tuple[int, int]:
    """A common divisor of the numbers, and the most times that it goes into one."""
    # Less one, a zero wraps round to the greatest byte.
    least, most = np.uint8(255), np.uint8(0)
    for at in range(len(numbers)):
        size = np.uint8(abs(numbers[at]))
        least, most = min(least, np.uint8(size - np.uint8(1))), max(most, size)
    step, uneven = np.float32(least + 1 if most else 1), False
    inverse = np.float32(1) / step
    for at in range(len(numbers) if step > 1 else 0):
        number = np.float32(numbers[at])
        uneven |= np.rint(number * inverse) * step != number
    return (1, np.int64(most)) if uneven else (int(step), most // int(step))  # type: ignore[return-value]


@kernel
def _divide(matrix: Array, inverse: np.float32, offset: int, quads: Ints) -> None:
    steps = quads.view(np.uint8)
    for row in range(len(matrix)):
        total = np.int32(0)
        for column in range(matrix.shape[1]):
            quotient = np.int32(np.rint(np.float32(matrix[row, column]) * inverse))
            steps[row, np.uint64(4 + column)] = np.uint8(quotient + offset)
            total = np.int32(total + quotient)
        quads[row, 0] = total


@kernel
def _panels_of(signed: Ints, rows: Array) -> Ints:
    """The last row fills what is left of the last panel."""
    panels = np.empty((-(-len(rows) // SUMS), signed.shape[1], SUMS), np.int32)
    for place in range(len(panels) * SUMS):
        row = np.uint64(rows[min(place, len(rows) - 1)])
        later = rows[min(place + _ROWS_AT_ONCE, len(rows) - 1)] * signed.shape[1]
        for quad in range(later, later + signed.shape[1], CACHE_LINE // 4):
            prefetch(signed, quad)
        for quad in range(signed.shape[1]):
            panels[np.uint64(place // SUMS), quad, np.uint64(place % SUMS)] = signed[row, quad]
    return panels


@kernel
def _multiply(
    unsigned: Ints, rows: Array, panels: Ints, offset: int, factor: int, products: Floats
) -> None:
    """Fill ``products`` with ``factor * (unsigned[rows] - offset)`` times the panels' rows."""
    quads, last, width = unsigned.shape[1], len(rows) - 1, products.shape[1]
    tile = np.empty((_ROWS_AT_ONCE, _CACHED_PANELS * SUMS), np.float32)
    for group in range(0, len(panels), _CACHED_PANELS):
        size = min(_CACHED_PANELS, len(panels) - group)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            a, b = rows[first] * quads, rows[min(first + 1, last)] * quads
            c, d = rows[min(first + 2, last)] * quads, rows[min(first + 3, last)] * quads
            for panel in range(size):
                start = (group + panel) * quads * SUMS
                for_a = for_b = for_c = for_d = start_sums(panels, start, -offset)
                for quad in range(1, quads, 2):
                    at = start + quad * SUMS
                    for_a = add_products(for_a, unsigned, a + quad, panels, at)
                    for_b = add_products(for_b, unsigned, b + quad, panels, at)
                    for_c = add_products(for_c, unsigned, c + quad, panels, at)
                    for_d = add_products(for_d, unsigned, d + quad, panels, at)
                store_sums(tile, panel * SUMS, for_a, factor)
                store_sums(tile, (_CACHED_PANELS + panel) * SUMS, for_b, factor)
                store_sums(tile, (2 * _CACHED_PANELS + panel) * SUMS, for_c, factor)
                store_sums(tile, (3 * _CACHED_PANELS + panel) * SUMS, for_d, factor)
            for row in range(min(_ROWS_AT_ONCE, len(rows) - first)):
                target = products[first + row, group * SUMS : min((group + size) * SUMS, width)]
                for column in range(len(target)):
                    target[column] = tile[row, column]
