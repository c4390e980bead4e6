import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import cosine_similarity

from tasks.base.arrays import SparseRows
from tasks.members.neighbours.member import Neighbours
from tasks.members.neighbours.search import nearest_rows
from tasks.members.neighbours.settings import NeighboursSettings


def trained(dataset, **settings):
    training = dataset.features("train"), dataset.gold("train")
    return Neighbours.train(dataset.headings, *training, NeighboursSettings(**settings))


def test_votes_follow_scikit_learns_cosines(dataset):
    queries, member = dataset.features("validation"), trained(dataset, count=10)
    cosines = cosine_similarity(queries.to_scipy(), dataset.features("train").to_scipy())
    nearest = np.argsort(-cosines, axis=1)[:, :10]
    weights = np.take_along_axis(cosines, nearest, 1) ** 3
    gold = dataset.gold("train").to_scipy().toarray()
    expected = np.einsum("qn,qnh->qh", weights / weights.sum(1, keepdims=True), gold[nearest])
    found = member.nearest(queries)
    np.testing.assert_array_equal(found.columns, nearest.ravel())
    np.testing.assert_allclose(member.vote(found).scores.to_scipy().toarray(), expected, atol=1e-5)


def test_a_training_citation_is_not_its_own_neighbour(dataset):
    features, member = dataset.features("train"), trained(dataset)
    own = np.arange(features.height, dtype=np.int32)
    with_own, without = member.nearest(features), member.nearest(features, own)
    np.testing.assert_array_equal(with_own.columns[with_own.offsets[:-1]], own)
    assert not (without.columns == without.entry_rows).any()


def test_a_long_posting_list_keeps_its_heaviest_citations(dataset):
    heaviest = -np.sort(-dataset.features("train").to_scipy().toarray(), axis=0)[:3]
    index = trained(dataset, postings=3).index
    np.testing.assert_allclose(-np.sort(-index.values.reshape(-1, 3)), heaviest.T)


def test_features_without_weight_find_nothing():
    def ones(height, width, value):
        return SparseRows.from_scipy(csr_array(np.ones((height, width))))._replace(
            values=np.full(height * width, value, "f4")
        )

    # Run as plain Python, an index past the end raises.
    _, similarities = nearest_rows.py_func(ones(1, 3, 0), ones(3, 4, 0), 2, np.array([-1]))
    assert not similarities.any()
