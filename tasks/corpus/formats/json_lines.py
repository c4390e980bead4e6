"""JSON Lines: one citation an object, one object a line."""

import re
from collections.abc import Iterator

import orjson

from tasks.corpus.entries import Entry, ReadOptions, Record, Unreadable, lines_of
from tasks.corpus.formats.columns import record_of
from tasks.io.streams import Content

_STRING_OR_NAN = re.compile(r'("(?:[^"\\]|\\.)*+"?)|NaN')


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    with content.text() as text:
        for number, line in lines_of(text, content.name):
            if not line.strip():
                continue
            try:
                yield from_object(_parse(line), f"line {number}", options.details)
            except orjson.JSONDecodeError as error:
                yield Unreadable(f"line {number}", f"it is not valid JSON ({error.msg})")


def _parse(line: str) -> object:
    try:
        return orjson.loads(line)
    except orjson.JSONDecodeError:
        # Python's own json module writes a data frame's empty cell as NaN.
        return orjson.loads(_STRING_OR_NAN.sub(lambda found: found[1] or "null", line))


def from_object(value: object, place: str, details: bool) -> Record | Unreadable:
    if not isinstance(value, dict):
        return Unreadable(place, "it is not a JSON object")
    return record_of(tuple(value), list(value.values()), place, details)
