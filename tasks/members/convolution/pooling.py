"""Kernels of the convolution and its gradient.

Filters are stored as one matrix of rows as long as a word vector. For each window length in turn,
and each position in the window (a *tap*), it has one row for each filter of that length. A window
ends at every word of a citation, and reads zeros before the first.
"""

from collections.abc import Callable

import numpy as np

from tasks.base.arrays import Array, Floats, Ints, Offsets, offsets_of
from tasks.kernels.compiled import kernel
from tasks.kernels.intrinsics import CACHE_LINE, prefetch
from tasks.kernels.lanes import LANES, add_scaled, load, splat, store, where_greater

_LINE = CACHE_LINE // 4
_AHEAD = 6


def row_features(widths: Array, filters: int) -> Ints:
    """For each row of the filter matrix, the pooled feature that it adds to."""
    lengths = np.repeat(np.arange(len(widths)), widths)
    return (lengths[:, None] * filters + np.arange(filters)).ravel().astype(np.int32)


def pool_widths(
    table_of: Callable[[slice], Array],
    scales: Floats,
    ids: Ints,
    offsets: Offsets,
    widths: Offsets,
    rows: int,
) -> tuple[Floats, Floats]:
    """``pool_windows`` for each length in turn, so that its table is still in cache when read.

    ``table_of`` multiplies the words by a slice of the ``rows`` filter rows.
    """
    bounds = offsets_of(widths) * (rows // widths.sum())
    pooled = [
        pool_windows(table_of(slice(start, stop)), scales, ids, offsets, width)
        for width, start, stop in zip(widths, bounds[:-1], bounds[1:], strict=True)
    ]
    return np.hstack([peaks for peaks, _ in pooled]), np.hstack([ends for _, ends in pooled])


@kernel
def pool_windows(
    table: Array, scales: Floats, ids: Ints, offsets: Offsets, width: int
) -> tuple[Floats, Floats]:
    """Each filter's strongest response in each citation, and where in it that window ends.

    ``table[word] * scales[word]`` is a word's product with the filter rows of one length. Both
    results are citations × filters; a citation with no words has zeros.
    """
    filters = table.shape[1] // width
    peaks = np.zeros((len(offsets) - 1, filters), np.float32)
    ends = np.zeros_like(peaks)
    for citation in range(len(peaks)):
        start, length = offsets[citation], offsets[citation + 1] - offsets[citation]
        for block in range(0, filters if length else 0, LANES):
            best, best_end = splat(-np.inf), splat(0)
            for end in range(length):
                coming = ids[min(start + end + _AHEAD, len(ids) - 1)]
                for column in range(0, table.shape[1] if filters <= LANES else 0, _LINE):
                    prefetch(table, coming * table.shape[1] + column)
                response = splat(0)
                for tap in range(max(0, width - 1 - end), width):
                    word = np.uint32(ids[np.uint64(start + end - width + 1 + tap)])
                    products = load(table, word, tap * filters + block)
                    response = add_scaled(response, products, scales[word])
                best_end = where_greater(response, best, splat(end), best_end)
                best = where_greater(response, best, response, best)
            store(peaks, citation, block, best)
            store(ends, citation, block, best_end)
    return peaks, ends


@kernel
def table_gradient(
    gradient: Floats, ends: Floats, ids: Ints, offsets: Offsets, widths: Offsets
) -> tuple[Offsets, Ints, Floats]:
    """From that of ``peaks``, as a CSR matrix of filter rows × words, with repeats."""
    filters = gradient.shape[1] // len(widths)
    room = len(gradient) * filters * widths.sum() + 1
    bounds = np.zeros(filters * widths.sum() + 1, np.int64)
    words, values = np.empty(room, np.int32), np.empty(room, np.float32)
    row = filled = 0
    for group, width in enumerate(widths):
        for tap in range(width if len(ids) else 0):
            for feature in range(group * filters, (group + 1) * filters):
                for citation in range(len(gradient)):
                    place = offsets[citation] + int(ends[citation, feature]) - width + 1 + tap
                    inside = (place >= offsets[citation]) & (place < offsets[citation + 1])
                    # Dropout makes a branch here unpredictable, so write first and count after.
                    words[filled] = ids[place * inside]
                    values[filled] = gradient[citation, feature]
                    filled += inside & (gradient[citation, feature] != 0)
                row += 1
                bounds[row] = filled
    return bounds, words[:filled], values[:filled]
