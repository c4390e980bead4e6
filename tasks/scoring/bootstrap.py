"""Confidence intervals and paired tests, from resampled citations."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tasks.base.arrays import Array
from tasks.scoring.measures import Tally
from tasks.scoring.settings import ScoringSettings

# Bounds the headings × resamples arrays, and keeps a citation's weights in a few cache lines.
_RESAMPLES_AT_ONCE = 64


class Estimate(NamedTuple):
    """A score, and the same measure in each resample.

    A resample lacks half of the rarest headings, which shifts its macro-F. So the resamples
    give the spread, and the score itself the centre.
    """

    score: float
    resampled: Array

    @property
    def deviations(self) -> Array:
        deviations: Array = self.resampled - self.resampled.mean()
        return deviations

    def interval(self, confidence: float) -> list[float]:
        return [float(end) for end in _interval(self.score, self.deviations, confidence).clip(0, 1)]

    def against(self, other: "Estimate", confidence: float = 0.95) -> dict[str, Any]:
        """The difference, with its interval and two-sided p."""
        difference = self.score - other.score
        as_large = np.sum(np.abs(self.deviations - other.deviations) >= abs(difference))
        # When the systems differ on a few citations only, this second count is the sign test's.
        undone = 2 * np.sum((self.resampled - other.resampled) * difference <= 0)
        p = (1 + max(as_large, undone)) / (1 + len(self.resampled))
        interval = _interval(difference, self.deviations - other.deviations, confidence).tolist()
        return {"difference": difference, "interval": interval, "p": min(float(p), 1.0)}


def _interval(centre: float, deviations: Array, confidence: float) -> Array:
    ends: Array = centre + np.quantile(deviations, [(1 - confidence) / 2, (1 + confidence) / 2])
    return ends


class Bootstrap:
    """One set of resamples, shared by every system so that their differences are paired.

    It is the double-or-nothing bootstrap: a resample keeps each citation with probability ½.
    Drawing with replacement agrees on the other measures, but understates macro-F's spread by up
    to a quarter, since a second copy of a rare heading's only citation changes nothing.
    """

    def __init__(self, citations: int, settings: ScoringSettings) -> None:
        random = np.random.default_rng(settings.seed)
        self._draws = random.integers(2, size=(citations, settings.resamples), dtype=bool)

    def estimates(self, tally: Tally) -> dict[str, Estimate]:
        blocks = [
            tally.headlines(self._draws[:, start : start + _RESAMPLES_AT_ONCE].astype(np.float32))
            for start in range(0, self._draws.shape[1], _RESAMPLES_AT_ONCE)
        ]
        scores, estimates = tally.scores(), {}
        for name in blocks[0]:
            resampled = np.concatenate([block[name] for block in blocks], dtype=np.float64)
            estimates[name] = Estimate(scores[name], resampled)
        return estimates


def compare(systems: Mapping[str, Estimate], confidence: float) -> dict[str, dict[str, Any]]:
    """Each score with its interval, its p against each other, and its significance mark."""
    highest = max(systems, key=lambda name: systems[name].score)
    compared = {}
    for name, own in systems.items():
        p = {other: own.against(theirs, confidence)["p"] for other, theirs in systems.items()}
        compared[name] = {
            "score": own.score,
            "interval": own.interval(confidence),
            "highest": own.score == systems[highest].score,
            "below_highest": p[highest] < 1 - confidence,
            "p": {other: value for other, value in p.items() if other != name},
        }
    return compared
