"""Kernels that count words and word pairs.

Words arrive as term numbers: ``SKIPPED`` for a stop word, which a pair steps over, and
``UNKNOWN`` for a word too rare to be in any feature, which breaks a pair.
"""

import numpy as np

from tasks.base.arrays import Floats, Ints, Offsets
from tasks.kernels.compiled import kernel

SKIPPED = -2
EMPTY = -1


@kernel
def pair_key(first: int, second: int) -> int:
    return int(np.int64(first) << 32 | np.int64(second))


@kernel
def slot_of(table: Offsets, key: int) -> int:
    """Where the key is, or would go, in an open-addressed table whose size is a power of two."""
    mask = len(table) - 1
    slot = np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & mask
    while table[slot] != EMPTY and table[slot] != key:
        slot = (slot + 1) & mask
    return int(slot)


@kernel
def fill_table(keys: Offsets, table: Offsets, places: Ints) -> None:
    """Put distinct ``keys`` in an ``EMPTY`` table, and their positions in ``places``."""
    for place, key in enumerate(keys):
        slot = slot_of(table, key)
        table[slot] = key
        places[slot] = place


def key_table(keys: Offsets) -> tuple[Offsets, Ints]:
    """A hash table of the keys, and for each slot its key's position or ``EMPTY``."""
    size = 2 << len(keys).bit_length()
    table, places = np.full(size, EMPTY, np.int64), np.full(size, EMPTY, np.int32)
    fill_table(keys, table, places)
    return table, places


@kernel
def citation_counts(terms: Ints, ids: Ints, offsets: Offsets, size: int) -> Offsets:
    """In how many citations each of ``size`` terms occurs; ``terms[ids]`` is the text."""
    counts = np.zeros(size, np.int64)
    last_seen = np.full(size, -1, np.int64)
    for row in range(len(offsets) - 1):
        for position in range(offsets[row], offsets[row + 1]):
            term = terms[ids[position]]
            if term >= 0 and last_seen[term] != row:
                last_seen[term] = row
                counts[term] += 1
    return counts


@kernel
def distinct_pairs(
    terms: Ints, ids: Ints, offsets: Offsets, title_lengths: Ints, part: int, parts: int
) -> Offsets:
    """Each citation's distinct pair keys, for first terms equal to ``part`` modulo ``parts``."""
    room = 0
    for word in ids:
        room += terms[word] >= 0 and terms[word] % parts == part
    keys, filled = np.empty(room, np.int64), 0
    seen = np.empty(0, np.int64)
    for row in range(len(offsets) - 1):
        size = 64
        while size < 2 * (offsets[row + 1] - offsets[row]):
            size *= 2
        if size != len(seen):
            seen = np.empty(size, np.int64)
        seen[:] = EMPTY
        previous = -1
        for position in range(offsets[row], offsets[row + 1]):
            if position == offsets[row] + title_lengths[row]:
                previous = -1
            term = terms[ids[position]]
            if term == SKIPPED:
                continue
            if term >= 0 and previous >= 0 and previous % parts == part:
                key = pair_key(previous, term)
                slot = slot_of(seen, key)
                if seen[slot] == EMPTY:
                    seen[slot] = keys[filled] = key
                    filled += 1
            previous = term
    return keys[:filled]


@kernel
def weigh_citations(
    terms: Ints,
    ids: Ints,
    offsets: Offsets,
    title_lengths: Ints,
    term_columns: Ints,
    pair_table: Offsets,
    pair_columns: Ints,
    idf: Floats,
    zones: Floats,
    title_zone: float,
) -> tuple[Offsets, Ints, Floats]:
    """CSR arrays of ``(1 + ln(tf·z))·idf``, each row of unit length, in order of first use."""
    row_offsets = np.zeros(len(offsets), np.int64)
    columns, values = np.empty(2 * len(ids), np.int32), np.empty(2 * len(ids), np.float32)
    counts, filled = np.zeros(len(idf), np.int32), 0
    for row in range(len(offsets) - 1):
        start, title_end, previous = filled, filled, -1
        for position in range(offsets[row], offsets[row + 1]):
            in_title = position < offsets[row] + title_lengths[row]
            if position == offsets[row] + title_lengths[row]:
                previous = -1
            term = terms[ids[position]]
            if term == SKIPPED:
                continue
            if term >= 0:
                pair = EMPTY
                if previous >= 0:
                    pair = pair_columns[slot_of(pair_table, pair_key(previous, term))]
                for column in (np.int64(term_columns[term]), np.int64(pair)):
                    if column != EMPTY:
                        if counts[column] == 0:
                            columns[filled] = column
                            filled += 1
                        counts[column] += 1
            if in_title:
                title_end = filled
            previous = term
        squares = 0.0
        for entry in range(start, filled):
            found = columns[entry]
            zoned = counts[found] * zones[found] * (title_zone if entry < title_end else 1.0)
            counts[found] = 0
            values[entry] = (1.0 + np.log(zoned)) * idf[found] if zoned != 1.0 else idf[found]
            squares += np.float64(values[entry]) ** 2
        for entry in range(start, filled if squares > 0 else start):
            values[entry] /= np.float32(np.sqrt(squares))
        row_offsets[row + 1] = filled
    return row_offsets, columns[:filled].copy(), values[:filled].copy()


def pair_terms(key: int) -> tuple[int, int]:
    return key >> 32, key & 0xFFFFFFFF
