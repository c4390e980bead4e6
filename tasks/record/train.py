"""Fits the record's trees and thresholds on the validation split."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import gather_runs
from tasks.base.batch import Batch
from tasks.base.counts import found_in
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.mesh.vocabulary import Vocabulary
from tasks.record.decisions import Calibration, Decider, Examples, Indexed
from tasks.record.examples import batches_of, has_part, latest, read_parts, telling
from tasks.record.gold import PARTS, GoldHeadings, part_of
from tasks.record.heading_models import HeadingEvidence
from tasks.record.labels import JOURNAL_ARTICLE
from tasks.record.model import RecordModel, Trained, star_evidence
from tasks.record.result import check_tags
from tasks.record.rules import PairRules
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
    data: Dataset,
    predictions: Predictions,
    trained: Trained,
    seed: int,
    rules: PairRules | None = None,
) -> RecordModel | None:
    """None if the corpus has too little of every part.

    ``predictions`` are one system's for the validation split, cross-fitted if it learned from it.
    """
    citations, training = read_parts(data, "validation"), read_parts(data, "train")
    parts = [part for part in PARTS if has_part(citations, part) and has_part(training, part)]
    if not parts:
        return None
    rules, headings = rules or PairRules.of(), data.headings
    calibration, deciders = Calibration.fit(predictions, headings.matrix(citations["mesh"])), {}

    def newest(*told: str) -> tuple[pa.Table, Batch, Predictions]:
        rows = latest(telling(citations, *told), "validation")
        entries = gather_runs(predictions.scores.offsets, rows)[1]
        own = Predictions(headings, predictions.scores.take(rows), predictions.assigned[entries])
        ((_, batch),) = batches_of(data, "validation", rows)
        return citations.take(rows), batch, own

    if trained.headings and {"major", "subheadings"} & set(parts):
        told, batch, own = newest("major", "subheadings")
        gold = GoldHeadings.of(told, headings, trained.headings.qualifiers)
        # Both thresholds are needed: for a system's descriptors, and for given ones.
        views = [calibration.apply(own), calibration.apply(own, gold.assigned)]
        evidence = [trained.headings.evidence(batch, one, data.vocabulary, rules) for one in views]
        deciders |= _fit_headings(views, evidence, told, gold, headings, parts, seed)
    if trained.types and "publication_types" in parts:
        told, batch, own = newest("publication_types")
        candidates, figures = trained.types.evidence(batch, calibration.apply(own), headings)
        lists, types = part_of(told, "publication_types"), trained.types.types
        right, ids = found_in(candidates, types.matrix(lists)), pc.list_flatten(lists).to_pylist()
        examples = Examples(figures, right, len(ids) - ids.count(JOURNAL_ARTICLE))
        counted = candidates.columns != types.lookup([JOURNAL_ARTICLE])[0]
        kinds = [examples.where(counted), examples.where(~counted)]
        deciders["publication_types"] = Decider.fit(kinds, *_SHAPES["publication_types"], seed)
    if trained.concepts and "substances" in parts:
        told, batch, own = newest("substances")
        candidates, figures = trained.concepts.evidence(batch, calibration.apply(own), headings)
        listed = trained.concepts.index.matrix(part_of(told, "substances"))
        examples = Examples(figures, found_in(candidates, listed), len(listed.columns))
        deciders["concepts"] = Decider.fit([examples], *_SHAPES["concepts"], seed)
    chemicals = _further_chemicals(training, data.vocabulary) if "substances" in parts else None
    return RecordModel(data.vocabulary, trained, calibration, deciders, chemicals, rules)


def _fit_headings(
    views: Sequence[Indexed],
    evidence: Sequence[HeadingEvidence],
    citations: pa.Table,
    gold: GoldHeadings,
    headings: Headings,
    parts: Sequence[str],
    seed: int,
) -> dict[str, Decider]:
    majors, pairs, deciders = [], [], {}
    for view, (of_headings, candidates, of_pairs) in zip(views, evidence, strict=True):
        rows, places = view.assigned.entry_rows, gold.assigned.find(view.assigned.entry_keys)
        taught = telling(citations, "major")[rows] & ~check_tags(headings, view.assigned.columns)
        right = np.append(gold.major, False)[places]
        majors.append(Examples(of_headings, right, int(gold.major.sum())).where(taught))
        keys = places[candidates.entry_rows] * candidates.width + candidates.columns
        right = (keys >= 0) & (gold.pairs.find(keys) >= 0)
        taught = telling(citations, "subheadings")[rows[candidates.entry_rows]]
        pairs.append(Examples(of_pairs, right, len(gold.pairs.columns)).where(taught))
    for part, kinds in ("major", majors), ("subheadings", pairs):
        if part in parts:
            deciders[part] = Decider.fit(kinds, *_SHAPES[part], seed)
    if len(deciders) == 2:
        # Whether a pair has the star, if it is right and its descriptor is a major topic.
        given, decider = evidence[1], deciders["subheadings"]
        scored = given.pairs._replace(values=decider.chances(given.of_pairs))
        chosen = scored.values >= decider.thresholds[1]
        kept = scored.where(chosen)
        stars = Examples(star_evidence(given, scored, chosen), found_in(kept, gold.starred), 0)
        stars = stars.where(gold.has(kept) & gold.major[kept.entry_rows])
        deciders["stars"] = Decider.fit([stars], *_SHAPES["stars"], seed)
    return deciders


def _further_chemicals(citations: pa.Table, vocabulary: Vocabulary) -> Headings:
    """Descriptors outside category D, or without tree numbers, that are mostly substances."""
    headings = vocabulary.headings
    assigned = headings.matrix(citations["mesh"].filter(telling(citations, "substances")))
    listed = headings.matrix(part_of(citations, "substances")).column_counts()
    mostly = np.flatnonzero(2 * listed > np.maximum(assigned.column_counts(), 1))
    return Headings(headings.take(mostly[~in_category_d(vocabulary, mostly)]))
