"""Scores every training citation against many weight vectors in one pass over the features.

The pass is bound by memory, so it reads the weights as 16-bit multiples of each lane's step. For a
row of unit length, the typical error in a score is then under a third of that step.
"""

import numpy as np

from tasks.base.arrays import Array, Floats, Ints
from tasks.kernels.compiled import kernel
from tasks.kernels.intrinsics import CACHE_LINE
from tasks.members.linear.examples import Examples
from tasks.members.linear.intrinsics import LANES, score_row

_TILE = 128
_PAIRS, _FEATURES = LANES // 2, 512
# Rows a power of two apart would all fall in one set of the cache.
_STRIDE = _FEATURES + 16


def empty_block(width: int) -> Array:
    """Features × ``LANES``, with each feature's weights starting a cache line."""
    memory = np.empty(width * LANES + CACHE_LINE // 2, np.int16)
    skip = -memory.ctypes.data % CACHE_LINE // 2
    return memory[skip : skip + width * LANES].reshape(width, LANES)


def step_of(weights: Floats) -> float:
    """The smallest step that fits these weights into 16 bits."""
    largest = np.int32(_largest_magnitude(weights.view(np.int32))).view(np.float32)
    return max(float(largest), 1e-9) / 32767


@kernel
def _largest_magnitude(bits: Ints) -> np.int32:
    """Magnitudes order as their bits do, and a maximum of integers vectorises."""
    largest = np.int32(0)
    for feature in range(len(bits)):
        largest = max(largest, np.int32(bits[feature] & 0x7FFFFFFF))
    return largest


def interleave(weights: Floats, steps: Floats, block: Array) -> None:
    """``block[:] = rint(weights.T / steps)``, for ``weights`` of ``LANES`` × features."""
    tile = np.empty(_PAIRS * _STRIDE, np.int32)
    _interleave_pairs(weights, np.reciprocal(steps), tile, block.reshape(-1).view(np.int32))


@kernel
def _interleave_pairs(weights: Floats, scales: Floats, tile: Ints, out: Ints) -> None:
    """Two lanes move as one word, since packing them vectorises and transposing does not."""
    for first in range(0, weights.shape[1], _FEATURES):
        size = min(_FEATURES, weights.shape[1] - first)
        for pair in range(_PAIRS):
            low_scale, high_scale = scales[2 * pair], scales[2 * pair + 1]
            for at in range(size):
                low = np.int32(np.rint(weights[2 * pair, np.uint64(first + at)] * low_scale))
                high = np.int32(np.rint(weights[2 * pair + 1, np.uint64(first + at)] * high_scale))
                tile[np.uint64(pair * _STRIDE + at)] = (low & 0xFFFF) | (high << 16)
        for at in range(size):
            for pair in range(_PAIRS):
                out[np.uint64((first + at) * _PAIRS + pair)] = tile[pair * _STRIDE + at]


@kernel
def score_lanes(examples: Examples, block: Array, steps: Floats, scores: Floats) -> None:
    """Fill ``scores`` (``LANES`` × citations) from ``block`` (features × ``LANES``)."""
    starts, stops, columns, values, _ = examples
    tile = np.empty((_TILE, LANES), np.float32)
    for first in range(0, len(starts), _TILE):
        size = min(_TILE, len(starts) - first)
        for at in range(size):
            score_row(columns, values, starts[first + at], stops[first + at], block, tile, at)
        for lane in range(LANES):
            step = steps[lane]
            for at in range(size):
                scores[lane, np.uint64(first + at)] = tile[at, lane] * step
