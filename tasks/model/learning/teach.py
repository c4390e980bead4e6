"""Fits the ``taught`` system on an untaught model's errors."""

import numpy as np
import pyarrow as pa

from tasks.base.arrays import SparseRows
from tasks.base.predictions import Predictions
from tasks.model.batching import BATCH_SIZE
from tasks.model.learning.correction import UNCONDITIONAL, Correction
from tasks.model.learning.member import Taught, guess_of
from tasks.model.learning.record import TaughtRecord
from tasks.model.learning.similar import TaughtIndex
from tasks.model.learning.weights import cross_validated_f
from tasks.model.model import Model
from tasks.record.result import Record
from tasks.runtime.progress import track

LEAST_FOR_ESTIMATE = 10
_FLOOR = 0.003


def teach(model: Model, citations: pa.Table) -> tuple[Taught, dict[str, float | None]]:
    """With the micro-F of both on these citations, which are in order of their texts' hashes."""
    gold, base = model.headings.matrix(citations["mesh"]), model.member(model.default)
    tells_parts = any(citations[one].null_count < len(citations) for one in model.record_parts)
    made, records = [], []
    for start in track(range(0, len(citations), BATCH_SIZE), "indexing the taught citations"):
        batch = model.batch(citations.slice(start, BATCH_SIZE))
        made.append(own := model.predict(batch)[model.default])
        if tells_parts:
            records.append(model.complete(batch, own, own, gold.slice(start, start + BATCH_SIZE)))
    guess = guess_of(Predictions.stack(made), base.calibrated)
    index, others = TaughtIndex.of(model.vectoriser, model.vectoriser.batch(citations))
    correction, candidates = Correction.fit(guess, gold, others, UNCONDITIONAL, _FLOOR)
    whole = _stacked(records) if records else _bare(model, gold, guess.scores)
    record = TaughtRecord.fit(citations, whole, others, model.vocabulary, model.name_of)
    covered = np.union1d(base.covered, gold.columns).astype(np.int32)
    member = Taught(
        model.headings, covered, index, correction, record, base.calibrated, (model.default,)
    )
    is_enough = len(citations) >= LEAST_FOR_ESTIMATE
    before, after = cross_validated_f(candidates) if is_enough else (None, None)
    return member, {"f_before": before, "f_after": after}


def _bare(model: Model, gold: SparseRows, probabilities: SparseRows) -> Record:
    scores = gold._replace(values=probabilities.values_at(gold.entry_keys))
    return Record(Predictions(model.headings, scores, np.ones(len(gold.columns), bool)))


def _stacked(records: list[Record]) -> Record:
    """One record of them all. Each batch has its own ids for substances, and may for qualifiers."""

    def joined(name: str) -> Predictions | None:
        parts: list[Predictions] = [getattr(one, name) for one in records]
        if parts[0] is None:
            return None
        labels = parts[0].headings
        for part in parts:
            labels = labels if part.headings == labels else labels.union(part.headings.entries)
        return Predictions.stack(
            [one if one.headings == labels else one.reindex(labels) for one in parts]
        )

    stars = [one.starred for one in records if one.starred is not None]
    return Record(
        Predictions.stack([one.headings for one in records]),
        joined("major"),
        joined("subheadings"),
        np.concatenate(stars) if stars else None,
        joined("publication_types"),
        joined("substances"),
    )
