"""Two sets of trees in a row: a small one sifts the candidates, and a large one weighs the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Flags, SparseRows, sigmoid
from tasks.members.reranker.lessons import Lessons, chosen, joined
from tasks.members.reranker.relations import Relations
from tasks.members.reranker.settings import RerankerSettings
from tasks.members.reranker.trees import Evidence, Trees

_SIEVE = 30, 4, 0.2
"""Its trees, their depth and the learning rate."""
_LEAST_CHANCE = 0.02
_LEAST_KEPT = 20


@dataclass(frozen=True)
class Ranker:
    sieve: Trees
    scales: Trees

    @classmethod
    def fit(cls, lessons: Sequence[Lessons], settings: RerankerSettings, seed: int) -> Self:
        right = np.concatenate([part.candidates.values > 0 for part in lessons])
        sieve = Trees.grow(joined([part.evidence for part in lessons]), right, *_SIEVE, seed)
        sifted = [_sift(sieve, part.candidates, part.evidence, part.relations) for part in lessons]
        right = right[np.concatenate([keep for keep, _ in sifted])]
        fuller = joined([part for _, part in sifted])
        del sifted
        shape = settings.trees, settings.depth, settings.learning_rate
        return cls(sieve, Trees.grow(fuller, right, *shape, seed, fuller["first.log_odds"]))

    def rank(self, candidates: SparseRows, evidence: Evidence, relations: Relations) -> SparseRows:
        """The candidates that pass the sieve, with their probabilities."""
        keep, fuller = _sift(self.sieve, candidates, evidence, relations)
        log_odds = fuller["first.log_odds"] + self.scales.log_odds(fuller)
        return candidates.where(keep)._replace(values=sigmoid(log_odds))

    def save(self, folder: Path) -> None:
        self.sieve.save(folder / "sieve")
        self.scales.save(folder / "scales")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Trees.load(folder / "sieve"), Trees.load(folder / "scales"))


def _sift(
    sieve: Trees, candidates: SparseRows, evidence: Evidence, relations: Relations
) -> tuple[Flags, Evidence]:
    """Which candidates pass, and their evidence with what the first guesses add to it."""
    log_odds = sieve.log_odds(evidence)
    guessed = candidates._replace(values=sigmoid(log_odds))
    ranks = guessed.ranks()
    keep = (guessed.values >= _LEAST_CHANCE) | (ranks < _LEAST_KEPT)
    likely = guessed.where(keep)
    rows = likely.entry_rows
    return keep, {
        **chosen(evidence, keep),
        **relations.describe(likely),
        "first.log_odds": log_odds[keep],
        "first.rank": ranks[keep],
        "first.count": np.bincount(rows, likely.values)[rows],
    }
