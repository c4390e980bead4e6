"""The pruned weights of some headings, and their joining into one member."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Floats, Ints, SparseRows, counts_of, offsets_of
from tasks.base.headings import Headings
from tasks.io.arrays import load_mapped, save_mapped
from tasks.kernels.best import places_outside
from tasks.members.linear.solver import Solution

_MAGNITUDE_SHIFT = 19


class Shard(NamedTuple):
    columns: Ints
    weights: SparseRows
    """``columns`` × features, which ascend in each row."""
    biases: Floats

    @classmethod
    def of(cls, solutions: Iterable[Solution], width: int, prune: float) -> Self:
        """Keeps the weights that are larger than ``prune``."""
        columns, biases, rows = [], [], []
        places = np.empty(width, np.int32)
        for heading, weights, bias in solutions:
            features = places[: places_outside(weights, -prune, prune, places)].copy()
            columns.append(heading)
            biases.append(bias)
            rows.append((features, weights.take(features)))
        return cls(np.array(columns, np.int32), _matrix(rows, width), np.array(biases, np.float32))

    def save(self, folder: Path, headings: Headings) -> None:
        self.weights.save(folder / "weights", save_mapped)
        save_mapped(folder, biases=self.biases)
        headings.save_columns(folder / "headings.txt", self.columns)

    @classmethod
    def load(cls, folder: Path, headings: Headings) -> Self:
        columns = headings.load_columns(folder / "headings.txt")
        return cls(columns, SparseRows.mapped(folder / "weights"), load_mapped(folder, "biases"))


def _matrix(rows: Sequence[tuple[Ints, Floats]], width: int) -> SparseRows:
    columns, values = zip((np.zeros(0, np.int32), np.zeros(0, np.float32)), *rows, strict=True)
    offsets = offsets_of([len(part) for part in columns[1:]])
    return SparseRows(offsets, np.concatenate(columns), np.concatenate(values), width)


def least_kept(shards: Iterable[Shard], most: int) -> np.float32:
    """The least magnitude, to five significant bits, that at most this many weights reach."""
    counts = np.zeros(1 << 31 - _MAGNITUDE_SHIFT, np.int64)
    for shard in shards:
        magnitudes = np.abs(shard.weights.values).view(np.int32) >> _MAGNITUDE_SHIFT
        counts += counts_of(magnitudes, len(counts))
    too_many = np.count_nonzero(np.cumsum(counts[::-1]) > most)
    least: np.float32 = np.int32(too_many << _MAGNITUDE_SHIFT).view(np.float32)
    return least


def join(shards: Iterable[Shard], least: float | np.float32 = 0) -> tuple[Ints, SparseRows, Floats]:
    """All the shards' headings, ascending; features × those, from ``least`` up; and the biases."""
    ids, parts, biases = [], [], []
    for shard in shards:
        ids.append(shard.columns)
        parts.append(shard.weights.where(np.abs(shard.weights.values) >= least))
        biases.append(shard.biases.copy())
    columns = np.concatenate(ids)
    order, stacked = np.argsort(columns), SparseRows.stack(parts).to_scipy()
    del parts
    return columns[order], SparseRows.from_scipy(stacked[order].T), np.concatenate(biases)[order]
