"""Trains the SVMs of one shard of the headings."""

import numpy as np

from tasks.base.arrays import Array, Ints, SparseRows
from tasks.members.linear.examples import Examples
from tasks.members.linear.settings import SvmSettings
from tasks.members.linear.shard import Shard
from tasks.members.linear.solver import Problem, solve
from tasks.runtime.progress import track


def shard_columns(positives: Array, shard: int, shards: int) -> Ints:
    """The shard's headings, commonest first.

    Cost grows with a heading's positives, so dealing them back and forth evens it out.
    """
    ranked = np.argsort(-positives, kind="stable")[: np.count_nonzero(positives)]
    turn = np.arange(len(ranked)) % (2 * shards)
    return np.array(ranked[np.minimum(turn, 2 * shards - 1 - turn) == shard], np.int32)


def problem_of(column: int, positives: Ints, settings: SvmSettings) -> Problem:
    boost = settings.boost / len(positives) if len(positives) < settings.boost_below else 0.0
    return Problem(column, positives, settings.cost, settings.cost * (1 + boost))


def train_shard(
    features: SparseRows, gold: SparseRows, settings: SvmSettings, shard: tuple[int, int]
) -> Shard:
    """Shard ``shard[0]`` of ``shard[1]``."""
    citations = gold.transpose()
    columns = shard_columns(np.diff(citations.offsets), *shard)
    problems = (problem_of(one, citations.row(one)[0], settings) for one in track(columns))
    solutions = solve(Examples.of(features), features.width, problems, settings.tolerance)
    solved = Shard.of(solutions, features.width, settings.prune)
    return solved._replace(weights=solved.weights.shortened())
