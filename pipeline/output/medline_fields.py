"""An export's fields under MEDLINE's tags."""

import re
from collections.abc import Iterator

from pipeline.output.fields import as_tags, column_name
from tasks.base.citation import Citation
from tasks.corpus.entries import one_line
from tasks.corpus.formats.own_output import LOCAL_ID, MedlineTags, local_id
from tasks.corpus.formats.ris_tags import Field

_TAGS = {
    **{"AD": "AD", "J2": "TA", "JA": "TA", "VL": "VI", "IS": "IP", "PB": "PB", "CY": "PL"},
    **{"LA": "LA", "OP": "TT", "ET": "EN", "T3": "CTI"},
}
_PEOPLE = {"AU": "AU", "A1": "AU", "A2": "ED", "ED": "ED"}
_BOOK_TYPES = {"BOOK": "Book", "CHAP": "Book Chapter"}
_ISSN = re.compile(r"\b\d{4}-?\d{3}[\dXx]\b")
_INITIAL = re.compile(r"(?<![^\s.-])[^\W\d_]")


def as_medline_fields(citation: Citation) -> list[Field]:
    """All but the PMID. MEDLINE text is as it came, and other fields with no tag become notes."""
    if isinstance(citation.fields, MedlineTags):
        fields = [(tag, one_line(text)) for tag, text in citation.fields.medline if tag != "PMID"]
    else:
        fields = [(tag, value) for tag, value in _translated(citation) if value]
    if citation.id and not citation.pmid and not local_id(fields):
        fields.insert(0, ("OID", LOCAL_ID + citation.id))
    return fields


def _translated(citation: Citation) -> Iterator[Field]:
    (_, kind), *tags = as_tags(citation)
    year, journal = str(citation.year or ""), citation.journal or ""
    doi = f"{citation.doi} [doi]" if citation.doi else ""
    first = dict(reversed(tags))
    pages = [(tag, first[tag]) for tag in ("SP", "EP") if first.get(tag)]
    book = {"BOOK": citation.title, "CHAP": first.get("T2", journal)}.get(kind, "")
    yield from (("DP", year), ("TI", citation.title), ("PG", "-".join(page for _, page in pages)))
    yield from (("LID", doi), ("AB", citation.abstract), ("JT", journal), ("BTI", book))
    said = {citation.id, f"PMID:{citation.id}", citation.title, journal, book, year, citation.doi}
    keywords: list[str] = []
    notes = [] if kind in ("JOUR", *_BOOK_TYPES) else [f"{column_name('TY')}: {kind}"]
    for tag, text in tags:
        value = one_line(text)
        if tag in _PEOPLE:
            for name in text.splitlines():
                yield from _person(_PEOPLE[tag], name.strip())
        elif tag in _TAGS:
            yield _TAGS[tag], value
        elif tag == "SN":
            yield "IS" if _ISSN.match(value) else "ISBN", value
        elif tag == "C2" and value.startswith("PMC"):
            yield "PMC", value
        elif tag == "M3":
            yield from (("PT", name.strip()) for name in value.split(";"))
        elif tag == "KW":
            keywords += map(str.strip, text.splitlines())
        elif tag == "N1":
            notes += map(str.strip, text.splitlines())
        elif not (
            tag == "AB" or value in said or value == citation.abstract or (tag, text) in pages
        ):
            notes.append(value and f"{column_name(tag)}: {value}")
    yield "PT", _BOOK_TYPES.get(kind, "")
    if not citation.fields:
        keywords += citation.keywords or ()
        yield from (("MH", id) for id in citation.mesh)
    if keywords:
        yield from (("OTO", "NOTNLM"), *(("OT", keyword) for keyword in keywords))
    yield "AID", doi
    yield from (("GN", note) for note in notes)


def _person(tag: str, name: str) -> list[Field]:
    """The full name and the short one, as ``Doe, Jane A`` and ``Doe JA``; or an organisation."""
    surname, comma, given = name.partition(",")
    if not given.strip():
        return [("CN" if tag == "AU" else f"F{tag}", name.removesuffix(comma))]
    given, _, suffix = given.strip().partition(", ")
    is_initials = given.isupper() and given.isalpha() and len(given) <= 3
    initials = given if is_initials else "".join(_INITIAL.findall(given)).upper()
    return [(f"F{tag}", name), (tag, f"{surname} {initials} {suffix}".strip())]
