"""A system's precision-recall and calibration curves."""

import numpy as np

from tasks.base.arrays import Array
from tasks.base.counts import Counts, found_in
from tasks.base.predictions import Predictions
from tasks.scoring.gold import Gold

_CURVE_POINTS = 60
_BINS = 10


def _scores_and_hits(gold: Gold, predictions: Predictions) -> tuple[Array, Array]:
    gold = gold.including(predictions.headings)
    scores = gold.align(predictions).scores
    return scores.values, found_in(scores, gold.matrix)


def _counts_by_threshold(gold: Gold, predictions: Predictions) -> tuple[Array, Counts]:
    return Counts.by_threshold(*_scores_and_hits(gold, predictions), len(gold.matrix.columns))


def best_threshold(gold: Gold, predictions: Predictions) -> float:
    """The threshold that gives the best micro-F."""
    thresholds, counts = _counts_by_threshold(gold, predictions)
    return float(thresholds[np.argmax(counts.f)]) if len(thresholds) else 0.0


def precision_recall(gold: Gold, predictions: Predictions) -> dict[str, list[float]]:
    """Micro precision and recall at thresholds that are evenly spaced in recall."""
    thresholds, counts = _counts_by_threshold(gold, predictions)
    most = counts.hits.max(initial=0)
    steps = np.linspace(0, most, _CURVE_POINTS + 1 if most else 0)[1:]
    places = np.unique(np.searchsorted(counts.hits, steps))
    counts = counts.take(places)
    return {
        "threshold": thresholds[places].tolist(),
        "precision": counts.precision.tolist(),
        "recall": counts.recall.tolist(),
    }


def calibration(gold: Gold, predictions: Predictions) -> dict[str, list[float]]:
    """In ten bins of score: the mean score, the share that is right and the number scored."""
    scores, right = _scores_and_hits(gold, predictions)
    edges = np.linspace(scores.min(initial=0), scores.max(initial=1), _BINS + 1)
    bins = np.digitize(scores, edges[1:-1])
    sizes = np.bincount(bins)
    used = np.flatnonzero(sizes)
    return {
        "score": (np.bincount(bins, scores)[used] / sizes[used]).tolist(),
        "right": (np.bincount(bins, right)[used] / sizes[used]).tolist(),
        "count": sizes[used].tolist(),
    }
