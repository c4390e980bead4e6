"""The hierarchy as BioASQ's scorer, HEMKit, sees it, and the paths that lead up from a heading.

Above the top descriptors stands a node for each category (a tree number's first character), then a
root, then a top node, which is also the parent of each heading that has no tree number.
A key is ``row * width + node``: one node in the set of one citation.
"""

from typing import NamedTuple

import numpy as np

from tasks.base.arrays import (
    Array,
    Offsets,
    SparseRows,
    distinct,
    gather_runs,
    offsets_of,
    owners,
    positions_in,
)
from tasks.base.counts import Counts
from tasks.mesh.vocabulary import Vocabulary

DUMMY, _TOP, _FIRST_HEADING = 0, 1, 2
"""``DUMMY`` ends every path, so that any two headings have a common ancestor."""
PADDING = -1


class Paths(NamedTuple):
    """For each node, a run of the upward paths from it, in ascending order of their nodes."""

    offsets: Offsets
    nodes: Array
    """Paths × steps, from the node itself to ``DUMMY``, then ``PADDING``."""


def overlap(assigned: Array, gold: Array, height: int, width: int) -> Counts:
    """Each citation's counts, from two ascending sets of ``row * width + column`` keys."""
    sets = (assigned[positions_in(assigned, gold)[1]], assigned, gold)
    return Counts(*(np.bincount(keys // width, minlength=height) for keys in sets))


class Hierarchy:
    """Paths climb at most ``edges`` edges. Ancestors are one edge further, as in HEMKit."""

    def __init__(self, vocabulary: Vocabulary, edges: int) -> None:
        parents = _parents(vocabulary)
        self.width = len(parents)
        self.paths = _paths(parents, edges)
        nodes = _paths(parents, edges + 1).nodes.astype(np.int64)
        pairs = distinct((nodes[:, :1] * self.width + nodes)[nodes > DUMMY])
        lower, self._ancestors = np.divmod(pairs, self.width)
        self._offsets = offsets_of(np.bincount(lower, minlength=self.width))
        # True of a node and itself, and of the few MeSH headings that are each other's ancestors.
        self._is_mutual = positions_in(self._ancestors * self.width + lower, pairs)[1]

    def keys_of(self, headings: SparseRows) -> Array:
        """The keys of a citations × headings matrix's entries, ascending."""
        return headings.entry_rows.astype(np.int64) * self.width + headings.columns + _FIRST_HEADING

    def with_ancestors(self, keys: Array) -> Array:
        return distinct(self._ancestors_of(keys)[0])

    def most_specific(self, keys: Array) -> Array:
        """Without the headings that are above another of the same citation."""
        above, pairs = self._ancestors_of(keys)
        specific: Array = keys[~positions_in(keys, np.sort(above[~self._is_mutual[pairs]]))[1]]
        return specific

    def _ancestors_of(self, keys: Array) -> tuple[Array, Array]:
        """The keys of these nodes and their ancestors, and their positions in ``_ancestors``."""
        nodes = keys % self.width
        runs, pairs = gather_runs(self._offsets, nodes)
        return (keys - nodes)[owners(runs)] + self._ancestors[pairs], pairs


def _parents(vocabulary: Vocabulary) -> list[list[int]]:
    """Each node's parents, ascending. The categories and the root follow the headings."""
    letters = sorted({tree[:1] for tree in vocabulary.tree_columns})
    categories = {letter: column for column, letter in enumerate(letters, len(vocabulary))}
    columns, root = vocabulary.tree_columns, _FIRST_HEADING + len(vocabulary) + len(letters)
    headings = []
    for own, trees in enumerate(vocabulary.trees):
        above = {columns.get(tree.rpartition(".")[0], categories[tree[:1]]) for tree in trees}
        headings.append(sorted(_FIRST_HEADING + column for column in above - {own}) or [_TOP])
    return [[], [DUMMY], *headings, *[[root]] * len(letters), [_TOP]]


def _paths(parents: list[list[int]], edges: int) -> Paths:
    """A path ends after ``edges`` edges, at the top node, or before it would repeat a node."""
    offsets = offsets_of([len(own) for own in parents])
    above = np.array([parent for own in parents for parent in own], np.int32)
    growing, ended = np.arange(_TOP, len(parents), dtype=np.int32)[:, None], []
    while len(growing):
        runs, places = gather_runs(offsets, growing[:, -1])
        growing, steps = growing[owners(runs)], above[places]
        steps[(growing == steps[:, None]).any(axis=1) | (growing.shape[1] > edges)] = DUMMY
        growing = np.column_stack([growing, steps])
        ended.append(growing[steps == DUMMY])
        growing = growing[steps != DUMMY]
    padding = [((0, 0), (0, growing.shape[1] - part.shape[1])) for part in ended]
    nodes = np.concatenate(
        [np.pad(*pair, constant_values=PADDING) for pair in zip(ended, padding, strict=True)]
    )
    nodes = nodes[np.lexsort(nodes.T[::-1])]
    nodes = nodes[np.append(True, (nodes[1:] != nodes[:-1]).any(axis=1))]
    return Paths(offsets_of(np.bincount(nodes[:, 0], minlength=len(parents))), nodes)
