"""The members' reasons for a heading, as places in the text and titles of similar citations."""

from collections.abc import Mapping, Sequence

import numpy as np

from pipeline.service.schemas import Similar, Span, Word
from pipeline.service.spans import LocatedText
from tasks.members.reasons import Reasons
from tasks.model.model import Model

_SPANS = 50
_WORDS = 6
_LEAST_SHARE_OF_HEAVIEST = 0.08
_SIMILAR = 3


def term_matches(reasons: Reasons, text: LocatedText) -> list[Span]:
    """Where the text names the heading."""
    return [text.span(start, stop - 1) for start, stop in reasons.spans[:_SPANS]]


def heaviest_words(model: Model, reasons: Reasons, text: LocatedText) -> list[Word]:
    """The n-grams that add most to the heading's score, heaviest first."""
    if not reasons.features:
        return []
    least = _LEAST_SHARE_OF_HEAVIEST * max(reasons.features[0][1], 0)
    heavy = {feature: weight for feature, weight in reasons.features[:_WORDS] if weight > least}
    names, words = model.vectoriser.names(np.array(list(heavy), np.int32)), []
    for name, weight in zip(names, heavy.values(), strict=True):
        if spans := [text.span(*run) for run in text.ngrams.get(name, [])[:_SPANS]]:
            words.append(Word(text=text.quote(spans[0]), weight=round(weight, 4), spans=spans))
    return words


def closest_citations(model: Model, reasons: Mapping[int, Reasons]) -> dict[int, list[Similar]]:
    """For each heading, the most similar training citations that carry it."""
    shown: dict[int, Sequence[tuple[int, float]]] = {
        column: one.similar[:_SIMILAR] for column, one in reasons.items()
    }
    rows = sorted({row for similar in shown.values() for row, _ in similar})
    citations = dict(zip(rows, model.training.citations(np.array(rows, np.int32)), strict=True))

    def describe(row: int, similarity: float) -> Similar:
        one = citations[row]
        return Similar(
            id=one.id,
            title=one.title,
            journal=one.journal,
            year=one.year,
            similarity=round(similarity, 4),
        )

    return {column: [describe(*one) for one in similar] for column, similar in shown.items()}
