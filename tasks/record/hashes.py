"""Kernels that hash runs of words, and find a text's runs among hashed names.

Spaces between a letter and a digit do not count, so "IL-6", "IL 6" and "IL6" are one name.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Flags, Ints, Offsets
from tasks.base.word_cache import WordCache
from tasks.kernels.compiled import kernel
from tasks.members.terms.forms import forms_of

MOST_WORDS = 8
PAYLOAD_BITS = 21
"""A key is 42 bits of hash, and then these."""
FILTER_BITS = 23
_BASE = np.uint64(0x100000001B3)
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Words(NamedTuple):
    """For each word, its polynomial hash and what joins it to its neighbours'."""

    hashes: Array
    powers: Array
    digit_first: Flags
    digit_last: Flags

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        """Hashed as singulars."""
        hashes, powers, first, last = _hashed(words).T
        return cls(hashes.copy(), powers.copy(), first > 0, last > 0)


@WordCache
def _hashed(words: Sequence[str]) -> Array:
    text = " ".join(forms_of(words, False))
    return np.column_stack(_hash_words(np.frombuffer(text.encode(), np.uint8), len(words)))


@kernel
def _hash_words(text: Array, count: int) -> tuple[Array, Array, Flags, Flags]:
    hashes, powers = np.zeros(count, np.uint64), np.ones(count, np.uint64)
    first, last, word = np.zeros(count, np.bool_), np.zeros(count, np.bool_), 0
    for byte in text:
        if byte == 32:
            word += 1
        else:
            last[word] = 48 <= byte <= 57
            first[word] |= last[word] and powers[word] == 1
            hashes[word] = hashes[word] * _BASE + np.uint64(byte)
            powers[word] *= _BASE
    return hashes, powers, first, last


@kernel
def _extended(total: np.uint64, words: Words, before: int, word: int) -> np.uint64:
    """The hash of a run that ended with ``before``, with one more word."""
    if words.digit_last[before] == words.digit_first[word]:
        total = total * _BASE + np.uint64(32)
    return np.uint64(total * words.powers[word] + words.hashes[word])


@kernel
def _key_of(total: np.uint64) -> np.int64:
    mixed = (total ^ total >> np.uint64(29)) * _MIX
    mixed = (mixed ^ mixed >> np.uint64(32)) * _MIX
    return np.int64(mixed >> np.uint64(PAYLOAD_BITS + 1)) << PAYLOAD_BITS


@kernel
def name_keys(words: Words, text: Ints, offsets: Offsets) -> Offsets:
    """The key, with no payload, of each run of words; -1 for one that is empty or too long."""
    keys = np.full(len(offsets) - 1, -1, np.int64)
    for name in range(len(keys)):
        start, stop = offsets[name], offsets[name + 1]
        if 0 < stop - start <= MOST_WORDS:
            total = words.hashes[text[start]]
            for at in range(start + 1, stop):
                total = _extended(total, words, text[at - 1], text[at])
            keys[name] = _key_of(total)
    return keys


@kernel
def filter_of(keys: Offsets) -> Array:
    """A bit for the start of each key, which spares most runs a search."""
    bits = np.zeros(1 << FILTER_BITS - 3, np.uint8)
    for key in keys:
        place = key >> 63 - FILTER_BITS
        bits[place >> 3] |= 1 << (place & 7)
    return bits


@kernel
def filtered_runs(
    words: Words, text: Ints, offsets: Offsets, titles: Ints, bits: Array, found: Offsets
) -> int:
    """Fills rows of (key, first token, words) for the runs that pass the filter.

    No run crosses the end of a title. Returns their number, which may be more than were stored.
    """
    count = 0
    for row in range(len(titles)):
        title_end = offsets[row] + titles[row]
        for start in range(offsets[row], offsets[row + 1]):
            total = words.hashes[text[start]]
            end = title_end if start < title_end else offsets[row + 1]
            for at in range(start, min(start + MOST_WORDS, end)):
                if at > start:
                    total = _extended(total, words, text[at - 1], text[at])
                key = _key_of(total)
                place = key >> 63 - FILTER_BITS
                if bits[place >> 3] >> (place & 7) & 1:
                    if count < len(found):
                        found[count, 0], found[count, 1], found[count, 2] = (
                            key,
                            start,
                            at + 1 - start,
                        )
                    count += 1
    return count
