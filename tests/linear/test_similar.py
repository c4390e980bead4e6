import numpy as np

from tasks.members.linear.examples import Examples
from tasks.members.linear.similar import add_similarities, rare_feature_index


def test_similarities_are_products_over_the_rare_features(dataset):
    features = dataset.features("train")
    examples, is_rare = Examples.of(features), features.column_counts() <= 60
    assert 0 < is_rare.mean() < 1
    rows, alphas = np.array([3, 7, 11], np.uint32), np.zeros(features.height, np.float32)
    alphas[rows] = 0.5, 0, 2
    scores = np.zeros_like(alphas)
    add_similarities(examples, rare_feature_index(examples, features.width), rows, alphas, scores)
    rare = features.to_scipy()[:, np.flatnonzero(is_rare)]
    np.testing.assert_allclose(scores, rare @ (rare.T @ alphas), atol=1e-5)
