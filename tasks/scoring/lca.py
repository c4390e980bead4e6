"""The enlarged sets of LCA-F (Kosmopoulos et al. 2015), for many citations at once.

It follows BioASQ's scorer, HEMKit, where that differs from the paper. Of equally short paths it
takes the one through the lowest ids. Keys are those of ``Hierarchy``.
"""

from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Array, Flags, distinct, gather_runs, owners, positions_in
from tasks.scoring.hierarchy import PADDING, Hierarchy


class _Links(NamedTuple):
    """Each row is the start of a path, from a heading up to one of its ancestors."""

    heading: Array
    ancestor: Array
    path: Array
    edges: Array
    side: Array
    """0 for an assigned heading and 1 for a gold one."""

    def take(self, rows: Array) -> "_Links":
        return _Links(*(column[rows] for column in self))


def lca_sets(hierarchy: Hierarchy, assigned: Array, gold: Array) -> tuple[Array, Array]:
    """Both sets of keys, enlarged along the paths to their lowest common ancestors."""
    sets = [hierarchy.most_specific(keys) for keys in (assigned, gold)]
    matched = sets[0][positions_in(sets[0], sets[1])[1]]
    sides = [_all_links(hierarchy, keys, side) for side, keys in enumerate(sets)]
    parts = [*_nearest(sides[0], sides[1], matched), *_nearest(sides[1], sides[0], matched)]
    links = _Links(*map(np.concatenate, zip(*parts, strict=True)))
    links = links.take(np.lexsort((links.path, links.edges, links.ancestor)))
    links = _followed(links.take(_needed(links, hierarchy.width)), matched)

    nodes = hierarchy.paths.nodes[links.path]
    keys = (links.heading - nodes[:, 0])[:, None] + nodes
    on_path = np.arange(nodes.shape[1]) <= links.edges[:, None]
    first, second = (
        distinct(np.append(own, keys[on_path & (links.side == side)[:, None]]))
        for side, own in enumerate(sets)
    )
    return first, second


def _all_links(hierarchy: Hierarchy, keys: Array, side: int) -> _Links:
    """A link for every step of every path from these headings, path by path."""
    runs, paths = gather_runs(hierarchy.paths.offsets, keys % hierarchy.width)
    nodes = hierarchy.paths.nodes[paths]
    rows, edges = np.nonzero(nodes != PADDING)
    headings = keys[owners(runs)[rows]]
    ancestors = headings - nodes[rows, 0] + nodes[rows, edges]
    return _Links(headings, ancestors, paths[rows], edges, np.full(len(rows), side, np.int8))


def _nearest(own: _Links, other: _Links, matched: Array) -> tuple[_Links, _Links]:
    """Both halves of the shortest routes from each unmatched heading to the other side."""
    reached, numbers = np.unique(other.ancestor, return_inverse=True)
    descent = _least(numbers, other.edges)
    places, common = positions_in(own.ancestor, reached)
    rows = np.flatnonzero(common & ~positions_in(own.heading, matched)[1])
    # A path stops at the first ancestor that the other side reaches too.
    rows = rows[_starts(rows - own.edges[rows])]
    lengths = own.edges[rows] + descent[places[rows]]
    headings = np.cumsum(_starts(own.heading[rows])) - 1
    rows = rows[lengths == _least(headings, lengths)[headings]]
    used = np.zeros(len(reached), bool)
    used[places[rows]] = True
    return own.take(rows), other.take(used[numbers] & (other.edges == descent[numbers]))


def _needed(links: _Links, width: int) -> Flags:
    """The links that are left once each ancestor is dropped whose headings all have another.

    As in HEMKit, the ancestor that joins the most headings is tried first.
    """
    keys, ancestor_of_link = np.unique(links.ancestor, return_inverse=True)
    heading_of_link = np.unique(links.heading, return_inverse=True)[1]
    ancestors, headings = np.divmod(distinct(ancestor_of_link << 32 | heading_of_link), 1 << 32)
    citations = keys // width
    order = np.lexsort((-keys, -np.bincount(ancestors), citations))
    turns = np.empty(len(keys), np.int64)
    turns[order] = np.arange(len(keys)) - np.searchsorted(citations, citations)
    choices, kept, turns = np.bincount(headings), np.zeros(len(keys), bool), turns[ancestors]
    for turn in range(turns.max(initial=-1) + 1):
        pairs = np.flatnonzero(turns == turn)
        kept[ancestors[pairs[choices[headings[pairs]] == 1]]] = True
        choices[headings[pairs[~kept[ancestors[pairs]]]]] -= 1
    needed: Flags = kept[ancestor_of_link]
    return needed


def _followed(links: _Links, matched: Array) -> _Links:
    """The links that enlarge the sets, from links in order of ancestor and then length.

    Each unmatched heading follows its first. An ancestor that only one side then reaches is
    joined to the other side by its shortest link.
    """
    firsts = np.unique(links.heading, return_index=True)[1]
    firsts = firsts[~positions_in(links.heading[firsts], matched)[1]]
    ends = links.ancestor * 2 + links.side
    reached = distinct(ends[firsts])
    lacking = reached[~positions_in(reached ^ 1, reached)[1]] ^ 1
    known, shortest = np.unique(ends, return_index=True)
    return links.take(np.append(firsts, shortest[np.searchsorted(known, lacking)]))


def _least(groups: Array, values: Array) -> Array:
    """The least value of each group, which are numbered from 0."""
    least = np.full(groups.max(initial=-1) + 1, values.max(initial=0))
    np.minimum.at(least, groups, values)
    return least


def _starts(groups: Array) -> Flags:
    """The first of each run of equal, non-negative numbers."""
    starts: Flags = np.diff(groups, prepend=-1) != 0
    return starts
