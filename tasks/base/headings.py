"""A label set: the columns of a citations × labels matrix."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import Ints, SparseRows, distinct, offsets_of
from tasks.base.errors import ModelError
from tasks.base.lexicon import UNKNOWN, Lexicon


class Headings(Lexicon):
    """Ids in ascending order: of descriptors, qualifiers, substances or a user's own subjects.

    A column is a place in this list, so whatever stores columns stores the list with them.
    """

    def __init__(self, ids: Iterable[str]) -> None:
        super().__init__(sorted(dict.fromkeys(ids)))

    def union(self, ids: Iterable[str]) -> "Headings":
        return Headings([*self.entries, *ids])

    @cached_property
    def _ids(self) -> pa.Array:
        return pa.array(self.entries, pa.string())

    def columns_of(self, ids: pa.Array | pa.ChunkedArray) -> Ints:
        """As ``lookup``, for an Arrow column."""
        found = pc.index_in(ids, self._ids)
        return np.array(found.fill_null(UNKNOWN), np.int32)

    def matrix(self, mesh: pa.Array | pa.ChunkedArray) -> SparseRows:
        """Citations × headings ones, from a column of id lists. Unknown ids are left out."""
        columns = self.columns_of(pc.list_flatten(mesh))
        rows = np.asarray(pc.list_parent_indices(mesh), np.int64)
        keys = distinct((rows * len(self) + columns)[columns != UNKNOWN])
        rows, unique = np.divmod(keys, len(self))
        offsets = offsets_of(np.bincount(rows, minlength=len(mesh)))
        return SparseRows(offsets, unique.astype(np.int32), np.ones(len(rows), "f4"), len(self))

    def save_columns(self, path: Path, columns: Ints) -> None:
        Lexicon(self.take(columns)).save(path)

    def load_columns(self, path: Path) -> Ints:
        columns = self.lookup(Lexicon.load(path).entries)
        if (columns == UNKNOWN).any():
            raise ModelError(f"{path} names headings that the vocabulary lacks; train it again.")
        return columns
