"""Citations from named values: the keys of JSON objects and the columns of tables."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import orjson

from tasks.base.citation import Citation, could_be_pmid
from tasks.corpus.entries import ReadOptions, Record, Unreadable, bare_doi, indexing_method
from tasks.corpus.formats import cells
from tasks.corpus.formats.column_names import Chosen, is_small, ranked_roles, role_of
from tasks.corpus.formats.column_notices import ColumnNotices
from tasks.corpus.formats.part_columns import PartColumns
from tasks.corpus.formats.reviews import ReviewColumns

Row = tuple[str, tuple[str, ...], Sequence[Any]]
"""Its place in the file, its names and their values."""

MAX_COLUMNS = 20_000

_FIRST_ROWS = 10
_FEWEST_ROW_NUMBERS = 3
_DEEPEST_KEY = 6
_OWN_NAMES = ("id", "title", "abstract", "journal", "year", "mesh")
_MEDLINE = re.compile(r"(?i)medline|pubmed|^med$")


class Layout:
    """How to make citations of rows that have these names."""

    def __init__(self, names: tuple[str, ...], chosen: Chosen) -> None:
        self._ranked = ranked_roles(names, chosen)
        self.names = names
        self.roles = {role: [at for _, at in found] for role, found in self._ranked.items()}
        self.is_own = "pmid" not in self.roles and all(
            names[self.roles[role][0]] == role for role in _OWN_NAMES if role in self.roles
        )
        """Whether the names are those that ``meshline convert`` prints."""
        self.is_empty = self.roles.keys().isdisjoint(("pmid", "id", "title", "abstract"))
        self.review = ReviewColumns(names)
        self._sources = {at for at, name in enumerate(names) if name.lower() in ("so", "source")}

    def citation(self, values: Sequence[Any], trusts_id: bool) -> Citation:
        """Only with ``trusts_id`` is a number under the name ``id`` a PMID."""
        roles = self.roles
        database = self._text(values, "database") if "database" in roles else ""
        identifier, is_pmid = self._identifier(values, database, trusts_id)
        year = None
        for at in roles.get("year", ()):
            if year := cells.as_year(values[at]):
                break
        return Citation(
            self._text(values, "title"),
            self._text(values, "abstract"),
            identifier or None,
            self._text(values, "journal") or None,
            year,
            self._headings(values, database) if "mesh" in roles else [],
            indexing_method(self._text(values, "indexing")) if "indexing" in roles else "manual",
            self._doi(values) if "doi" in roles else None,
            not is_pmid and could_be_pmid(identifier),
        )

    def _text(self, values: Sequence[Any], role: str) -> str:
        for at in self.roles.get(role, ()):
            text = cells.as_text(values[at], role)
            if text and role == "journal" and at in self._sources:
                text = cells.journal_in_source(text)
            if text:
                return text
        return ""

    def _doi(self, values: Sequence[Any]) -> str | None:
        given = (cells.as_cell(values[at]) for at in self.roles["doi"])
        return next(filter(None, map(bare_doi, given)), None)

    def _identifier(
        self, values: Sequence[Any], database: str, trusts_id: bool
    ) -> tuple[str, bool]:
        """With whether it is a PMID. Another id in one row must not meet a PMID in the next."""
        roles = self.roles
        numbers = roles.get("pmid", [])
        if database and _MEDLINE.search(database):
            numbers = numbers + roles.get("accession", [])
        for at in numbers:
            if pmid := cells.as_pmid(values[at]):
                return pmid, True
        if "pmid" in roles:
            # Ovid MEDLINE's PM is a PMC id, and Abstrackr writes 0 for none.
            text = cells.as_id(values[roles["pmid"][0]])
            if text not in ("", "0") and "PMC" not in text:
                return text, False
        elif "id" in roles:
            text = cells.as_id(values[roles["id"][0]])
            if text[:1] in "Pph" and (pmid := cells.as_pmid(text)):
                return pmid, True
            is_local = "id_is_local" in roles and values[roles["id_is_local"][0]] is True
            return text, trusts_id and self.is_own and not is_local
        for role in ("link", "note"):
            for at in roles.get(role, ()):
                if pmid := cells.mentioned_pmid(values[at], role):
                    return pmid, True
        return "", False

    def _headings(self, values: Sequence[Any], database: str) -> list[str]:
        """Those of the best name that has any, from every column of that name."""
        headings: list[str] = []
        best = None
        for rank, at in self._ranked["mesh"]:
            if headings and rank != best:
                break
            # In Ovid's Embase, MH holds Emtree's terms.
            if not (self.names[at] == "MH" and "embase" in database.lower()):
                headings, best = headings + cells.as_headings(values[at]), rank
        return headings


_remembered_layout = lru_cache(maxsize=256)(Layout)


def layout_of(names: tuple[str, ...], chosen: Chosen = ()) -> Layout:
    return (_remembered_layout if is_small(names) else Layout)(names, chosen)


def flattened(names: tuple[str, ...], values: Sequence[Any]) -> tuple[tuple[str, ...], Any]:
    """With the keys of nested objects as paths, such as ``journalInfo.journal.title``."""
    if dict not in map(type, values):
        return names, values
    flat = list(islice(_paths(zip(names, values, strict=True), "", 1), MAX_COLUMNS + 1))
    if not flat or len(flat) > MAX_COLUMNS:
        return names, list(values)
    paths, leaves = zip(*flat, strict=True)
    return paths, list(leaves)


def _paths(items: Iterable[tuple[Any, Any]], parent: str, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in items:
        path = f"{parent}{key}"[:200]
        is_object = isinstance(value, dict) and depth < _DEEPEST_KEY
        if is_object and role_of(str(key)) not in ("title", "abstract"):
            yield from _paths(value.items(), f"{path}.", depth + 1)
        else:
            yield path, value


def row_of(place: str, value: object) -> Row | Unreadable:
    if not isinstance(value, Mapping):
        return Unreadable(place, "it is not a JSON object")
    if len(value) > MAX_COLUMNS:
        return Unreadable(place, f"it has more than {MAX_COLUMNS:,} keys")
    return place, tuple(value), list(value.values())


def read_records(
    rows: Iterator[Row | Unreadable], name: str, options: ReadOptions, *, is_table: bool
) -> Iterator[Record | Unreadable]:
    """Tells ``options.on_notice`` which names it reads. A table's rows hold only text."""
    first = list(islice(rows, _FIRST_ROWS))
    flat = (flattened(row[1], row[2]) for row in first if not isinstance(row, Unreadable))
    sample = [(layout_of(names, options.columns), values) for names, values in flat]
    notices = ColumnNotices(name, options, is_table)
    trusts_id = not is_table and not _numbers_its_rows(sample)
    notices.begin([(layout.names, values) for layout, values in sample], trusts_id)
    parts = PartColumns()
    for layout, values in sample if options.parts else ():
        with suppress(ValueError, orjson.JSONEncodeError):
            parts.see(layout.citation(values, trusts_id).mesh)
    layout = layout_of(())
    for row in chain(first, rows):
        if isinstance(row, Unreadable):
            yield row
            continue
        place, names, values = row
        if not is_table:
            names, values = flattened(names, values)
        if names != layout.names:
            layout = layout_of(names, options.columns)
            notices.see(names, values)
        if layout.is_empty:
            yield Unreadable(place, "it has no id, title or abstract")
            continue
        try:
            citation = layout.citation(values, trusts_id)
            if options.parts:
                parts.read(citation, layout.names, layout.roles, values)
            # A citation whose record is not asked for is not lost to an unclear review.
            with nullcontext() if options.parts else suppress(ValueError):
                layout.review.read(citation, values)
            if options.details:
                pairs = list(zip(names, map(cells.as_cell, values), strict=True))
                for at in layout.review.predicted(values):
                    pairs[at] = "", ""
                citation.fields = [pair for pair in pairs if any(pair)]
        except (ValueError, orjson.JSONEncodeError) as error:
            yield Unreadable(place, str(error))
        else:
            yield Record(citation)
    notices.check_chosen()


def _numbers_its_rows(sample: Sequence[tuple[Layout, Sequence[Any]]]) -> bool:
    """Whether ids count up from 0 or 1. NLM's first file does, but ``convert`` adds indexing."""
    ids = [
        values[layout.roles["id"][0]]
        for layout, values in sample
        if "id" in layout.roles and "indexing" not in layout.roles
    ]
    counts = ([str(start + at) for at in range(len(ids))] for start in (0, 1))
    shown = [str(one) for one in ids if isinstance(one, int | str)]
    return len(ids) >= _FEWEST_ROW_NUMBERS and shown in counts
