"""Corrects probabilities by the errors that the trees made on similar validation citations."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Array, Floats, SparseRows, load_array, save_arrays, sigmoid
from tasks.base.headings import Headings
from tasks.kernels.compiled import kernel
from tasks.members.neighbours.member import Neighbours
from tasks.members.neighbours.settings import NeighboursSettings

_SEARCH = NeighboursSettings(count=30)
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
                target, chance = entry_of[past.columns[known]], past.values[known]
                if target >= asked.offsets[row]:
                    slopes[target] += weight * (right[known] - chance)
                    curvatures[target] += weight * chance * (1 - chance)
    return slopes, curvatures


@dataclass(frozen=True)
class Corrections:
    similar: Neighbours
    """Finds validation citations. Its ``gold`` holds their cross-fitted probabilities."""
    right: Floats

    @classmethod
    def of(
        cls, headings: Headings, features: SparseRows, chances: SparseRows, gold: SparseRows
    ) -> Self:
        return cls(
            Neighbours.train(headings, features, chances, _SEARCH),
            gold.values_at(chances.entry_keys),
        )

    def apply(self, features: SparseRows, chances: SparseRows) -> SparseRows:
        return self._stepped(self.similar.nearest(features), chances)

    def cross_fitted(self, features: SparseRows, folds: int) -> SparseRows:
        """The validation citations' own probabilities, each corrected by the rest of its fold.

        The errors in another fold are those of trees that learned from the citation itself.
        """
        nearest = self.similar.nearest(features, np.arange(features.height, dtype=np.int32))
        same_fold = nearest.columns % folds == nearest.entry_rows % folds
        return self._stepped(nearest.where(same_fold), self.similar.gold)

    def _stepped(self, nearest: SparseRows, chances: SparseRows) -> SparseRows:
        steps = np.divide(*newton_terms(nearest, self.similar.gold, self.right, chances))
        before = np.clip(chances.values.astype(np.float64), 1e-7, 1 - 1e-7)
        return chances._replace(values=sigmoid(np.log(before / (1 - before)) + steps))

    def save(self, folder: Path) -> None:
        save_arrays(folder, right=self.right)
        self.similar.write(folder)

    @classmethod
    def load(cls, folder: Path, headings: Headings) -> Self:
        return cls(Neighbours.read(folder, headings), load_array(folder, "right"))
