"""JSON Lines: one object for each citation."""

from collections.abc import Collection, Iterable
from typing import BinaryIO

import orjson

from pipeline.suggestion import Suggestion


def write(suggestions: Iterable[Suggestion], stream: BinaryIO, parts: Collection[str]) -> None:
    for suggestion in suggestions:
        stream.write(orjson.dumps(suggestion.to_dict(), option=orjson.OPT_APPEND_NEWLINE))
