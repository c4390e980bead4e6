"""Reads back the records that were reviewed in meshline's own output. Suggestions are no gold."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tasks.base.citation import Citation
from tasks.corpus.formats import cells
from tasks.corpus.formats.own_output import (
    CHECKSUMS,
    MARKED_KEYWORD,
    NAME_COLUMNS,
    REVIEWED,
    REVIEWED_MARK,
    added_column,
    checksum_of,
)
from tasks.corpus.heading_lists import has_qualifier, without_qualifiers

# A spreadsheet saves TRUE and FALSE in its own language.
_YES = re.compile(r"y|yes|x|1(?:[.,]0+)?|t|true|ok|done|reviewed|[✓✔☑]|ja|oui|s[ií]|wahr|vrai")
_NO = re.compile(r"|n|no|0(?:[.,]0+)?|f|false|[-☐]|n/?a|nan|nein|non|falsch|faux")
_KEYWORD_COLUMN = re.compile(r"(?i)keyword|tags|^(?:kw|de|k1)$")
_PREDICTED_KEYS = ("headings", "publication_types", "substances", "reviewed")


def mark_reviewed(citation: Citation) -> None:
    """NLM too says "curated" of a machine's headings that a person went over."""
    citation.reviewed, citation.indexing = True, "curated"


def read_keywords(citation: Citation, keywords: Iterable[str]) -> None:
    """Takes the marked keywords for its record, if one of them says that it was reviewed."""
    text = "\n".join(keywords)
    if not REVIEWED_MARK.search(text):
        return
    found = MARKED_KEYWORD.findall(text)
    mesh, types, substances = (
        [name for name, own in found if own.lower() == field] for field in ("mh", "pt", "nm")
    )
    # A model of headings alone gives no stars or types, and says nothing of any other part.
    has_stars = any("*" in one for one in mesh)
    citation.mesh, citation.publication_types = mesh, types or None
    citation.major = [] if has_stars else None
    citation.subheadings = [] if has_stars or any(map(has_qualifier, mesh)) else None
    citation.substances = substances if substances or types else None
    mark_reviewed(citation)


class ReviewColumns:
    """Where rows with these names hold meshline's output, if they do."""

    def __init__(self, names: Sequence[str]) -> None:
        self._added = {own: at for at, name in enumerate(names) if (own := added_column(name))}
        self._keywords = [at for at, name in enumerate(names) if _KEYWORD_COLUMN.search(name)]
        self._keys = {name: names.index(name) for name in _PREDICTED_KEYS if name in names}

    @property
    def places(self) -> set[int]:
        return {*self._added.values(), *self._keywords, *self._keys.values()}

    def predicted(self, values: Sequence[Any]) -> Iterable[int]:
        """The places of a prediction, in a row that ``predict`` wrote as JSON or Parquet."""
        headings = values[self._keys["headings"]] if "headings" in self._keys else None
        if not isinstance(headings, list):
            return ()
        if not headings:
            return self._keys.values() if "reviewed" in self._keys else ()
        is_own = isinstance(headings[0], dict) and {"ui", "score"} <= headings[0].keys()
        return self._keys.values() if is_own else ()

    def read(self, citation: Citation, values: Sequence[Any]) -> None:
        """Raises ``ValueError`` for a review that can be read in more than one way."""
        mark = values[self._keys["reviewed"]] if "reviewed" in self._keys else None
        if self.predicted(values):
            _read_object(citation, {key: values[at] for key, at in self._keys.items()})
        elif REVIEWED in self._added and _is_yes(values[self._added[REVIEWED]]):
            _read_cells(
                citation, {key: cells.as_cell(values[at]) for key, at in self._added.items()}
            )
        elif citation.indexing == "automated" and str(mark).lower() == "false":
            # As convert prints the suggestions that it found in MEDLINE text.
            citation.reviewed = False
        elif self._keywords:
            read_keywords(citation, (cells.as_cell(values[at]) for at in self._keywords))


def _is_yes(value: object) -> bool:
    text = cells.as_cell(value).strip().lower()
    if not _YES.fullmatch(text) and not _NO.fullmatch(text):
        raise ValueError(f"its {REVIEWED} is {text[:20]!r}, and neither yes nor empty")
    return bool(_YES.fullmatch(text))


def _read_object(citation: Citation, line: Mapping[str, Any]) -> None:
    citation.mesh = []
    citation.major = citation.subheadings = citation.publication_types = citation.substances = None
    if line.get("reviewed") is not True:
        return
    citation.mesh = [
        # A heading is ``major`` also when its star is on a subheading.
        one.removeprefix("*") if "/*" in one else one
        for one in cells.as_headings(line["headings"])
    ]
    for part in ("major", "subheadings"):
        if any(isinstance(one, dict) and one.get(part) is not None for one in line["headings"]):
            setattr(citation, part, [])
    for part in ("publication_types", "substances"):
        if line.get(part) is not None:
            setattr(citation, part, cells.as_headings(line[part]))
    mark_reviewed(citation)


def _read_cells(citation: Citation, row: Mapping[str, str]) -> None:
    """Names count where they were edited. Elsewhere the ids do, which need no vocabulary."""
    lists = {name.removeprefix("meshline_"): _items(cell) for name, cell in row.items()}
    written = _items(row.get(CHECKSUMS, ""))
    edited = {
        name.removeprefix("meshline_")
        for name in NAME_COLUMNS
        if name in row and checksum_of(name, _items(row[name])) not in written
    }

    def chosen(names: str, ids: str) -> list[str] | None:
        return lists[names] if names in edited else lists.get(ids, lists.get(names))

    citation.publication_types = chosen("publication_types", "publication_type_ids")
    citation.substances = chosen("substances", "substance_ids")
    if "mesh_terms" in edited or not lists.keys() & {"headings", "ids"}:
        citation.mesh = lists.get("mesh_terms", [])
        citation.major, citation.subheadings = [], []
        if "headings" in edited and _names(lists["headings"]) not in (set(), _names(citation.mesh)):
            raise ValueError(
                "its meshline_headings and meshline_mesh_terms were changed in different ways, "
                "so empty the first"
            )
    else:
        citation.mesh = chosen("headings", "ids") or []
        citation.major, citation.subheadings = lists.get("major_ids"), lists.get("subheading_ids")
    mark_reviewed(citation)


def _items(cell: str) -> list[str]:
    """Without the apostrophe that keeps a spreadsheet from running a cell."""
    return list(filter(None, map(str.strip, re.split(r"[;\r\n]", cell.removeprefix("'")))))


def _names(headings: Iterable[str]) -> set[str]:
    return {without_qualifiers(one)[0].strip("* ").casefold() for one in headings}
