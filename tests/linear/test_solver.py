import numpy as np
import pytest
from liblinear import liblinearutil
from scipy import sparse

from tasks.base.arrays import SparseRows
from tasks.members.linear.examples import Examples
from tasks.members.linear.solver import Problem, solve


def solved(features, problems, tolerance=0.01):
    solutions = solve(Examples.of(features), features.width, problems, tolerance)
    return {heading: np.append(weights, bias) for heading, weights, bias in solutions}


def signs_of(problem, height):
    signs = np.full(height, -1.0)
    signs[problem.positives] = 1
    return signs


def objective(matrix, problem, model):
    signs = signs_of(problem, matrix.shape[0])
    costs = np.where(signs > 0, problem.positive_cost, problem.negative_cost)
    slack = np.maximum(1 - signs * (matrix @ model[:-1] + model[-1]), 0)
    return model @ model / 2 + costs @ slack**2


def liblinear(matrix, problem):
    weight = problem.positive_cost / problem.negative_cost
    options = f"-s 1 -e 0.00001 -B 1 -c {problem.negative_cost} -w1 {weight} -q"
    rows = sparse.csr_matrix(matrix, dtype=float, copy=True)
    model = liblinearutil.train(signs_of(problem, matrix.shape[0]), rows, options)
    weights, bias = model.get_decfun(model.get_labels().index(1))
    return np.append(weights, bias)


def problems_of(gold, negative_cost=1.0, positive_cost=1.0):
    citations = gold.transpose()
    return [
        Problem(column, citations.row(column)[0], negative_cost, positive_cost)
        for column in np.flatnonzero(gold.column_counts())
    ]


@pytest.mark.parametrize("costs", [(1.0, 1.0), (0.33, 11.0), (10.0, 10.0), (0.01, 0.01)])
def test_objectives_match_liblinear(dataset, costs):
    features, problems = dataset.features("train"), problems_of(dataset.gold("train"), *costs)
    matrix, models = features.to_scipy(), solved(features, problems)
    for problem in problems[::3]:
        best = objective(matrix, problem, liblinear(matrix, problem))
        assert objective(matrix, problem, models[problem.heading]) == pytest.approx(best, rel=1e-3)


def test_a_tight_tolerance_gives_liblinears_weights(dataset):
    features, problems = dataset.features("train"), problems_of(dataset.gold("train"))[::13]
    models = solved(features, problems, 1e-3)
    for problem in problems:
        expected = liblinear(features.to_scipy(), problem)
        np.testing.assert_allclose(models[problem.heading], expected, atol=2e-3)


@pytest.mark.parametrize("seed", range(8))
def test_empty_repeated_and_contradictory_citations(seed):
    random = np.random.default_rng(seed)
    height, width = random.integers(4, 400), random.integers(1, 60)
    distinct = random.random((height // 2, width)) * (random.random((height // 2, width)) < 0.2)
    distinct /= np.maximum(np.linalg.norm(distinct, axis=1, keepdims=True), 1e-9)
    matrix = sparse.csr_array(distinct[random.integers(len(distinct), size=height)])
    problems = [
        Problem(heading, np.sort(random.choice(height, size, replace=False)), 1.0, 1.0)
        for heading, size in enumerate([1, 2, height // 2, height - 1])
    ]
    models = solved(SparseRows.from_scipy(matrix), problems)
    for problem in problems:
        best = objective(matrix, problem, liblinear(matrix, problem))
        assert objective(matrix, problem, models[problem.heading]) == pytest.approx(best, rel=1e-3)


def test_a_heading_of_every_citation_scores_positive(dataset):
    features = dataset.features("train")
    (model,) = solved(features, [Problem(0, np.arange(features.height), 1.0, 1.0)]).values()
    assert (features.to_scipy() @ model[:-1] + model[-1]).min() > 0.9


def test_weights_do_not_depend_on_the_other_headings(dataset):
    features, problems = dataset.features("train"), problems_of(dataset.gold("train"))
    together = solved(features, problems * 3)
    for some in (problems[::-1], problems[7:8]):
        for heading, model in solved(features, some).items():
            np.testing.assert_array_equal(model, together[heading])
