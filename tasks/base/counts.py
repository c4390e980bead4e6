"""Hits, extras and misses, by heading or by threshold."""

from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Flags, SparseRows, positions_in


def found_in(entries: SparseRows, others: SparseRows) -> Flags:
    """Whether ``others``, whose rows' columns ascend, has an entry in each entry's place."""
    return positions_in(entries.entry_keys, others.entry_keys)[1]


def ratio(part: Array, whole: Array) -> Array:
    """The quotient, or 0 where there is nothing to divide by."""
    quotient: Array = part / np.where(whole > 0, whole, 1)
    return quotient


class Counts(NamedTuple):
    """Arrays of one shape: right assignments, all assignments and gold headings."""

    hits: Array
    assigned: Array
    gold: Array

    @classmethod
    def by_heading(cls, decisions: SparseRows, gold: SparseRows) -> Self:
        hits = decisions.where(found_in(decisions, gold))
        return cls(hits.column_counts(), decisions.column_counts(), gold.column_counts())

    @classmethod
    def by_threshold(cls, scores: Array, right: Flags, gold: int) -> tuple[Array, Self]:
        """Each distinct score, falling, and the counts when all that reach it are assigned."""
        thresholds, tied = np.unique(scores, return_counts=True)
        hits = right.sum() - np.searchsorted(np.sort(scores[right]), thresholds)
        return thresholds[::-1], cls(hits[::-1], np.cumsum(tied[::-1]), np.full(len(hits), gold))

    @property
    def precision(self) -> Array:
        return ratio(self.hits, self.assigned)

    @property
    def recall(self) -> Array:
        return ratio(self.hits, self.gold)

    @property
    def f(self) -> Array:
        return ratio(2 * self.hits, self.assigned + self.gold)

    @property
    def pooled(self) -> "Counts":
        """Summed over the first axis, which is the headings'."""
        return Counts(*(counts.sum(axis=0, dtype=np.float64) for counts in self))

    @property
    def macro_f(self) -> Array:
        """The mean over the headings in the gold set."""
        return ratio(self.f.sum(axis=0, dtype=np.float64), (self.gold > 0).sum(axis=0))

    def take(self, places: Array) -> "Counts":
        return Counts(*(counts[places] for counts in self))


def best_threshold(probabilities: Array, right: Flags, gold: int) -> float:
    """With true probabilities, F is greatest at a threshold of half its own value.

    That varies far less from sample to sample than the peak of the measured curve does.
    """
    threshold = 0.0
    for _ in range(10):
        assigned = probabilities >= threshold
        threshold = float(right[assigned].sum() / max(assigned.sum() + gold, 1))
    return threshold or 0.5
