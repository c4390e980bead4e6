import numpy as np
import pytest
from scipy.sparse import hstack, random_array

from tasks.base.arrays import SparseRows, owners
from tasks.base.headings import Headings
from tasks.record import network
from tasks.record.linear import Linear
from tasks.record.mentions import COMMON_WORDS, FIGURES, Cues, describe_mentions
from tasks.record.network import UNITS, Inputs, Weights
from tasks.record.rows import side_by_side, summed_runs


def sparse(height, width, seed):
    return SparseRows.from_scipy(random_array((height, width), density=0.3, rng=seed))


def dense(matrix):
    return matrix.to_scipy().toarray()


def inputs_of(first):
    entries, random = first[-1], np.random.default_rng(0)
    shared, own = (
        side_by_side([sparse(len(first) - 1, 10, 1)], 13),
        side_by_side([sparse(entries, 10, 2)], 3),
    )
    figures = random.normal(size=(entries, 3)).astype("f4")
    inputs = Inputs(
        shared, np.array(first), own._replace(width=23), figures, sparse(entries, 12, 3)
    )
    return inputs, *(random.normal(0, 0.2, (size, UNITS)).astype("f4") for size in (23, 12))


def plain_log_odds(inputs, weights, outputs):
    table = dense(inputs.shared)[owners(inputs.first)] + dense(inputs.own)
    table[:, :3] = inputs.figures
    every = np.maximum(table.astype("f8") @ weights, 0) @ outputs.T
    return inputs.asked.values + every[inputs.asked.entry_rows, inputs.asked.columns]


def test_the_network_is_a_plain_one():
    model = inputs_of([0, 3, 3, 7])
    np.testing.assert_allclose(network.forward(*model), plain_log_odds(*model), atol=1e-5)


def test_a_small_step_follows_the_gradient():
    inputs, *start = inputs_of([0, 4])
    right, rate = np.arange(len(inputs.asked.columns)) % 2 == 0, 100.0
    # Sums of squares this large stay as they are, and make the step small.
    moved = [Weights(one.copy(), np.full(len(one), 1e12, "f4")) for one in start]
    network.descend(inputs, right, np.array([0]), np.ones(1 << 16, "f4"), 30, *moved, rate)

    def loss(*matrices):
        log_odds = plain_log_odds(inputs, *matrices)
        return np.logaddexp(0, np.where(right, -log_odds, log_odds)).sum()

    for which, ratio in enumerate((1, network._OUTPUT_RATE_RATIO)):
        taken = (start[which] - moved[which].values) * 1e6 / (rate * ratio)
        for place in list(np.ndindex(taken.shape))[::29]:
            nudged = [one.astype("f8") for one in start]
            nudged[which][place] += 1e-6
            assert taken[place] == pytest.approx((loss(*nudged) - loss(*start)) * 1e6, abs=0.02)


def test_margins_are_a_product_that_ignores_further_features():
    steps = np.random.default_rng(0).integers(-127, 128, (8, 3), np.int8)
    features, biases = sparse(6, 11, 0), np.array([1, 2, 3], "f4")
    margins = Linear(Headings("abc"), steps, biases).margins(features)
    np.testing.assert_allclose(margins, dense(features)[:, :8] @ steps * 0.08 + biases, atol=1e-4)


def test_rows_join_and_sum_as_dense_ones_do():
    parts = sparse(7, 4, 0), sparse(7, 9, 1)
    whole = hstack([part.to_scipy() for part in parts]).toarray()
    np.testing.assert_array_equal(dense(side_by_side(parts)), whole)
    sums = [whole[:2].sum(0), 0 * whole[0], whole[2:].sum(0)]
    np.testing.assert_allclose(
        dense(summed_runs(side_by_side(parts), np.array([0, 2, 2, 7]))), sums, atol=1e-6
    )


@pytest.mark.parametrize(("own", "learned"), [(0, 8 / 20), (1, 7 / 19)])
def test_mentions_of_a_worked_example(own, learned):
    """Words 1 and 2 are a name, and word 3 went with it in 9 of its 17 citations."""
    shares, together = np.array([0.75, 0.25, 0], "f4"), np.array([0, 0, 9], "i4")
    cues = Cues(
        np.array([0, 3, 3]), np.array([1, 2, 3], "i4"), shares, together, np.full(7, 17, "i4")
    )
    text, title = np.array([4, 1, 5, 2, -1, 1, 6, 3], "i4"), np.array([2], "i4")
    entries = np.array([0, 2]), np.array([0, 1], "i4")
    figures, offsets, columns = describe_mentions(
        text, np.array([0, 8]), title, *entries, cues, own
    )
    found = dict(zip(FIGURES, figures[0], strict=True))
    expected = {"title_name": 0.75, "text_name": 1, "title_learned": 0, "text_learned": learned}
    expected |= {"title_place": 0.5, "mentions": 1 + learned, "earliness": 1 - 3.5 / 6}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
    assert not figures[1].any()
    assert offsets[1] == offsets[2]
    slots, words = np.divmod(columns, COMMON_WORDS)
    # Near in the title, after, and before. The title does not run on into the abstract.
    assert (words[slots == 3].tolist(), words[slots == 1].tolist()) == ([4], [6])
    assert words[slots == 0].tolist() == ([4] if own else [4, 6])
