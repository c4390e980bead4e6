import numpy as np
import pytest
from scipy.sparse import csr_array

from tasks.base.arrays import SparseRows
from tasks.kernels import integer_products, ranking
from tasks.kernels.integer_products import IntegerRows

# Each side's most steps and their size: 7 bits, 8 bits with coarse steps, too large, and zeros.
LEVELS = [(63, 1, 63, 1), (127, 1, 10, 12), (6, 20, 127, 1), (127, 1, 127, 1), (0, 1, 5, 3)]


def integers(rng, shape, most, step):
    matrix = rng.integers(-most, most + 1, shape) * step
    matrix[0], matrix[-1] = most * step, -most * step
    return matrix.astype(np.int8)


@pytest.mark.parametrize("avx2", [True, False])
@pytest.mark.parametrize("levels", LEVELS, ids=str)
@pytest.mark.parametrize("sizes", [(1, 1, 1), (7, 33, 13), (9, 530, 300)], ids=str)
def test_integer_products_are_exact(sizes, levels, avx2, monkeypatch):
    if not avx2:
        monkeypatch.setattr(integer_products, "cpu_has", lambda feature: False)
    rng, (height, width, depth) = np.random.default_rng(0), sizes
    left = integers(rng, (height, depth), *levels[:2])
    right = integers(rng, (width, depth), *levels[2:])
    expected = left.astype(int) @ right.T
    assert (IntegerRows(left).times(IntegerRows(right)) == expected).all()
    rows, others = rng.integers(height, size=(3, 5)), rng.integers(width, size=(3, 18))
    chosen = IntegerRows(left).times_chosen(rows, IntegerRows(right), others)
    assert (chosen == expected[rows[:, :, None], others[:, None]]).all()


def test_numbers_that_their_least_does_not_divide_are_multiplied_exactly():
    matrix = np.array([[4, 6, -128, 0]], np.int8)
    assert IntegerRows(matrix).times(IntegerRows(matrix // 8)).item() == 2048


@pytest.mark.parametrize("count", [1, 20, 500])
@pytest.mark.parametrize("above", [np.inf, 3.0])
def test_best_scores_are_those_of_a_stable_sort(count, above, monkeypatch):
    monkeypatch.setattr(ranking, "_SCORES_AT_ONCE", 2000)
    # Small integers sum exactly, and tie often.
    rng, density = np.random.default_rng(count), np.geomspace(0.9, 0.005, 40)[:, None]
    weights = rng.integers(-3, 4, (40, 300)) * (rng.random((40, 300)) < density)
    features, biases = rng.integers(3, size=(15, 40)), rng.integers(-2, 1, 300).astype("f4")
    features[4] = 0
    sparse = (SparseRows.from_scipy(csr_array(matrix)) for matrix in (features, weights))
    found = ranking.best_scores(*sparse, biases, count, above)
    for row, scores in enumerate(features @ weights + biases):
        best = np.union1d(
            np.argsort(-scores, kind="stable")[:count], np.flatnonzero(scores > above)
        )
        np.testing.assert_equal(found.row(row), (best, scores[best]))
