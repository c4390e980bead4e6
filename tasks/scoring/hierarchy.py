"""Ancestors in the descriptor parent graph, and the hierarchical measures' counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tasks.base.arrays import (
    Array,
    Ints,
    Offsets,
    SparseRows,
    distinct,
    gather_runs,
    offsets_of,
    owners,
    positions_in,
)
from tasks.base.counts import Counts


def overlap(assigned: Array, gold: Array, height: int, width: int) -> Counts:
    """Each citation's counts, from two ascending sets of ``row * width + column`` keys."""
    sets = (assigned[positions_in(assigned, gold)[1]], assigned, gold)
    return Counts(*(np.bincount(keys // width, minlength=height) for keys in sets))


@dataclass(frozen=True)
class Ancestry:
    """For each heading a run of links: to itself, and to each ancestor by one shortest path."""

    offsets: Offsets
    ancestors: Ints
    edges: Array
    below: Array
    """The link to the heading just below the ancestor on that path; the own link's is itself."""

    @classmethod
    def of(cls, parents: SparseRows) -> Self:
        width = parents.height
        keys = np.arange(width, dtype=np.int64) * (width + 1)
        edges, below, newest = np.zeros(width, np.int64), keys, keys
        while len(newest):
            runs, entries = gather_runs(parents.offsets, newest % width)
            came_from = newest[owners(runs)]
            reached = came_from // width * width + parents.columns[entries]
            reached, firsts = np.unique(reached, return_index=True)
            fresh = ~positions_in(reached, np.sort(keys))[1]
            newest = reached[fresh]
            keys, below = np.append(keys, newest), np.append(below, came_from[firsts[fresh]])
            edges = np.append(edges, np.full(len(newest), edges[-1] + 1))
        order = np.argsort(keys)
        headings, ancestors = np.divmod(keys[order], width)
        offsets = offsets_of(np.bincount(headings, minlength=width))
        below = np.searchsorted(keys[order], below[order])
        return cls(offsets, ancestors.astype(np.int32), edges[order], below)

    @property
    def width(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def _is_mutual(self) -> Array:
        """MeSH has a few cycles, whose headings are each other's ancestors, as is one its own."""
        headings, ancestors = owners(self.offsets).astype(np.int64), self.ancestors.astype(np.int64)
        keys = headings * self.width + ancestors
        return positions_in(ancestors * self.width + headings, keys)[1]

    def climb(self, keys: Array) -> tuple[Array, Array, Array]:
        """Every link of these ``row * width + column`` keys: whose it is, the link, its key."""
        columns = keys % self.width
        runs, links = gather_runs(self.offsets, columns)
        starts = owners(runs)
        return starts, links, (keys - columns)[starts] + self.ancestors[links]

    def with_ancestors(self, keys: Array) -> Array:
        return distinct(self.climb(keys)[2])

    def most_specific(self, keys: Array) -> Array:
        """Without the headings that are above another of the same citation."""
        _, links, above = self.climb(keys)
        specific: Array = keys[~positions_in(keys, np.sort(above[~self._is_mutual[links]]))[1]]
        return specific

    def paths(self, keys: Array, links: Array) -> Array:
        """The keys along these links, both ends included, in the rows of ``keys``."""
        found, row_starts = [np.zeros(0, np.int64)], keys - keys % self.width
        while len(links):
            found.append(row_starts + self.ancestors[links])
            going_on = self.edges[links] > 0
            row_starts, links = row_starts[going_on], self.below[links[going_on]]
        return np.concatenate(found)
