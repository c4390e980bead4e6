"""The tagged text of Web of Science, EndNote, RefWorks, Ovid and the Cochrane Library."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tasks.base.citation import Citation
from tasks.corpus.entries import Entry, ReadOptions, Record, first_year
from tasks.corpus.formats.ris_tags import Field, Values, named_pmid, translated_record
from tasks.corpus.formats.tagged import Layout, TaggedRecord, tagged_records
from tasks.io.streams import Content


class _Export(NamedTuple):
    layout: Layout
    tags: dict[str, str]
    """The RIS tag of each of its own, or nothing for one that is left out."""
    full_names: dict[str, str]
    """For a tag of authors' short names, the tag that replaces it where a record has both."""


def _pairs(text: str) -> dict[str, str]:
    """From ``own=RIS`` parted by commas. A tag alone is the same in both."""
    pairs = (pair.strip().rsplit("=", 1) for pair in text.split(","))
    return {pair[0]: pair[-1] for pair in pairs}


_REFWORKS_TAGS = _pairs(
    "RT=TY, SR=, ID, A1=AU, A2, A3, A4, T1=TI, T2, T3, JF, JO=J2, YR=PY, FD=DA, VO=VL, IS, SP, "
    "OP=EP, K1=KW, AB, NO=N1, ED=ET, PB, PP=CY, SN, AV, AD, AN, LA, OT=OP, LK=UR, UL=UR, DO, CN, "
    "DB, DS=DP, RD=Y2, ST, PMID=PM, PMCID=C2, U1, U2, U3, U4, U5"
)
_REFWORKS_OTHERS = r"A[56]|CL|SF|IP|SL|LL|CR|WT|WV|WP|OL|U\d\d?"
_OVID_TAGS = _pairs(
    "<=, VN=DP, DB, UI=AN, AN, PM, TI, AB, AU, FA=AU, SO, JN=T2, NJ=T2, YR=PY, DP=DA, DO, DI=DO, "
    "IS=SN, IB=SN, LG=LA, KW, IN=AD, PB, PT=M3, VO=VL, IP=IS, PG=SP, XL=UR, MH, SH=MH, "
    "RO, Record Owner=RO, RN, NM=RN, PS=RN, RS=RN, OS=RN, Registry Number/Name of Substance=RN, "
    "Name of Substance=RN, Protocol Supplementary Concept=RN, Organism Supplementary Concept=RN, "
    "Rare Disease Supplementary Concept=RN, "
    "Database=DB, Unique Identifier=AN, Accession Number=AN, PMID=PM, Title=TI, Abstract=AB, "
    "Author=AU, Authors=AU, Authors Full Name=AU, Source=SO, NLM Journal Name=T2, "
    "Year of Publication=PY, DOI=DO, DOI Number=DO, Digital Object Identifier=DO, ISSN=SN, "
    "Language=LA, Author Keywords=KW, Keyword Heading=KW, Institution=AD, Publisher=PB, "
    "Publication Type=M3, MeSH Subject Headings=MH, Link to the Ovid Full Text or citation=UR"
)
_OVID_NUMBER = r"(<)\d+\.? ?>\s*$"
_EXPORTS = {
    "web_of_science": _Export(
        Layout("Web of Science text", re.compile(r"([A-Z][A-Z0-9])(?=\s|$)"), "PT", (), "ER"),
        _pairs(
            "FN=, VR=, ER=, EF=, PT=TY, AU, AF=AU, CA=AU, BE=A2, TI, AB, SO=T2, SE=T3, JI=J2, PY, "
            "PD=DA, EA=DA, VL, IS, BP=SP, EP, AR=C7, DI=DO, PM, UT=AN, SN, EI=SN, BN=SN, LA, "
            "DT=M3, DE=KW, C1=AD, PU=PB, PI=CY"
        ),
        {"AU": "AF"},
    ),
    "endnote_text": _Export(
        Layout("EndNote text", re.compile(r"%(\S)(?=\s|$)"), "0", ("T",)),
        _pairs(
            "0=TY, A=AU, E=A2, T=TI, X=AB, J=T2, B=T2, S=T3, O=J2, D=PY, 8=DA, V=VL, N=IS, P=SP, "
            "R=DO, M=AN, W=DP, ~=DB, @=SN, U=UR, K=KW, G=LA, I=PB, C=CY, +=AD, Z=N1, 9=M3, 7=ET, "
            "Q=TT, !=ST, F=LB, L=CN, 1=C1, 2=C2, 3=C3, #=C5, ]=C7"
        ),
        {},
    ),
    "refworks_text": _Export(
        # Its values run on without an indent, so only its own tags can start a field.
        Layout(
            "RefWorks text",
            re.compile(rf"({'|'.join(_REFWORKS_TAGS)}|{_REFWORKS_OTHERS})(?=\s|$)"),
            "RT",
            ("T1",),
        ),
        _REFWORKS_TAGS,
        {},
    ),
    "ovid_tags": _Export(
        Layout(
            "Ovid text", re.compile(rf"{_OVID_NUMBER}|([A-Z][A-Z0-9])\s\s?[-–](?=\s|$)"), "<", ()
        ),
        _OVID_TAGS,
        {"AU": "FA"},
    ),
    "ovid_labels": _Export(
        Layout("Ovid text", re.compile(rf"{_OVID_NUMBER}|([A-Z][\w ,/&()'-]{{1,50}})$"), "<", ()),
        _OVID_TAGS,
        {"Authors": "Authors Full Name"},
    ),
    "cochrane_text": _Export(
        Layout("Cochrane text", re.compile(r"Record (#)\d+ of \d+|([A-Z]{2,3}):(?=\s|$)"), "#", ()),
        _pairs(
            "#=, ID=AN, AU, TI, AB, SO=T2, YR=PY, VL, NO=IS, PG=SP, PM, XR=C3, PT=M3, KY=KW, "
            "DOI=DO, US=UR, PB, SN"
        ),
        {},
    ),
}
# "Toxicon. 157(2):53-65, 2019 Jan." in MEDLINE; "Toxicon. 157 (2) (pp 53-65), 2019." in Embase.
_OVID_JOURNAL = re.compile(r"(.+?)(?:\.\s+(?=\d|Vol|Conference|\(|\w+ \d{4})|\.?$|,? \S* ?\d{4};)")
_OVID_PAGES = re.compile(
    r"[.;] *(?:Vol\.)?(\d+) ?(?:\(([^()]+)\))?(?::| \(pp |,[^,]*, pp\. )([\w-]+)"
)


def read(content: Content, options: ReadOptions, kind: str) -> Iterator[Entry]:
    export = _EXPORTS[kind]
    layout = export.layout
    held = None
    for record in tagged_records(content, layout):
        if held:
            yield _entry(held, export, options)
        # Lines such as Web of Science's header and footer hold nothing of a citation.
        held = record if any(export.tags.get(tag, tag) for tag in record.tags) else None
    if held:
        is_whole = not layout.closer or layout.closer in held.tags
        yield _entry(held, export, options) if is_whole else held.cut_off()


def _entry(record: TaggedRecord, export: _Export, options: ReadOptions) -> Entry:
    fields, medline = list(_fields(record, export)), None
    if export.tags is _OVID_TAGS:
        fields, medline = _from_ovid(fields, record.link)
    entry = translated_record(fields, record.place)
    if isinstance(entry, Record):
        entry.citation.mesh = medline.all("MH") if medline else []
        if medline and options.parts:
            _read_parts(entry.citation, medline)
    return entry


def _read_parts(citation: Citation, values: Values) -> None:
    """Users choose the fields. Only the complete reference, which names the owner, has all."""
    citation.publication_types = [
        one for text in values.raw.get("M3", ()) for one in text.split("\n") if one
    ] or None
    if citation.mesh:
        citation.subheadings, citation.major = [], []
        if "RN" in values.raw or "RO" in values.raw:
            citation.substances = values.all("RN")


def _fields(record: TaggedRecord, export: _Export) -> Iterator[Field]:
    left_out = {short for short, full in export.full_names.items() if full in record.tags}
    source = export.layout.name.removesuffix(" text")
    for own, lines in record.lines:
        tag = export.tags.get(own, f"{source} {own}")
        if not tag or own in left_out:
            continue
        if tag in ("AU", "A2"):
            yield from ((tag, name) for line in lines for name in line.split(";"))
        elif tag in ("AD", "MH", "RN"):
            yield from ((tag, line) for line in lines)
        else:
            # Web of Science wraps its keywords. The others give each a line.
            yield tag, (" " if own == "DE" else "\n").join(lines)


def _from_ovid(fields: list[Field], link: str) -> tuple[list[Field], Values | None]:
    """Takes its line of source apart. Also gives its values, if it is MEDLINE's."""
    values = Values(fields)
    source = values.first("SO")[:1000]
    more = [("TY", values.first("M3")), ("PM", named_pmid(link) or "")]
    if "T2" not in values.raw and (journal := _OVID_JOURNAL.match(source)):
        more.append(("T2", journal[1]))
    if "VL" not in values.raw and (pages := _OVID_PAGES.search(source)):
        more += zip(("VL", "IS", "SP"), pages.groups(""), strict=True)
    # Pages can look like a year, and come before it.
    if "PY" not in values.raw and (years := re.findall(r"(?<![-:(\d])\d{4}(?![-:(\d])", source)):
        more.append(("PY", str(first_year(" ".join(reversed(years))) or "")))
    # Embase has a status "MEDLINE" too, but numbers of its own and no record owner.
    is_medline = "MEDLINE" in values.first("DB") or (
        "DB" not in values.raw and "National Library of Medicine" in values.first("RO")
    )
    if is_medline:
        more.append(("PM", values.first("AN")))
    names = {"SO": "full citation", "MH": "subject headings", "RO": "record owner"}
    names["RN"] = "registry numbers"
    named = [(names.get(tag, tag), value) for tag, value in fields]
    return named + more, values if is_medline else None
