"""The pruned weights of some headings, and their joining into one member."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import (
    Floats,
    Ints,
    SparseRows,
    load_array,
    offsets_of,
    save_arrays,
    spans_of,
)
from tasks.base.headings import Headings
from tasks.kernels.compiled import kernel
from tasks.members.linear.solver import Solution
from tasks.members.linear.svm import Svm
from tasks.runtime.progress import track

_BLOCK_WEIGHTS = 1 << 25


class Shard(NamedTuple):
    columns: Ints
    weights: SparseRows
    """``columns`` × features, which ascend in each row."""
    biases: Floats

    @classmethod
    def of(cls, solutions: Iterable[Solution], width: int, prune: float) -> Self:
        """Keeps the weights that are larger than ``prune``."""
        columns, biases, rows = [], [], []
        features, kept = np.empty(width + 1, np.int32), np.empty(width + 1, np.float32)
        for heading, weights, bias in solutions:
            size = _keep_large(weights, np.float32(prune), features, kept)
            columns.append(heading)
            biases.append(bias)
            rows.append((features[:size].copy(), kept[:size].copy()))
        return cls(np.array(columns, np.int32), _matrix(rows, width), np.array(biases, np.float32))

    def between(self, first: int, last: int) -> Iterator[tuple[Ints, Floats]]:
        """A copy of each row's weights for these features, numbered from ``first``."""
        bounds = np.array([first, last], np.int32)
        for row in range(len(self.columns)):
            features, weights = self.weights.row(row)
            span = slice(*features.searchsorted(bounds))
            yield features[span] - first, weights[span].copy()

    def save(self, folder: Path, headings: Headings) -> None:
        self.weights.save(folder / "weights")
        save_arrays(folder, biases=self.biases)
        headings.save_columns(folder / "headings.txt", self.columns)

    @classmethod
    def load(cls, folder: Path, headings: Headings) -> Self:
        columns = headings.load_columns(folder / "headings.txt")
        return cls(columns, SparseRows.load(folder / "weights"), load_array(folder, "biases"))


@kernel
def _keep_large(weights: Floats, prune: np.float32, features: Ints, kept: Floats) -> int:
    """Writing every weight spares a branch, and needs one spare place."""
    size = np.uint64(0)
    for feature in range(len(weights)):
        features[size], kept[size] = feature, weights[feature]
        size += np.uint64(abs(weights[feature]) > prune)
    return np.int64(size)  # type: ignore[return-value]


def _matrix(rows: Sequence[tuple[Ints, Floats]], width: int) -> SparseRows:
    columns, values = zip((np.zeros(0, np.int32), np.zeros(0, np.float32)), *rows, strict=True)
    offsets = offsets_of([len(part) for part in columns[1:]])
    return SparseRows(offsets, np.concatenate(columns), np.concatenate(values), width)


def _by_feature(shards: Iterable[Shard], first: int, last: int) -> SparseRows:
    """These features × all the shards' headings, ascending."""
    rows = {
        column: row
        for shard in shards
        for column, row in zip(shard.columns.tolist(), shard.between(first, last), strict=True)
    }
    return _matrix([rows[column] for column in sorted(rows)], last - first).transpose()


def svm_of(shard: Shard, headings: Headings, candidates: int) -> Svm:
    order, weights = np.argsort(shard.columns), _by_feature([shard], 0, shard.weights.width)
    return Svm(headings, shard.columns[order], weights, shard.biases[order], candidates)


def save_joined(
    shards: Callable[[], Iterable[Shard]], headings: Headings, candidates: int, folder: Path
) -> None:
    """Saves one ``Svm``, a block of features at a time, since its weights may outgrow memory.

    ``shards`` opens them one by one, so that what was read of each is unmapped again.
    """
    parts, counts = [], np.zeros(1, np.int64)
    for shard in shards():
        parts.append((shard.columns, shard.biases.copy()))
        counts = counts + shard.weights.column_counts()
    columns, biases = map(np.concatenate, zip(*parts, strict=True))
    order, offsets = np.argsort(columns), offsets_of(counts)
    Svm(headings, columns[order], _matrix([], 0), biases[order], candidates).save(folder)
    blocks = (_by_feature(shards(), *span) for span in track(spans_of(offsets, _BLOCK_WEIGHTS)))
    SparseRows.save_in_blocks(folder / Svm.WEIGHTS, offsets, len(columns), blocks)
