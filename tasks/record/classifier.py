"""What the validation split teaches: probabilities, and the thresholds at which to assign."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Flags, Floats, SparseRows, sigmoid
from tasks.base.batch import Batch
from tasks.base.counts import best_threshold, found_in
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.reranker.trees import Trees

_BEST_RANKS = 30
_KNOTS = 60
_LEAST_IN_KNOT = 25
_MOST_ROWS = 400_000
_NEWEST = 9999


def years_of(batch: Batch) -> Array:
    """A citation without a year is taken to be new."""
    return np.asarray(batch.citations["year"].cast("int32").fill_null(_NEWEST))


class Descriptors(NamedTuple):
    """A system's descriptors, in a form that is the same for every system."""

    candidates: SparseRows
    """Citations × descriptors: the probability of each that the system scored."""
    assigned: SparseRows
    """The same for those whose record is wanted; 0 for a given one that it did not score."""
    probabilities: Floats
    """The probability that each of those is right, which is 1 for a given one."""


@dataclass(frozen=True)
class Calibration:
    """A rising line from any system's scores to probabilities."""

    scores: Sequence[float]
    probabilities: Sequence[float]

    @classmethod
    def fit(cls, predictions: Predictions, gold: SparseRows) -> Self:
        from scipy.optimize import isotonic_regression

        best = predictions.scores.where((predictions.ranks() < _BEST_RANKS) | predictions.assigned)
        if not len(best.values):
            return cls([0.0], [0.0])
        count = np.clip(len(best.values) // _LEAST_IN_KNOT, 1, _KNOTS)
        bounds = np.quantile(best.values, np.arange(count) / count)
        groups = np.unique(np.searchsorted(bounds, best.values, "right"), return_inverse=True)[1]
        sizes = np.bincount(groups)
        shares = (np.bincount(groups, found_in(best, gold)) + 0.5) / (sizes + 1)
        probabilities = isotonic_regression(shares, weights=sizes).x
        return cls((np.bincount(groups, best.values) / sizes).tolist(), probabilities.tolist())

    def probabilities_of(self, scores: Floats) -> Floats:
        return np.interp(scores, self.scores, self.probabilities).astype(np.float32)

    def apply(self, predictions: Predictions, given: SparseRows | None = None) -> Descriptors:
        """``given`` descriptors are known to be right, and replace the assigned ones."""
        candidates = predictions.scores._replace(
            values=self.probabilities_of(predictions.scores.values)
        )
        if given is None:
            assigned = candidates.where(predictions.assigned)
            return Descriptors(candidates, assigned, assigned.values)
        assigned = given._replace(values=candidates.values_at(given.entry_keys))
        return Descriptors(candidates, assigned, np.ones_like(assigned.values))


class Examples(NamedTuple):
    """Candidates of one kind. The evidence holds ``start``, a first guess at their log-odds."""

    evidence: Mapping[str, Array]
    right: Flags
    gold: int
    """The right answers, among the candidates or not."""

    def where(self, keep: Flags | slice) -> "Examples":
        evidence = {name: values[keep] for name, values in self.evidence.items()}
        return Examples(evidence, self.right[keep], self.gold)

    @classmethod
    def join(cls, parts: Sequence["Examples"]) -> Self:
        evidence = {
            name: np.concatenate([part.evidence[name] for part in parts], dtype=np.float32)
            for name in parts[0].evidence
        }
        right = np.concatenate([part.right for part in parts])
        return cls(evidence, right, sum(part.gold for part in parts))


@dataclass(frozen=True)
class Classifier:
    """Trees that correct a first guess, and a threshold for each kind of candidate."""

    trees: Trees
    thresholds: Sequence[float]

    @classmethod
    def fit(cls, kinds: Sequence[Examples], trees: int, depth: int, seed: int) -> Self:
        every = Examples.join(kinds)
        every = every.where(slice(None, None, 1 + len(every.right) // _MOST_ROWS))
        # LightGBM refuses examples in which no figure can divide them.
        if len(every.right) < 100 or every.right.all() or not every.right.any():
            every = every.where(slice(0))
        grown = Trees.grow(
            every.evidence, every.right, trees, depth, 0.1, seed, every.evidence["start"]
        )
        probabilities = cls(grown, ()).probabilities
        return cls(
            grown, [best_threshold(probabilities(one), right, gold) for one, right, gold in kinds]
        )

    def probabilities(self, evidence: Mapping[str, Array]) -> Floats:
        return sigmoid(evidence["start"] + self.trees.log_odds(evidence))

    def assign(self, candidates: SparseRows, evidence: Mapping[str, Array]) -> SparseRows:
        """The candidates that reach the first threshold, with their probabilities."""
        probabilities = self.probabilities(evidence)
        return candidates._replace(values=probabilities).where(probabilities >= self.thresholds[0])

    def save(self, folder: Path) -> None:
        self.trees.save(folder)
        write_json(folder / "thresholds.json", self.thresholds)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Trees.load(folder), read_json(folder / "thresholds.json"))
