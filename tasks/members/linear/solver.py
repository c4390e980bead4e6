"""The exact working-set solver for many headings' SVMs.

Few citations are support vectors of a heading. Each round scores all citations for ``LANES``
headings at once; each heading then descends on its support vectors and worst violators alone. It
is done when the scores of all citations show it to be optimal, and the next takes its lane. Lanes
never mix, so a heading's weights do not depend on which others are solved with it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Floats, Ints
from tasks.members.linear.descent import cut_for, descend, gather, survey, warm
from tasks.members.linear.examples import Examples
from tasks.members.linear.intrinsics import LANES
from tasks.members.linear.lanes import empty_block, interleave, score_lanes, step_of

_ROOM_FOR_ONE_POSITIVE = 170
_ROOM_GROWTH = 1.4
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


class _Lane:
    """The state of one heading's descent."""

    def __init__(self, examples: Examples, weights: Floats, scores: Floats, tolerance: float):
        self.examples, self.tolerance = examples, tolerance
        self.weights, self.scores = weights, scores
        self.signs, self.alphas = np.empty(len(scores), np.int8), np.empty_like(scores)
        self.rows = np.empty(len(scores) + 1, np.uint32)
        self.step = 1.0

    def start(self, problem: Problem) -> None:
        """Fit the positives alone, so that the first scores find the negatives most like them."""
        self.heading, self.size = problem.heading, len(problem.positives)
        self.ridges = 0.5 / np.array([problem.negative_cost, problem.positive_cost])
        self.weights[:] = self.alphas[:] = 0
        self.signs[:] = -1
        self.signs[problem.positives] = 1
        self.rows[: self.size] = problem.positives
        self.room = _ROOM_FOR_ONE_POSITIVE * self.size**0.5
        self.bias, self.rounds = -1.0, 0
        self._descend(0.0, self.tolerance, 1)

    def advance(self) -> bool:
        """One round, from fresh ``scores``. False when the heading is solved."""
        margin = -1 - self.bias
        cut = cut_for(self.scores, margin, int(self.room))
        self.size = gather(self.scores, cut, self.rows, self.size, self.signs, self.alphas)
        if cut > margin:
            self.room *= _ROOM_GROWTH
        elif self._is_optimal() or self.rounds >= _MOST_ROUNDS:
            return False
        self.rounds += 1
        warm(self.weights)
        # An epoch leaves much smaller gradients than it meets, so early rounds stop short.
        self._descend(_BIAS_SHARE, self.tolerance * 8 / self.rounds, self.rounds + 1)
        return True

    def _is_optimal(self) -> bool:
        state = (self.rows[: self.size], self.signs, self.alphas, self.ridges, self.bias)
        spread, gap = survey(self.scores, *state)
        # Scores from rounded weights cannot show a range of less than a few steps.
        tolerance = max(self.tolerance, 4 * self.step)
        return spread <= tolerance and gap <= _GAP_PER_TOLERANCE * tolerance

    def _descend(self, bias_share: float, tolerance: float, epochs: int) -> None:
        state = (self.rows[: self.size], self.signs, self.alphas, self.ridges, self.bias)
        self.bias = descend(self.examples, self.weights, *state, bias_share, tolerance, epochs)
        self.step = step_of(self.weights)


def solve(
    examples: Examples, width: int, problems: Iterable[Problem], tolerance: float
) -> Iterator[Solution]:
    """Minimise ``(|w|² + b²) / 2 + Σ cost · max(0, 1 − y (w·x + b))²``, in order of finishing."""
    weights = np.zeros((LANES, width), np.float32)
    scores = np.empty((LANES, len(examples.starts)), np.float32)
    block = empty_block(width)
    lanes = [_Lane(examples, weights[lane], scores[lane], tolerance) for lane in range(LANES)]
    idle, waiting = list(lanes), iter(problems)
    busy: list[_Lane] = []
    while True:
        while idle and (problem := next(waiting, None)):
            busy.append(idle.pop())
            busy[-1].start(problem)
        if not busy:
            return
        steps = np.array([lane.step for lane in lanes], np.float32)
        interleave(weights, steps, block)
        score_lanes(examples, block, steps, scores)
        for lane in tuple(busy):
            if not lane.advance():
                yield Solution(lane.heading, lane.weights, lane.bias)
                busy.remove(lane)
                idle.append(lane)
