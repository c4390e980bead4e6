"""Tells a file's format from its content, and hands it to that format's reader."""

import importlib
import re
from collections.abc import Iterator

from tasks.base.errors import InputError
from tasks.corpus.entries import Entry, ReadOptions
from tasks.corpus.formats.delimited import delimiter_of
from tasks.io.streams import Content

_BINARY = {b"PAR1": "parquet", b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook"}
_FIRST_TAGS = {
    "medline_text": re.compile(r"(?:\A|[\r\n])[ \t]*PMID- "),
    "ris": re.compile(r"(?:\A|[\r\n])[ \t]*TY\s{1,2}- "),
    "pubtator": re.compile(r"\A\d+\|t\|"),
}
# BioASQ's 2013 training set opens with {'articles'=[
JSON_LIST = re.compile(
    r"""(?:\{(?:[^\[{]{0,500}(?=["'][ad])|\s*)["'](articles|documents|citations)["']\s*[:=]\s*)?"""
    r"\[(?=\s*[{\]])"
)
"""Matches up to the first citation of a JSON list, bare or under its usual key."""
_OBJECT_ON_A_LINE = re.compile(r"(?:\A|[\r\n])\{[ \t]*\S[^\r\n]*(?:\}[ \t]*[\r\n]|\Z)")


def read_entries(content: Content, options: ReadOptions) -> Iterator[Entry]:
    """Readers load on first use, so that a short input does not wait for all their libraries."""
    if content.head.startswith(tuple(_BINARY)) or content.opening:
        reader = importlib.import_module(f"{__package__}.{_format_of(content)}")
        yield from reader.read(content, options)


def _format_of(content: Content) -> str:
    for magic, name in _BINARY.items():
        if content.head.startswith(magic):
            return name
    opening = content.opening
    if opening.startswith("<"):
        return "pubmed_xml"
    if JSON_LIST.match(opening):
        return "json_document"
    if opening.startswith("{"):
        return "json_lines" if _OBJECT_ON_A_LINE.search(opening) else "json_document"
    starts = {
        name: found.start() for name, tag in _FIRST_TAGS.items() if (found := tag.search(opening))
    }
    # A table may hold a tagged record in a quoted cell.
    if (not starts or opening.count('"', 0, min(starts.values())) % 2) and delimiter_of(content):
        return "delimited"
    if starts:
        return min(starts, key=starts.__getitem__)
    raise InputError(
        f"{content.name} is in no format that meshline reads (it starts {opening[:30]!r}); give "
        "PubMed XML, MEDLINE text, RIS, JSON, Parquet, or a table with a title or abstract column."
    )
