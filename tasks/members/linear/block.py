"""Scores every training citation for a block of headings in one pass over the features.

The pass is bound by memory, so it reads the weights as 16-bit integers with a scale for each
heading. For a citation of unit length, the typical error in a score is under a third of the scale.
"""

import numpy as np

from tasks.base.arrays import Array, Floats, Ints
from tasks.kernels.compiled import kernel
from tasks.kernels.intrinsics import CACHE_LINE, prefetch
from tasks.kernels.quantisation import largest_magnitude
from tasks.kernels.simd import add_scaled, broadcast, store
from tasks.members.linear.examples import Examples

_HEADINGS = 64
_PAIRS = _HEADINGS // 2
_TILE_CITATIONS, _TILE_FEATURES = 128, 512
# Rows a power of two apart would all fall in one set of the cache.
_STRIDE = _TILE_FEATURES + 16
_PREFETCH_DISTANCE = 96


class Block:
    """``weights`` of headings × features, and their ``scores``, of headings × citations."""

    def __init__(self, examples: Examples, features: int) -> None:
        self.weights = np.zeros((_HEADINGS, features), np.float32)
        self.scores = np.empty((_HEADINGS, len(examples.starts)), np.float32)
        self._examples = examples
        # Features × headings, with each feature's weights starting a cache line.
        memory = np.empty(self.weights.size + CACHE_LINE // 2, np.int16)
        skip = -memory.ctypes.data % CACHE_LINE // 2
        self._rounded = memory[skip : skip + self.weights.size].reshape(features, _HEADINGS)

    def score(self, scales: Floats) -> None:
        """Bring ``scores`` up to date. ``scales`` holds ``scale_of`` each heading's weights."""
        _round_transposed(self.weights, np.reciprocal(scales), self._rounded.ravel().view(np.int32))
        _score(self._examples, self._rounded, scales, self.scores)


def scale_of(weights: Floats) -> float:
    """The smallest scale that fits one heading's weights into 16 bits."""
    return max(float(largest_magnitude(weights)), 1e-9) / 32767


@kernel
def _round_transposed(weights: Floats, factors: Floats, out: Ints) -> None:
    # Two headings move as one int32, since packing them vectorises and transposing does not.
    tile = np.empty(_PAIRS * _STRIDE, np.int32)
    for first in range(0, weights.shape[1], _TILE_FEATURES):
        size = min(_TILE_FEATURES, weights.shape[1] - first)
        for pair in range(_PAIRS):
            for_low, for_high = factors[2 * pair], factors[2 * pair + 1]
            for at in range(size):
                low = np.int32(np.rint(weights[2 * pair, np.uint64(first + at)] * for_low))
                high = np.int32(np.rint(weights[2 * pair + 1, np.uint64(first + at)] * for_high))
                tile[np.uint64(pair * _STRIDE + at)] = (low & 0xFFFF) | (high << 16)
        for at in range(size):
            for pair in range(_PAIRS):
                out[np.uint64((first + at) * _PAIRS + pair)] = tile[pair * _STRIDE + at]


@kernel
def _score(examples: Examples, block: Array, scales: Floats, scores: Floats) -> None:
    starts, stops, columns, values, _ = examples
    tile, last = np.empty((_TILE_CITATIONS, _HEADINGS), np.float32), np.uint64(len(values) - 1)
    for first in range(0, len(starts), _TILE_CITATIONS):
        size = min(_TILE_CITATIONS, len(starts) - first)
        for at in range(size):
            total = broadcast(0, _HEADINGS)
            for entry in range(starts[first + at], stops[first + at]):
                later = columns[min(entry + np.uint64(_PREFETCH_DISTANCE), last)]
                for heading in range(0, _HEADINGS, CACHE_LINE // 2):
                    prefetch(block, np.int64(later) * _HEADINGS + heading)
                total = add_scaled(total, block, columns[entry], 0, values[entry])
            store(tile, at, 0, total)
        for heading in range(_HEADINGS):
            scale = scales[heading]
            for at in range(size):
                scores[heading, np.uint64(first + at)] = tile[at, heading] * scale
