"""Kernels that pick the best of a citation's scores."""

import numpy as np

from tasks.base.arrays import Array, Floats, Ints
from tasks.kernels.compiled import kernel
from tasks.kernels.intrinsics import MASK_BITS, lowest_bit, mask_outside


@kernel
def places_outside(values: Floats, low: float, high: float, places: Array) -> int:
    """Write the indices of the values under ``low`` or over ``high``, and return their number."""
    found, whole = 0, len(values) - len(values) % MASK_BITS
    for first in range(0, whole, MASK_BITS):
        mask = mask_outside(values, first, low, high)
        while mask:
            places[np.uint64(found)] = first + lowest_bit(mask)
            found += 1
            mask &= mask - np.uint64(1)
    for place in range(whole, len(values)):
        if values[place] < np.float32(low) or values[place] > np.float32(high):
            places[found] = place
            found += 1
    return found


@kernel
def ordered_bits(value: np.float32) -> np.int32:
    """An integer that compares as the float does, and sooner."""
    bits = np.float32(value + np.float32(0)).view(np.int32)
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@kernel
def fill_ordered_bits(values: Floats, keys: Ints) -> None:
    # A cached kernel that other kernels call can fail to return an array to Python.
    for at in range(len(values)):
        keys[at] = ordered_bits(values[at])


@kernel
def nth_best(scores: Floats, rank: int) -> np.float32:
    """The score of this rank, from 1, or minus infinity if there are fewer."""
    if len(scores) < rank:
        return np.float32(-np.inf)
    # Bisection only counts, which vectorises and has no branch to mispredict.
    keys, found = np.empty(len(scores), np.int32), -(1 << 31)
    fill_ordered_bits(scores, keys)
    for bit in range(31, -1, -1):
        tried, reaching = np.int32(found + (1 << bit)), np.int32(0)
        for at in range(len(keys)):
            reaching = np.int32(reaching + (keys[at] >= tried))
        found += int(reaching >= rank) << bit
    return np.int32(found ^ (found >> 31 & 0x7FFFFFFF)).view(np.float32)


@kernel
def _contenders(scores: Floats, count: int, above: float) -> Ints:
    """The places of the best ``count`` scores, of those over ``above``, and of few others."""
    # Of twice that many groups, half have a maximum at or over the median of the maxima.
    groups = (2 * count + 31) // 32 * 32
    maxima = np.full(groups, -np.inf, np.float32)
    for first in range(0, len(scores) - groups + 1, groups):
        for group in range(groups):
            score = scores[np.uint64(first + group)]
            maxima[group] = score if score > maxima[group] else maxima[group]
    least = nth_best(maxima, count)
    places = np.empty(len(scores), np.int32)
    floor = min(np.nextafter(least, np.float32(-np.inf)), above)
    return places[: places_outside(scores, -np.inf, floor, places)]


@kernel
def append_best(
    scores: Floats, count: int, above: float, places: Ints, values: Floats, filled: int
) -> int:
    """Pick the ``count`` highest scores and any over ``above``. Ties go to the lower index.

    Their indices, ascending, go to ``places[filled:]`` and their scores to ``values[filled:]``.
    Returns the new ``filled``, which also counts those that did not fit.
    """
    contenders = _contenders(scores, count, above)
    theirs = np.empty(len(contenders), np.float32)
    for at, place in enumerate(contenders):
        theirs[at] = scores[place]
    floor, ties = nth_best(theirs, count), count
    for score in theirs:
        ties -= int(score > floor)
    for at, score in enumerate(theirs):
        if score > above or score > floor or (score == floor and ties > 0):
            ties -= int(score == floor)
            if filled < len(places):
                places[filled], values[filled] = contenders[at], score
            filled += 1
    return filled
