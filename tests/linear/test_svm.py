from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from tasks.base.arrays import SparseRows
from tasks.base.headings import Headings
from tasks.members.linear.svm import Svm
from tasks.members.loading import load_member
from tasks.members.reasons import Reasons


def random_svm(seed, candidates, shift=-3.0):
    """Small whole numbers, so that scores are exact and ties are common."""
    random = np.random.default_rng(seed)
    weights = random.integers(-2, 3, (30, 50)) * (random.random((30, 50)) < 0.3)
    biases = (random.integers(-1, 1, 50) + shift).astype(np.float32)
    features = random.integers(1, 3, (20, 30)) * (random.random((20, 30)) < 0.2)
    features[0] = 0
    covered = np.sort(random.choice(70, 50, replace=False)).astype(np.int32)
    headings = Headings(f"D{number:06d}" for number in range(70))
    expected = np.full((20, 70), -np.inf)
    expected[:, covered] = features @ weights + biases
    weights, features = (SparseRows.from_scipy(sparse.csr_array(a)) for a in (weights, features))
    return Svm(headings, covered, weights, biases, candidates), features, expected


@pytest.mark.parametrize("shift", [-30.0, -3.0, 3.0])
@pytest.mark.parametrize("candidates", [1, 7, 50, 100])
def test_keeps_the_best_scores_and_all_positive_ones(candidates, shift):
    svm, features, expected = random_svm(candidates, candidates, shift)
    found = svm.predict_rows(features)
    for row, scores in enumerate(expected):
        count = max(min(candidates, 50), (scores > 0).sum())
        columns = np.sort(np.argsort(-scores, kind="stable")[:count])
        np.testing.assert_array_equal(found.scores.row(row), (columns, scores[columns]))
    np.testing.assert_array_equal(found.assigned, found.scores.values > 0)


def test_contributions_sum_to_the_score_best_first():
    svm, features, expected = random_svm(0, 1)
    weights, matrix = svm.weights.to_scipy().toarray(), features.to_scipy().toarray()
    reasons = svm.explain(SimpleNamespace(features=features.slice(4, 5)), range(70))
    assert reasons.keys() <= set(svm.covered.tolist())
    for place, column in enumerate(svm.covered):
        present, added = np.array(reasons.get(column, Reasons()).features, int).reshape(-1, 2).T
        np.testing.assert_array_equal(added, matrix[4, present] * weights[present, place])
        assert added.sum() + svm.biases[place] == expected[4, column]
        assert (np.diff(added) <= 0).all()


def test_a_stored_model_follows_its_headings_into_a_larger_vocabulary(tmp_path):
    svm, features, _ = random_svm(0, 5)
    svm.save(tmp_path)
    loaded = load_member(tmp_path, svm.headings.union(["C000001"]))
    assert (
        loaded.predict(SimpleNamespace(features=features), {}).to_table()
        == svm.predict_rows(features).to_table()
    )
