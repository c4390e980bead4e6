"""MEDLINE tagged text, which PubMed saves as "PubMed format" and sends as ``.nbib``."""

import re
from collections.abc import Iterator

from tasks.base.citation import Citation
from tasks.corpus.entries import (
    Entry,
    ReadOptions,
    Record,
    RisTags,
    Unreadable,
    first_year,
    pubmed_tags,
)
from tasks.corpus.formats.tagged import TaggedRecord, tagged_records
from tasks.io.streams import Content

# Text that was copied from a web page has one blank where there were two.
_TAGGED_LINE = re.compile(r"([A-Z]{4}|[A-Z]{3}\s|[A-Z]{2}\s\s?)-(?=\s|$)")


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    for record in tagged_records(content, _TAGGED_LINE, "PMID"):
        place = f"line {record.line}"
        citation = Citation(
            title=record.first("TI", "TT", "BTI"),
            abstract=" ".join(record.all("AB")) or _other_abstract(record),
            id=record.first("PMID") or None,
            journal=record.first("JT") or None,
            year=first_year(record.first("DP")),
            mesh=[heading for heading in record.all("MH") if heading],
            fields=_details(record) if options.details else (),
        )
        if citation.id or citation.title or citation.abstract:
            yield Record(citation)
        else:
            yield Unreadable(place, "it has no PMID, title or abstract")


def _other_abstract(record: TaggedRecord) -> str:
    abstracts = record.all("OAB")
    languages = dict(zip(abstracts, record.all("OABL"), strict=False))
    return min(abstracts, key=lambda text: languages.get(text, "eng") != "eng", default="")


def _details(record: TaggedRecord) -> RisTags:
    dois = [value for value in record.all("AID") + record.all("LID") if value.endswith("[doi]")]
    return pubmed_tags(
        record.first("BTI"),
        bool(record.first("TI")),
        AU=(record.all("FAU") or record.all("AU")) + record.all("CN"),
        J2=record.all("TA"),
        VL=record.all("VI"),
        IS=record.all("IP"),
        SP=record.all("PG"),
        SN=[issn.partition(" (")[0] for issn in record.all("IS")[:1]],
        DO=[doi.removesuffix("[doi]").strip() for doi in dois[:1]],
        PB=record.all("PB"),
        LA=record.all("LA"),
        KW=record.all("OT"),
        mesh=record.all("MH"),
    )
