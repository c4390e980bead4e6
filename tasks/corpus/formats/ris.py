"""RIS, as reference managers and databases export it. Its keywords are not MeSH headings."""

import re
from collections.abc import Iterator

from tasks.corpus.entries import Entry, ReadOptions, Record, RisTags, Unreadable
from tasks.corpus.formats.ris_tags import citation_of, named_pmid
from tasks.corpus.formats.tagged import Layout, TaggedRecord, tagged_records
from tasks.io.streams import Content

_BARE_END = r"|(ER)\s*-?\s*$"
_TAGGED_LINE = re.compile(
    r"([A-Z][A-Z0-9](?=\s\s)|TY|T[I1]|AB|N2|AU|PY|KW)\s{1,2}[-–](?=\s|$)" + _BARE_END
)
# Text that was copied from a web page has one blank where there were two.
_SQUEEZED_LINE = re.compile(r"([A-Z][A-Z0-9])\s{1,2}[-–](?=\s|$)" + _BARE_END)
_SQUEEZED_RECORD = re.compile(r"(?:\A|[\r\n])[ \t]*(?:TY|ER)\s[-–]")
_TEXT_TAGS = {"TY", "TI", "T1", "AB", "N2"}


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    pattern = _SQUEEZED_LINE if _SQUEEZED_RECORD.search(content.opening) else _TAGGED_LINE
    records = tagged_records(content, Layout("RIS", pattern, "TY", (), "ER"))
    held, closed, unclosed = None, 0, 0
    for record in _with_late_tags(records):
        if held:
            yield from _entries(held)
            closed, unclosed = closed + ("ER" in held.tags), unclosed + ("ER" not in held.tags)
        held = record
    if held:
        # In a file that never writes ER, its absence tells nothing.
        is_whole = "ER" in held.tags or (unclosed and not closed)
        yield from _entries(held) if is_whole else [held.cut_off()]


def _with_late_tags(records: Iterator[TaggedRecord]) -> Iterator[TaggedRecord]:
    """Ovid writes some tags after ``ER``. They belong to the record above if it began with TY."""
    above = None
    for record in records:
        if above and above.lines[0][0] == "TY" and "ER" in above.tags:
            late = next((at for at, (tag, _) in enumerate(record.lines) if tag in _TEXT_TAGS), None)
            if late is None and "ER" not in record.tags and len(above.lines) < 10_000:
                _append(above, record, len(record.lines))
                continue
            if late and (record.link or not record.after_gap) and record.lines[late][0] == "TY":
                _append(above, record, late)
        if above:
            yield above
        above = record
    if above:
        yield above


def _append(above: TaggedRecord, record: TaggedRecord, count: int) -> None:
    """Untagged lines below a late tag are the notes between records."""
    above.lines += [(tag, lines[:1]) for tag, lines in record.lines[:count]]
    above.link, record.link = above.link + record.link, ""
    del record.lines[:count]


def _entries(record: TaggedRecord) -> Iterator[Entry]:
    fields = RisTags(field for field in record.fields if field[0] != "ER")
    if not fields:
        return
    if fields[0][0] != "TY":
        fields.sort(key=lambda field: field[0] != "TY")
    citation = citation_of(fields)
    citation.id = citation.id or named_pmid(record.link)
    if "TY" in record.tags or citation.title or citation.abstract:
        yield Record(citation)
    else:
        yield Unreadable(record.place, "these fields are outside any record")
