"""How the columns of one vocabulary become those of another."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from tasks.base.arrays import Array, Ints, SparseRows, offsets_of
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN
from tasks.mesh.vocabulary import Vocabulary

Successors = Mapping[str, str | None]
"""For each withdrawn descriptor, the one that takes its place, if any does."""


def columns_in(new: Headings, old: Headings, successors: Successors) -> Ints:
    """For each old heading, its own new column, else its successor's, else ``UNKNOWN``."""
    return new.lookup([successors.get(ui) or ui for ui in old.entries])


class VocabularyChange:
    """What a member needs in order to move its arrays to a new ``vocabulary``."""

    def __init__(self, old: Headings, vocabulary: Vocabulary, successors: Successors) -> None:
        self.old, self.vocabulary, self.headings = old, vocabulary, vocabulary.headings
        self.successors = successors
        self.columns = columns_in(self.headings, old, successors)

    @cached_property
    def sources(self) -> Ints:
        """For each new heading, its own old column, else a predecessor's, else ``UNKNOWN``."""
        sources = np.full(len(self.headings), UNKNOWN, np.int32)
        moved = np.flatnonzero(self.columns != UNKNOWN)
        sources[self.columns[moved]] = moved
        own = self.old.lookup(self.headings.entries)
        return np.where(own == UNKNOWN, sources, own)

    def values(self, old: Array, default: float) -> Array:
        """From a value for each old heading. One that is wholly new gets the ``default``."""
        moved: Array = np.append(old, np.array(default, old.dtype))[self.sources]
        return moved

    def sums(self, old: Array) -> Array:
        """From counts or shares, of which a successor gets its predecessors' too."""
        kept = self.columns != UNKNOWN
        return np.bincount(self.columns[kept], old[kept], len(self.headings)).astype(old.dtype)

    def covered(self, old: Ints) -> Ints:
        """A member that covered every heading still does."""
        if len(old) == len(self.old):
            return np.arange(len(self.headings), dtype=np.int32)
        return np.setdiff1d(self.columns[old], [UNKNOWN]).astype(np.int32)

    def by_column(self, old: SparseRows) -> tuple[SparseRows, Array]:
        """Anything × headings, with the old place of each of its entries."""
        columns = self.columns[old.columns]
        entries = np.flatnonzero(np.append(self.sources, UNKNOWN)[columns] == old.columns)
        rows = old.entry_rows[entries]
        entries = entries[np.lexsort((columns[entries], rows))]
        offsets = offsets_of(np.bincount(rows, minlength=old.height))
        return SparseRows(
            offsets, columns[entries], old.values[entries], len(self.headings)
        ), entries

    def by_row(self, old: SparseRows) -> SparseRows:
        """Headings × anything."""
        padded = old._replace(offsets=np.append(old.offsets, old.offsets[-1]))
        return padded.take(np.where(self.sources == UNKNOWN, old.height, self.sources))
