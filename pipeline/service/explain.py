"""One citation's headings and near misses, each with the reasons for it."""

import math
from collections.abc import Sequence

from pipeline.indexed_batch import IndexedBatch
from pipeline.indexer import Indexer
from pipeline.service.places import parts_of, places_of
from pipeline.service.reasons import closest_citations, heaviest_words, term_matches
from pipeline.service.schemas import ExplainedHeading, Explanation, Record
from pipeline.service.spans import LocatedText
from tasks.base.citation import Citation
from tasks.corpus.cleaning import cleaned_table
from tasks.model.choice import Cutoff

NEAR_MISSES = 10
_ABSTRACT_LEFT_OUT = (
    "The abstract is a placeholder or a rights notice, or the model knows too few of its words, "
    "so these headings rest on the title alone."
)


def explain(indexer: Indexer, citation: Citation, notices: Sequence[str] = ()) -> Explanation:
    """``notices`` are those of reading the citation, which the answer passes on."""
    model = indexer.model
    batch = model.batch(cleaned_table([citation]))
    predictions = model.predict(batch)[model.default]
    (assigned,) = indexer.choose([citation], predictions, batch)
    others = predictions.where(~predictions.assigned)
    rest = IndexedBatch.of(model, batch, others, Cutoff(NEAR_MISSES, -math.inf), None)
    (missed,) = rest.suggestions([citation])
    given = {one.ui for one in assigned.headings}
    # Stars and subheadings are chosen for a record as a whole, of which near misses are no part.
    major = False if "major" in model.record_parts else None
    near = [
        one.having(major, () if "subheadings" in model.record_parts else None)
        for one in missed.headings
        if one.ui not in given
    ]
    shown = {model.headings.numbers[one.ui]: one for one in assigned.headings + near}
    reasons = model.explain(batch, list(shown)) if shown else {}
    seen = Citation(**batch.citations.to_pylist()[0])
    text, closest = (
        LocatedText(citation, seen, model.vectoriser.stem),
        closest_citations(model, reasons),
    )
    headings = [
        ExplainedHeading(
            **heading.to_dict(),
            assigned=heading in assigned.headings,
            places=places_of(model.vocabulary, column),
            parts=parts_of(model, column),
            matches=term_matches(reasons[column], text),
            words=heaviest_words(model, reasons[column], text),
            votes=len(reasons[column].similar),
            similar=closest[column],
            note=reasons[column].note,
        )
        for column, heading in shown.items()
    ]
    left_out = bool(headings and citation.abstract.strip() and not seen.abstract)
    return Explanation(
        **{key: value for key, value in assigned.to_dict().items() if key in Record.model_fields},
        title=citation.title,
        abstract=citation.abstract,
        headings=headings,
        neighbours=max((one.compared for one in reasons.values()), default=0),
        unreadable=assigned.unreadable,
        notices=[*notices, *[_ABSTRACT_LEFT_OUT] * left_out],
    )
