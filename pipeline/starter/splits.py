"""Holds out the citations of a topical corpus that are most like those from any other field."""

import numpy as np
import pyarrow.compute as pc

from tasks.base.arrays import Array, SparseRows
from tasks.members.neighbours.index import index_citations, nearest
from tasks.runtime.progress import track
from tasks.text.dataset import BATCH_SIZE, Dataset

_FIRST_YEAR = 1995
_NEIGHBOURS, _POSTINGS = 10, 1000
_HELD_OUT_SHARE, _MOST = 0.2, 8000
_TEST_EVERY = 4


def _closeness(index: SparseRows, features: SparseRows, own: Array) -> Array:
    """Each citation's mean cosine with the indexed ones that are nearest, its ``own`` row aside."""
    found = nearest(index, features, _NEIGHBOURS, own)
    return np.bincount(found.entry_rows, found.values, features.height) / _NEIGHBOURS


def far_citations(data: Dataset) -> dict[str, list[str]]:
    """Validation and test ids: drawn from the training split, mostly where it is thinnest.

    Only citations that people indexed, in this era's style, are taken.
    """
    citations, features = data.citations("train", "id", "year", "indexing"), data.features("train")
    recent = pc.greater_equal(citations["year"].fill_null(0), _FIRST_YEAR)
    eligible = pc.and_(recent, pc.equal(citations["indexing"], "manual")).to_numpy()
    rows = np.flatnonzero(eligible & data.tokens("train").has_abstract).astype(np.int32)
    index = index_citations(features, _POSTINGS)
    parts = np.array_split(rows, 1 + len(rows) // BATCH_SIZE)
    near = np.concatenate([_closeness(index, features.take(own), own) for own in track(parts)])
    # Their closeness then spreads roughly as that of a day's additions to PubMed does.
    weights = np.linspace(1, 0, len(rows), endpoint=False) ** 2
    count = min(int(_HELD_OUT_SHARE * len(rows)), _MOST)
    farthest_first = rows[np.argsort(near, kind="stable")]
    drawn = np.random.default_rng(0).choice(farthest_first, count, False, weights / weights.sum())
    ids = citations["id"].take(drawn).to_pylist()
    test = ids[::_TEST_EVERY]
    del ids[::_TEST_EVERY]
    return {"validation": ids, "test": test}
