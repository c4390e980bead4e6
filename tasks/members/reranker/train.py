"""Fits the reranker on the validation split, which its members have not learned from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Array, Floats, SparseRows
from tasks.base.counts import best_threshold, found_in
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.members.reranker.candidates import describe_candidates
from tasks.members.reranker.context import Context
from tasks.members.reranker.corrections import Corrections
from tasks.members.reranker.examples import Examples, select_entries
from tasks.members.reranker.ranker import Ranker, grow_first
from tasks.members.reranker.relations import Relations
from tasks.members.reranker.trees import Evidence
from tasks.members.training import Training
from tasks.runtime.progress import report
from tasks.runtime.threads import Threads


def rank_by_fold(
    rankers: list[Ranker],
    folds: Array,
    candidates: SparseRows,
    evidence: Evidence,
    relations: Relations,
    headings: Headings,
) -> Predictions:
    """Each citation is ranked by ``rankers[folds[row]]``. Nothing is assigned yet."""
    parts = []
    for fold, ranker in enumerate(rankers):
        own = folds[candidates.entry_rows] == fold
        ranked = ranker.rank(candidates.where(own), select_entries(evidence, own), relations)
        parts.append((ranked.entry_rows, ranked.columns, ranked.values))
    rows, columns, probabilities = map(np.concatenate, zip(*parts, strict=True))
    return Predictions.from_entries(
        headings, len(folds), rows, columns, probabilities, probabilities > 1
    )


def _cross_fitted(
    training: Training, rankers: list[Ranker], context: Context, relations: Relations
) -> Iterator[Predictions]:
    """Row ``r`` is ranked by the trees that left out fold ``r`` modulo their number."""
    data, limit = training.data, training.settings.candidates
    for start, batch in data.batches("validation"):
        span = start, start + len(batch)
        inputs = {name: training.validation_predictions(name, *span) for name in training.needs}
        candidates, evidence = describe_candidates(batch, inputs, context, limit)
        folds = np.arange(*span) % len(rankers)
        yield rank_by_fold(rankers, folds, candidates, evidence, relations, data.headings)


class Fitted(NamedTuple):
    context: Context
    relations: Relations
    ranker: Ranker
    corrections: Corrections | None
    thresholds: Floats
    cross_fitted: SparseRows
    """The validation citations' probabilities, each from trees that did not learn from it."""


def fit_reranker(training: Training) -> Fitted:
    """Every fold also learns from the held-out training citations."""
    data, settings, seed = training.data, training.settings, training.seed
    examples = Examples.of(training.systems, training.needs, settings, seed)
    held_out = [
        Examples.of(systems, training.needs, settings, seed).marked_held_out()
        for systems in training.held_out
    ]
    context, relations = examples.context, examples.relations
    # The first trees are small, so the held-out citations alone do, and serve every fold.
    shared = grow_first(held_out, seed) if held_out else None
    # A fold's trees only estimate the errors of the saved ones, for which larger steps do.
    coarse = settings.model_copy(
        update={"trees": -(-settings.trees // 2), "learning_rate": settings.learning_rate * 1.8}
    )

    def fit(fold: int) -> Ranker:
        others = examples.only(examples.validation_rows % settings.folds != fold)
        own = coarse if fold < settings.folds else settings
        return Ranker.fit(shared or grow_first([others], seed), [others, *held_out], own, seed)

    rankers: list[Ranker] = []
    # No row is in the last fold, so its trees learn from all of them, and start first.
    for ranker in Threads(2).map(fit, range(settings.folds, -1, -1)):
        rankers.insert(0, ranker)
        report(len(rankers) / (settings.folds + 1), "growing trees")
    final = rankers.pop()
    parts = _cross_fitted(training, rankers, context, relations)
    probabilities = Predictions.stack(list(parts)).scores
    gold, corrections = data.gold("validation"), None
    if settings.corrections:
        features = data.features("validation")
        corrections = Corrections.of(features, probabilities, gold)
        probabilities = corrections.cross_fitted(features, settings.folds)
    rarity = 1 / (1 + context.frequencies / settings.rare_share)
    usual = best_threshold(probabilities.values, found_in(probabilities, gold), len(gold.columns))
    thresholds = (usual * (1 - settings.leniency * rarity)).astype(np.float32)
    return Fitted(context, relations, final, corrections, thresholds, probabilities)
