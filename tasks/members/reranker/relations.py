"""What a citation's other likely headings say about a candidate."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Array, Floats, SparseRows
from tasks.kernels.compiled import kernel
from tasks.mesh.vocabulary import Vocabulary

_MOST_COOCCURRING, _LEAST_SHARE = 300, 0.02
_SMOOTHING = 3.0
_SLICE = 2000


@kernel
def link_sums(likely: SparseRows, links: SparseRows) -> Array:
    """Four figures for each entry of ``likely``, from products of link weight and probability.

    The rows are the sum and the greatest over links to the entry, then the same over links from
    it, within one citation.
    """
    figures = np.zeros((4, len(likely.columns)), np.float32)
    entry_of = np.full(likely.width, -1, np.int32)
    for row in range(len(likely.offsets) - 1):
        first, last = likely.offsets[row], likely.offsets[row + 1]
        for entry in range(first, last):
            entry_of[likely.columns[entry]] = entry
        for source in range(first, last):
            heading = likely.columns[source]
            # Unsigned indices spare numba's test for negative ones.
            start, stop = np.uint64(links.offsets[heading]), np.uint64(links.offsets[heading + 1])
            for link in range(start, stop):
                target = entry_of[np.uint32(links.columns[link])]
                if target >= first:
                    received = links.values[link] * likely.values[source]
                    figures[0, target] += received
                    figures[1, target] = max(figures[1, target], received)
                    returned = links.values[link] * likely.values[target]
                    figures[2, source] += returned
                    figures[3, source] = max(figures[3, source], returned)
    return figures


@dataclass(frozen=True)
class Relations:
    cooccurrence: SparseRows
    """Headings × the headings most often given with them, and in what share of their citations."""
    ancestors: SparseRows
    """Headings × those above them, weighing half as much with each step."""
    parents: SparseRows

    @classmethod
    def of(cls, vocabulary: Vocabulary, gold: SparseRows) -> Self:
        return cls.in_tree(vocabulary, _cooccurrence(gold))

    @classmethod
    def in_tree(cls, vocabulary: Vocabulary, cooccurrence: SparseRows) -> Self:
        parents = vocabulary.parents.to_scipy()
        ancestors = step = parents
        for _ in range(3):
            step = (step @ parents).sign()
            ancestors = ancestors.maximum(step * ancestors.data.min(initial=1) / 2)
        return cls(cooccurrence, SparseRows.from_scipy(ancestors), vocabulary.parents)

    @cached_property
    def _expected_cooccurrence(self) -> Array:
        """Each heading's sum over its links if every linked heading were as likely as usual."""
        links = self.cooccurrence
        return np.bincount(links.entry_rows, links.values**2, links.height)

    def describe(self, likely: SparseRows) -> dict[str, Floats]:
        """``likely`` holds the candidates with their probabilities so far."""
        given, most_given, gives, _ = link_sums(likely, self.cooccurrence)
        below, most_below, _, most_above = link_sums(likely, self.ancestors)
        rows = likely.entry_rows
        total = np.bincount(rows, likely.values)[rows]
        return {
            "cooccurrence": (given / total).astype(np.float32),
            "best_cooccurrence": most_given,
            "implied": gives,
            "implied_share": (gives / (self._expected_cooccurrence[likely.columns] + 0.1)).astype(
                np.float32
            ),
            "descendants": below,
            "best_descendant": most_below,
            "best_ancestor": most_above,
            "siblings": self._siblings(likely),
        }

    def _siblings(self, likely: SparseRows) -> Floats:
        """The summed probability of the other candidates under the same parents."""
        above = self.parents.take(likely.columns)
        entries = above.entry_rows
        keys = likely.entry_rows[entries].astype(np.int64) * likely.width + above.columns
        families, own = np.unique(keys, return_inverse=True)[1], likely.values[entries]
        others = np.bincount(families, own)[families] - own
        return np.bincount(entries, others, len(likely.columns)).astype(np.float32)

    def save(self, folder: Path) -> None:
        for name in self.__dataclass_fields__:
            getattr(self, name).save(folder / name)

    @classmethod
    def load(cls, folder: Path, headings: int) -> Self:
        return cls(
            *(
                SparseRows.load(folder / name, headings, headings)
                for name in cls.__dataclass_fields__
            )
        )


def _cooccurrence(gold: SparseRows) -> SparseRows:
    citations, by_heading = gold.to_scipy(), gold.transpose()
    counts, parts = np.diff(by_heading.offsets), []
    for start in range(0, gold.width, _SLICE):
        pairs = SparseRows.from_scipy(
            by_heading.slice(start, start + _SLICE).to_scipy() @ citations
        )
        headings = pairs.entry_rows + start
        shares = (pairs.values / (counts[headings] + _SMOOTHING)).astype(np.float32)
        pairs = pairs._replace(values=shares).where(pairs.columns != headings)
        parts.append(
            pairs.where((pairs.ranks() < _MOST_COOCCURRING) & (pairs.values > _LEAST_SHARE))
        )
    return SparseRows.stack(parts).shortened()
