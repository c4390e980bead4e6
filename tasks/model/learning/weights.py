"""A logistic regression from the evidence of taught citations to a change in log-odds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Flags, Floats, Offsets, SparseRows, gather_runs, sigmoid
from tasks.base.counts import best_threshold
from tasks.record.rows import logit

PRIOR = {
    "bias": -0.35,
    "log_odds": -0.1,
    "missed": -0.3,
    "near_error": 0.42,
    "near_step": 0.15,
    "vote": 1.2,
    "missed_vote": 2.5,
    "step": 0.17,
    "ratio": 0.38,
    "never": -0.5,
}
"""Each figure's weight when few citations are taught: about what several subjects agreed on."""
_PENALTY, _STEPS = 20.0, 10
_PRIOR_THRESHOLD, _PRIOR_CITATIONS = 0.3, 10
_FOLDS = 5
_REFUTED, _BORNE_OUT = 1.5, 1.15
"""By how many times a probability must fall or rise to overturn the model's own decision."""


class Candidates(NamedTuple):
    """Labels worth deciding on. All but ``gold`` have an item for each entry of ``scores``."""

    scores: SparseRows
    """Citations × labels: the model's own probabilities."""
    assigned: Flags
    """By the model."""
    relevance: Floats
    evidence: Floats
    """Entries × the figures of ``PRIOR``."""
    right: Flags
    gold: Offsets
    """Each citation's number of right labels, among the candidates or not."""

    def take(self, rows: Array) -> "Candidates":
        entries = gather_runs(self.scores.offsets, rows)[1]
        parts: tuple[Array, ...] = (self.assigned, self.relevance, self.evidence, self.right)
        assigned, relevance, evidence, right = (part[entries] for part in parts)
        return Candidates(
            self.scores.take(rows), assigned, relevance, evidence, right, self.gold[rows]
        )

    @classmethod
    def stack(cls, parts: Sequence["Candidates"]) -> Self:
        scores, *rest = zip(*parts, strict=True)
        return cls(SparseRows.stack(scores), *map(np.concatenate, rest))


@dataclass(frozen=True)
class Weights:
    values: Array = field(default_factory=lambda: np.array(list(PRIOR.values())))
    threshold: float = _PRIOR_THRESHOLD

    @classmethod
    def fit(cls, found: Candidates) -> Self:
        """By Newton's method, with the prior as the start and as the centre of the penalty."""
        inputs = found.evidence * found.relevance[:, None].astype(np.float64)
        start, prior = logit(found.scores.values), cls().values
        values = prior.copy()
        for _ in range(_STEPS):
            chances = sigmoid(start + inputs @ values)
            slope = inputs.T @ (found.right - chances) - _PENALTY * (values - prior)
            curvature = (inputs.T * (chances * (1 - chances))) @ inputs
            step = np.linalg.solve(curvature + _PENALTY * np.eye(len(prior)), slope)
            # Far from the answer a whole step may overshoot.
            values += step / max(1, np.abs(step).max())
        best = best_threshold(sigmoid(start + inputs @ values), found.right, int(found.gold.sum()))
        trust = len(found.gold) / (len(found.gold) + _PRIOR_CITATIONS)
        return cls(values, trust * best + (1 - trust) * _PRIOR_THRESHOLD)

    def decide(self, found: Candidates) -> tuple[Floats, Flags]:
        """Probabilities and decisions. Where the relevance is 0 both are the model's own."""
        own, relevance = found.scores.values, found.relevance
        # A sum along each row gives the same bits in a batch of any size, as BLAS may not.
        shifts = relevance * (found.evidence * self.values).sum(axis=1)
        probabilities = np.where(relevance > 0, sigmoid(logit(own) + shifts), own)
        # The model has lower thresholds for rare headings, and its choice stands unless refuted.
        to_stay = np.minimum(self.threshold, own / _REFUTED)
        to_join = self.threshold + (1 - relevance) * np.maximum(
            own * _BORNE_OUT - self.threshold, 0
        )
        return probabilities, probabilities >= np.where(found.assigned, to_stay, to_join)


def cross_validated_f(found: Candidates) -> tuple[float, float]:
    """Micro-F before and after. Each citation is judged by weights that were fitted without it."""
    folds, after = np.arange(len(found.gold)) % _FOLDS, np.zeros(2)
    for fold in range(_FOLDS):
        held = found.take(np.flatnonzero(folds == fold))
        assigned = Weights.fit(found.take(np.flatnonzero(folds != fold))).decide(held)[1]
        after += held.right[assigned].sum(), assigned.sum()
    before = found.right[found.assigned].sum(), found.assigned.sum()
    first, second = (float(2 * hits / (made + found.gold.sum())) for hits, made in (before, after))
    return first, second
