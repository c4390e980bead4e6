"""Fits the record's trees and thresholds on the validation split."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import gather_runs
from tasks.base.batch import Batch
from tasks.base.citation import RECORD_PARTS
from tasks.base.counts import found_in
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.mesh.labels import JOURNAL_ARTICLE
from tasks.mesh.vocabulary import Vocabulary
from tasks.record.classifier import Calibration, Classifier, Descriptors, Examples
from tasks.record.examples import batches_of, has_part, latest, read_parts, with_known
from tasks.record.gold import GoldHeadings, part_of
from tasks.record.heading_models import HeadingEvidence
from tasks.record.model import RecordModel, TrainedModels, star_evidence
from tasks.record.result import check_tags
from tasks.record.usage import in_category_d
from tasks.text.dataset import Dataset

_SHAPES = {
    "major": (120, 4),
    "subheadings": (120, 5),
    "stars": (60, 4),
    "publication_types": (100, 4),
    "concepts": (80, 4),
}
"""The number of trees, and their depth."""


def fit_record(
    data: Dataset, predictions: Predictions, trained: TrainedModels, seed: int
) -> RecordModel | None:
    """None if the corpus has too little of every part.

    ``predictions`` are one system's for the validation split, cross-fitted if it learned from it.
    """
    citations, training = read_parts(data, "validation"), read_parts(data, "train")
    parts = [
        part for part in RECORD_PARTS if has_part(citations, part) and has_part(training, part)
    ]
    if not parts:
        return None
    headings = data.headings
    calibration = Calibration.fit(predictions, headings.matrix(citations["mesh"]))
    classifiers: dict[str, Classifier] = {}

    def newest(*wanted: str) -> tuple[pa.Table, Batch, Predictions]:
        rows = latest(with_known(citations, *wanted), "validation")
        entries = gather_runs(predictions.scores.offsets, rows)[1]
        own = Predictions(headings, predictions.scores.take(rows), predictions.assigned[entries])
        ((_, batch),) = batches_of(data, "validation", rows)
        return citations.take(rows), batch, own

    if trained.headings and {"major", "subheadings"} & set(parts):
        known, batch, own = newest("major", "subheadings")
        gold = GoldHeadings.of(known, headings, trained.headings.qualifiers)
        # Both thresholds are needed: for a system's descriptors, and for given ones.
        views = [calibration.apply(own), calibration.apply(own, gold.assigned)]
        evidence = [trained.headings.evidence(batch, one, data.vocabulary) for one in views]
        classifiers |= _fit_headings(views, evidence, known, gold, headings, parts, seed)
    if trained.types and "publication_types" in parts:
        known, batch, _ = newest("publication_types")
        candidates, figures = trained.types.evidence(batch)
        lists, types = part_of(known, "publication_types"), trained.types.types
        right, ids = found_in(candidates, types.matrix(lists)), pc.list_flatten(lists).to_pylist()
        examples = Examples(figures, right, len(ids) - ids.count(JOURNAL_ARTICLE))
        counted = candidates.columns != types.lookup([JOURNAL_ARTICLE])[0]
        kinds = [examples.where(counted), examples.where(~counted)]
        classifiers["publication_types"] = Classifier.fit(
            kinds, *_SHAPES["publication_types"], seed
        )
    if trained.concepts and "substances" in parts:
        known, batch, own = newest("substances")
        candidates, figures = trained.concepts.evidence(batch, calibration.apply(own), headings)
        listed = trained.concepts.index.matrix(part_of(known, "substances"))
        examples = Examples(figures, found_in(candidates, listed), len(listed.columns))
        classifiers["concepts"] = Classifier.fit([examples], *_SHAPES["concepts"], seed)
    chemicals = _further_chemicals(training, data.vocabulary) if "substances" in parts else None
    return RecordModel(data.vocabulary, trained, calibration, classifiers, chemicals)


def _fit_headings(
    views: Sequence[Descriptors],
    evidence: Sequence[HeadingEvidence],
    citations: pa.Table,
    gold: GoldHeadings,
    headings: Headings,
    parts: Sequence[str],
    seed: int,
) -> dict[str, Classifier]:
    majors, pairs, classifiers = [], [], {}
    for view, (of_headings, candidates, of_pairs) in zip(views, evidence, strict=True):
        rows, places = view.assigned.entry_rows, gold.assigned.find(view.assigned.entry_keys)
        known = with_known(citations, "major")[rows] & ~check_tags(headings, view.assigned.columns)
        right = np.append(gold.major, False)[places]
        majors.append(Examples(of_headings, right, int(gold.major.sum())).where(known))
        keys = places[candidates.entry_rows] * candidates.width + candidates.columns
        right = (keys >= 0) & (gold.pairs.find(keys) >= 0)
        known = with_known(citations, "subheadings")[rows[candidates.entry_rows]]
        pairs.append(Examples(of_pairs, right, len(gold.pairs.columns)).where(known))
    for part, kinds in ("major", majors), ("subheadings", pairs):
        if part in parts:
            classifiers[part] = Classifier.fit(kinds, *_SHAPES[part], seed)
    if len(classifiers) == 2:
        # Whether a pair has the star, if it is right and its descriptor is a major topic.
        given, classifier = evidence[1], classifiers["subheadings"]
        scored = given.pairs._replace(values=classifier.probabilities(given.of_pairs))
        chosen = scored.values >= classifier.thresholds[1]
        kept = scored.where(chosen)
        stars = Examples(star_evidence(given, scored, chosen), found_in(kept, gold.starred), 0)
        stars = stars.where(gold.has(kept) & gold.major[kept.entry_rows])
        classifiers["stars"] = Classifier.fit([stars], *_SHAPES["stars"], seed)
    return classifiers


def _further_chemicals(citations: pa.Table, vocabulary: Vocabulary) -> Headings:
    """Descriptors outside category D, or without tree numbers, that are mostly substances."""
    headings = vocabulary.headings
    assigned = headings.matrix(citations["mesh"].filter(with_known(citations, "substances")))
    listed = headings.matrix(part_of(citations, "substances")).column_counts()
    mostly = np.flatnonzero(2 * listed > np.maximum(assigned.column_counts(), 1))
    return Headings(headings.take(mostly[~in_category_d(vocabulary, mostly)]))
