"""Finds the citations most like a heading's positives, far more cheaply than scoring them all.

They are the likeliest support vectors, so the working set starts from them. Only rare features
are compared, through an inverted index. The guess affects the solver's speed, not its optimum.
"""

import numpy as np

from tasks.base.arrays import Array, Floats, SparseRows, counts_of, offsets_of
from tasks.kernels.compiled import kernel
from tasks.kernels.intrinsics import prefetch
from tasks.members.linear.examples import Examples, add_row

_MOST_CITATIONS = 60
_PREFETCH_DISTANCE = 8


def rare_feature_index(examples: Examples, width: int) -> SparseRows:
    """Features × citations, with empty rows for the common features."""
    counts = counts_of(examples.columns.view(np.int32), width)
    counts[counts > _MOST_CITATIONS] = 0
    offsets = offsets_of(counts)
    rows, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    _fill(examples, counts.astype(np.uint8), offsets, rows, values)
    return SparseRows(offsets, rows, values, len(examples.starts))


@kernel
def _fill(examples: Examples, room: Array, offsets: Array, rows: Array, moved: Floats) -> None:
    starts, stops, columns, values, _ = examples
    for row in range(len(starts)):
        for entry in range(starts[row], stops[row]):
            feature = columns[entry]
            if room[feature]:
                room[feature] -= 1
                place = offsets[feature] + room[feature]
                rows[place], moved[place] = row, values[entry]


@kernel
def add_similarities(
    examples: Examples, index: SparseRows, rows: Array, alphas: Floats, scores: Floats
) -> None:
    """Add to each citation's score its similarity to each of ``rows``, times that one's alpha."""
    starts, stops, columns, values, _ = examples
    offsets, citations = index.offsets.view(np.uint64), index.columns.view(np.uint32)
    theirs = index.values
    for row in rows:
        first, last = starts[row], stops[row] - np.uint64(1)
        for entry in range(first, stops[row] if alphas[row] > 0 else first):
            later = offsets[columns[min(entry + np.uint64(_PREFETCH_DISTANCE), last)]]
            prefetch(citations, later)
            prefetch(theirs, later)
            start, stop = offsets[columns[entry]], offsets[columns[entry] + 1]
            add_row(citations, theirs, start, stop, alphas[row] * values[entry], scores)
