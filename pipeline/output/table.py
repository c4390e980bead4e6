"""Plain text for people: each citation, with its headings below it."""

import textwrap
from collections.abc import Iterable
from typing import BinaryIO

from pipeline.output.text import one_line
from pipeline.suggestion import Suggestion

_WIDTH = 100


def write(suggestions: Iterable[Suggestion], stream: BinaryIO) -> None:
    for row, suggestion in enumerate(suggestions):
        citation = suggestion.citation
        text = citation.title or textwrap.shorten(citation.abstract, _WIDTH, placeholder="...")
        caption = "  ".join(filter(None, [citation.id, text or "(no title or abstract)"]))
        lines = [f"{score:7.3f}  {ui:<10}  {name}" for ui, name, score in suggestion.headings]
        block = [one_line(caption), *(map(one_line, lines) if lines else ["  (no headings)"])]
        stream.write((("\n" if row else "") + "\n".join(block) + "\n").encode())
