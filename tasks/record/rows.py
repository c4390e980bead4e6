"""Operations on sparse rows that the record's models share."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tasks.base.arrays import Array, Floats, Offsets, SparseRows, offsets_of, require
from tasks.base.lexicon import UNKNOWN
from tasks.io.arrays import load_array, save_arrays


def side_by_side(parts: Sequence[SparseRows], start: int = 0) -> SparseRows:
    """Matrices of one height as one, whose columns run on from ``start``."""
    offsets = np.sum([part.offsets for part in parts], axis=0)
    columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    filled = offsets[:-1].copy()
    for part in parts:
        sizes = part.lengths
        places = np.repeat(filled - part.offsets[:-1], sizes) + np.arange(len(part.columns))
        columns[places], values[places] = part.columns + start, part.values
        filled += sizes
        start += part.width
    return SparseRows(offsets, columns, values, start)


def one_hot(columns: Array, width: int) -> SparseRows:
    """A row for each of these columns, which is empty for ``UNKNOWN``."""
    known = columns != UNKNOWN
    return SparseRows(
        offsets_of(known), columns[known].astype("i4"), np.ones(known.sum(), "f4"), width
    )


def scaled(matrix: SparseRows, factors: Array | float) -> SparseRows:
    """Each row times its factor."""
    rounded = np.asarray(factors, np.float32)
    by_entry = rounded.repeat(matrix.lengths) if rounded.ndim else rounded
    return matrix._replace(values=matrix.values * by_entry)


def unit_rows(matrix: SparseRows) -> SparseRows:
    """Rows of ones, scaled to unit length."""
    return scaled(matrix, np.maximum(matrix.lengths, 1) ** -0.5)


def summed_runs(matrix: SparseRows, first: Offsets) -> SparseRows:
    """The sum of each run of rows, without zeros. The runs start at ``first``."""
    joined = matrix._replace(offsets=matrix.offsets[first]).where(matrix.values != 0)
    keys, places = np.unique(joined.entry_keys, return_inverse=True)
    return from_keys(keys, np.bincount(places, joined.values), joined.height, matrix.width)


def from_keys(keys: Array, values: Array, height: int, width: int) -> SparseRows:
    """From ascending ``entry_keys``."""
    rows, columns = np.divmod(keys, max(width, 1))
    offsets = offsets_of(np.bincount(rows, minlength=height))
    return SparseRows(offsets, columns.astype(np.int32), values.astype(np.float32), width)


def narrowed(matrix: SparseRows, width: int) -> SparseRows:
    """At most the first ``width`` columns."""
    return matrix.where(matrix.columns < width)._replace(width=min(width, matrix.width))


def greatest(groups: Array, values: Array, size: int) -> Floats:
    """The greatest of each group's values, and at least 0."""
    result = np.zeros(size, np.float32)
    np.maximum.at(result, groups, values.astype(np.float32))
    return result


def logit(probabilities: Array) -> Floats:
    bounded = np.clip(probabilities.astype(np.float64), 1e-4, 1 - 1e-4)
    log_odds: Floats = np.log(bounded / (1 - bounded)).astype(np.float32)
    return log_odds


def save_nonzero(folder: Path, dense: Array) -> None:
    """Bits for where the zeros are, and the other values: a third smaller than the whole array."""
    nonzero = dense != 0
    save_arrays(
        folder, shape=np.array(dense.shape), bits=np.packbits(nonzero), values=dense[nonzero]
    )


def load_nonzero(folder: Path) -> Array:
    shape, bits, values = (load_array(folder, name) for name in ("shape", "bits", "values"))
    require(len(bits) == (shape.prod() + 7) // 8, f"{folder.name} has the wrong shape")
    dense = np.zeros(shape.prod(), values.dtype)
    dense[np.flatnonzero(np.unpackbits(bits).view(bool))] = values
    return dense.reshape(shape)
