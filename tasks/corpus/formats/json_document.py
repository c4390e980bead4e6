"""One JSON document, streamed: BioASQ's training and test sets, a list, or a single citation."""

from collections.abc import Iterator
from typing import IO

import ijson

from tasks.base.errors import InputError
from tasks.corpus.entries import Entry, ReadOptions
from tasks.corpus.formats.detect import JSON_LIST
from tasks.corpus.formats.json_lines import from_object
from tasks.io.streams import Content


class _Repaired:
    """The text as UTF-8 for ijson, with the list's key spelled as JSON spells it."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._start = text.read(1000).lstrip("\ufeff").replace("{'articles'=", '{"articles":', 1)

    def read(self, size: int) -> bytes:
        if not size:
            return b""
        block, self._start = self._start + self._text.read(size), ""
        return block.encode()


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    listed = JSON_LIST.match(content.opening)
    prefix = ".".join(filter(None, [listed[1], "item"])) if listed else ""
    number = 0
    with content.text() as text:
        try:
            values = ijson.items(_Repaired(text), prefix, use_float=True, multiple_values=True)
            for number, value in enumerate(values, 1):
                yield from_object(value, f"record {number}", options.details)
        except ijson.JSONError as error:
            cause = str(error).splitlines()[0].rstrip(".")
            raise InputError(
                f"{content.name}, record {number + 1}: the JSON is cut off or damaged ({cause}); "
                "download or export it again."
            ) from error
