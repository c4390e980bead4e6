"""SVMs for a few labels, held densely, since every citation needs every label's margin."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Array, Floats, SparseRows, require
from tasks.base.headings import Headings
from tasks.io.arrays import load_array, save_arrays
from tasks.kernels.sparse import sparse_product
from tasks.record.rows import load_nonzero, narrowed, save_nonzero

_COST = 0.3
_TOLERANCE = 0.5
"""Trees read the margins, and do no better with more exact ones."""
_STEP = 0.08


@dataclass(frozen=True)
class Linear:
    labels: Headings
    steps: Array
    """Features × labels: the weights, in steps of ``_STEP``."""
    biases: Floats

    @classmethod
    def train(cls, features: SparseRows, gold: SparseRows, labels: Headings) -> Self:
        """``gold`` is the same citations × ``labels``."""
        from tasks.members.linear.examples import Examples
        from tasks.members.linear.solver import Problem, solve

        if not len(labels):
            return cls(labels, np.zeros((0, 0), np.int8), np.zeros(0, np.float32))
        citations = gold.transpose()
        problems = (
            Problem(label, citations.row(label)[0], _COST, _COST)
            for label in np.flatnonzero(np.diff(citations.offsets)).tolist()
        )
        steps = np.zeros((features.width, len(labels)), np.int8)
        biases = np.full(len(labels), -1, np.float32)
        for label, weights, bias in solve(
            Examples.of(features), features.width, problems, _TOLERANCE
        ):
            steps[:, label], biases[label] = np.clip(np.rint(weights / _STEP), -127, 127), bias
        return cls(labels, steps, biases)

    def margins(self, features: SparseRows) -> Floats:
        """Citations × labels. Features past those in ``steps`` count for nothing."""
        sums = np.empty((features.height, len(self.labels)), np.float32)
        sparse_product(*narrowed(features, len(self.steps))[:3], self.steps, sums)
        return sums * np.float32(_STEP) + self.biases

    def save(self, folder: Path) -> None:
        save_nonzero(folder, self.steps)
        save_arrays(folder, biases=self.biases)
        self.labels.save(folder / "labels.txt")

    @classmethod
    def load(cls, folder: Path) -> Self:
        labels, steps = Headings.load(folder / "labels.txt"), load_nonzero(folder)
        biases = load_array(folder, "biases")
        require(steps.shape[1:] == biases.shape == (len(labels),), "its SVMs have the wrong shape")
        return cls(labels, steps, biases)
