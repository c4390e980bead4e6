"""An inverted index that finds the citations most similar to another."""

import numpy as np

from tasks.base.arrays import Ints, SparseRows
from tasks.kernels.ranking import best_scores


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
    no_biases = np.zeros(index.width, np.float32)
    found = best_scores(features, index, no_biases, count + (own is not None), np.inf)
    keep = found.values > 0
    found = found.where(keep if own is None else keep & (found.columns != own[found.entry_rows]))
    places = found.offsets[found.entry_rows] + (ranks := found.ranks())
    order = np.empty_like(places)
    order[places] = np.arange(len(places))
    ranked = found._replace(columns=found.columns[order], values=found.values[order])
    return ranked.where(ranks[order] < count)
