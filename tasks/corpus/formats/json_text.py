"""Reads JSON values one at a time from a stream of text, in bounded memory."""

import json
import re
from decimal import Decimal
from typing import IO

import orjson

from tasks.corpus.entries import MAX_RECORD_CHARACTERS
from tasks.corpus.formats.json_layouts import has_too_many_values

_BLOCK = 1 << 18
_NOT_BLANK = re.compile(r"[^\s\ufeff]")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_DECODER = json.JSONDecoder(parse_float=Decimal, parse_constant=lambda name: None, strict=False)


def decode(text: str, start: int) -> tuple[object, int]:
    """The value that starts there, and where it ends. A fraction keeps its digits."""
    try:
        value, end = _DECODER.raw_decode(text, start)
        if _SURROGATE.search(text, start, end):
            # Half a surrogate pair is no character, and could not be written out again.
            orjson.dumps(value, default=str)
    except (ArithmeticError, orjson.JSONEncodeError) as error:
        raise ValueError("a number or an escaped character is out of range") from error
    return value, end


class JsonText:
    """A place in the text, which moves forward."""

    def __init__(self, text: IO[str]) -> None:
        self._text, self._at = text, 0
        self._buffer = text.read(_BLOCK).replace("{'articles'=", '{"articles":', 1)

    def _read_more(self, size: int = _BLOCK) -> bool:
        block = self._text.read(size)
        self._buffer, self._at = self._buffer[self._at :] + block, 0
        return bool(block)

    def peek(self) -> str:
        """The next character after any blanks; empty at the end."""
        while not (found := _NOT_BLANK.search(self._buffer, self._at)):
            self._at = len(self._buffer)
            if not self._read_more():
                return ""
        self._at = found.start()
        return found[0]

    def take(self, character: str) -> bool:
        """Move past this character, if it comes next."""
        is_next = self.peek() == character
        self._at += is_next
        return is_next

    def ahead(self, size: int) -> str:
        self.peek()
        if len(self._buffer) - self._at < size:
            self._read_more()
        return self._buffer[self._at : self._at + size]

    def value(self) -> tuple[object, int]:
        """The next value and its length. Raises ``ValueError``, or past a limit ``RecursionError``.

        After an error the place is still the value's start.
        """
        self.ahead(100)
        while True:
            try:
                value, end = decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._buffer) - 20
                if not near_end and not error.msg.startswith("Unterminated string"):
                    raise
                so_far = self._buffer[self._at :]
                if len(so_far) > MAX_RECORD_CHARACTERS or has_too_many_values(so_far):
                    raise RecursionError from None
                if not self._read_more(min(max(_BLOCK, len(so_far)), 4 * _BLOCK)):
                    raise
            else:
                start, self._at = self._at, end
                return value, end - start

    def skip_to(self, pattern: re.Pattern[str]) -> bool:
        """Move to the end of the next match, which must be short. False if there is none."""
        while not (found := pattern.search(self._buffer, self._at)):
            self._at = max(self._at, len(self._buffer) - 1000)
            if not self._read_more():
                self._at = len(self._buffer)
                return False
        self._at = found.end()
        return True
