"""Two sets of trees in a row: a small one shortlists candidates, and a large one scores those."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Flags, SparseRows, sigmoid
from tasks.members.reranker.examples import Examples, join_evidence, select_entries
from tasks.members.reranker.relations import Relations
from tasks.members.reranker.settings import RerankerSettings
from tasks.members.reranker.trees import Evidence, Trees

_FIRST = 30, 4, 0.2
"""Its trees, their depth and the learning rate."""
_LEAST_PROBABILITY = 0.02
_LEAST_KEPT = 20


@dataclass(frozen=True)
class Ranker:
    first: Trees
    second: Trees

    @classmethod
    def fit(
        cls, first: Trees, examples: Sequence[Examples], settings: RerankerSettings, seed: int
    ) -> Self:
        """The second trees, on what those from ``grow_first`` shortlist."""
        shortlists = [
            _shortlist(first, part.candidates, part.evidence, part.relations) for part in examples
        ]
        right = _right(examples)[np.concatenate([keep for keep, _ in shortlists])]
        extended = join_evidence([part for _, part in shortlists])
        del shortlists
        shape = settings.trees, settings.depth, settings.learning_rate
        return cls(first, Trees.grow(extended, right, *shape, seed, extended["first.log_odds"]))

    def rank(self, candidates: SparseRows, evidence: Evidence, relations: Relations) -> SparseRows:
        """The candidates on the shortlist, with their probabilities."""
        keep, extended = _shortlist(self.first, candidates, evidence, relations)
        log_odds = extended["first.log_odds"] + self.second.log_odds(extended)
        return candidates.where(keep)._replace(values=sigmoid(log_odds))

    def save(self, folder: Path) -> None:
        self.first.save(folder / "first")
        self.second.save(folder / "second")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Trees.load(folder / "first"), Trees.load(folder / "second"))


def grow_first(examples: Sequence[Examples], seed: int) -> Trees:
    evidence = join_evidence([part.evidence for part in examples])
    return Trees.grow(evidence, _right(examples), *_FIRST, seed)


def _right(examples: Sequence[Examples]) -> Flags:
    return np.concatenate([part.candidates.values > 0 for part in examples])


def _shortlist(
    first: Trees, candidates: SparseRows, evidence: Evidence, relations: Relations
) -> tuple[Flags, Evidence]:
    """Which candidates are shortlisted, and their evidence with the first trees' estimates."""
    log_odds = first.log_odds(evidence)
    estimated = candidates._replace(values=sigmoid(log_odds))
    ranks = estimated.ranks()
    keep = (estimated.values >= _LEAST_PROBABILITY) | (ranks < _LEAST_KEPT)
    likely = estimated.where(keep)
    rows = likely.entry_rows
    return keep, {
        **select_entries(evidence, keep),
        **relations.describe(likely),
        "first.log_odds": log_odds[keep],
        "first.rank": ranks[keep],
        "first.count": np.bincount(rows, likely.values)[rows],
    }
