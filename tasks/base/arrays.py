"""Array types, sparse rows, and the operations on them that many stages share."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tasks.io.arrays import load_array, load_mapped, save_arrays

Array = NDArray[Any]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Offsets = NDArray[np.int64]


def require(condition: object, problem: str) -> None:
    """Checks stored arrays before a kernel, which checks no index, can read outside them."""
    if not condition:
        raise ValueError(problem)


def all_within(numbers: Array, low: int, stop: int) -> bool:
    """Whether they are integers from ``low`` up to, but not including, ``stop``."""
    is_whole = numbers.dtype.kind in "iu"
    return is_whole and (not numbers.size or bool(low <= numbers.min() and numbers.max() < stop))


def offsets_of(lengths: Array | Sequence[int]) -> Offsets:
    """Where each of these consecutive runs starts, and where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, out=offsets[1:], dtype=np.int64)
    return offsets


def owners(offsets: Offsets) -> Ints:
    """The run that each entry lies in."""
    return np.arange(len(offsets) - 1, dtype=np.int32).repeat(offsets[1:] - offsets[:-1])


def spans_of(offsets: Offsets, entries: int) -> list[tuple[int, int]]:
    """Ranges of whole runs that cover them all, each with about this many entries."""
    starts = np.searchsorted(offsets, np.arange(0, offsets[-1], entries))
    return list(pairwise(np.union1d(starts, [0, len(offsets) - 1]).tolist()))


def gather_runs(offsets: Offsets, runs: Array) -> tuple[Offsets, Offsets]:
    """The offsets of the chosen runs laid end to end, and the positions of their entries."""
    lengths = offsets[runs + 1] - offsets[runs]
    packed = offsets_of(lengths)
    return packed, (offsets[runs] - packed[:-1]).repeat(lengths) + np.arange(packed[-1])


def counts_of(numbers: Ints, size: int) -> Offsets:
    """As ``np.bincount``, which would make a 64-bit copy of the numbers."""
    counts = np.zeros(size, np.int64)
    np.add.at(counts, numbers, 1)
    return counts


def is_first(ascending: Array) -> Flags:
    """Whether each value differs from the one before it."""
    first = np.ones(len(ascending), bool)
    np.not_equal(ascending[1:], ascending[:-1], out=first[1:])
    return first


def distinct(keys: Array) -> Array:
    """As ``np.unique``, but quicker."""
    ascending = np.sort(keys)
    unique: Array = ascending[is_first(ascending)]
    return unique


def stable_order(keys: Array) -> Offsets:
    """As a stable ``np.argsort`` of integers from 0, but quicker."""
    bits = len(keys).bit_length()
    if int(keys.max(initial=0)).bit_length() + bits > 63:
        return np.argsort(keys, kind="stable")
    # numpy's fastest sort gives no order, so each key carries its place.
    packed = keys.astype(np.int64) << bits | np.arange(len(keys))
    packed.sort()
    return packed & (1 << bits) - 1


def positions_in(keys: Array, ascending: Array) -> tuple[Array, Flags]:
    """Where each key would lie among the ascending ones, and whether it is there."""
    places = np.searchsorted(ascending, keys)
    found = ascending.take(places, mode="clip") == keys if len(ascending) else places < 0
    return places, found


def sigmoid(logits: Array) -> Floats:
    odds_against = np.exp(np.minimum(-logits.astype(np.float64), 700))
    return np.asarray(1 / (1 + odds_against), np.float32)


class SparseRows(NamedTuple):
    """A CSR matrix that numba accepts whole.

    Unlike scipy's, it pairs 64-bit offsets with 32-bit columns, so a matrix with more than 2^31
    entries maps from disk without a copy. ``offsets[0]`` is 0.
    """

    offsets: Offsets
    columns: Ints
    values: Floats
    width: int

    @property
    def height(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> Offsets:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def entry_rows(self) -> Ints:
        return owners(self.offsets)

    @property
    def entry_keys(self) -> Offsets:
        """One integer for each entry's place; ascending when each row's columns are."""
        return self.entry_rows.astype(np.int64) * self.width + self.columns

    def find(self, keys: Offsets) -> Offsets:
        """The entry at each of these ``entry_keys``, or -1. Each row's columns must ascend."""
        entries, found = positions_in(keys, self.entry_keys)
        return np.where(found, entries, -1)

    def values_at(self, keys: Offsets) -> Floats:
        return np.append(self.values, np.float32(0))[self.find(keys)]

    def row(self, row: int) -> tuple[Ints, Floats]:
        span = slice(self.offsets[row], self.offsets[row + 1])
        return self.columns[span], self.values[span]

    def slice(self, start: int, stop: int) -> "SparseRows":
        offsets = self.offsets[start : stop + 1]
        span = slice(offsets[0], offsets[-1])
        return SparseRows(offsets - offsets[0], self.columns[span], self.values[span], self.width)

    def take(self, rows: Array) -> "SparseRows":
        offsets, entries = gather_runs(self.offsets, rows)
        return SparseRows(
            offsets, self.columns.take(entries), self.values.take(entries), self.width
        )

    def where(self, keep: Flags) -> "SparseRows":
        """Only the flagged entries."""
        kept = np.flatnonzero(keep)
        offsets = np.searchsorted(kept, self.offsets)
        return SparseRows(offsets, self.columns.take(kept), self.values.take(kept), self.width)

    def as_ones(self) -> "SparseRows":
        return self._replace(values=np.ones_like(self.values))

    def shortened(self) -> "SparseRows":
        """With values of five significant bits, within 3%, which take under a byte on disk."""
        dropped, bits = 19, self.values.view(np.uint32)
        rounded = (bits + (1 << dropped - 1)) >> dropped << dropped
        return self._replace(values=rounded.view(np.float32))

    def ranks(self) -> Ints:
        """Each entry's place in its row, from 0 for the greatest. Ties keep their order."""
        rows = self.entry_rows
        # Flipping the bits of a float this way sorts it downwards as an unsigned integer.
        bits = (self.values + np.float32(0)).view(np.uint32)
        falling = np.where(bits >> 31, bits, ~bits & 0x7FFFFFFF)
        order = stable_order(rows.astype(np.int64) << 32 | falling)
        ranks = np.empty(len(order), np.int32)
        ranks[order] = np.arange(len(order)) - self.offsets[rows]
        return ranks

    def column_counts(self) -> Offsets:
        return counts_of(self.columns, self.width)

    def transpose(self) -> "SparseRows":
        return SparseRows.from_scipy(self.to_scipy().T)

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        narrow = len(self.columns) <= np.iinfo(np.int32).max
        offsets = self.offsets.astype(np.int32) if narrow else self.offsets
        return csr_array((self.values, self.columns, offsets), shape=(self.height, self.width))

    @classmethod
    def from_scipy(cls, matrix: Any) -> Self:
        rows = matrix.tocsr()
        rows.sum_duplicates()
        return cls(
            rows.indptr.astype(np.int64, copy=False),
            rows.indices.astype(np.int32, copy=False),
            rows.data.astype(np.float32, copy=False),
            int(rows.shape[1]),
        )

    @classmethod
    def stack(cls, parts: Sequence["SparseRows"]) -> Self:
        return cls(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
            parts[0].width,
        )

    def save(self, folder: Path, store: Callable[..., None] = save_arrays) -> None:
        store(folder, **self._asdict() | {"width": np.array([self.width])})

    @classmethod
    def load(cls, folder: Path, height: int | None = None, width: int | None = None) -> Self:
        """Read into memory and checked, also against the shape if that is given."""
        rows = cls._read(folder, load_array)
        require(rows.is_valid(), f"{folder.name} has offsets or columns out of range")
        fits = height in (None, rows.height) and width in (None, rows.width)
        require(fits, f"{folder.name} has the wrong shape")
        return rows

    @classmethod
    def mapped(cls, folder: Path) -> Self:
        """What ``save(folder, save_mapped)`` stored in a checkpoint."""
        return cls._read(folder, load_mapped)

    @classmethod
    def _read(cls, folder: Path, load: Callable[[Path, str], Array]) -> Self:
        offsets, columns, values, width = (load(folder, name) for name in cls._fields)
        return cls(offsets, columns, values, int(width[0]))

    def is_valid(self) -> bool:
        offsets, columns, values, width = self
        return bool(
            (offsets.dtype.name, columns.dtype.name, values.dtype.name)
            == ("int64", "int32", "float32")
            and offsets.ndim == 1
            and columns.shape == values.shape == (offsets[-1],)
            and offsets[0] == 0
            and (offsets[1:] >= offsets[:-1]).all()
            and all_within(columns, 0, width)
        )
