"""SVMs for whether a citation has a qualifier: on any descriptor, and on one of each category."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Array, Floats, SparseRows, distinct
from tasks.base.headings import Headings
from tasks.record.gold import GoldHeadings
from tasks.record.linear import Linear
from tasks.record.rows import from_keys

FEATURES = 30_000
_GROUPS = ("A", "B", "CF", "D", "E", "G")
"""Categories that take the same qualifiers. The rest make one more group."""
_NAMES = (*_GROUPS, "other", "any")
_ANY = len(_GROUPS) + 1
_LEAST_CITATIONS = 30


def _groups_of(categories: Array) -> Array:
    """From the codes of the categories' letters."""
    groups = np.full(128, len(_GROUPS))
    for group, letters in enumerate(_GROUPS):
        groups[list(letters.encode())] = group
    return groups[categories]


@dataclass(frozen=True)
class QualifierSvms:
    by_group: Sequence[Linear]
    """For each group of categories, and last for all."""

    @classmethod
    def train(
        cls, features: SparseRows, gold: GoldHeadings, categories: Array, qualifiers: Headings
    ) -> Self:
        """``categories`` has one for each of the gold's entries."""
        groups, rows, pairs = _groups_of(categories), gold.assigned.entry_rows, gold.pairs
        keys = rows[pairs.entry_rows].astype(np.int64) * pairs.width + pairs.columns
        made = []
        for group in range(_ANY + 1):
            own = gold.pairs_known & ((groups == group) | (group == _ANY))
            citations, found = distinct(rows[own]), distinct(keys[own[pairs.entry_rows]])
            present = from_keys(found, np.ones(len(found)), features.height, pairs.width)
            common = np.flatnonzero(present.column_counts() >= _LEAST_CITATIONS)
            by_label = present.take(citations).transpose().take(common).transpose()
            made.append(
                Linear.train(features.take(citations), by_label, Headings(qualifiers.take(common)))
            )
        return cls(made)

    def margins(
        self,
        features: SparseRows,
        rows: Array,
        categories: Array,
        columns: Array,
        qualifiers: Headings,
    ) -> tuple[Floats, Floats]:
        """For pairs in these rows and qualifiers' columns: on any descriptor, and in the category.

        A qualifier too rare for an SVM has a margin of -1.
        """
        every = np.full((_ANY + 1, features.height, len(qualifiers)), -1, np.float32)
        for margins, svms in zip(every, self.by_group, strict=True):
            margins[:, qualifiers.lookup(svms.labels.entries)] = svms.margins(features)
        return every[_ANY, rows, columns], every[_groups_of(categories), rows, columns]

    def save(self, folder: Path) -> None:
        for name, svms in zip(_NAMES, self.by_group, strict=True):
            svms.save(folder / name)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls([Linear.load(folder / name) for name in _NAMES])
