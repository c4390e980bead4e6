"""Fits the reranker on the validation split, which its members have not learned from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tasks.base.arrays import Array, SparseRows
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.members.member import Member
from tasks.members.reranker.background import Background
from tasks.members.reranker.candidates import weigh_up
from tasks.members.reranker.corrections import Corrections
from tasks.members.reranker.lessons import Lessons, chosen
from tasks.members.reranker.member import Reranker, decide
from tasks.members.reranker.ranker import Ranker
from tasks.members.reranker.relations import Relations
from tasks.members.reranker.settings import RerankerSettings
from tasks.members.reranker.trees import Evidence
from tasks.runtime.progress import report
from tasks.runtime.threads import Threads
from tasks.text.dataset import Dataset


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
        ranked = ranker.rank(candidates.where(own), chosen(evidence, own), relations)
        parts.append((ranked.entry_rows, ranked.columns, ranked.values))
    rows, columns, chances = map(np.concatenate, zip(*parts, strict=True))
    return Predictions.from_entries(headings, len(folds), rows, columns, chances, chances > 1)


def _cross_fitted(
    data: Dataset,
    stored: Mapping[str, Path],
    rankers: list[Ranker],
    background: Background,
    relations: Relations,
    limit: int,
) -> Iterator[Predictions]:
    """Row ``r`` is ranked by the trees that left out fold ``r`` modulo their number."""
    for start, batch in data.batches("validation"):
        span = start, start + len(batch)
        inputs = {
            name: Predictions.read(path, data.headings, *span) for name, path in stored.items()
        }
        candidates, evidence = weigh_up(batch, inputs, background, limit)
        folds = np.arange(*span) % len(rankers)
        yield rank_by_fold(rankers, folds, candidates, evidence, relations, data.headings)


def _threshold(chances: SparseRows, gold: SparseRows) -> float:
    """With true probabilities, micro-F is greatest at a threshold of half its own value."""
    right, threshold = gold.values_at(chances.entry_keys), 0.0
    for _ in range(10):
        assigned = chances.values >= threshold
        threshold = float(right[assigned].sum() / (assigned.sum() + len(gold.columns)))
    return threshold


def train_reranker(
    data: Dataset,
    members: Mapping[str, Member],
    stored: Mapping[str, Path],
    settings: RerankerSettings,
    seed: int,
    further: Sequence[Lessons] = (),
) -> tuple[Reranker, Predictions]:
    """Also gives cross-fitted validation predictions. ``stored`` holds the members' own.

    Every fold learns from the ``further`` lessons, which hold no validation citation.
    """
    lessons = Lessons.of(data, members, settings, seed)
    background, relations = lessons.background, lessons.relations

    def fit(fold: int) -> Ranker:
        others = lessons.only(lessons.sources % settings.folds != fold)
        return Ranker.fit([others, *further], settings, seed)

    rankers: list[Ranker] = []
    # No row is in the last fold, so its trees learn from all of them, and start first.
    for ranker in Threads(2).map(fit, range(settings.folds, -1, -1)):
        rankers.insert(0, ranker)
        report(len(rankers) / (settings.folds + 1), "growing trees")
    final = rankers.pop()
    parts = _cross_fitted(data, stored, rankers, background, relations, settings.candidates)
    chances = Predictions.stack(list(parts)).scores
    gold, corrections = data.gold("validation"), None
    if settings.corrections:
        features = data.features("validation")
        corrections = Corrections.of(data.headings, features, chances, gold)
        chances = corrections.cross_fitted(features, settings.folds)
    rarity = 1 / (1 + background.frequencies / settings.rare_share)
    usual = _threshold(chances, gold)
    thresholds = (usual * (1 - settings.leniency * rarity)).astype(np.float32)
    covered = np.unique(np.concatenate([member.covered for member in members.values()]))
    reranker = Reranker(
        data.headings,
        covered,
        background,
        relations,
        final,
        corrections,
        settings.candidates,
        thresholds,
        tuple(members),
    )
    return reranker, decide(data.headings, chances, thresholds)


def refit_reranker(folder: Path, data: Dataset) -> Reranker:
    """The members have now learned from the validation split, so its corrections no longer hold."""
    background, relations = Background.of(data), Relations.of(data.vocabulary, data.gold("train"))
    return replace(
        Reranker.read(folder, data.headings),
        background=background,
        relations=relations,
        corrections=None,
    )
