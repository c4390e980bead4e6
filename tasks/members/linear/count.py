"""Predicts how many headings a citation has, with a linear L2-loss SVR (Ho and Lin 2012)."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Floats, Ints, SparseRows
from tasks.io.arrays import load_array, save_arrays
from tasks.kernels.compiled import kernel
from tasks.members.linear.examples import Examples, add_row, dot, shuffle
from tasks.members.linear.settings import CountSettings
from tasks.runtime.progress import report

_MOST_EPOCHS = 1000


class CountModel(NamedTuple):
    weights: Floats
    bias: float

    @classmethod
    def fit(cls, features: SparseRows, gold: SparseRows, settings: CountSettings) -> Self:
        examples, counts = Examples.of(features), np.diff(gold.offsets)
        order, betas = np.arange(len(counts), dtype=np.uint32), np.zeros(len(counts))
        weights = np.zeros(features.width, np.float32)
        loss = (0.5 / settings.cost, settings.epsilon)
        moved: list[float] = []
        for epoch in range(_MOST_EPOCHS):
            shuffle(order, epoch)
            moved.append(_epoch(examples, order, counts, *loss, betas, betas.sum(), weights))
            if moved[-1] <= settings.tolerance * moved[0]:
                break
            report(settings.tolerance * moved[0] / moved[-1])
        return cls(weights, float(betas.sum()))

    def estimate(self, features: SparseRows) -> Floats:
        products = features.values * self.weights[features.columns]
        sums = np.bincount(features.entry_rows, products, features.height)
        return (sums + self.bias).astype(np.float32)

    def counts(self, features: SparseRows) -> Ints:
        """The estimates, rounded and at least 1."""
        return np.maximum(np.rint(self.estimate(features)), 1).astype(np.int32)

    def save(self, folder: Path) -> None:
        save_arrays(folder, weights=self.weights, bias=np.array([self.bias]))

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(load_array(folder, "weights"), float(load_array(folder, "bias")[0]))


@kernel
def _epoch(
    examples: Examples,
    order: Array,
    counts: Array,
    ridge: float,
    epsilon: float,
    betas: Array,
    bias: float,
    weights: Floats,
) -> float:
    """One pass of dual coordinate descent. Returns the summed size of the gradients that it met."""
    starts, stops, columns, values, squared_norms = examples
    moved = 0.0
    for row in order:
        error = dot(columns, values, starts[row], stops[row], weights) + bias - counts[row]
        curvature = squared_norms[row] + 1 + ridge
        free = betas[row] - (error + ridge * betas[row]) / curvature
        step = np.sign(free) * max(abs(free) - epsilon / curvature, 0.0) - betas[row]
        add_row(columns, values, starts[row], stops[row], np.float32(step), weights)
        betas[row] += step
        bias += step
        moved += abs(step) * curvature
    return moved
