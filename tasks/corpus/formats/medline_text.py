"""MEDLINE tagged text, which PubMed saves as "PubMed format" and sends as ``.nbib``."""

import re
from collections.abc import Iterator

from tasks.base.citation import Citation, could_be_pmid
from tasks.corpus.entries import (
    Entry,
    ReadOptions,
    Record,
    Unreadable,
    bare_doi,
    first_year,
    one_line,
)
from tasks.corpus.formats.authors import surname_first
from tasks.corpus.formats.keywords import AUTHORS_OWNERS
from tasks.corpus.formats.medline_records import medline_records
from tasks.corpus.formats.own_output import (
    MedlineTags,
    local_id,
    original_fields,
    own_keywords,
    predicted_tags,
    says_reviewed,
)
from tasks.corpus.formats.reviews import mark_reviewed
from tasks.corpus.formats.ris_tags import Field, Values, nlm_tags
from tasks.io.streams import Content

_BARE_NUMBER = re.compile(r"(?:EC )?[\d.-]+")
_CITATION_TAGS = {"PMID", "TI", "AB", "JT", "BTI", "MH"}
# Each field's RIS tag or, where it has none, its name. Any other is named by its own tag.
_FIELDS = {
    **{"FAU": "AU", "AU": "AU", "CN": "AU", "FED": "A2", "ED": "A2", "AD": "AD", "TA": "J2"},
    **{"VI": "VL", "IP": "IS", "PG": "SP", "IS": "SN", "ISBN": "SN", "PB": "PB", "PL": "CY"},
    **{"LA": "LA", "OT": "KW", "PT": "M3", "PMC": "C2", "DP": "DA", "TT": "OP", "EN": "ET"},
    "CTI": "T3",
    "AID": "article ids",
    "AUID": "author ids",
    "CI": "copyright",
    "COIS": "conflicts of interest",
    "DEP": "published online",
    "GR": "grants",
    "OAB": "other abstracts",
    "PHST": "publication history",
    "RN": "registry numbers",
    "SI": "secondary ids",
    "SO": "full citation",
    "STAT": "MEDLINE status",
}


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    has_told = False
    for line, fields in medline_records(content):
        values = Values(fields)
        citation = _citation(values)
        if not citation.id and "OID" in values.raw:
            citation.id = local_id(fields)
            citation.id_is_local = could_be_pmid(citation.id)
        predicted = predicted_tags(fields) if "GN" in values.raw else []
        if predicted and says_reviewed(fields):
            mark_reviewed(citation)
        elif predicted:
            citation.indexing, citation.reviewed = "automated", False
            if not has_told:
                options.on_notice(
                    f"{content.name} has headings that meshline predicted; they are not NLM's."
                )
            has_told = True
        if options.parts:
            _read_parts(citation, values, predicted)
            citation.keywords = _keywords(fields) if "OT" in values.raw else []
        if options.details:
            citation.fields = _details(citation, original_fields(fields) if predicted else fields)
        if citation.id or citation.title or citation.abstract:
            yield Record(citation)
        else:
            yield Unreadable(f"line {line}", "it has no PMID, title or abstract")


def _citation(values: Values) -> Citation:
    dois = (one for one in values.all("AID", "LID") if one.endswith("[doi]"))
    return Citation(
        title=values.first("TI", "TT", "BTI"),
        abstract=" ".join(values.all("AB")) or _other_abstract(values),
        id=values.first("PMID") or None,
        journal=values.first("JT") or None,
        year=first_year(values.first("DP")),
        mesh=values.all("MH"),
        doi=bare_doi(next(dois, "")),
    )


def _read_parts(citation: Citation, values: Values, predicted: list[str]) -> None:
    """Stars and qualifiers stay on the headings, and an empty list says that those tell all."""
    citation.publication_types = values.all("PT") or None
    if not citation.mesh:
        return
    # Only PubMed's own records have a status. Bare descriptors in any other tell nothing more.
    is_whole = "STAT" in values.raw or any("*" in one or "/" in one for one in citation.mesh)
    if is_whole:
        citation.subheadings, citation.major = [], []
    # RN may hold a number alone, whose name NM gives.
    substances = [one for one in values.all("RN") if not _BARE_NUMBER.fullmatch(one)]
    substances += values.all("NM")
    if substances or ("RN" in predicted if predicted else is_whole and "RN" not in values.raw):
        citation.substances = substances


def _keywords(fields: list[Field]) -> list[str]:
    """``OTO`` names the owner of the terms below it."""
    owner, words = None, []
    for tag, value in fields:
        if tag == "OTO":
            owner = value.strip()
        elif tag == "OT" and owner in AUTHORS_OWNERS:
            words.append(own_keywords(one_line(value).removeprefix("*")))
    return list(filter(None, words))


def _details(citation: Citation, fields: list[Field]) -> MedlineTags:
    values = Values(fields)
    others = _others(fields, set(values.raw))
    return MedlineTags(nlm_tags(citation, values.first("BTI"), others, values.all("MH")), fields)


def _other_abstract(values: Values) -> str:
    abstracts = values.all("OAB")
    languages = dict(zip(abstracts, values.all("OABL"), strict=False))
    return min(abstracts, key=lambda text: languages.get(text, "eng") != "eng", default="")


def _others(fields: list[Field], tags: set[str]) -> Iterator[Field]:
    """Every field but the citation's own parts, and short names where there are full ones."""
    left_out = _CITATION_TAGS | {tag for tag in ("AU", "ED") if f"F{tag}" in tags}
    seen, types = set(), []
    for tag, text in fields:
        name, value = _FIELDS.get(tag, f"MEDLINE {tag}"), one_line(text)
        if tag in ("FAU", "AU", "FED", "ED"):
            value = surname_first(value)
        elif tag == "IS":
            value = value.partition(" (")[0]
        if tag == "PT":
            types.append(value)
        elif tag not in left_out and (name == "AU" or (name, value) not in seen):
            seen.add((name, value))
            yield name, value
    yield "M3", "; ".join(types)
