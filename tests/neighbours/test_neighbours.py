import numpy as np
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import cosine_similarity, linear_kernel

from tasks.base.arrays import SparseRows
from tasks.members.neighbours import index
from tasks.members.neighbours.settings import NeighboursSettings
from tests import stages


def trained(sources, **settings):
    return stages.trained("neighbours", sources, NeighboursSettings(**settings))


def rounded_training(dataset):
    return dataset.features("train").shortened().to_scipy()


def test_votes_follow_scikit_learns_cosines(sources, dataset):
    [(_, batch)], member = dataset.batches("validation"), trained(sources, count=10)
    queries = batch.features
    cosines = linear_kernel(queries.to_scipy(), rounded_training(dataset))
    exact = cosine_similarity(queries.to_scipy(), dataset.features("train").to_scipy())
    np.testing.assert_allclose(cosines, exact, rtol=1 / 32, atol=1e-6)
    nearest = np.argsort(-cosines, axis=1)[:, :10]
    weights = np.take_along_axis(cosines, nearest, 1) ** 3
    gold = dataset.gold("train").to_scipy().toarray()
    expected = np.einsum("qn,qnh->qh", weights / weights.sum(1, keepdims=True), gold[nearest])
    found = index.nearest(member.index, queries, 10)
    np.testing.assert_array_equal(found.columns, nearest.ravel())
    np.testing.assert_allclose(
        member.predict(batch, {}).scores.to_scipy().toarray(), expected, atol=1e-5
    )


def test_a_training_citation_is_not_its_own_neighbour(sources, dataset):
    features, member = dataset.features("train"), trained(sources)
    own = np.arange(features.height, dtype=np.int32)
    with_own, without = (index.nearest(member.index, features, 50, row) for row in (None, own))
    np.testing.assert_array_equal(with_own.columns[with_own.offsets[:-1]], own)
    assert not (without.columns == without.entry_rows).any()


def test_a_long_posting_list_keeps_its_heaviest_citations(sources, dataset):
    heaviest = -np.sort(-rounded_training(dataset).toarray(), axis=0)[:3]
    postings = trained(sources, postings=3).index
    np.testing.assert_allclose(-np.sort(-postings.values.reshape(-1, 3)), heaviest.T)


def test_features_without_weight_find_nothing():
    def ones(height, width, value):
        return SparseRows.from_scipy(csr_array(np.ones((height, width))))._replace(
            values=np.full(height * width, value, "f4")
        )

    assert index.nearest(ones(3, 4, 0), ones(1, 3, 0), 2).offsets.tolist() == [0, 0]
