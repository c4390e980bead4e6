"""RIS, as reference managers and databases export it. Its keywords are not MeSH headings."""

import re
from collections.abc import Iterator

from tasks.base.citation import Citation
from tasks.corpus.entries import Entry, ReadOptions, Record, RisTags, Unreadable, first_year
from tasks.corpus.formats.tagged import TaggedRecord, tagged_records
from tasks.io.streams import Content

_TAGGED_LINE = re.compile(r"([A-Z][A-Z0-9](?=\s\s)|TY|ER|T[I1]|AB|N2|AU|PY|KW)\s{1,2}[-–](?=\s|$)")
# Text that was copied from a web page has one blank where there were two.
_SQUEEZED_LINE = re.compile(r"([A-Z][A-Z0-9])\s{1,2}[-–](?=\s|$)")
_NAMED_PMID = re.compile(
    r"(?:\bPMID|\bPUBMED|pubmed\.ncbi\.nlm\.nih\.gov|nih\.gov/pubmed)[:/ ]+(\d{1,9})\b",
    re.IGNORECASE,
)


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    record, tagged_line = None, _SQUEEZED_LINE if "TY - " in content.opening else _TAGGED_LINE
    for record in tagged_records(content, tagged_line, "TY", "ER"):
        fields = RisTags((tag, "\n".join(lines)) for tag, lines in record.fields if tag != "ER")
        if not fields:
            continue
        fields.sort(key=lambda field: field[0] != "TY")
        fields.whole = bool(record.all("TY"))
        citation = Citation(
            title=record.first("TI", "T1", "CT", "BT", "TT", "ST"),
            abstract=" ".join(filter(None, record.all("AB"))) or record.first("N2"),
            id=_pmid(record),
            journal=record.first("JF", "T2", "JO", "JA", "J2", "J1") or None,
            year=first_year(record.first("PY", "Y1", "DA")),
            fields=fields,
        )
        if record.all("TY") or citation.title or citation.abstract:
            yield Record(citation)
        else:
            yield Unreadable(f"line {record.line}", "these fields are outside any record")
    if record and not record.all("ER"):
        yield Unreadable(
            f"line {record.line}", "the last record has no ER line, so the file may be cut off"
        )


def _pmid(record: TaggedRecord) -> str | None:
    """``AN`` and ``ID`` are a database's own numbers, so ``AN`` is a PMID only in MEDLINE's."""
    database = (record.first("DB") or record.first("DP")).lower()
    candidates = record.all("PM")
    if "embase" in database + record.first("UR"):
        candidates += record.all("C5")
    elif re.search(r"pubmed|medline|\bnlm\b", database):
        candidates += record.all("AN")
    elif database == "scopus":
        candidates += record.all("C2")
    for tag in ("AN", "C3", "UR", "L2"):
        candidates += [found[1] for found in map(_NAMED_PMID.search, record.all(tag)) if found]
    return next((number for number in candidates if re.fullmatch(r"\d{1,9}", number)), None)
