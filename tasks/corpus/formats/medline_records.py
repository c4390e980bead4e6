"""Cuts MEDLINE text into records: at one go where it is laid out as PubMed does, else by line."""

import io
import re
from collections.abc import Iterator
from itertools import chain

from tasks.corpus.entries import MAX_LINE_CHARACTERS, lines_of
from tasks.corpus.formats.ris_tags import Field
from tasks.corpus.formats.tagged import Layout, records_in
from tasks.io.streams import Content

# Text that was copied from a web page has one blank where there were two.
_TAGGED_LINE = re.compile(r"([A-Z]{4}|[A-Z]{3}\s|[A-Z]{2}\s\s?)[-–](?=\s|$)")
LAYOUT = Layout("MEDLINE text", _TAGGED_LINE, "PMID", ("TI",))

_BLOCK_CHARACTERS = 1 << 16
_LONGEST_BLOCK = 1 << 20
_BOUNDARY = re.compile(r"\n\n(?=PMID- )")
_TAG = re.compile(r"\n([A-Z]{2,4}) *- ")
# The three tags start another record, or one in another format.
_ODD_LINE = re.compile(r"\n(?! {6} *\S|(?!PMID|TY |VN )[A-Z]{2}(?:[A-Z][A-Z ]|  )- )")

Found = tuple[int, list[Field]]
"""A record's first line, and its fields. A value may still have its line breaks and blanks."""


def medline_records(content: Content) -> Iterator[Found]:
    line, pending = 1, ""
    with content.text() as text:
        while len(pending) < _LONGEST_BLOCK and (more := text.read(_BLOCK_CHARACTERS)):
            *blocks, pending = _BOUNDARY.split(pending + more)
            for block in blocks:
                if block.startswith("PMID- ") and not _ODD_LINE.search(block):
                    pieces = _TAG.split(f"\n{block}")
                    yield line, list(zip(pieces[1::2], pieces[2::2], strict=True))
                else:
                    yield from _by_line(lines_of(io.StringIO(block), content.name, line), content)
                line += block.count("\n") + 2
        pending += text.readline(MAX_LINE_CHARACTERS)
        rest = lines_of(text, content.name, line + pending.count("\n"))
        yield from _by_line(
            chain(lines_of(io.StringIO(pending), content.name, line), rest), content
        )


def _by_line(lines: Iterator[tuple[int, str]], content: Content) -> Iterator[Found]:
    return ((record.line, record.fields) for record in records_in(lines, content.name, LAYOUT))
