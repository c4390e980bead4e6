"""Tells a file's format from its content, and hands it to that format's reader."""

import importlib
import re
from collections.abc import Iterator

from tasks.base.errors import InputError
from tasks.corpus.entries import Entry, ReadOptions
from tasks.corpus.formats.delimited import delimiter_of
from tasks.corpus.formats.json_layouts import json_format
from tasks.corpus.formats.plain_text import is_prose, is_table
from tasks.io.streams import Content

# A format is named for its reader's module. After a colon comes what that reader is told.
_BINARY = {b"PAR1": "parquet", b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook"}
_XML_ROOTS = {
    "pubmed_xml": "PubmedArticleSet PubmedBookArticleSet MedlineCitationSet BookDocumentSet "
    "PubmedArticle PubmedBookArticle MedlineCitation BookDocument",
    "jats": "article pmc-articleset articles",
    "endnote_xml": "xml records",
    "europe_pmc_xml": "responseWrapper",
}
_OVID_NUMBER = r"<\d+\.? ?>\s*\n[ \t]*"
# How a line near the top starts. The format whose line comes first is the file's.
_FIRST_LINES = {
    "medline_text": r"PMID- ",
    "ris": r"TY\s{1,2}[-–] ",
    "pubtator": r"\A\d+\|t\|",
    "bibtex": r"@[A-Za-z]+[ \t]*[{(]",
    "tagged_exports:web_of_science": r"(?:FN .*\n\s*VR \d|PT [A-Z][ \t]*\n)",
    "tagged_exports:endnote_text": r"%(?:0 [A-Z]|[AT] .*\n%[A-Z] )",
    "tagged_exports:refworks_text": r"RT [A-Z].{1,40}\n\s*[A-Z][A-Z0-9] ",
    "tagged_exports:ovid_tags": rf"{_OVID_NUMBER}(?!TY)[A-Z][A-Z0-9]\s\s?- ",
    "tagged_exports:ovid_labels": rf"{_OVID_NUMBER}[A-Z][a-z].{{0,50}}\n[ \t]+\S",
    "tagged_exports:cochrane_text": r"Record #\d+ of \d+\s*\n[ \t]*[A-Z]{2}: ",
}
# Records that lack their first line, in the order of trial.
_LATER_LINES = {"ris": r"ER\s{1,2}[-–][ \t]*$", "medline_text": r"TI  - "}
# How the files start that people mistake for citations.
_OTHER_KINDS = {
    "a PDF": rb"\s*%PDF",
    "an RTF document": rb"\s*\{\\rtf",
    "a PNG image": rb"\x89PNG",
    "a JPEG image": rb"\xff\xd8\xff",
    "a GIF image": rb"GIF8[79]a",
    "a TIFF image": rb"II\*\0|MM\0\*",
    "a BMP image": rb"BM.{4}\0{4}",
    "a WebP image": rb"RIFF.{4}WEBP",
    "a HEIC or AVIF image": rb"\0.{3}ftyp(?:hei|mif|avi)",
}
_FORMATS = (
    "PubMed XML, MEDLINE text, RIS, BibTeX, EndNote XML, JATS, Web of Science text, JSON, Parquet, "
    "or a table with a title or abstract column"
)


def read_entries(content: Content, options: ReadOptions) -> Iterator[Entry]:
    """Readers load on first use, so that a short input does not wait for all their libraries."""
    name = next((name for magic, name in _BINARY.items() if content.head.startswith(magic)), None)
    if not name and not content.opening:
        return
    module, *kind = (name or _text_format(content, options)).split(":")
    if not name and not content.encoding.lower().startswith("utf"):
        options.on_notice(
            f"{content.name} is not UTF-8, and was read as {content.encoding}; if that garbles "
            "its accents or symbols, save it as UTF-8."
        )
    yield from importlib.import_module(f"{__package__}.{module}").read(content, options, *kind)


def _text_format(content: Content, options: ReadOptions) -> str:
    opening = content.opening
    for kind, magic in _OTHER_KINDS.items():
        if re.match(magic, content.head, re.DOTALL):
            raise InputError(
                f"{content.name} is {kind}, which is no format that meshline reads; give the "
                "title and abstract as plain text."
            )
    if re.match(r"<[?!A-Za-z]", opening):
        return _xml_format(content)
    if name := json_format(opening):
        return name
    lines = opening.replace("\r\n", "\n").replace("\r", "\n")
    tagged, place = _first_tagged(lines)
    # A table may hold a tagged record in a quoted cell.
    may_be_table = not tagged or lines.count('"', 0, place) % 2
    if may_be_table and delimiter_of(content, options.columns):
        return "delimited"
    later = (name for name, line in _LATER_LINES.items() if re.search(f"(?m)^{line}", lines))
    if tagged := tagged or next(later, None):
        return tagged
    # The table's reader says which columns it found, and how to name the title's.
    if options.columns or is_table(opening):
        return "delimited"
    if is_prose(opening):
        return "plain_text"
    is_binary = re.search(r"[\0-\x08\x0e-\x1f]", opening[:1000])
    start = "is not text" if is_binary else f"starts {opening[:30]!r}"
    raise InputError(
        f"{content.name} is in no format that meshline reads (it {start}); give {_FORMATS}."
    )


def _first_tagged(lines: str) -> tuple[str | None, int]:
    """The format whose line comes first, and where that is."""
    groups = "|".join(f"({start})" for start in _FIRST_LINES.values())
    found = re.search(rf"(?m)^[ \t]*+(?:{groups})", lines)
    return (list(_FIRST_LINES)[(found.lastindex or 1) - 1], found.start()) if found else (None, 0)


def _xml_format(content: Content) -> str:
    from tasks.io.xml_records import root_of

    root = root_of(content)
    if root.lower() == "html":
        raise InputError(
            f"{content.name} is a web page, as a failed download often is; download it again."
        )
    name = next((name for name, roots in _XML_ROOTS.items() if root in roots.split()), None)
    if not name or (name == "endnote_xml" and not re.search(r"<records[\s/>]", content.opening)):
        raise InputError(
            f"{content.name} holds <{root}>, which is not PubMed XML, EndNote XML or JATS; export "
            "the citations as one of those, RIS or CSV."
        )
    return name
