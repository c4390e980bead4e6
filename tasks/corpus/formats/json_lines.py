"""JSON Lines: one citation an object, one object a line."""

from collections.abc import Iterator

import orjson

from tasks.corpus.entries import MAX_RECORD_CHARACTERS, Entry, ReadOptions, Unreadable, lines_of
from tasks.corpus.formats.columns import Row, read_records
from tasks.corpus.formats.json_layouts import REMARKS, TOO_LARGE, has_too_many_values, rows_in
from tasks.corpus.formats.json_text import decode
from tasks.io.streams import Content


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    return read_records(_rows(content, options), content.name, options, is_table=False)


def _rows(content: Content, options: ReadOptions) -> Iterator[Row | Unreadable]:
    with content.text() as text:
        for number, line in lines_of(text, content.name):
            if line.isspace() or not line or REMARKS.match(line):
                continue
            place = f"line {number}"
            try:
                value = _parse(line)
            except RecursionError:
                yield Unreadable(place, TOO_LARGE, damaged=True)
            except ValueError as error:
                fault = str(getattr(error, "msg", error)).removesuffix(" at")
                cause = f"it is not valid JSON ({fault.removesuffix(' starting')})"
                yield Unreadable(place, cause, damaged=not line.endswith("\n"))
            else:
                yield from rows_in(place, value, options.columns)


def _parse(line: str) -> object:
    if len(line) > MAX_RECORD_CHARACTERS or has_too_many_values(line):
        raise RecursionError
    try:
        value = orjson.loads(line)
        if not (isinstance(value, dict) and isinstance(value.get("id"), float)):
            return value
    except orjson.JSONDecodeError:
        pass
    # This one is slower, but keeps an id of 1.100 and takes the NaN that Python writes.
    value, end = decode(line := line.strip(), 0)
    if line[end:].strip(","):
        raise ValueError("more follows its first value")
    return value
