"""The exact working-set solver for many headings' SVMs.

Few citations are support vectors of a heading. Each round scores all citations for a block of
headings at once; each heading then descends on its support vectors and worst violators alone. It
is done when the scores of all citations show it to be optimal, and the next takes its place. A
heading's weights do not depend on which others are in the block.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Floats, Ints
from tasks.members.linear import descent
from tasks.members.linear.block import Block, scale_of
from tasks.members.linear.examples import Examples

# A round adds at most about this many violators, times the square root of the positives.
_FIRST_LIMIT = 170
_LIMIT_GROWTH = 1.4
_BIAS_SHARE = 0.05
_GAP_PER_TOLERANCE = 0.1
_MOST_ROUNDS = 200


class Problem(NamedTuple):
    heading: int
    positives: Ints
    """Positions among the examples."""
    negative_cost: float
    positive_cost: float


class Solution(NamedTuple):
    heading: int
    weights: Floats
    """One for every feature. The solver reuses this memory for a later heading."""
    bias: float


class _HeadingSolver:
    """Solves one heading at a time, in one row of the block's weights and scores."""

    def __init__(self, examples: Examples, weights: Floats, scores: Floats, tolerance: float):
        self.examples, self.tolerance = examples, tolerance
        self.weights, self.scores = weights, scores
        self.signs, self.alphas = np.empty(len(scores), np.int8), np.empty_like(scores)
        self.rows = np.empty(len(scores) + 1, np.uint32)
        self.scale = 1.0

    def start(self, problem: Problem) -> None:
        """Fit the positives alone, so that the first scores find the negatives most like them."""
        self.heading, self.size = problem.heading, len(problem.positives)
        self.ridges = 0.5 / np.array([problem.negative_cost, problem.positive_cost])
        self.weights[:] = self.alphas[:] = 0
        self.signs[:] = -1
        self.signs[problem.positives] = 1
        self.rows[: self.size] = problem.positives
        self.limit = _FIRST_LIMIT * self.size**0.5
        self.bias, self.rounds = -1.0, 0
        self._descend(0.0, self.tolerance, 1)

    def advance(self) -> bool:
        """One round, from fresh ``scores``. False when the heading is solved."""
        margin = -1 - self.bias
        cutoff = descent.score_cutoff(self.scores, margin, int(self.limit))
        state = (self.rows, self.size, self.signs, self.alphas)
        self.size = descent.renew_working_set(self.scores, cutoff, *state)
        if cutoff > margin:
            self.limit *= _LIMIT_GROWTH
        elif self._is_optimal() or self.rounds >= _MOST_ROUNDS:
            return False
        self.rounds += 1
        descent.load_into_cache(self.weights)
        # An epoch leaves much smaller gradients than it meets, so early rounds stop short.
        self._descend(_BIAS_SHARE, self.tolerance * 8 / self.rounds, self.rounds + 1)
        return True

    def _is_optimal(self) -> bool:
        state = (self.rows[: self.size], self.signs, self.alphas, self.ridges, self.bias)
        spread, gap = descent.optimality(self.scores, *state)
        # Scores from rounded weights cannot show a range of less than a few times the scale.
        tolerance = max(self.tolerance, 4 * self.scale)
        return spread <= tolerance and gap <= _GAP_PER_TOLERANCE * tolerance

    def _descend(self, bias_share: float, tolerance: float, epochs: int) -> None:
        state = (self.rows[: self.size], self.signs, self.alphas, self.ridges, self.bias)
        self.bias = descent.descend(
            self.examples, self.weights, *state, bias_share, tolerance, epochs
        )
        self.scale = scale_of(self.weights)


def solve(
    examples: Examples, width: int, problems: Iterable[Problem], tolerance: float
) -> Iterator[Solution]:
    """Minimise ``(|w|² + b²) / 2 + Σ cost · max(0, 1 − y (w·x + b))²``, in order of finishing."""
    block = Block(examples, width)
    rows = zip(block.weights, block.scores, strict=True)
    solvers = [_HeadingSolver(examples, weights, scores, tolerance) for weights, scores in rows]
    idle, waiting = list(solvers), iter(problems)
    busy: list[_HeadingSolver] = []
    while True:
        while idle and (problem := next(waiting, None)):
            busy.append(idle.pop())
            busy[-1].start(problem)
        if not busy:
            return
        block.score(np.array([solver.scale for solver in solvers], np.float32))
        for solver in tuple(busy):
            if not solver.advance():
                yield Solution(solver.heading, solver.weights, solver.bias)
                busy.remove(solver)
                idle.append(solver)
