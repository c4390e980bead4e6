"""Kernels that find the most similar training citations and count their votes."""

import numpy as np

from tasks.base.arrays import Array, Floats, Ints, Offsets, SparseRows
from tasks.kernels.compiled import kernel


@kernel
def nearest_rows(
    queries: SparseRows, index: SparseRows, count: int, own: Ints
) -> tuple[Ints, Floats]:
    """Queries × ``count`` training rows and similarities, best first; 0 fills a short list.

    ``index`` is features × training rows. Query ``q`` never finds row ``own[q]``.
    """
    rows = np.zeros((len(own), count), np.int32)
    similarities = np.zeros((len(own), count), np.float32)
    sums, touched = np.zeros(index.width, np.float32), np.empty(index.width + 1, np.uint32)
    for query in range(len(own)):
        filled = np.uint64(0)
        for entry in range(queries.offsets[query], queries.offsets[query + 1]):
            feature, weight = queries.columns[entry], queries.values[entry]
            start, stop = np.uint64(index.offsets[feature]), np.uint64(index.offsets[feature + 1])
            for posting in range(start, stop):
                row = np.uint32(index.columns[posting])
                touched[filled] = row
                gain = weight * index.values[posting]
                filled += np.uint64((sums[row] == 0) & (gain > 0))
                sums[row] += gain
        for row in touched[:filled]:
            similarity, place = sums[row], count - 1
            sums[row] = 0
            if similarity > similarities[query, place] and row != own[query]:
                while place and similarities[query, place - 1] < similarity:
                    similarities[query, place] = similarities[query, place - 1]
                    rows[query, place] = rows[query, place - 1]
                    place -= 1
                similarities[query, place], rows[query, place] = similarity, row
    return rows, similarities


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
