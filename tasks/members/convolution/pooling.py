"""CPU kernels for convolution with max-over-time pooling, and for its gradient.

Filters are one matrix of *filter rows* × dimensions, ordered by window width, then position in the
window (*tap*), then filter. The *table* is words × filter rows: each embedding times each row.
A window ends at every word of a citation, and reads zeros before the first.
"""

from collections.abc import Callable

import numpy as np

from tasks.base.arrays import Array, Floats, Ints, Offsets, offsets_of
from tasks.kernels.compiled import kernel
from tasks.kernels.intrinsics import CACHE_LINE, prefetch
from tasks.kernels.simd import VECTOR_LENGTH, add_scaled, broadcast, store, where_greater

_FLOATS_A_LINE = CACHE_LINE // 4
_PREFETCH_DISTANCE = 6


def row_features(widths: Array, filters: int) -> Ints:
    """For each row of the filter matrix, the pooled feature that it adds to."""
    groups = np.repeat(np.arange(len(widths)), widths)
    return (groups[:, None] * filters + np.arange(filters)).ravel().astype(np.int32)


def pool_widths(
    table_of: Callable[[slice], Array],
    scales: Floats,
    ids: Ints,
    offsets: Offsets,
    widths: Offsets,
    rows: int,
) -> tuple[Floats, Floats]:
    """``pool_windows`` for all widths, joined into citations × features.

    ``table_of`` gives a slice of the table's ``rows`` columns. One width's slice fits the cache.
    """
    bounds = offsets_of(widths) * (rows // widths.sum())
    pooled = [
        pool_windows(table_of(slice(start, stop)), scales, ids, offsets, width)
        for width, start, stop in zip(widths, bounds[:-1], bounds[1:], strict=True)
    ]
    return np.hstack([maxima for maxima, _ in pooled]), np.hstack([ends for _, ends in pooled])


@kernel
def pool_windows(
    table: Array, scales: Floats, ids: Ints, offsets: Offsets, width: int
) -> tuple[Floats, Floats]:
    """Each filter's maximum response in each citation, and the word at which that window ends.

    ``table[word] * scales[word]`` is a word's product with the filter rows of one width. Both
    results are citations × filters; a citation with no words has zeros.
    """
    filters = table.shape[1] // width
    maxima = np.zeros((len(offsets) - 1, filters), np.float32)
    ends = np.zeros_like(maxima)
    for citation in range(len(maxima)):
        start, length = offsets[citation], offsets[citation + 1] - offsets[citation]
        for block in range(0, filters if length else 0, VECTOR_LENGTH):
            best, best_end = broadcast(-np.inf, VECTOR_LENGTH), broadcast(0, VECTOR_LENGTH)
            for end in range(length):
                coming = ids[min(start + end + _PREFETCH_DISTANCE, len(ids) - 1)]
                for column in range(
                    0, table.shape[1] if filters <= VECTOR_LENGTH else 0, _FLOATS_A_LINE
                ):
                    prefetch(table, coming * table.shape[1] + column)
                response = broadcast(0, VECTOR_LENGTH)
                for tap in range(max(0, width - 1 - end), width):
                    word = np.uint32(ids[np.uint64(start + end - width + 1 + tap)])
                    column = tap * filters + block
                    response = add_scaled(response, table, word, column, scales[word])
                best_end = where_greater(response, best, broadcast(end, VECTOR_LENGTH), best_end)
                best = where_greater(response, best, response, best)
            store(maxima, citation, block, best)
            store(ends, citation, block, best_end)
    return maxima, ends


@kernel
def table_gradient(
    gradient: Floats, ends: Floats, ids: Ints, offsets: Offsets, widths: Offsets
) -> tuple[Offsets, Ints, Floats]:
    """The table's gradient, from that of the maxima (citations × features, as ``ends`` is).

    Returns a CSR matrix of filter rows × words, in which a row may repeat a word.
    """
    filters = gradient.shape[1] // len(widths)
    capacity = len(gradient) * filters * widths.sum() + 1
    bounds = np.zeros(filters * widths.sum() + 1, np.int64)
    words, values = np.empty(capacity, np.int32), np.empty(capacity, np.float32)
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
