"""How often training gave each descriptor, and its branches, a star and each qualifier."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import Array, Flags, Floats, Ints, SparseRows, distinct, require
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN
from tasks.io.arrays import load_array, save_arrays
from tasks.mesh.vocabulary import Vocabulary
from tasks.record.gold import GoldHeadings
from tasks.record.rows import load_nonzero, save_nonzero

_LEVELS = (1, 3, 7)
"""The lengths of a category, a branch and a sub-branch: C, C08 and C08.127."""
_BRANCH = 3
_PRIOR_USES = 6.0
_PRIOR_DESCRIPTORS = 2.0
_LEAST_SHOWN = 0.01
_LABELS = "descriptors", "qualifiers", "branches"
# The last columns of a table of counts, after one for each qualifier.
_MAJOR, _PAIRS_KNOWN, _MAJOR_KNOWN = -3, -2, -1


@lru_cache(maxsize=2 * len(_LEVELS))
def _branches(vocabulary: Vocabulary, length: int) -> tuple[Headings, SparseRows]:
    """The starts of this length among the tree numbers, and the descriptors × those starts."""
    trees = vocabulary.table["trees"].combine_chunks()
    starts = pc.utf8_slice_codeunits(trees.values, 0, length)
    labels = Headings(one for one in starts.unique().to_pylist() if len(one) == length)
    return labels, labels.matrix(pa.ListArray.from_arrays(trees.offsets, starts))


@lru_cache(maxsize=2)
def _categories(vocabulary: Vocabulary) -> tuple[Array, Flags]:
    """For each descriptor: the code of its first category's letter, or 0; and whether it has D."""
    labels, matrix = _branches(vocabulary, 1)
    letters = [ord(one) if one in ascii_uppercase else 0 for one in labels.entries]
    codes = np.array(letters, np.int64)[matrix.columns]
    first, rows = np.full(matrix.height, 255), matrix.entry_rows
    np.minimum.at(first, rows[codes > 0], codes[codes > 0])
    return first % 255, np.bincount(rows, codes == ord("D"), matrix.height) > 0


def first_categories(vocabulary: Vocabulary, columns: Array) -> Array:
    """The code of the first letter among each descriptor's tree numbers, or 0 if it has none."""
    return np.asarray(_categories(vocabulary)[0][columns])


def in_category_d(vocabulary: Vocabulary, columns: Array) -> Flags:
    """Whether each descriptor is among Chemicals and Drugs."""
    return np.asarray(_categories(vocabulary)[1][columns])


def _branch_matrix(
    vocabulary: Vocabulary, columns: Array, length: int, branches: Headings
) -> SparseRows:
    """These descriptors × ``branches``, for the branches of one length."""
    labels, matrix = _branches(vocabulary, length)
    own = matrix.take(columns)
    found = branches.lookup(labels.take(own.columns.tolist()))
    return own._replace(columns=found, width=len(branches)).where(found != UNKNOWN)


class Rates(NamedTuple):
    """Some descriptors × the qualifiers and then the star."""

    counts: Floats
    uses: Floats
    prior: Floats
    """The share among the other descriptors of its branches."""
    in_branch: Array
    """Whether any of those had it."""
    branches: list[SparseRows]
    """For each level, the descriptors × ``Usage.branches``."""

    def shares(self, cells: Any = ..., own: Array | None = None) -> Floats:
        """Smoothed. Training citations give their ``own`` answers, which are left out."""
        counts, uses = self.counts[cells], self.uses[cells]
        if own is not None:
            counts, uses = counts - own, uses - 1
        shares: Floats = (counts + _PRIOR_USES * self.prior[cells]) / (uses + _PRIOR_USES)
        return shares


@dataclass(frozen=True)
class Usage:
    descriptors: Headings
    qualifiers: Headings
    branches: Headings
    counts: Ints
    """``descriptors``, and then a row of zeros, × the qualifiers and the three further counts."""
    branch_counts: Floats
    """As ``counts``, with each descriptor weighing about one, so that no common one prevails."""
    totals: Floats
    """One row: the same for all descriptors."""

    @classmethod
    def count(cls, gold: GoldHeadings, vocabulary: Vocabulary, qualifiers: Headings) -> Self:
        columns, rows = np.unique(gold.assigned.columns, return_inverse=True)
        counts = np.zeros((len(columns) + 1, len(qualifiers) + 3), np.int32)
        np.add.at(counts, (rows[gold.pairs.entry_rows], gold.pairs.columns), 1)
        for place, flags in enumerate((gold.major, gold.pairs_known, gold.major_known), _MAJOR):
            counts[:, place] = np.bincount(rows[flags], minlength=len(counts))
        every = (_branches(vocabulary, length) for length in _LEVELS)
        branches = Headings(
            one
            for labels, rows in every
            for one in labels.take(distinct(rows.take(columns).columns))
        )
        levels = (_branch_matrix(vocabulary, columns, length, branches) for length in _LEVELS)
        damped = _damped(counts[:-1]).astype(np.float64)
        summed = sum(level.to_scipy().T @ damped for level in levels)
        descriptors = Headings(vocabulary.headings.take(columns))
        return cls(
            descriptors,
            qualifiers,
            branches,
            counts,
            np.array(summed, np.float32),
            damped.sum(axis=0, keepdims=True).astype(np.float32),
        )

    def rates(self, vocabulary: Vocabulary, columns: Ints) -> Rates:
        """For these columns of any vocabulary."""
        counts = self.counts[self.descriptors.lookup(vocabulary.headings.take(columns))]
        own, branches = _damped(counts), []
        everywhere = self.totals
        prior = everywhere[:, :_PAIRS_KNOWN] / (_uses(everywhere) + 1)
        for length in _LEVELS:
            branches.append(_branch_matrix(vocabulary, columns, length, self.branches))
            sizes, others = np.diff(branches[-1].offsets), np.zeros_like(own)
            for place in range(sizes.max(initial=0)):
                rows = np.flatnonzero(sizes > place)
                which = branches[-1].columns[branches[-1].offsets[rows] + place]
                others[rows] += np.maximum(self.branch_counts[which] - own[rows], 0)
            prior = others[:, :_PAIRS_KNOWN] + _PRIOR_DESCRIPTORS * prior
            prior /= _uses(others) + _PRIOR_DESCRIPTORS
            if length == _BRANCH:
                in_branch = others[:, :_PAIRS_KNOWN] > _LEAST_SHOWN
        shown = counts.astype(np.float32)
        return Rates(shown[:, :_PAIRS_KNOWN], _uses(shown), prior, in_branch, branches)

    def save(self, folder: Path) -> None:
        save_nonzero(folder, self.counts)
        save_arrays(folder, branch_counts=self.branch_counts, totals=self.totals)
        for name in _LABELS:
            getattr(self, name).save(folder / f"{name}.txt")

    @classmethod
    def load(cls, folder: Path) -> Self:
        descriptors, qualifiers, branches = (Headings.load(folder / f"{n}.txt") for n in _LABELS)
        sums = load_array(folder, "branch_counts"), load_array(folder, "totals")
        made = cls(descriptors, qualifiers, branches, load_nonzero(folder), *sums)
        heights, width = (len(descriptors) + 1, len(branches), 1), len(qualifiers) + 3
        shapes = [counts.shape for counts in (made.counts, *sums)]
        require(shapes == [(height, width) for height in heights], "its counts disagree")
        return made


def _damped(counts: Array) -> Floats:
    uses = counts[:, _PAIRS_KNOWN:].max(axis=1, keepdims=True)
    damped: Floats = counts.astype(np.float32) / (uses + _PRIOR_USES).astype(np.float32)
    return damped


def _uses(counts: Floats) -> Floats:
    """For each qualifier and the star, the uses of which the source could tell."""
    return np.repeat(counts[:, _PAIRS_KNOWN:], [counts.shape[1] + _MAJOR, 1], axis=1)
