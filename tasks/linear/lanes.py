"""Scores every training citation against many weight vectors in one pass over the features.

The pass is bound by memory, so it reads the weights as 16-bit multiples of each lane's step. For a
row of unit length, the typical error in a score is then under a third of that step.
"""

import numpy as np

from tasks.base.arrays import Array, Floats
from tasks.base.compiled import kernel
from tasks.base.intrinsics import CACHE_LINE
from tasks.linear.examples import Examples
from tasks.linear.intrinsics import LANES, score_row

_TILE = 128


def empty_block(width: int) -> Array:
    """Features × ``LANES``, with each feature's weights starting a cache line."""
    memory = np.empty(width * LANES + CACHE_LINE // 2, np.int16)
    skip = -memory.ctypes.data % CACHE_LINE // 2
    return memory[skip : skip + width * LANES].reshape(width, LANES)


def step_of(weights: Floats) -> float:
    """The smallest step that fits these weights into 16 bits."""
    return max(float(weights.max()), -float(weights.min()), 1e-9) / 32767


@kernel
def interleave(weights: Floats, steps: Floats, block: Array) -> None:
    """``block[:] = rint(weights.T / steps)``, for ``weights`` of ``LANES`` × features."""
    tile = np.empty((LANES, _TILE), np.int16)
    for first in range(0, len(block), _TILE):
        size = min(_TILE, len(block) - first)
        for lane in range(LANES):
            scale = np.float32(1) / steps[lane]
            for at in range(size):
                tile[lane, at] = np.int32(np.rint(weights[lane, np.uint64(first + at)] * scale))
        flat, out = tile.reshape(-1), block.reshape(-1)
        for at in range(size):
            for lane in range(LANES):
                out[np.uint64((first + at) * LANES + lane)] = flat[lane * _TILE + at]


@kernel
def score_lanes(examples: Examples, block: Array, steps: Floats, scores: Floats) -> None:
    """Fill ``scores`` (``LANES`` × citations) from ``block`` (features × ``LANES``)."""
    starts, stops, columns, values, _ = examples
    tile = np.empty((_TILE, LANES), np.float32)
    flat = tile.reshape(-1)
    for first in range(0, len(starts), _TILE):
        size = min(_TILE, len(starts) - first)
        for at in range(size):
            score_row(columns, values, starts[first + at], stops[first + at], block, tile, at)
        for lane in range(LANES):
            step = steps[lane]
            for at in range(size):
                scores[lane, np.uint64(first + at)] = flat[at * LANES + lane] * step
