"""Corrects probabilities by the errors that the trees made on similar validation citations."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Array, Floats, SparseRows, require, sigmoid
from tasks.io.arrays import load_array, save_arrays
from tasks.kernels.compiled import kernel
from tasks.members.neighbours.index import index_citations, nearest

_NEIGHBOURS, _POSTINGS = 30, 4000
_DAMPING = 0.08


@kernel
def newton_terms(
    nearest: SparseRows, past: SparseRows, right: Floats, asked: SparseRows
) -> tuple[Array, Array]:
    """For each entry of ``asked``, the slope and damped curvature of its neighbours' likelihood.

    ``past`` holds the probabilities that the neighbours were given, and ``right`` their outcomes.
    """
    slopes, curvatures = np.zeros(len(asked.columns)), np.full(len(asked.columns), _DAMPING)
    entry_of = np.full(asked.width, -1, np.int64)
    for row in range(len(asked.offsets) - 1):
        for entry in range(asked.offsets[row], asked.offsets[row + 1]):
            entry_of[asked.columns[entry]] = entry
        for place in range(nearest.offsets[row], nearest.offsets[row + 1]):
            neighbour, weight = nearest.columns[place], nearest.values[place] ** 2
            for known in range(past.offsets[neighbour], past.offsets[neighbour + 1]):
                target, probability = entry_of[past.columns[known]], past.values[known]
                if target >= asked.offsets[row]:
                    slopes[target] += weight * (right[known] - probability)
                    curvatures[target] += weight * probability * (1 - probability)
    return slopes, curvatures


@dataclass(frozen=True)
class Corrections:
    index: SparseRows
    """Features × validation citations."""
    past: SparseRows
    """Those citations × headings: their cross-fitted probabilities."""
    right: Floats
    """For each entry of ``past``, 1 if the citation has the heading."""

    @classmethod
    def of(cls, features: SparseRows, probabilities: SparseRows, gold: SparseRows) -> Self:
        right = gold.values_at(probabilities.entry_keys)
        return cls(index_citations(features, _POSTINGS), probabilities, right)

    def apply(self, features: SparseRows, probabilities: SparseRows) -> SparseRows:
        return self._stepped(nearest(self.index, features, _NEIGHBOURS), probabilities)

    def cross_fitted(self, features: SparseRows, folds: int) -> SparseRows:
        """The validation citations' own probabilities, each corrected by the rest of its fold.

        The errors in another fold are those of trees that learned from the citation itself.
        """
        own = np.arange(features.height, dtype=np.int32)
        found = nearest(self.index, features, _NEIGHBOURS, own)
        same_fold = found.columns % folds == found.entry_rows % folds
        return self._stepped(found.where(same_fold), self.past)

    def _stepped(self, found: SparseRows, probabilities: SparseRows) -> SparseRows:
        steps = np.divide(*newton_terms(found, self.past, self.right, probabilities))
        before = np.clip(probabilities.values.astype(np.float64), 1e-7, 1 - 1e-7)
        return probabilities._replace(values=sigmoid(np.log(before / (1 - before)) + steps))

    def save(self, folder: Path) -> None:
        save_arrays(folder, right=self.right)
        self.index.save(folder / "index")
        self.past.save(folder / "past")

    @classmethod
    def load(cls, folder: Path, headings: int) -> Self:
        past, right = SparseRows.load(folder / "past", width=headings), load_array(folder, "right")
        require(right.shape == past.values.shape, "its corrections' sizes disagree")
        return cls(SparseRows.load(folder / "index", width=past.height), past, right)
