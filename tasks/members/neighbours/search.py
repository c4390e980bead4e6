"""A kernel that counts the votes of the most similar training citations."""

import numpy as np

from tasks.base.arrays import Array, Ints, Offsets, SparseRows
from tasks.kernels.compiled import kernel


@kernel
def count_votes(
    nearest: SparseRows, gold: SparseRows, weights: Array
) -> tuple[Offsets, Ints, Array]:
    """The headings of each query's neighbours, in order of first vote, with their figures.

    ``weights`` is neighbours × ballots. The figures are the ballots' shares, and then the
    similarity of the nearest citation that has the heading.
    """
    room, ballots = 0, weights.shape[1]
    for row in nearest.columns:
        room += gold.offsets[row + 1] - gold.offsets[row]
    offsets, columns = np.zeros(len(nearest.offsets), np.int64), np.empty(room, np.int32)
    figures, entry_of = np.zeros((room, ballots + 1), np.float32), np.full(gold.width, -1)
    filled = 0
    for query in range(len(offsets) - 1):
        for neighbour in range(nearest.offsets[query], nearest.offsets[query + 1]):
            row = nearest.columns[neighbour]
            for heading in gold.columns[gold.offsets[row] : gold.offsets[row + 1]]:
                if entry_of[heading] < offsets[query]:
                    entry_of[heading], columns[filled] = filled, heading
                    figures[filled, ballots] = nearest.values[neighbour]
                    filled += 1
                for ballot in range(ballots):
                    figures[entry_of[heading], ballot] += weights[neighbour, ballot]
        offsets[query + 1] = filled
    return offsets, columns[:filled], figures[:filled]
