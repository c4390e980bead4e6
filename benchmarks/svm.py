"""Per-heading SVMs on one core, against LIBLINEAR on the same features and tolerance.

LIBLINEAR is too slow to run on every heading, so both sides solve an even sample of each band of
frequency, and the total weighs each band by its number of headings.
"""

import argparse
import time
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

import numpy as np
from liblinear import liblinearutil
from scipy.sparse import csr_matrix

from benchmarks.data import prepared
from benchmarks.markdown import markdown_table
from tasks.base.arrays import Array, SparseRows
from tasks.members.linear.examples import Examples
from tasks.members.linear.settings import SvmSettings, TunedSvmSettings
from tasks.members.linear.solver import Problem, Solution, solve
from tasks.members.linear.train import problem_of, shard_columns

BANDS = (1, 3, 10, 30, 100, 1000, np.inf)


class Liblinear:
    """Converts the features once, so that only solving is timed."""

    def __init__(self, features: SparseRows, tolerance: float) -> None:
        self.matrix = csr_matrix(features.to_scipy().sorted_indices(), dtype=float)
        self.data = liblinearutil.problem(np.ones(features.height), self.matrix, bias=1)
        self.signs = np.ctypeslib.as_array(self.data.y, (features.height,))
        self.tolerance = tolerance

    def excess(self, problem: Problem, solution: Solution) -> tuple[float, float]:
        """How far the solution's objective lies above LIBLINEAR's, and LIBLINEAR's seconds."""
        self.signs[:] = -1
        self.signs[problem.positives] = 1
        boost = problem.positive_cost / problem.negative_cost
        options = f"-s 1 -e {self.tolerance} -B 1 -c {problem.negative_cost} -w1 {boost} -q"
        started = time.process_time()
        model = liblinearutil.train(self.data, options)
        seconds = time.process_time() - started
        theirs = (
            np.ctypeslib.as_array(model.w, (len(solution.weights) + 1,)) * model.get_labels()[0]
        )
        ours = np.append(solution.weights, solution.bias)
        return self._objective(problem, ours) / self._objective(problem, theirs) - 1, seconds

    def _objective(self, problem: Problem, model: Array) -> float:
        slack = np.maximum(1 - self.signs * (self.matrix @ model[:-1] + model[-1]), 0)
        costs = np.where(self.signs > 0, problem.positive_cost, problem.negative_cost)
        return float(model @ model / 2 + costs @ slack**2)


def evenly(problems: Sequence[Problem], count: int) -> list[Problem]:
    count = min(count, len(problems))
    return [problems[(2 * at + 1) * len(problems) // (2 * count)] for at in range(count)]


def row_of(name: str, headings: int, theirs: float, ours: float, excess: float) -> list[str]:
    times = f"{1000 * theirs:.1f}", f"{1000 * ours:.2f}", f"{theirs / ours:.1f}×"
    return [name, f"{headings:,}", *times, f"{excess:+.3%}"]


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="a corpus in place of the sample")
    parser.add_argument("--tuned", action="store_true", help="solve svm-tuned's problems")
    parser.add_argument("--ours", type=int, default=1280, help="headings a band for meshline")
    parser.add_argument("--theirs", type=int, default=30, help="headings a band for LIBLINEAR")
    options = parser.parse_args(argv)
    settings = TunedSvmSettings() if options.tuned else SvmSettings()
    data = prepared(options.corpus).open()
    features, citations = data.features("train"), data.gold("train").transpose()
    columns = shard_columns(np.diff(citations.offsets), 0, 1)
    problems = [problem_of(column, citations.row(column)[0], settings) for column in columns]
    ours = partial(solve, Examples.of(features), features.width, tolerance=settings.tolerance)
    peer = Liblinear(features, settings.tolerance)

    bands, rows = [], []
    for low, high in pairwise(BANDS):
        band = [problem for problem in problems if low <= len(problem.positives) < high]
        if not band:
            continue
        checked = {problem.heading: problem for problem in evenly(band, options.theirs)}
        excesses, theirs = np.transpose(
            [peer.excess(checked[found.heading], found) for found in ours(checked.values())]
        )
        started = time.process_time()
        solved = sum(1 for _ in ours(evenly(band, options.ours)))
        seconds = (time.process_time() - started) / solved
        bands.append((len(band), theirs.mean(), seconds, excesses.max()))
        name = f"{low} to {high - 1}" if high < np.inf else f"{low} or more"
        rows.append(row_of(name, *bands[-1]))
    sizes, their_seconds, our_seconds, excesses = np.transpose(bands)
    shares = sizes / sizes.sum()
    means = shares @ their_seconds, shares @ our_seconds
    rows.append(row_of("All", len(problems), *means, excesses.max()))
    header = ["Positives", "Headings", "LIBLINEAR, ms", "meshline, ms", "Ratio", "Objective, worst"]
    print(markdown_table(header, rows))
    totals = f"LIBLINEAR {sizes @ their_seconds:.0f} s, meshline {sizes @ our_seconds:.1f} s"
    print(f"\nTimes are CPU time a heading. For all headings: {totals}.")


if __name__ == "__main__":
    main()
