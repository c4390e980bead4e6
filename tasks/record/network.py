"""A network of one hidden layer over sparse inputs, which scores chosen outputs of each entry.

An entry is one descriptor of one citation. Its hidden units are the rectified sum of the
citation's inputs, which all its entries share, and its own.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Flags, Floats, Offsets, SparseRows, require
from tasks.io.arrays import load_array, save_arrays
from tasks.kernels.compiled import fast_kernel
from tasks.record.rows import load_nonzero, save_nonzero
from tasks.runtime.progress import track

UNITS = 128
_EPOCHS = 8
_MOST_STEPS = 2_500_000
"""Entries seen in all: a large corpus needs fewer passes."""
_RATE = 0.05
_OUTPUT_RATE_RATIO = 2.0
_DROPOUT = 0.45
_FIRST_SQUARES = 0.01
_FIRST_SPREAD = 0.1
_FIRST_BIAS = 0.3
_NEGLIGIBLE = 0.003
_LEVELS = 7
"""Weights are stored as this many steps either side of zero."""


class Inputs(NamedTuple):
    shared: SparseRows
    """Citations × inputs."""
    first: Offsets
    """Where each citation's entries start."""
    own: SparseRows
    """Entries × inputs."""
    figures: Floats
    """Entries × the first inputs, which are dense. The very first is always 1."""
    asked: SparseRows
    """Entries × outputs: the log-odds to which the network adds."""


class Weights(NamedTuple):
    """Rows × ``UNITS``, with AdaGrad's sum of squared gradients for each row."""

    values: Floats
    squares: Floats


@fast_kernel
def _add(columns: Array, values: Floats, weights: Floats, sums: Floats) -> None:
    for at in range(len(columns)):
        column, value = np.uint32(columns[at]), values[at]
        for unit in range(UNITS):
            sums[unit] += value * weights[column, unit]


@fast_kernel
def forward(inputs: Inputs, weights: Floats, outputs: Floats) -> Floats:
    """The log-odds of each asked output. Both matrices have a column for each hidden unit."""
    shared, first, own, figures, asked = inputs
    log_odds, dense = asked.values.copy(), np.arange(figures.shape[1], dtype=np.int32)
    for citation in range(len(first) - 1):
        common = np.zeros(UNITS, np.float32)
        span = slice(shared.offsets[citation], shared.offsets[citation + 1])
        _add(shared.columns[span], shared.values[span], weights, common)
        for entry in range(first[citation], first[citation + 1]):
            hidden, span = common.copy(), slice(own.offsets[entry], own.offsets[entry + 1])
            _add(own.columns[span], own.values[span], weights, hidden)
            _add(dense, figures[entry], weights, hidden)
            for at in range(asked.offsets[entry], asked.offsets[entry + 1]):
                total, output = np.float32(0), np.uint32(asked.columns[at])
                for unit in range(UNITS):
                    total += max(hidden[unit], np.float32(0)) * outputs[output, unit]
                log_odds[at] += total
    return log_odds


@fast_kernel
def _drop_out(
    inputs: SparseRows, row: int, noise: Floats, start: int, columns: Array, values: Floats
) -> int:
    """Copies the row's inputs times the ``noise`` from ``start``, but for zeros. Gives how many."""
    kept = 0
    for at in range(inputs.offsets[row], inputs.offsets[row + 1]):
        scale = noise[np.uint16(start + at)]
        columns[kept], values[kept] = inputs.columns[at], inputs.values[at] * scale
        kept += scale != 0
    return kept


@fast_kernel
def _step(columns: Array, values: Floats, gradient: Floats, weights: Weights, rate: float) -> None:
    """Moves each of these rows against the gradient times its value."""
    size, (rows, squares) = np.float32(0), weights
    for unit in range(UNITS):
        size += gradient[unit] * gradient[unit] / np.float32(UNITS)
    for at in range(len(columns)):
        column, value = np.uint32(columns[at]), values[at]
        squares[column] += value * value * size
        step = np.float32(rate) * value / np.sqrt(squares[column])
        for unit in range(UNITS):
            rows[column, unit] -= step * gradient[unit]


@fast_kernel
def descend(
    inputs: Inputs,
    right: Flags,
    order: Array,
    noise: Floats,
    room: int,
    weights: Weights,
    outputs: Weights,
    rate: float,
) -> None:
    """One pass over the citations in ``order``, on the logistic loss of the asked outputs.

    ``noise`` has 65,536 factors for the sparse inputs, and no row is longer than ``room``.
    """
    shared, first, own, figures, asked = inputs
    dense, rows = np.arange(figures.shape[1], dtype=np.int32), outputs.values
    columns, values = np.empty((3, room), np.int32), np.empty((3, room), np.float32)
    hidden, gradient = np.empty(UNITS, np.float32), np.empty(UNITS, np.float32)
    for start, citation in enumerate(order):
        common, summed = np.zeros(UNITS, np.float32), np.zeros(UNITS, np.float32)
        kept = _drop_out(shared, citation, noise, start, columns[0], values[0])
        _add(columns[0, :kept], values[0, :kept], weights.values, common)
        for entry in range(first[citation], first[citation + 1]):
            for unit in range(UNITS):
                hidden[unit], gradient[unit] = common[unit], 0
            mine = _drop_out(own, entry, noise, start, columns[1], values[1])
            _add(columns[1, :mine], values[1, :mine], weights.values, hidden)
            _add(dense, figures[entry], weights.values, hidden)
            for unit in range(UNITS):
                hidden[unit] = max(hidden[unit], np.float32(0))
            wrong = 0
            for at in range(asked.offsets[entry], asked.offsets[entry + 1]):
                total, output = asked.values[at], np.uint32(asked.columns[at])
                for unit in range(UNITS):
                    total += hidden[unit] * rows[output, unit]
                error = np.float32(1) / (np.float32(1) + np.exp(-total)) - np.float32(right[at])
                columns[2, wrong], values[2, wrong] = output, error
                wrong += abs(error) > _NEGLIGIBLE
            _add(columns[2, :wrong], values[2, :wrong], rows, gradient)
            _step(columns[2, :wrong], values[2, :wrong], hidden, outputs, rate * _OUTPUT_RATE_RATIO)
            for unit in range(UNITS):
                gradient[unit] *= np.float32(hidden[unit] > 0)
                summed[unit] += gradient[unit]
            _step(columns[1, :mine], values[1, :mine], gradient, weights, rate)
            _step(dense, figures[entry], gradient, weights, rate)
        _step(columns[0, :kept], values[0, :kept], summed, weights, rate)


@dataclass(frozen=True)
class Network:
    steps: Array
    scales: Floats
    """Inputs × units as small integers, and each input's scale."""
    outputs: Floats

    @classmethod
    def train(cls, inputs: Inputs, right: Flags, seed: int) -> Self:
        """``right`` says whether each asked output is true."""
        random, dense = np.random.default_rng(seed), inputs.figures.shape[1]
        weights, outputs = (
            Weights(np.zeros((size, UNITS), np.float32), np.full(size, _FIRST_SQUARES, np.float32))
            for size in (inputs.own.width, inputs.asked.width)
        )
        for start in weights.values[:dense], outputs.values:
            start[:] = random.normal(0, _FIRST_SPREAD, start.shape)
        weights.values[0] += _FIRST_BIAS
        longest = (
            np.diff(rows.offsets).max() for rows in (inputs.shared, inputs.own, inputs.asked)
        )
        room, used = int(max(longest)) + 1, np.flatnonzero(np.diff(inputs.first))
        epochs = int(np.clip(_MOST_STEPS // inputs.own.height, 1, _EPOCHS))
        for epoch in track(range(epochs), "learning subheadings"):
            noise = ((random.random(1 << 16) >= _DROPOUT) / (1 - _DROPOUT)).astype(np.float32)
            rate = _RATE * (1 - epoch / epochs)
            descend(inputs, right, random.permutation(used), noise, room, weights, outputs, rate)
        levels = np.where(np.arange(inputs.own.width) < dense, 127, _LEVELS).astype(np.float32)
        scales = np.maximum(np.abs(weights.values).max(axis=1), np.float32(0.1)) / levels
        return cls(
            np.rint(weights.values / scales[:, None]).astype(np.int8), scales, outputs.values
        )

    @cached_property
    def _weights(self) -> Floats:
        return self.steps * self.scales[:, None]

    def log_odds(self, inputs: Inputs) -> Floats:
        widths = inputs.own.width, inputs.asked.width
        require(widths == (len(self.steps), len(self.outputs)), "the network has other inputs")
        return forward(inputs, self._weights, self.outputs)

    def save(self, folder: Path) -> None:
        save_nonzero(folder, self.steps)
        save_arrays(folder, scales=self.scales, outputs=self.outputs)

    @classmethod
    def load(cls, folder: Path) -> Self:
        made = cls(
            load_nonzero(folder), load_array(folder, "scales"), load_array(folder, "outputs")
        )
        shapes = made.steps.shape, made.outputs.shape[1:]
        require(shapes == ((len(made.scales), UNITS), (UNITS,)), "its network has the wrong shape")
        return made
