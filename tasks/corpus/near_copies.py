"""Finds near-copies among many signatures, by sorting their bands and comparing neighbours."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from tasks.base.arrays import Array, Flags
from tasks.corpus.minhash import SIGNATURE, are_near_copies, bands, signatures

SIGNATURES = "signatures.npy"

_MOST_COMPARED = 32
"""Of the citations that share one key, so that a common title or template takes linear time."""
_PAIRS_AT_ONCE = 1 << 16
_ROW = np.uint64(0xFFFFFFFF)


def read_signatures(path: Path) -> Array:
    """The signature of each row of a Parquet file of citations."""
    with pq.ParquetFile(path) as file:
        batches = file.iter_batches(4096, columns=["title", "abstract"], use_threads=False)
        return np.concatenate([np.empty(0, SIGNATURE), *map(signatures, batches)])


def load_signatures(folders: Sequence[Path], rows: Array) -> Array:
    """These ascending rows of the folders' signature files, laid end to end."""
    found, start = np.empty(len(rows), SIGNATURE), 0
    for folder in folders:
        own = np.load(folder / SIGNATURES)
        first, last = np.searchsorted(rows, [start, start + len(own)])
        found[first:last] = own.take(rows[first:last] - start)
        start += len(own)
    return found


def later_copies(signed: Array, order: Array) -> Flags:
    """Which signatures are near-copies of one that comes earlier in ``order``, a permutation."""
    copies = np.zeros(len(signed), bool)
    for keys in bands(signed):
        entries = _sorted_entries(keys[order])
        places = np.flatnonzero(entries[1:] ^ entries[:-1] <= _ROW) + 1
        for distance in range(1, _MOST_COMPARED + 1):
            places = places[places >= distance]
            places = places[entries[places] ^ entries[places - distance] <= _ROW]
            places = places[~copies[order[entries[places] & _ROW]]]
            if not len(places):
                break
            later, earlier = (order[entries[at] & _ROW] for at in (places, places - distance))
            copies[later] = _compare(signed, later, signed, earlier)
    return copies


class CopyIndex:
    """Looks up citations among stored signatures. It takes about 100 bytes for each of those."""

    def __init__(self, stored: Array) -> None:
        self._stored = stored
        self._bands = [_sorted_entries(keys) for keys in bands(stored)]

    def has_copy(self, signed: Array) -> Flags:
        """Which of these signatures are near-copies of a stored one."""
        found = np.zeros(len(signed), bool)
        for keys, entries in zip(bands(signed), self._bands, strict=True):
            wanted = keys.astype(np.uint64) << 32
            starts = np.searchsorted(entries, wanted)
            sizes = np.searchsorted(entries, wanted | _ROW) - starts
            for step in range(min(sizes.max(initial=0), _MOST_COMPARED)):
                rows = np.flatnonzero(~found & (sizes > step))
                found[rows] = _compare(
                    signed, rows, self._stored, entries[starts[rows] + step] & _ROW
                )
        return found


def _sorted_entries(keys: Array) -> Array:
    """``key << 32 | position`` for each key but 0, ascending."""
    entries = keys.astype(np.uint64)
    entries <<= 32
    entries |= np.arange(len(keys), dtype=np.uint32)
    entries.sort()
    return entries[np.searchsorted(entries, _ROW) :]


def _compare(first: Array, first_rows: Array, second: Array, second_rows: Array) -> Flags:
    near = np.zeros(len(first_rows), bool)
    for start in range(0, len(near), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        near[part] = are_near_copies(first.take(first_rows[part]), second.take(second_rows[part]))
    return near
