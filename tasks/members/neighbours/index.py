"""An inverted index that finds the citations most similar to another."""

import numpy as np

from tasks.base.arrays import Ints, SparseRows, offsets_of
from tasks.members.neighbours import search


def index_citations(features: SparseRows, postings: int) -> SparseRows:
    """Features × citations, with each feature in only the citations where it weighs most."""
    index = features.transpose()
    keep = np.ones(len(index.values), bool)
    for feature in np.flatnonzero(np.diff(index.offsets) > postings).tolist():
        lightest = np.argsort(index.row(feature)[1], kind="stable")[:-postings]
        keep[index.offsets[feature] + lightest] = False
    return index.where(keep).shortened()


def nearest(
    index: SparseRows, features: SparseRows, count: int, own: Ints | None = None
) -> SparseRows:
    """Citations × indexed citations, by cosine, best first. None finds its ``own`` row."""
    skipped = np.full(features.height, -1, np.int32) if own is None else own
    rows, similarities = search.nearest_rows(features, index, count, skipped)
    found = similarities > 0
    return SparseRows(offsets_of(found.sum(1)), rows[found], similarities[found], index.width)
