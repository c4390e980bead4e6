"""A MinHash signature of 64 bytes for each citation, and the test of two for being near-copies.

It is one-permutation hashing (Li, Owen and Zhang 2012): each item is hashed once, the hash picks a
bin, and a bin keeps one byte of its least hash. An abstract's items are its pairs of neighbouring
words, and a title's are its words. Models store signatures, so the hashes must never change.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import Array, Flags, offsets_of, owners

SIGNATURE = np.dtype(
    [
        ("abstract", "u1", 48),
        ("title", "u1", 8),
        ("whole_title", "<u4"),
        ("abstract_words", "<u2"),
        ("title_words", "<u2"),
    ]
)
"""A bin that no item fell into is 0."""

# Two citations are near-copies if their titles are the same and this share of the shorter
# abstract is in the longer one,
MIN_CONTAINMENT = 0.8
# or if their titles are alike, or one has none, and their abstracts have this Jaccard similarity.
MIN_JACCARD = 0.85
MIN_TITLE_JACCARD = 0.5
# Notices such as errata differ in a few words only, so a short abstract needs a long, equal title.
MIN_WORDS, MIN_WORDS_UNDER_LONG_TITLE, LONG_TITLE = 40, 12, 5

_MIN_EQUAL_BINS = 6
_ROWS_AT_ONCE = 256
_LOWER_CASE_WORDS = bytes(
    code if code > 127 else ord(chr(code).lower()) * chr(code).isalnum() for code in range(256)
)
# The first UTF-8 byte and the length of Latin-1's signs, and of dashes, quotes and symbols.
_PUNCTUATION = ((0xC2, 2), (0xE2, 3))
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_EMPTY = np.iinfo(np.uint64).max


class _Words(NamedTuple):
    hashes: Array
    rows: Array
    counts: Array


def signatures(citations: pa.Table | pa.RecordBatch) -> Array:
    """A row of ``SIGNATURE`` for each citation, from the columns ``title`` and ``abstract``."""
    found = np.zeros(len(citations), SIGNATURE)
    for start in range(0, len(citations), _ROWS_AT_ONCE):
        part, own = citations.slice(start, _ROWS_AT_ONCE), found[start : start + _ROWS_AT_ONCE]
        title, abstract = _words(part["title"]), _words(part["abstract"])
        pairs = _mixed(abstract.hashes[:-1] * _ODD + abstract.hashes[1:])
        pairs[abstract.rows[:-1] != abstract.rows[1:]] = _EMPTY
        _fill_bins(own["abstract"], pairs, abstract.rows[1:])
        _fill_bins(own["title"], title.hashes, title.rows)
        places = np.arange(len(title.rows)) - offsets_of(title.counts)[title.rows]
        in_order = _mixed(title.hashes + places.astype(np.uint64)).astype(np.uint32)
        np.add.at(own["whole_title"], title.rows, in_order)
        own["abstract_words"] = np.minimum(abstract.counts, 0xFFFF)
        own["title_words"] = np.minimum(title.counts, 0xFFFF)
    return found


def are_near_copies(first: Array, second: Array) -> Flags:
    """Compares two arrays of signatures, row by row."""
    equal_bins, jaccard = _jaccard(first["abstract"], second["abstract"])
    lengths = first["abstract_words"].astype(np.int32), second["abstract_words"]
    shorter = np.minimum(*lengths)
    shared = jaccard / (1 + jaccard) * np.add(*lengths)
    title_words = np.minimum(first["title_words"], second["title_words"])
    same_title = first["whole_title"] == second["whole_title"]
    like_title = _jaccard(first["title"], second["title"])[1] >= MIN_TITLE_JACCARD
    similar = same_title & (shared >= MIN_CONTAINMENT * shorter)
    similar |= (like_title | (title_words == 0)) & (jaccard >= MIN_JACCARD)
    long_title = same_title & (title_words >= LONG_TITLE)
    long_enough = shorter >= np.where(long_title, MIN_WORDS_UNDER_LONG_TITLE, MIN_WORDS)
    near: Flags = similar & long_enough & (equal_bins >= _MIN_EQUAL_BINS)
    return near


def bands(signed: Array) -> Iterator[Array]:
    """Arrays of 32-bit keys, of which near-copies almost always share one. 0 is no key.

    The first is the title's hash. Each of the others is four bins of the abstract.
    """
    yield signed["whole_title"] * (signed["abstract_words"] >= MIN_WORDS_UNDER_LONG_TITLE)
    for keys in signed["abstract"].view("<u4").T:
        keys = keys.copy()
        # Too many short abstracts would share a key that has two empty bins.
        empty = (keys.view(np.uint8) == 0).view(np.uint32)
        keys[empty & (empty - 1) != 0] = 0
        yield keys


def _jaccard(first: Array, second: Array) -> tuple[Array, Array]:
    """For two arrays of rows × bins: the number of equal bins, and their share of those in use."""
    equal = np.count_nonzero((first == second) & (first != 0), axis=1)
    return equal, equal / np.maximum(np.count_nonzero(first | second, axis=1), 1)


def _words(texts: pa.Array | pa.ChunkedArray) -> _Words:
    """A word's hash is of its length and first eight bytes, whatever the case of ASCII letters."""
    texts = pc.fill_null(texts, "").cast(pa.binary())
    joined = bytearray(b" ".join([b"", *texts.to_pylist(), bytes(8)])).translate(_LOWER_CASE_WORDS)
    letters = np.frombuffer(joined, np.uint8)
    for first_byte, length in _PUNCTUATION:
        letters[np.flatnonzero(letters == first_byte)[:, None] + np.arange(length)] = 0
    in_word = letters != 0
    starts, ends = (np.flatnonzero(in_word[1:] != in_word[:-1]) + 1).reshape(-1, 2).T
    eight_bytes: Array = np.ndarray(len(letters) - 7, "<u8", joined, strides=(1,))
    lengths = ends - starts
    packed = eight_bytes[starts] & _FIRST_BYTES.take(lengths, mode="clip")
    offsets = np.searchsorted(starts, offsets_of(np.asarray(pc.binary_length(texts)) + 1))
    return _Words(
        _mixed(packed * _ODD + lengths.view(np.uint64)), owners(offsets), np.diff(offsets)
    )


def _mixed(values: Array) -> Array:
    """Scrambles 64-bit numbers in place."""
    values ^= values >> 32
    values *= _ODD
    values ^= values >> 29
    return values


def _fill_bins(bins: Array, hashes: Array, rows: Array) -> None:
    """Fills rows × bins from each item's hash and row."""
    width = bins.shape[1]
    least = np.full(bins.size, _EMPTY, np.uint64)
    chosen = ((hashes & 0xFFFF) * width >> 16).view(np.int64)
    np.minimum.at(least, rows * width + chosen, hashes)
    bins[:] = np.where(least == _EMPTY, 0, (least >> 16) % 255 + 1).reshape(bins.shape)
