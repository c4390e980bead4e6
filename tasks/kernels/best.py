"""Kernels that pick the best of a citation's scores."""

import numpy as np

from tasks.base.arrays import Floats, Ints
from tasks.kernels.compiled import kernel


@kernel
def nth_best(scores: Floats, heap: Floats) -> float:
    """The lowest of the ``len(heap)`` best scores, which are left in the heap."""
    for at in range(len(heap)):
        heap[at] = -np.inf
    for score in scores:
        if score > heap[0]:
            parent = 0
            while 2 * parent + 1 < len(heap):
                child = 2 * parent + 1
                if child + 1 < len(heap) and heap[child + 1] < heap[child]:
                    child += 1
                if heap[child] >= score:
                    break
                heap[parent] = heap[child]
                parent = child
            heap[parent] = score
    return heap[0]  # type: ignore[no-any-return]


@kernel
def append_best(
    scores: Floats, heap: Floats, above: float, places: Ints, values: Floats, filled: int
) -> int:
    """Append the ``len(heap)`` best scores and all ``above`` that, in order. Gives the new length.

    Ties go to the lower place. What passes the end of ``places`` is counted but not stored.
    """
    floor, ties = nth_best(scores, heap), 0
    for score in heap:
        ties += score == floor
    for place, score in enumerate(scores):
        if score > above or score > floor or (score == floor and ties > 0):
            ties -= score == floor
            if filled < len(places):
                places[filled], values[filled] = place, score
            filled += 1
    return filled
