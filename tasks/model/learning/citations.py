"""The citations that a model has been taught, which it keeps so that it can learn again."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.citation import RECORD_PARTS, Citation, citation_table
from tasks.corpus.duplicates import text_key
from tasks.mesh.change import Successors
from tasks.model.folder import TAUGHT_CITATIONS
from tasks.model.model import Model


def taught_citations(model: Model) -> list[Citation]:
    if not model.untaught:
        return []
    table = pq.ParquetFile(model.files.verified(TAUGHT_CITATIONS)).read()
    return [Citation(**row) for row in table.to_pylist()]


def latest(citations: Sequence[Citation]) -> list[Citation]:
    """Those that no later one has the PMID or the words of, nor, lacking a PMID, the DOI."""
    kept: list[Citation] = []
    seen: set[object] = set()
    for one in reversed(citations):
        doi = one.doi and one.doi.lower()
        same = {("text", text_key(one.title, one.abstract)), ("pmid", one.pmid)} - {("pmid", None)}
        # The abstracts of a meeting may share one DOI, so two PMIDs are two citations.
        rivals = {("doi", doi, False), ("doi", doi, not one.pmid)} if doi else set()
        if seen.isdisjoint({*same, *rivals}):
            kept.append(one)
        seen.update(same, [("doi", doi, bool(one.pmid))])
    return kept[::-1]


def with_successors(citation: Citation, successors: Successors) -> Citation:
    """With each withdrawn descriptor replaced by its successor, or left out."""

    def moved(ids: Iterable[str]) -> list[str]:
        parts = (
            (successors.get(ui, ui), rest) for ui, *rest in (one.partition("/") for one in ids)
        )
        return list(dict.fromkeys("".join([ui, *rest]) for ui, rest in parts if ui))

    own = {part: getattr(citation, part) for part in ("mesh", *RECORD_PARTS)}
    lists = {part: moved(ids) for part, ids in own.items() if ids and successors}
    return replace(citation, **lists)  # type: ignore[arg-type]


def taught_table(citations: Iterable[Citation]) -> pa.Table:
    """Those that have headings, in order of their texts' hashes, whatever order they came in."""
    indexed = (one for one in citations if one.mesh)
    return citation_table(sorted(indexed, key=lambda one: text_key(one.title, one.abstract)))
