import lightgbm
import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse

from tasks.base.arrays import SparseRows
from tasks.members.reranker.ages import age_spans
from tasks.members.reranker.context import Context
from tasks.members.reranker.corrections import newton_terms
from tasks.members.reranker.relations import Relations, link_sums
from tasks.members.reranker.trees import Trees, table_of
from tasks.text.features import Vectoriser


def test_stored_trees_give_lightgbms_own_sums(monkeypatch):
    draw, boosters, train = np.random.default_rng(0), [], lightgbm.train
    monkeypatch.setattr(
        lightgbm, "train", lambda *given: boosters.append(train(*given)) or boosters[0]
    )
    evidence = {name: draw.normal(size=3001).round(1).astype("f4") for name in "abcde"}
    right = evidence["a"] * evidence["b"] + evidence["c"] + draw.normal(size=3001) > 0
    evidence["c"][::5] = np.nan
    trees = Trees.grow(evidence, right, 20, 5, 0.2, 0)
    expected = boosters[0].predict(table_of(evidence, trees.names.entries).T, raw_score=True)
    assert expected.std() > 0.3
    np.testing.assert_allclose(trees.log_odds(evidence), expected, atol=1e-5)


def test_link_sums_agree_with_dense_products():
    likely = sparse.random_array((9, 12), density=0.5, rng=1)
    links = sparse.random_array((12, 12), density=0.3, rng=2)
    rows, weights = SparseRows.from_scipy(likely), links.toarray()
    to, away = (likely.toarray()[:, :, None] * way for way in (weights, weights.T))
    expected = [
        whole[rows.entry_rows, rows.columns]
        for whole in (to.sum(1), to.max(1), away.sum(1), away.max(1))
    ]
    np.testing.assert_allclose(link_sums(rows, SparseRows.from_scipy(links)), expected, atol=1e-6)


def test_relatives_in_the_tree_are_told_apart(dataset):
    relations = Relations.of(dataset.vocabulary, dataset.gold("train"))
    # Headings 8 and 16 are children of heading 0; heading 1 is no relative.
    probabilities = np.array([0.9, 0.8, 0.5, 0.25], "f4")
    described = relations.describe(
        SparseRows(np.array([0, 4]), np.array([0, 1, 8, 16], "i4"), probabilities, 40)
    )
    np.testing.assert_allclose(described["descendants"], [0.75, 0, 0, 0])
    np.testing.assert_allclose(described["best_ancestor"], [0, 0, 0.9, 0.9])
    np.testing.assert_allclose(described["siblings"], [0, 0, 0.25, 0.5])


def test_a_journal_is_known_in_any_case_and_an_unknown_one_is_absent(dataset):
    citations = dataset.citations("train", "id", "title", "abstract", "year", "journal").take(
        [0] * 4
    )
    title = citations["journal"][0].as_py()
    journals = pa.array([title, f"THE {title.upper()}.", "Elsewhere", None])
    batch = Vectoriser.load(dataset.vectoriser_folder).batch(
        citations.set_column(4, "journal", journals)
    )
    asked = SparseRows(np.arange(5), np.zeros(4, "i4"), np.ones(4, "f4"), 40)
    shares = Context.of(dataset).describe(batch, asked)["journal_share"]
    assert shares[0] == shares[1] > 0
    assert np.isnan(shares[2:]).all()


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("A 45-year-old man", (45, 45)),
        ("Aged 6 months to 5 years", (0.5, 5)),
        ("women 18-65 years of age", (18, 65)),
        ("mean age 50 +/- 10 years", (32, 68)),
        ("median age, 61 years (range, 23-88)", (23, 88)),
        ("an average 40 in stage 3 for 5 years", (np.nan, np.nan)),
    ],
)
def test_stated_ages_are_read(text, span):
    np.testing.assert_allclose(age_spans([text])[0], span)


def test_corrections_take_a_newton_step_over_the_neighbours():
    nearest, past, asked = (
        sparse.random_array(shape, density=0.5, rng=seed)
        for seed, shape in enumerate([(6, 9), (9, 12), (6, 12)])
    )
    weights, probabilities = nearest.toarray() ** 2, past.toarray()
    right = (np.random.default_rng(3).random(probabilities.shape) < 0.5) * (probabilities > 0)
    expected = (weights @ (right - probabilities)) / (
        weights @ (probabilities * (1 - probabilities)) + 0.08
    )
    nearest, past, asked = map(SparseRows.from_scipy, (nearest, past, asked))
    outcomes = right[past.entry_rows, past.columns].astype("f4")
    steps = np.divide(*newton_terms(nearest, past, outcomes, asked))
    np.testing.assert_allclose(steps, expected[asked.entry_rows, asked.columns], atol=1e-5)
