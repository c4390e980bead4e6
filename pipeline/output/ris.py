"""RIS for reference managers: each record as it came, with the predictions as marked keywords."""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import BinaryIO

from pipeline.output.fields import as_tags
from pipeline.output.text import one_line
from pipeline.suggestion import Suggestion
from tasks.corpus.formats.own_output import KEYWORD, REVIEWED_KEYWORD
from tasks.corpus.formats.ris_tags import Field
from tasks.corpus.heading_lists import without_qualifiers

_LIKE_A_TAG = re.compile(r"\W*[A-Za-z][A-Za-z0-9]{1,3}\s*-")


def write(suggestions: Iterable[Suggestion], stream: BinaryIO, parts: Collection[str]) -> None:
    for suggestion in suggestions:
        tags = as_tags(suggestion.citation)
        if suggestion.rejected:
            tags = list(_without_keywords(tags, suggestion.rejected))
        lines = [f"{tag}  - {_value(value)}\r\n" for tag, value in tags if tag != "ER"]
        for name, field in _predicted(suggestion):
            # Zotero would part a keyword at a semicolon, and each piece would lose its mark.
            lines.append(f"KW  - {KEYWORD.format(one_line(name).replace(';', ','), field)}\r\n")
        if suggestion.reviewed:
            lines.append(f"KW  - {REVIEWED_KEYWORD}\r\n")
        stream.write(f"{''.join(lines)}ER  - \r\n\r\n".encode())


def _without_keywords(tags: Iterable[Field], names: Iterable[str]) -> Iterator[Field]:
    """Keywords and headings share a field, so a rejected heading must not stay as a keyword."""
    rejected = {name.casefold() for name in names}
    for tag, value in tags:
        words = re.split(r"[;\r\n]+", value) if tag == "KW" else []
        kept = [
            word.strip()
            for word in words
            if without_qualifiers(word)[0].strip("* ").casefold() not in rejected
        ]
        yield from (
            [(tag, value)] if len(kept) == len(words) else (("KW", one) for one in kept if one)
        )


def _predicted(suggestion: Suggestion) -> Iterator[tuple[str, str]]:
    yield from ((heading.as_medline, "mh") for heading in suggestion.in_reading_order)
    yield from ((label.name, "pt") for label in suggestion.publication_types or ())
    yield from ((label.name, "nm") for label in suggestion.substances or ())


def _value(text: str) -> str:
    """Line breaks stay, as EndNote separates keywords by them, unless one could start a field."""
    if text.isprintable() and not text.isspace():
        return text
    first, *rest = [line for line in map(one_line, text.splitlines()) if line.strip()] or [""]
    return first + "".join((" " if _LIKE_A_TAG.match(line) else "\r\n") + line for line in rest)
