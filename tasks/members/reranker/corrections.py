"""Corrects probabilities by the errors that the trees made on similar validation citations."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Array, Floats, SparseRows, require, sigmoid
from tasks.io.arrays import load_array, save_arrays
from tasks.io.files import read_json, write_json
from tasks.kernels.compiled import kernel
from tasks.members.neighbours.index import index_citations, nearest

_OPTIONS = "corrections.json"
_NEIGHBOURS, _POSTINGS = 30, 4000
_DAMPING = 0.08
_HEADING_DAMPING, _HEADING_SHARE = 3.0, 0.5
"""For the step from a heading's errors on all validation citations, which partly repeats theirs."""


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
    by_heading: bool = True
    """Whether a heading's errors on all the citations count too, besides those on similar ones."""

    @classmethod
    def of(cls, features: SparseRows, probabilities: SparseRows, gold: SparseRows) -> Self:
        right = gold.values_at(probabilities.entry_keys)
        return cls(index_citations(features, _POSTINGS), probabilities, right)

    def apply(self, features: SparseRows, probabilities: SparseRows) -> SparseRows:
        found = nearest(self.index, features, _NEIGHBOURS)
        return self._stepped(found, probabilities, self._heading_steps[probabilities.columns])

    def cross_fitted(self, features: SparseRows, folds: int) -> SparseRows:
        """The validation citations' own probabilities, each corrected by the rest of its fold.

        The errors in another fold are those of trees that learned from the citation itself.
        """
        own = np.arange(features.height, dtype=np.int32)
        found = nearest(self.index, features, _NEIGHBOURS, own)
        same_fold = found.columns % folds == found.entry_rows % folds
        groups = self.past.columns * folds + self.past.entry_rows % folds
        others = (np.bincount(groups, own)[groups] - own for own in self._newton_terms())
        return self._stepped(found.where(same_fold), self.past, self._heading_step(*others))

    def _newton_terms(self) -> tuple[Array, Array]:
        """The slope and curvature of each entry of ``past``."""
        return self.right - self.past.values, self.past.values * (1 - self.past.values)

    def _heading_step(self, slopes: Array, curvatures: Array) -> Array:
        return self.by_heading * _HEADING_SHARE * slopes / (curvatures + _HEADING_DAMPING)

    @cached_property
    def _heading_steps(self) -> Array:
        columns, width = self.past.columns, self.past.width
        return self._heading_step(*(np.bincount(columns, v, width) for v in self._newton_terms()))

    def _stepped(self, found: SparseRows, probabilities: SparseRows, steps: Array) -> SparseRows:
        steps = steps + np.divide(*newton_terms(found, self.past, self.right, probabilities))
        before = np.clip(probabilities.values.astype(np.float64), 1e-7, 1 - 1e-7)
        return probabilities._replace(values=sigmoid(np.log(before / (1 - before)) + steps))

    def save(self, folder: Path) -> None:
        save_arrays(folder, right=self.right)
        self.index.save(folder / "index")
        self.past.save(folder / "past")
        write_json(folder / _OPTIONS, {"by_heading": self.by_heading})

    @classmethod
    def load(cls, folder: Path, headings: int) -> Self:
        past, right = SparseRows.load(folder / "past", width=headings), load_array(folder, "right")
        require(right.shape == past.values.shape, "its corrections' sizes disagree")
        by_heading = (folder / _OPTIONS).exists() and read_json(folder / _OPTIONS)["by_heading"]
        return cls(SparseRows.load(folder / "index", width=past.height), past, right, by_heading)
