import numpy as np
import pytest
from sklearn.svm import LinearSVR

from tasks.base.arrays import SparseRows
from tasks.members.linear.count import CountModel
from tasks.members.linear.settings import CountSettings


@pytest.mark.parametrize(("cost", "epsilon"), [(1.0, 0.1), (0.1, 0.0), (3.0, 1.0)])
def test_estimates_match_liblinears_regression(dataset, cost, epsilon):
    features, gold = dataset.features("train"), dataset.gold("train")
    model = CountModel.fit(features, gold, CountSettings(cost=cost, epsilon=epsilon))
    oracle = LinearSVR(C=cost, epsilon=epsilon, loss="squared_epsilon_insensitive", tol=1e-7)
    oracle.fit(features.to_scipy().toarray(), np.diff(gold.offsets))
    unseen = dataset.features("validation")
    expected = oracle.predict(unseen.to_scipy().toarray())
    np.testing.assert_allclose(model.estimate(unseen), expected, atol=0.02)


def test_counts_are_rounded_and_at_least_one(tmp_path):
    CountModel(np.array([-9, 1.2, 0.2], np.float32), 2.4).save(tmp_path)
    rows = SparseRows(np.array([0, 1, 2, 3, 3]), np.arange(3, dtype="i4"), np.ones(3, "f4"), 3)
    assert CountModel.load(tmp_path).counts(rows).tolist() == [1, 4, 3, 2]
