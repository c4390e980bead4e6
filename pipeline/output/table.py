"""Plain text for people: each citation, with its record below it."""

import textwrap
from collections.abc import Collection, Iterable, Iterator
from typing import BinaryIO

from pipeline.output.text import one_line
from pipeline.suggestion import Label, Suggestion

_WIDTH = 100


def write(suggestions: Iterable[Suggestion], stream: BinaryIO, parts: Collection[str]) -> None:
    for row, suggestion in enumerate(suggestions):
        block = "\n".join(map(one_line, _lines(suggestion)))
        stream.write((("\n" if row else "") + block + "\n").encode())


def _lines(suggestion: Suggestion) -> Iterator[str]:
    citation = suggestion.citation
    text = citation.title or textwrap.shorten(citation.abstract, _WIDTH, placeholder="...")
    yield "  ".join(filter(None, [citation.id, text or "(no title or abstract)"]))
    if not suggestion.headings:
        yield "  (no headings)"
    for heading in suggestion.in_reading_order:
        yield _line(heading, heading.as_medline)
    for caption, labels in (
        ("  Publication types:", suggestion.publication_types),
        ("  Substances:", suggestion.substances),
    ):
        if labels:
            yield caption
            yield from (_line(label, label.name) for label in labels)


def _line(label: Label, name: str) -> str:
    return f"{label.score:7.3f}  {label.ui:<10}  {name}"
