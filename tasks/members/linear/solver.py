"""The exact working-set solver for many headings' SVMs.

Few citations are support vectors of a heading. Each round scores all citations for a block of
headings at once; each heading then descends on its support vectors and worst violators alone. It
is done when the scores of all citations show it to be optimal, and the next takes its place. A
heading's weights do not depend on which others are in the block.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Floats, Ints, SparseRows
from tasks.members.linear import descent
from tasks.members.linear.block import Block, scale_of
from tasks.members.linear.examples import Examples
from tasks.members.linear.similar import add_similarities, rare_feature_index

# A round adds up to this many violators, times √citations, times positives to this power.
_FIRST_LIMIT, _LIMIT_POWER = 1.4, 0.4
_LEAST_LIMIT = 100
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
        self.rows = np.empty(len(scores), np.uint32)
        self.scale = 1.0

    def start(self, problem: Problem, index: SparseRows) -> None:
        """Fit the positives alone, and then with the negatives most like them in ``index``."""
        self.heading, self.size = problem.heading, len(problem.positives)
        self.ridges = 0.5 / np.array([problem.negative_cost, problem.positive_cost])
        self.weights[:] = self.alphas[:] = self.scores[:] = 0
        self.signs[:] = -1
        self.signs[problem.positives] = 1
        self.rows[: self.size] = problem.positives
        self.limit = (
            max(_FIRST_LIMIT * len(self.scores) ** 0.5, _LEAST_LIMIT) * self.size**_LIMIT_POWER
        )
        self.bias, self.rounds = -1.0, 0
        self._descend(0.0, self.tolerance, 1)
        add_similarities(self.examples, index, self.rows[: self.size], self.alphas, self.scores)
        self._renew_working_set(0.0)
        self._improve()

    def advance(self) -> bool:
        """One round, from fresh ``scores``. False when the heading is solved."""
        is_whole = self._renew_working_set(-1 - self.bias)
        if is_whole and (self._is_optimal() or self.rounds >= _MOST_ROUNDS):
            return False
        descent.load_into_cache(self.weights)
        self._improve()
        return True

    def _renew_working_set(self, margin: float) -> bool:
        """Whether there was room for every citation that scores above ``margin``."""
        cutoff = descent.score_cutoff(self.scores, margin, int(self.limit))
        state = (self.rows, self.size, self.signs, self.alphas)
        self.size = descent.renew_working_set(self.scores, cutoff, *state)
        if cutoff > margin:
            self.limit *= _LIMIT_GROWTH
        return cutoff <= margin

    def _improve(self) -> None:
        self.rounds += 1
        # An epoch leaves much smaller gradients than it meets, so early rounds stop short.
        slack = 8 if self.rounds == 1 else 2
        self._descend(
            _BIAS_SHARE, self.tolerance * slack * min(1, 3 / self.rounds), self.rounds + 2
        )
        self.scale = scale_of(self.weights)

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


def solve(
    examples: Examples, width: int, problems: Iterable[Problem], tolerance: float
) -> Iterator[Solution]:
    """Minimise ``(|w|² + b²) / 2 + Σ cost · max(0, 1 − y (w·x + b))²``, in order of finishing."""
    block, index = Block(examples, width), rare_feature_index(examples, width)
    rows = zip(block.weights, block.scores, strict=True)
    solvers = [_HeadingSolver(examples, weights, scores, tolerance) for weights, scores in rows]
    idle, waiting = list(solvers), iter(problems)
    busy: list[_HeadingSolver] = []
    while True:
        while idle and (problem := next(waiting, None)):
            busy.append(idle.pop())
            busy[-1].start(problem, index)
        if not busy:
            return
        block.score(np.array([solver.scale for solver in solvers], np.float32))
        for solver in tuple(busy):
            if not solver.advance():
                yield Solution(solver.heading, solver.weights, solver.bias)
                busy.remove(solver)
                idle.append(solver)
