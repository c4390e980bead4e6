"""BibTeX and BibLaTeX, an entry at a time. An entry's key is not its id: only a PMID is."""

import logging
import re
from collections.abc import Iterator

from bibtexparser import model
from bibtexparser.splitter import Splitter

from tasks.base.errors import InputError
from tasks.corpus.entries import (
    MAX_RECORD_CHARACTERS,
    Entry,
    ReadOptions,
    Unreadable,
    lines_of,
    one_line,
)
from tasks.corpus.formats.latex import plain_text, verbatim
from tasks.corpus.formats.own_output import parted_at_commas
from tasks.corpus.formats.ris_tags import Field, translated_record
from tasks.io.streams import Content

MAX_STRING_CHARACTERS = 10_000
"""Of one ``@string``, which may be used many times over."""
MAX_MARKS = 500_000
"""Braces, commas and the like in one entry, each of which takes the parser a step."""

# IEEE starts an entry on the line that ends the last.
_ENTRY_START = re.compile(r"(?:^[ \t]*|(?<=\}))(?=@[A-Za-z]+[ \t]*[{(])")
# Scopus makes keys of names, with their commas and accents.
_KEY = re.compile(r"\A\s*(@(?!string|comment|preamble)\w+\s*\{)([^=\n]*),(?=\s*\n)", re.IGNORECASE)
_STRAY_FIELD = re.compile(r"""^[^%\n]{0,200}?\w\s*(?:=\s*[{"]|\}\s*,)|^(?:TY  |PMID)- """, re.M)
_VALUE_MARK = re.compile(r'\\.|[{}"#]', re.DOTALL)
_NAME_MARK = re.compile(r"[{}]|\sand\s", re.IGNORECASE)
_FIELD_NAMES = {
    "TI": "title",
    "AB": "abstract",
    "T2": "journal journaltitle booktitle",
    "T3": "series",
    "J2": "shortjournal abbrev_source_title journal-iso",
    "AU": "author",
    "A2": "editor",
    "PY": "year",
    "DA": "date",
    "VL": "volume",
    "IS": "number issue",
    "SP": "pages",
    "C7": "art_number article-number articleno",
    "SN": "issn eissn isbn",
    "DO": "doi",
    "UR": "url",
    "PM": "pmid pubmed pubmed_id pubmedid pubmed-id",
    "C2": "pmcid",
    "AN": "unique-id",
    "KW": "keywords keyword author_keywords",
    "LA": "language langid",
    "PB": "publisher school institution",
    "CY": "address location",
    "AD": "affiliation affiliations",
    "ET": "edition",
    "M3": "type document_type",
    "ST": "shorttitle",
    "DB": "source",
    "N1": "note annote annotation",
}
_TAGS = {name: tag for tag, names in _FIELD_NAMES.items() for name in names.split()}

# A broken entry is reported once, as unreadable.
for _library in ("bibtexparser", "pylatexenc"):
    logging.getLogger(_library).setLevel(logging.ERROR)


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    strings: dict[str, str] = {}
    for line, text in _chunks(content):
        place = f"line {line}"
        try:
            yield from [translated_record(fields, place) for fields in _parse(text, strings)]
        except ValueError as error:
            yield Unreadable(place, f"cut off or damaged BibTeX ({error})", damaged=True)


def _chunks(content: Content) -> Iterator[tuple[int, str]]:
    """The text from each entry's start to the next one's, with the number of its first line."""
    start, parts, size = 1, [], 0
    with content.text() as text:
        for number, line in lines_of(text, content.name):
            if "@" in line and line.lstrip().startswith("%"):
                continue
            first, *later = _ENTRY_START.split(line) if "@" in line else [line]
            parts.append(first)
            size += len(first)
            for part in later:
                yield start, "".join(parts)
                start, parts, size = number, [part], len(part)
            if size > MAX_RECORD_CHARACTERS or len(parts) > MAX_MARKS:
                raise InputError(
                    f"{content.name}, line {start}: an entry is longer than "
                    f"{MAX_RECORD_CHARACTERS:,} characters or {MAX_MARKS:,} lines; remove it, or "
                    "check that the file holds citations."
                )
    yield start, "".join(parts)


def _parse(text: str, strings: dict[str, str]) -> Iterator[list[Field]]:
    """The RIS fields of a chunk's entries. Its ``@string`` definitions go into ``strings``."""
    if sum(map(text.count, '{}",=@#\\')) > MAX_MARKS:
        raise ValueError(f"it has more than {MAX_MARKS:,} braces, commas and commands")
    key = _KEY.match(text)
    for block in Splitter(f"{key[1]}key,{text[key.end() :]}" if key else text).split().blocks:
        # A repeated key or field is no fault: Scopus writes both.
        if isinstance(block, model.ParsingFailedBlock) and block.ignore_error_block:
            block = block.ignore_error_block
        if isinstance(block, model.Entry):
            yield _fields(block, key[2].strip() if key else block.key, strings)
        elif isinstance(block, model.String):
            strings[block.key.lower()] = _value(block.value, strings, MAX_STRING_CHARACTERS)
        elif isinstance(block, model.ParsingFailedBlock):
            raise ValueError("a brace, quotation mark or comma is missing")
        elif isinstance(block, model.ImplicitComment) and _STRAY_FIELD.search(block.comment):
            raise ValueError("there are fields outside its braces")


def _fields(entry: model.Entry, key: str, strings: dict[str, str]) -> list[Field]:
    values, room = [], MAX_RECORD_CHARACTERS
    for field in entry.fields:
        # A line that is commented out inside an entry is read as part of the next name.
        name = field.key.rpartition("\n")[2].strip().lower()
        if not name.startswith("%"):
            values.append((name, _value(field.value, strings, room)))
            room -= len(values[-1][1])
    given = {name: value.lower() for name, value in values if name.startswith("eprintt")}
    # Scopus puts its own index terms under "keywords".
    has_authors_keywords = any(name == "author_keywords" for name, _ in values)
    fields = [("TY", entry.entry_type), ("ID", key)]
    for name, value in values:
        tag = _TAGS.get(name, name if len(name) > 2 else f"BibTeX {name}")
        if tag == "KW" and name != "author_keywords" and has_authors_keywords:
            tag = "index keywords"
        if name == "eprint" and given.get("eprinttype") in ("pubmed", "pmid"):
            tag = "PM"
        if tag in ("AU", "A2"):
            fields += [(tag, author) for author in _authors(one_line(value))]
        elif tag in ("DO", "UR") or name in ("file", "eprint"):
            fields.append((tag, verbatim(value)))
        elif tag == "SP":
            fields.append((tag, re.sub(r" ?[-–]+ ?", "-", verbatim(value))))
        elif tag == "KW":
            words = plain_text(one_line(value))
            fields.append((tag, words if ";" in words else parted_at_commas(words)))
        else:
            fields.append((tag, plain_text(value)))
    return fields


def _value(raw: str, strings: dict[str, str], limit: int) -> str:
    """Without its braces or quotation marks, with abbreviations expanded and ``#`` joined."""
    parts, size = [], 0
    for part in map(str.strip, _operands(raw)):
        if part[:1] + part[-1:] in ("{}", '""'):
            parts.append(part[1:-1])
        elif re.search(r'[{}"=]', part):
            raise ValueError("a brace, quotation mark or comma is missing")
        else:
            parts.append(strings.get(part.lower(), part))
        if (size := size + len(parts[-1])) > limit:
            raise ValueError(f"a value is longer than {limit:,} characters")
    return "".join(parts)


def _operands(raw: str) -> Iterator[str]:
    start, depth, quoted, groups = 0, 0, False, 0
    for mark in _VALUE_MARK.finditer(raw):
        outside = not depth and not quoted
        if mark[0] == "#" and outside:
            yield raw[start : mark.start()]
            start, groups = mark.end(), 0
        elif mark[0] in '{"' and outside and (groups := groups + 1) > 1:
            raise ValueError("a comma is missing after a field")
        elif mark[0] == '"' and not depth:
            quoted = not quoted
        else:
            depth += (mark[0] == "{") - (mark[0] == "}")
    yield raw[start:]


def _authors(value: str) -> Iterator[str]:
    """Braces around a whole name mark an organisation, which in RIS a closing comma does."""
    start, depth, names = 0, 0, []
    for mark in _NAME_MARK.finditer(value):
        depth += (mark[0] == "{") - (mark[0] == "}")
        if len(mark[0]) > 1 and not depth:
            names.append(value[start : mark.start()].strip())
            start = mark.end()
    for name in [*names, value[start:].strip()]:
        if name != "others":
            yield plain_text(name) + ("," if re.fullmatch(r"\{[^{}]*\}", name) else "")
