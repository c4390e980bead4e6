"""RIS for reference managers: each record as it came, with the headings added as keywords."""

import re
from collections.abc import Iterable
from typing import BinaryIO

from pipeline.output.fields import as_tags
from pipeline.output.text import one_line
from pipeline.suggestion import Suggestion

_LIKE_A_TAG = re.compile(r"\W*[A-Za-z][A-Za-z0-9]{1,3}\s*-")


def write(suggestions: Iterable[Suggestion], stream: BinaryIO) -> None:
    for suggestion in suggestions:
        tags = as_tags(suggestion.citation)
        keywords = (line for tag, value in tags if tag == "KW" for line in value.splitlines())
        present = {keyword.strip().casefold() for keyword in keywords}
        tags += [
            ("KW", name) for _, name, _ in suggestion.headings if name.casefold() not in present
        ]
        lines = (f"{tag}  - {_value(value)}\r\n" for tag, value in tags if tag != "ER")
        stream.write(f"{''.join(lines)}ER  - \r\n\r\n".encode())


def _value(text: str) -> str:
    """Line breaks stay, as EndNote separates keywords by them, unless one could start a field."""
    first, *rest = [line for line in map(one_line, text.splitlines()) if line.strip()] or [""]
    return first + "".join((" " if _LIKE_A_TAG.match(line) else "\r\n") + line for line in rest)
