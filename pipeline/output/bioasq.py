"""A BioASQ submission, in which every citation must have a label, unless a person took all."""

import re
from collections.abc import Collection, Iterable
from typing import BinaryIO

import orjson

from pipeline.suggestion import Suggestion

_PMID = re.compile(r"[1-9][0-9]{0,14}")


def write(suggestions: Iterable[Suggestion], stream: BinaryIO, parts: Collection[str]) -> None:
    stream.write(b'{"documents":[')
    for row, suggestion in enumerate(suggestions):
        id = suggestion.id
        labels = [heading.ui for heading in suggestion.headings]
        if not (labels or suggestion.reviewed or suggestion.rejected):
            labels = [suggestion.fallback]
        document = {"pmid": int(id) if id and _PMID.fullmatch(id) else id, "labels": labels}
        stream.write((b",\n" if row else b"\n") + orjson.dumps(document))
    stream.write(b"\n]}\n")
