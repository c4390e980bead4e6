"""Where JSON keeps its citations: in a list, or in the answer of a known service."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from tasks.corpus.entries import MAX_RECORD_CHARACTERS, Unreadable
from tasks.corpus.formats.cells import MAX_VALUES
from tasks.corpus.formats.column_names import Chosen, names_text, role_of
from tasks.corpus.formats.columns import Row, flattened, row_of

# The keys that lead from the top of an answer to its list of citations, or to its one citation.
_PATHS = {
    "BioASQ's training sets": "articles",
    "BioASQ's test sets": "documents",
    "bioRxiv and medRxiv": "collection",
    "ClinicalTrials.gov": "studies",
    "Crossref": "message items",
    "Dimensions": "publications",
    "Europe PMC": "resultList result",
    "OpenAlex": "results",
    "Scopus": "search-results entry",
    "Semantic Scholar and Lens": "data",
    "Solr, as at PLOS": "response docs",
    "Springer Nature": "records",
    "Scripts": "citations papers",
}
ENVELOPE_KEYS = frozenset(key for path in _PATHS.values() for key in path.split())
TOO_LARGE = (
    f"it has more than {MAX_RECORD_CHARACTERS:,} characters or {MAX_VALUES:,} values, or is nested "
    "too deeply"
)
REMARKS = re.compile(r"(?:(?:```|//|#)[^\r\n]*+\s*+)++")
"""Lines around JSON that was pasted or annotated: Markdown's fences, and comments."""

_LIST = re.compile(r"\[\s*(?:[{\[\]]|(?:null|\d+|\"[^\"]*\")\s*,\s*\{)")
# BioASQ's 2013 training set opens with {'articles'=[
_ENVELOPE = re.compile(rf"""["'](?:{"|".join(ENVELOPE_KEYS)})["']\s*[:=]\s*(?:\{{|\[\s*[{{\]])""")
_OBJECT_ON_A_LINE = re.compile(r"(?:\A|[\r\n])\{[ \t]*\S[^\r\n]*(?:\}[ \t]*[\r\n]|\Z)")


def json_format(opening: str) -> str | None:
    """The reader for text that starts so, if it is JSON."""
    opening = opening[remarks.end() :] if (remarks := REMARKS.match(opening)) else opening
    if _LIST.match(opening):
        return "json_document"
    if not opening.startswith("{"):
        return None
    line, *rest = map(str.strip, re.split(r"[\r\n]", opening, maxsplit=1))
    has_next_object = "".join(rest).startswith("{") and not line.endswith(("[", ",", ":"))
    if line == "{" or (_ENVELOPE.search(opening, 0, len(line) + 1000) and not has_next_object):
        return "json_document"
    return "json_lines" if _OBJECT_ON_A_LINE.search(opening) else "json_document"


def has_too_many_values(text: str) -> bool:
    """Each takes up to a hundred times more memory than it takes text."""
    return len(text) > MAX_VALUES and sum(map(text.count, "[{,")) > MAX_VALUES


def is_citation(value: object, chosen: Chosen) -> bool:
    if not isinstance(value, dict):
        return False
    return names_text(flattened(tuple(value), list(value.values()))[0], chosen)


def may_hold_citations(key: str, earlier: Mapping[str, object]) -> bool:
    """An article has results and citations too, and a saved search may have a title."""
    if key not in ENVELOPE_KEYS:
        return False
    of_an_article = {"pmid", "doi", "abstract"}
    if key in ("citations", "data"):
        of_an_article |= {"id", "title"}
    return of_an_article.isdisjoint(map(role_of, earlier))


def rows_in(place: str, value: object, chosen: Chosen) -> Iterator[Row | Unreadable]:
    """The value as one citation, unless it holds others, as a page of an answer does."""
    inner = _inside(value, chosen, 0)
    if inner is None:
        yield row_of(place, value)
    for number, one in enumerate(inner or (), 1):
        yield row_of(f"{place}, item {number}", one)


def _inside(value: object, chosen: Chosen, depth: int) -> list[object] | None:
    if isinstance(value, list):
        return value if value and is_citation(value[0], chosen) else None
    if not isinstance(value, dict) or depth > 3:
        return None
    if "title" in value or names_text(value, chosen) or {"id", "pmid"} & set(map(role_of, value)):
        if ENVELOPE_KEYS.isdisjoint(value):
            return transposed(value)
        lists = (one for key, one in value.items() if may_hold_citations(key, value))
        return next(
            (one for one in lists if isinstance(one, list) and _inside(one, chosen, 0)), None
        )
    for key, inner in value.items():
        if key in ENVELOPE_KEYS and inner == []:
            return []
        if (found := _inside(inner, chosen, depth + 1)) is not None:
            return found
    listed = [(key, one) for key, one in value.items() if is_citation(one, chosen)]
    if len(listed) == 1 and listed[0][0] in ENVELOPE_KEYS:
        return [listed[0][1]]
    if len(listed) > 1 and all(re.search(r"\d", key) for key, _ in listed):
        return [{"record id": key} | one for key, one in listed]
    return None


def transposed(columns: Mapping[str, Any]) -> list[object] | None:
    """The rows, if each key holds a whole column, as pandas writes a data frame by default."""
    cells: list[list[object]] = []
    for column in columns.values():
        if isinstance(column, dict) and all(str(key).isdecimal() for key in column):
            column = list(column.values())
        if not isinstance(column, list) or (cells and len(column) != len(cells[0])):
            return None
        cells.append(column)
    return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]
