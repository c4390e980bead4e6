"""What the members can say for a heading: its name in the text, heavy words, similar citations."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from pipeline.service.schemas import Similar, Span, Word
from pipeline.service.spans import LocatedText
from tasks.base.batch import Batch
from tasks.members.linear.svm import Svm
from tasks.members.neighbours.member import Neighbours
from tasks.members.terms.member import Terms
from tasks.model.model import Model

_SPANS = 50
_WORDS = 6
_LEAST_SHARE_OF_HEAVIEST = 0.08
_SIMILAR = 3


class Votes(NamedTuple):
    voters: int
    counts: Mapping[int, int]
    closest: Mapping[int, list[Similar]]


def term_matches(model: Model, batch: Batch, text: LocatedText) -> dict[int, list[Span]]:
    """For each heading that the batch's one citation names, the places where it does."""
    if "terms" not in model.systems:
        return {}
    found = cast(Terms, model.member("terms")).matches(batch.tokens)
    runs = defaultdict(set)
    for column, start, stop in zip(found.columns, found.starts, found.stops, strict=True):
        runs[int(column)].add((int(start), int(stop) - 1))
    return {column: [text.span(*run) for run in sorted(runs[column])[:_SPANS]] for column in runs}


def heaviest_words(
    model: Model, system: str | None, batch: Batch, text: LocatedText, columns: Collection[int]
) -> dict[int, list[Word]]:
    """For each heading, the n-grams that add most to its margin in the linear ``system``."""
    if system is None:
        return {}
    svm, ngrams = cast(Svm, model.member(system)), text.ngrams(model.vectoriser.stem)
    # Cut down to these features and headings, the weights are gathered once, not for each heading.
    present, words = batch.features.columns, defaultdict(list)
    rows = svm.weights.take(present)
    svm = replace(svm, weights=rows.where(np.isin(svm.covered, list(columns))[rows.columns]))
    features = batch.features._replace(columns=np.arange(len(present), dtype=np.int32))
    for column in columns:
        places, weights = (part[:_WORDS] for part in svm.explain(features, 0, column))
        heavy = weights > _LEAST_SHARE_OF_HEAVIEST * weights.max(initial=0)
        names = model.vectoriser.names(present[places[heavy]])
        for name, weight in zip(names, weights[heavy].tolist(), strict=True):
            if spans := [text.span(*run) for run in ngrams.get(name, [])[:_SPANS]]:
                word = Word(text=text.quote(spans[0]), weight=round(weight, 4), spans=spans)
                words[column].append(word)
    return words


def neighbour_votes(model: Model, batch: Batch, columns: Collection[int]) -> Votes:
    """For each heading, how many of the nearest training citations carry it, and the closest."""
    if "neighbours" not in model.systems:
        return Votes(0, {}, {})
    neighbours = cast(Neighbours, model.member("neighbours"))
    rows, similarities = neighbours.nearest(batch.features).row(0)
    gold = neighbours.gold.take(rows)
    carriers = {column: gold.entry_rows[gold.columns == column].tolist() for column in columns}
    shown = sorted({place for places in carriers.values() for place in places[:_SIMILAR]})
    similar = {
        place: Similar(
            id=citation.id,
            title=citation.title,
            journal=citation.journal,
            year=citation.year,
            similarity=round(float(similarities[place]), 4),
        )
        for place, citation in zip(shown, model.training.citations(rows[shown]), strict=True)
    }
    return Votes(
        len(rows),
        {column: len(places) for column, places in carriers.items()},
        {column: [similar[at] for at in places[:_SIMILAR]] for column, places in carriers.items()},
    )
