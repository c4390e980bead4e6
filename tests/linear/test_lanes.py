import numpy as np

from tasks.members.linear.examples import Examples
from tasks.members.linear.intrinsics import LANES
from tasks.members.linear.lanes import empty_block, interleave, score_lanes, step_of


def test_scores_are_the_product_to_within_a_few_steps(dataset):
    features = dataset.features("train")
    random = np.random.default_rng(0)
    weights = random.normal(size=(LANES, features.width)) * np.logspace(-3, 2, LANES)[:, None]
    weights = weights.astype(np.float32)
    weights[5], weights[6] = 0, -abs(weights[6])
    steps = np.array([step_of(lane) for lane in weights], np.float32)
    block, scores = empty_block(features.width), np.empty((LANES, features.height), np.float32)
    interleave(weights, steps, block)
    score_lanes(Examples.of(features), block, steps, scores)
    errors = scores - (features.to_scipy() @ weights.T.astype(float)).T
    assert (abs(errors) < 2 * steps[:, None]).all()
    assert (np.delete(abs(block).max(axis=0), 5) == 32767).all()
