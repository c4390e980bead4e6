"""AdaDelta that touches only the rows in a batch, yet equals the dense update.

A row with no gradient does not move, and its two averages decay by ρ. They catch up on the steps
that they missed when the row is next used.
"""

import numpy as np
import torch
from torch import Tensor

from tasks.base.arrays import Floats, Offsets
from tasks.kernels.compiled import kernel
from tasks.members.convolution.layer import uses_kernels

# Keeps averages clear of denormal numbers, which are slow, and far below any epsilon.
_FLOOR = np.float32(1e-30)


@kernel
def _update_rows(
    weights: Floats,
    squares: Floats,
    moves: Floats,
    rows: Offsets,
    gradient: Floats,
    missed: Floats,
    rho: np.float32,
    epsilon: np.float32,
) -> None:
    """Update row ``rows[n]`` by ``gradient[n]``, after decaying its averages by ``missed[n]``.

    ``squares`` and ``moves`` are the running means of squared gradients and of squared updates.
    """
    rest = np.float32(1) - rho
    for place, row in enumerate(rows):
        decay = missed[place]
        for column in range(weights.shape[1]):
            grad = gradient[place, column]
            square = squares[row, column] * decay * rho + rest * grad * grad
            past = moves[row, column] * decay
            move = np.sqrt((past + epsilon) / (square + epsilon)) * grad
            squares[row, column] = square + _FLOOR
            moves[row, column] = rho * past + rest * move * move + _FLOOR
            weights[row, column] -= move


class AdaDelta:
    """The optimiser of one layer, whose weights are networks × rows × columns."""

    def __init__(self, weights: Tensor, rho: float, epsilon: float) -> None:
        self.weights = weights
        self.squares = torch.zeros_like(weights)
        self.moves = torch.zeros_like(weights)
        self.last_used = torch.zeros(weights.shape[1], dtype=torch.int64, device=weights.device)
        self._all_rows = torch.arange(weights.shape[1], device=weights.device)
        self._rho, self._epsilon = rho, epsilon

    def state(self) -> dict[str, Tensor]:
        return {name: getattr(self, name) for name in ("weights", "squares", "moves", "last_used")}

    def keep(self, networks: list[int]) -> None:
        self.weights, self.squares = self.weights[networks], self.squares[networks]
        self.moves = self.moves[networks]

    def update(self, step: int, gradient: Tensor, rows: Tensor | None = None) -> None:
        """Take step number ``step``, from 1, with the gradient of these distinct rows, or all."""
        rows = self._all_rows if rows is None else rows
        rho, epsilon = self._rho, self._epsilon
        missed = (rho ** (step - 1 - self.last_used.index_select(0, rows))).clamp_(min=1e-7)
        self.last_used.index_fill_(0, rows, step)
        if uses_kernels(self.weights):
            state = (self.weights[0].numpy(), self.squares[0].numpy(), self.moves[0].numpy())
            change = (rows.numpy(), gradient[0].contiguous().numpy(), missed.numpy())
            _update_rows(*state, *change, np.float32(rho), np.float32(epsilon))
            return
        squares = self.squares[:, rows].mul_(rho * missed[:, None])
        squares.addcmul_(gradient, gradient, value=1 - rho)
        past = self.moves[:, rows].mul_(missed[:, None])
        move = (past + epsilon).div_(squares + epsilon).sqrt_().mul_(gradient)
        self.squares.index_copy_(1, rows, squares)
        self.moves.index_copy_(1, rows, past.mul_(rho).addcmul_(move, move, value=1 - rho))
        self.weights.index_add_(1, rows, move, alpha=-1)
