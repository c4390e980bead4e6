"""One batch's chosen headings and records, as plain values that a worker process can send back."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pipeline.suggestion import Heading, Label, Subheading, Suggestion
from tasks.base.arrays import Array, SparseRows
from tasks.base.batch import Batch
from tasks.base.citation import Citation
from tasks.base.predictions import Predictions
from tasks.model.choice import Cutoff
from tasks.model.model import Model

Rows = list[list[tuple[Any, ...]]]


class IndexedBatch(NamedTuple):
    """Each list has an item for each citation. Labels are tuples of their fields, best first."""

    headings: Rows
    """An id, a name and a score; then, with a record, the star and the subheadings."""
    fallbacks: list[str]
    unreadable: list[bool]
    publication_types: Rows | None = None
    substances: Rows | None = None

    @classmethod
    def of(
        cls,
        model: Model,
        batch: Batch,
        predictions: Predictions,
        cutoff: Cutoff,
        default: Predictions | None,
        parts: bool = True,
    ) -> "IndexedBatch":
        """With the ``default`` system's predictions it has the model's other parts too."""
        decided, ids = cutoff.apply(predictions, batch.readable), model.headings.entries
        fallbacks, unreadable = [model.commonest_heading] * len(batch), batch.unreadable
        best = predictions.scores.where(predictions.ranks() == 0)
        for row, column in zip(best.entry_rows.tolist(), best.columns.tolist(), strict=True):
            fallbacks[row] = fallbacks[row] if unreadable[row] else ids[column]
        names, assigned = model.vocabulary.names, decided.decisions
        if not model.record_parts or default is None:
            return cls(_rows(assigned, ids, names), fallbacks, unreadable.tolist())

        record = model.complete(batch, decided, default, parts=parts)
        # An entry combination may have added a heading, which has no score of the system's own.
        shown = record.headings.scores
        own = assigned.find(shown.entry_keys)
        shown = shown._replace(
            values=np.where(own < 0, shown.values, assigned.values_at(shown.entry_keys))
        )
        absent = [None] * len(shown.columns)
        stars = absent if record.major is None else record.major.assigned.tolist()
        subheadings: Sequence[Any] = absent
        if (pairs := record.subheadings) is not None:
            starred = np.zeros_like(pairs.assigned) if record.starred is None else record.starred
            qualifiers = pairs.headings.entries
            spelled = [model.vocabulary.qualifier_names.get(ui, ui) for ui in qualifiers]
            subheadings = _rows(pairs.scores, qualifiers, spelled, starred.tolist())
        headings = [row[: cutoff.limit] for row in _rows(shown, ids, names, stars, subheadings)]

        def labels(part: Predictions | None) -> Rows | None:
            if part is None:
                return None
            numbers, own = model.headings.numbers, part.headings.entries
            known = record.names
            spelled = [names[numbers[ui]] if ui in numbers else known.get(ui, ui) for ui in own]
            return _rows(part.scores, own, spelled)

        rest = labels(record.publication_types), labels(record.substances)
        return cls(headings, fallbacks, unreadable.tolist(), *rest)

    def suggestions(self, citations: Sequence[Citation]) -> list[Suggestion]:
        def labels(part: Rows | None, row: int) -> list[Label] | None:
            return None if part is None else list(map(Label._make, part[row]))

        return [
            Suggestion(
                citation,
                list(map(_heading, self.headings[row])),
                self.fallbacks[row],
                self.unreadable[row],
                labels(self.publication_types, row),
                labels(self.substances, row),
            )
            for row, citation in enumerate(citations)
        ]


def _rows(
    scores: SparseRows, ids: Sequence[str], names: Sequence[str], *more: Sequence[Any]
) -> Rows:
    """Each row's entries, best first, as an id, a name, a score and their items of ``more``."""
    columns = scores.columns.tolist()
    # Through text, each score is the shortest decimal that gives back its 32 bits.
    decimals = map(float, scores.values.astype(str).tolist())
    named = map(ids.__getitem__, columns), map(names.__getitem__, columns)
    entries = list(zip(*named, decimals, *more, strict=True))
    order: Array = np.argsort(scores.offsets[scores.entry_rows] + scores.ranks())
    ranked = list(map(entries.__getitem__, order.tolist()))
    return [ranked[start:stop] for start, stop in pairwise(scores.offsets.tolist())]


def _heading(fields: tuple[Any, ...]) -> Heading:
    heading = Heading._make(fields[:3])
    if len(fields) > 3:
        heading.major = fields[3]
        heading.subheadings = fields[4] and list(map(Subheading._make, fields[4]))
    return heading
