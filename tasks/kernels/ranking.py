"""Each citation's best scores, in the product of its features and a sparse matrix of weights.

The commonest features have weights in many columns, and are most of the work. Their rows are made
dense, a few columns at a time, and then serve all the citations from the cache.
"""

import numpy as np

from tasks.base.arrays import Floats, Ints, Offsets, SparseRows
from tasks.kernels.best import append_best
from tasks.kernels.compiled import kernel
from tasks.kernels.intrinsics import CACHE_LINE, prefetch
from tasks.kernels.simd import VECTOR_LENGTH, add_scaled, broadcast, store

_DENSE_SHARE = 0.1
_SCORES_AT_ONCE = 1 << 22
_AHEAD = 3
_LINE = CACHE_LINE // 4
_PREFETCHED = 4 * _LINE


def best_scores(
    features: SparseRows, weights: SparseRows, biases: Floats, count: int, above: float
) -> SparseRows:
    """Each citation's ``count`` best scores and all over ``above``; ties go to the lower column.

    ``weights`` is features × columns, and each of its rows' columns ascend.
    """
    size = max(1, _SCORES_AT_ONCE // max(weights.width, 1))
    parts = (features.slice(at, at + size) for at in range(0, features.height or 1, size))
    return SparseRows.stack([_best_of_part(part, weights, biases, count, above) for part in parts])


def _best_of_part(
    features: SparseRows, weights: SparseRows, biases: Floats, count: int, above: float
) -> SparseRows:
    lengths = weights.offsets[features.columns + 1] - weights.offsets[features.columns]
    is_common = lengths > _DENSE_SHARE * weights.width
    common, rare = features.where(is_common), features.where(~is_common)
    used, numbers = np.unique(common.columns, return_inverse=True)
    scores = np.empty((features.height, weights.width), np.float32)
    _dense_product(common._replace(columns=numbers.astype(np.int32)), used, weights, scores)
    offsets = np.empty(features.height + 1, np.int64)
    room = features.height * (min(count, weights.width) + 8)
    while True:
        places, values = np.empty(room, np.int32), np.empty(room, np.float32)
        _pick(rare, weights, biases, scores, count, above, offsets, places, values)
        if (size := offsets[-1]) <= room:
            return SparseRows(offsets, places[:size], values[:size], weights.width)
        room = size


@kernel
def _dense_product(features: SparseRows, used: Ints, weights: SparseRows, scores: Floats) -> None:
    """Fill ``scores``. The columns of ``features`` number the ``used`` rows of ``weights``."""
    (starts, columns, factors, width), (offsets, numbers, values, _) = weights, features
    tile, cursors = np.empty((len(used), VECTOR_LENGTH), np.float32), np.empty(len(used), np.uint64)
    for row in range(len(used)):
        cursors[row] = starts[used[row]]
    for first in range(0, width, VECTOR_LENGTH):
        for row in range(len(used)):
            store(tile, row, 0, broadcast(0, VECTOR_LENGTH))
            at, stop = cursors[row], np.uint64(starts[used[row] + 1])
            while at < stop and np.uint64(columns[at] - first) < VECTOR_LENGTH:
                tile[row, np.uint64(columns[at] - first)] = factors[at]
                at += np.uint64(1)
            cursors[row] = at
            for line in range(0, _PREFETCHED, _LINE):
                prefetch(columns, at + np.uint64(line))
                prefetch(factors, at + np.uint64(line))
        for row in range(len(scores)):
            total = broadcast(0, VECTOR_LENGTH)
            for entry in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
                total = add_scaled(total, tile, numbers[entry], 0, values[entry])
            store(scores, row, first, total)


@kernel
def _pick(
    features: SparseRows,
    weights: SparseRows,
    biases: Floats,
    partial: Floats,
    count: int,
    above: float,
    offsets: Offsets,
    places: Ints,
    values: Floats,
) -> None:
    """Complete the ``partial`` scores (citations × columns), and keep the best.

    ``offsets`` is always filled. Entries past the end of ``places`` and ``values`` are not stored.
    """
    scores = np.empty(len(biases), np.float32)
    starts, columns, factors, _ = weights
    offsets[0] = 0
    for row in range(len(partial)):
        for column in range(len(biases)):
            scores[column] = partial[row, column] + biases[column]
        for entry in range(features.offsets[row], features.offsets[row + 1]):
            later = starts[features.columns[min(entry + _AHEAD, len(features.columns) - 1)]]
            for line in range(0, _PREFETCHED, _LINE):
                prefetch(columns, later + line)
                prefetch(factors, later + line)
            feature, value = features.columns[entry], features.values[entry]
            for at in range(np.uint64(starts[feature]), np.uint64(starts[feature + 1])):
                scores[np.uint32(columns[at])] += value * factors[at]
        offsets[row + 1] = append_best(scores, count, above, places, values, offsets[row])
