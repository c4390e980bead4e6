"""Kernels that score citations against feature-major weights."""

import numpy as np

from tasks.base.arrays import Floats, Ints, Offsets, SparseRows
from tasks.kernels.best import append_best
from tasks.kernels.compiled import kernel


@kernel
def score_citation(
    features: SparseRows, row: int, weights: SparseRows, biases: Floats, scores: Floats
) -> None:
    """Fill ``scores``, one for each column of ``weights`` (features × headings)."""
    offsets, places, values, _ = weights
    for place in range(len(biases)):
        scores[place] = biases[place]
    for entry in range(features.offsets[row], features.offsets[row + 1]):
        feature, value = features.columns[entry], features.values[entry]
        for at in range(np.uint64(offsets[feature]), np.uint64(offsets[feature + 1])):
            scores[np.uint32(places[at])] += value * values[at]


@kernel
def best_scores(
    features: SparseRows,
    weights: SparseRows,
    biases: Floats,
    count: int,
    offsets: Offsets,
    places: Ints,
    values: Floats,
) -> None:
    """Each citation's ``count`` best scores and all positive ones; ties go to the lower column.

    ``offsets`` is always filled. Entries past the end of ``places`` and ``values`` are not stored.
    """
    scores, heap = np.empty(len(biases), np.float32), np.empty(count, np.float32)
    offsets[0] = 0
    for row in range(len(offsets) - 1):
        score_citation(features, row, weights, biases, scores)
        offsets[row + 1] = append_best(scores, heap, 0.0, places, values, offsets[row])
