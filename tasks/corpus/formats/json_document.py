"""JSON documents, streamed: a list of citations, a service's answer, or a single citation."""

import re
from collections.abc import Generator, Iterator
from contextlib import suppress

from tasks.base.errors import InputError
from tasks.corpus.entries import MAX_RECORD_CHARACTERS, Entry, ReadOptions, Unreadable
from tasks.corpus.formats.cells import MAX_VALUES
from tasks.corpus.formats.column_names import Chosen, lookalike_role, role_of
from tasks.corpus.formats.columns import MAX_COLUMNS, Row, read_records
from tasks.corpus.formats.json_layouts import (
    REMARKS,
    TOO_LARGE,
    is_citation,
    may_hold_citations,
    rows_in,
)
from tasks.corpus.formats.json_text import JsonText, decode
from tasks.io.streams import Content

Rows = Iterator[Row | Unreadable]

_FIRST_KEY = re.compile(r'\{\s*("[^"\\]{1,100}")')
_LINE_END = re.compile(r"\n")
_LIST_OF_OBJECTS = re.compile(r"\[\s*\{")
_DEEPEST_ENVELOPE = 4


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    with content.text() as text:
        rows = _Document(JsonText(text), content.name, options.columns).rows()
        yield from read_records(rows, content.name, options, is_table=False)


class _Document:
    def __init__(self, text: JsonText, name: str, chosen: Chosen) -> None:
        self._text, self._name, self._chosen = text, name, chosen
        self._number = 0
        self._keys: set[str] = set()
        """Those of the last good record."""
        self._start: re.Pattern[str] | None = None
        """Finds where a record may start."""
        self._reported_end = False

    def rows(self) -> Rows:
        """Several documents may follow one another, as pages of an answer do."""
        try:
            while start := self._text.peek():
                if start in "`/#" and REMARKS.match(self._text.ahead(3)):
                    self._text.skip_to(_LINE_END)
                else:
                    yield from self._list() if start == "[" else self._document()
                self._text.take(",")
        except RecursionError:
            raise InputError(
                f"{self._name}, record {self._number + 1}: {TOO_LARGE}; check that the file holds "
                "citations."
            ) from None
        except ValueError as error:
            if isinstance(error, UnicodeError):
                raise
            if not self._reported_end:
                yield self._damage(error, "the rest is left out, as ")

    def _damage(self, error: ValueError, effect: str = "") -> Unreadable:
        self._number += 1
        cause = str(getattr(error, "msg", error)).removesuffix(" at").removesuffix(" starting")
        cause = f"{effect}the JSON is cut off or damaged ({cause})"
        return Unreadable(f"record {self._number}", cause, damaged=True)

    def _expect(self, character: str) -> None:
        if not self._text.take(character):
            raise ValueError(f"{character} is missing")

    def _object(self, depth: int) -> Generator[Row | Unreadable, None, dict[str, object]]:
        """Key by key, since a list may hold more citations than memory does. Returns the rest."""
        text = self._text
        kept: dict[str, object] = {}
        size = values = 0
        self._expect("{")
        while not text.take("}"):
            key = str(text.value()[0])
            self._expect(":")
            leads_on = may_hold_citations(key, kept)
            if leads_on and self._is_at_citations(kept):
                yield from self._list()
            elif leads_on and text.peek() == "{" and depth < _DEEPEST_ENVELOPE:
                kept[key] = yield from self._object(depth + 1)
            else:
                kept[key], length = text.value()
                size += length + len(key)
                values += sum(map(repr(kept[key]).count, "[{,"))
                if size > MAX_RECORD_CHARACTERS or values > MAX_VALUES or len(kept) > MAX_COLUMNS:
                    raise RecursionError
            if not text.take(",") and text.peek() != "}":
                raise ValueError("a comma or } is missing")
        return kept

    def _is_at_citations(self, earlier: dict[str, object]) -> bool:
        """After a title, a list of "results" is the article's own unless it has titles too."""
        ahead = self._text.ahead(100_000)
        if not (start := _LIST_OF_OBJECTS.match(ahead)):
            return False
        if "title" in map(role_of, earlier):
            with suppress(ValueError):
                return is_citation(decode(ahead, start.end() - 1)[0], self._chosen)
        return True

    def _document(self) -> Rows:
        number = self._number
        rest = yield from self._object(0)
        if self._number == number or "abstract" in map(role_of, rest):
            yield from self._record(rest)

    def _record(self, value: object) -> Rows:
        self._number += 1
        return rows_in(f"record {self._number}", value, self._chosen)

    def _list(self) -> Rows:
        text = self._text
        self._expect("[")
        while not text.take("]"):
            if not self._start and (first := _FIRST_KEY.match(text.ahead(200))):
                self._start = re.compile(rf"[\[,}}\n]\s{{0,200}}(?=\{{\s*{re.escape(first[1])})")
            try:
                value, _ = text.value()
            except UnicodeError:
                raise
            except ValueError as error:
                yield self._damage(error)
                value = yield from self._next_good()
            if isinstance(value, dict) and len(value) > len(self._keys) // 2:
                self._keys = set(value)
            yield from self._record(value)
            text.take(",")

    def _next_good(self) -> Generator[Unreadable, None, object]:
        """The next object that is like the earlier records, and so is not a part of the bad one."""
        while self._start and self._text.skip_to(self._start):
            try:
                value, _ = self._text.value()
            except UnicodeError:
                raise
            except ValueError as error:
                yield self._damage(error)
                continue
            keys = set(value) if isinstance(value, dict) else set()
            if any(map(lookalike_role, keys)) and 2 * len(self._keys & keys) >= len(self._keys):
                return value
        self._reported_end = True
        raise ValueError
