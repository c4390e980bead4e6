"""Text to words, once for every model.

A word is a run of letters and digits, in lower case and without accents. A Greek letter becomes
its name as a word of its own, since MeSH and older abstracts spell it out.
"""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import offsets_of
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon

_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_GREEK_NAME = re.compile(r"GREEK SMALL LETTER (?:FINAL )?(\w+)")
_LOWER_OR_SPACE = bytes(
    byte if byte > 127 else ord(chr(byte).lower() if chr(byte).isalnum() else " ")
    for byte in range(256)
)


@cache
def _spell(character: str) -> str:
    if not character.isalnum():
        # Accents and invisible marks sit inside a word; any other symbol ends it.
        return "" if unicodedata.category(character) in ("Mn", "Cf") else " "
    spelled = []
    for part in unicodedata.normalize("NFKD", character).casefold():
        if greek := _GREEK_NAME.fullmatch(unicodedata.name(part, "")):
            spelled.append(f" {greek[1].lower().replace('lamda', 'lambda')} ")
        elif not unicodedata.combining(part):
            spelled.append(part if part.isalnum() else " ")
    return "".join(spelled)


GREEK_LETTERS = frozenset(_spell(chr(code)).strip() for code in range(ord("α"), ord("ω") + 1))
"""The words that they become."""


def _spaced(text: str | None) -> bytes:
    """The text's words with spaces between, and one before them."""
    text = text or ""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda found: _spell(found[0]), text)
    return b" " + text.encode().translate(_LOWER_OR_SPACE)


def words_of(text: str) -> list[str]:
    return _spaced(text).decode().split()


def tokenise_texts(titles: Sequence[str | None], abstracts: Sequence[str | None]) -> Tokens:
    texts = [_spaced(text) for pair in zip(titles, abstracts, strict=True) for text in pair]
    characters = np.frombuffer(b"".join(texts), np.uint8)
    is_letter = characters != ord(" ")
    starts = np.flatnonzero(is_letter[1:] > is_letter[:-1]) + 1
    ends = np.flatnonzero(is_letter > np.append(is_letter[1:], False)) + 1
    buffers = pa.py_buffer(offsets_of(ends - starts)), pa.py_buffer(characters[is_letter])
    encoded = pc.dictionary_encode(pa.LargeStringArray.from_buffers(len(starts), *buffers))
    bounds = np.searchsorted(starts, offsets_of([len(text) for text in texts]))
    return Tokens(
        Lexicon(encoded.dictionary.to_pylist()),
        np.array(encoded.indices, np.int32),
        bounds[::2].astype(np.int64),
        np.diff(bounds)[::2].astype(np.int32),
    )


def tokenise(citations: pa.Table | pa.RecordBatch) -> Tokens:
    return tokenise_texts(citations["title"].to_pylist(), citations["abstract"].to_pylist())


def join_tokens(parts: Iterable[Tokens]) -> Tokens:
    """One run of citations from many, with words numbered in order of first use."""
    numbers: dict[str, int] = {}
    ids, lengths, title_lengths = ([np.zeros(0, np.int32)] for _ in range(3))
    for part in parts:
        renumbered = [numbers.setdefault(word, len(numbers)) for word in part.words.entries]
        ids.append(np.array(renumbered, np.int32)[part.ids])
        lengths.append(np.diff(part.offsets).astype(np.int32))
        title_lengths.append(part.title_lengths)
    offsets = offsets_of(np.concatenate(lengths))
    return Tokens(Lexicon(numbers), np.concatenate(ids), offsets, np.concatenate(title_lengths))
