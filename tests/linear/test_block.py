import numpy as np

from tasks.members.linear.block import Block, scale_of
from tasks.members.linear.examples import Examples


def test_scores_are_the_product_to_within_twice_the_scale(dataset):
    features = dataset.features("train")
    block = Block(Examples.of(features), features.width)
    weights, random = block.weights, np.random.default_rng(0)
    weights[:] = random.normal(size=weights.shape) * np.logspace(-3, 2, len(weights))[:, None]
    weights[5], weights[6] = 0, -abs(weights[6])
    scales = np.array([scale_of(row) for row in weights], np.float32)
    block.score(scales)
    errors = block.scores - (features.to_scipy() @ weights.T.astype(float)).T
    assert (abs(errors) < 2 * scales[:, None]).all()
    assert (np.delete(np.rint(abs(weights).max(axis=1) / scales), 5) == 32767).all()
