"""An export's fields, translated between RIS tags and column names."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import orjson

from tasks.base.citation import Citation
from tasks.corpus.entries import RisTags, one_line
from tasks.corpus.formats.authors import authors_in
from tasks.corpus.formats.column_names import PARTS, roles_of
from tasks.corpus.formats.own_output import added_column, own_keywords
from tasks.corpus.formats.ris_tags import Field, ris_type

# The fields besides a citation's own parts, whose columns the readers know. The first name heads
# the tag's column, and a column with any of the names gets the tag. Case and punctuation do not
# matter. Names of two letters are Web of Science's.
_NAMES = {
    "TY": "reference type, item type, pt, type, document type, publication type, dt",
    "AU": "authors, author, author(s), author names, authors primary, primary authors, au, "
    "author full names, af, author string, creator, creators, dc.creator, dc.contributor.author, "
    "authorships.author.display_name, authorships.raw_author_name, authorships, "
    "author list, authorList.author",
    "A2": "editors, editor, authors secondary, secondary authors",
    "T3": "series, series title",
    "J2": "journal abbreviation, abbreviated source title, periodical abbrev, ji, iso abbreviation",
    "DO": "doi",
    "VL": "volume, vl, biblio.volume, journal volume, journalInfo.volume",
    "IS": "issue, is, biblio.issue, issue number, journalInfo.issue",
    "SP": "pages, page, start page, page start, first page, bp, biblio.first_page, pagination, "
    "page info",
    "EP": "end page, page end, last page, other pages, ep, biblio.last_page",
    "C7": "article number, art. no., ar",
    "DA": "full date",
    "ET": "edition",
    "SN": "issn, sn, isbn, eissn, issn/isbn, journal issn",
    "UR": "url, link, links",
    "KW": "keywords, author keywords, manual tags, de, keyword",
    "LA": "language, la, language of original document",
    "PB": "publisher, pu",
    "CY": "place, place of publication",
    "AD": "address, affiliations, addresses, author address, author affiliations",
    "M3": "type of work",
    "ST": "short title",
    "OP": "original title",
    "AN": "accession number",
    "DB": "database, db",
    "DP": "database provider",
    "N1": "notes",
}
_SAME_TAGS = {"A1": "AU", "ED": "A2", "JA": "J2", "DI": "DO"}
# These may equal the year or the id by chance.
_NUMBER_TAGS = ("VL", "IS", "SP", "EP", "C7")
_RIS_TAG = re.compile(r"[A-Z][A-Z0-9]")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


_HEADERS = {tag: names.partition(",")[0] for tag, names in _NAMES.items()}
_TAGS = {_plain(name): tag for tag, names in _NAMES.items() for name in names.split(",")}


def as_columns(citation: Citation) -> list[Field]:
    """A table's row, less an earlier prediction; else a record's main fields and then the rest."""
    if citation.fields and not isinstance(citation.fields, RisTags):
        return _own_cells(citation)
    main = {
        "pmid" if citation.fields and citation.id == citation.pmid else "id": citation.id or "",
        "title": citation.title,
        "abstract": citation.abstract,
        "journal": citation.journal or "",
        "year": str(citation.year or ""),
    }
    said = {*main.values(), f"PMID:{citation.id}"}
    others: dict[str, list[str]] = {}
    for tag, value in _own_tags(citation):
        if tag != "AB" and value.strip() and (tag in _NUMBER_TAGS or one_line(value) not in said):
            others.setdefault(column_name(tag), []).append(value)
    if citation.doi:
        others["doi"] = [citation.doi]
    return [*main.items(), *((name, "; ".join(all)) for name, all in others.items())]


def as_tags(citation: Citation) -> list[Field]:
    """A RIS record less an earlier prediction. Fields and columns with no tag become notes."""
    if not isinstance(citation.fields, RisTags):
        return list(_tags_of_row(citation))
    tags = [field for field in _own_tags(citation) if _RIS_TAG.fullmatch(field[0])]
    if not tags or tags[0][0] != "TY":
        tags.insert(0, ("TY", "JOUR"))
    # One note for them all, since Zotero makes an item of each.
    notes = [f"{name}: {value}" for name, value in citation.fields if not _RIS_TAG.fullmatch(name)]
    return [*tags, ("N1", "\n".join(notes))] if notes else tags


@lru_cache(maxsize=1024)
def column_name(tag: str) -> str:
    return _HEADERS.get(_SAME_TAGS.get(tag, tag), tag)


def _own_cells(citation: Citation) -> list[Field]:
    return [field for field in citation.fields if not added_column(field[0])]


def _own_tags(citation: Citation) -> list[Field]:
    return [
        (tag, own)
        for tag, value in citation.fields
        if (own := own_keywords(value) if tag == "KW" else value) or not value
    ]


def column_keys(names: tuple[str, ...]) -> list[tuple[str, int]]:
    """Alike for the columns of different exports that hold the same, and distinct within one."""
    parts = {places[0]: role for role, places in roles_of(names).items() if role in PARTS}
    keys, repeats = [], Counter[str]()
    for place, name in enumerate(names):
        kind = parts.get(place, name.strip().casefold())
        # A lesser column, such as "id" beside "pmid", must not take the place of the main one.
        key = kind if place in parts else f"other {kind}"
        repeats[key] += 1
        keys.append((key, repeats[key]))
    return keys


def _tags_of_row(citation: Citation) -> Iterator[Field]:
    cells = _own_cells(citation)
    roles = roles_of(tuple(name for name, _ in cells))
    known = {place: role for role, places in roles.items() for place in places}
    # A number that is only named "id" is not passed off as a PMID, unless convert printed it.
    is_named = "id" not in roles or roles.keys() & {"pmid", "accession", "indexing"}
    pmid = citation.pmid if is_named else None
    main = {
        "ID": citation.id,
        "TI": citation.title,
        "AB": citation.abstract,
        "T2": citation.journal,
        "PY": str(citation.year or ""),
        "AN": pmid and f"PMID:{pmid}",
    }
    kinds = (
        _ris_code(name, value) or ris_type(value) for name, value in cells if _tag(name) == "TY"
    )
    yield "TY", next(filter(None, kinds), "JOUR")
    yield from ((tag, value) for tag, value in main.items() if value)
    said = {one_line(value) for value in main.values() if value}
    given: set[str] = set()
    for place, (name, value) in enumerate(cells):
        tag = _tag(name) or _role_tag(known.get(place), value, citation)
        is_said = one_line(value) in said and tag not in _NUMBER_TAGS
        # An id may be spelled otherwise in its cell, as 1234.0 is.
        is_id = citation.id and place in roles.get("pmid" if pmid else "id", ())[:1]
        if is_said or is_id or not value.strip():
            continue
        if tag == "TY":
            if name != _HEADERS["TY"] and len(value) > 1:
                yield "M3", value
        elif tag and not (tag in ("AU", "DO") and tag in given):
            given.add(tag)
            items = [citation.doi] if tag == "DO" and citation.doi else _items(tag, value)
            yield from ((tag, item) for item in items)
        else:
            yield "N1", f"{name}: {value}" if name else value
    if citation.doi and "DO" not in given:
        yield "DO", citation.doi


def _role_tag(role: str | None, value: str, citation: Citation) -> str | None:
    """The tag of a column that the readers know, where it adds to the citation's own part."""
    if role == "journal" and len(value) < len(citation.journal or ""):
        return "J2"
    return None if value.startswith(("{", "[")) else {"doi": "DO", "year": "DA"}.get(role or "")


@lru_cache(maxsize=1024)
def _tag(column: str) -> str | None:
    return _TAGS.get(_plain(column))


def _ris_code(column: str, value: str) -> str | None:
    """Any of RIS's many types comes back from the column that it was written to."""
    return (
        value if _plain(column) == "referencetype" and re.fullmatch(r"[A-Z]{3,7}", value) else None
    )


def _items(tag: str, value: str) -> list[str]:
    """RIS gives each author and keyword a line."""
    if tag in ("AU", "A2"):
        with suppress(orjson.JSONDecodeError):
            if names := list(_names_in(orjson.loads(value))):
                return authors_in(";".join([*names, ""]))
        return authors_in(value)
    if tag == "KW":
        return [item for item in map(str.strip, re.split(r"[;|]", own_keywords(value))) if item]
    return [value]


def _names_in(authors: object) -> Iterator[str]:
    """From the lists of objects that CSL, Crossref, OpenAlex and Europe PMC give."""
    if isinstance(authors, dict):
        authors = authors.get("author")
    for one in authors if isinstance(authors, list) else ():
        if isinstance(one, dict):
            one = one["author"] if isinstance(one.get("author"), dict) else one
            keys = ("family", "given") if "family" in one else ("lastName", "firstName")
            whole = ("name", "literal", "display_name", "fullName", "collectiveName")
            one = ", ".join(str(one[key]) for key in keys if one.get(key)) or next(
                filter(None, map(one.get, whole)), None
            )
        if isinstance(one, str):
            yield one
