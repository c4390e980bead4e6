import numpy as np
import pyarrow.parquet as pq
import pytest

from tasks.base.citation import citation_table
from tasks.members.batches import write_batches
from tasks.members.member import load_member
from tasks.members.neighbours.member import Neighbours
from tasks.members.neighbours.settings import NeighboursSettings
from tasks.members.reranker.settings import RerankerSettings
from tasks.members.reranker.train import train_reranker
from tasks.members.terms.member import Terms
from tasks.members.terms.settings import TermsSettings
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tasks.text.dataset import Dataset
from tasks.text.features import Vectoriser
from tasks.text.prepare import write_features, write_tokens
from tasks.text.settings import FeatureSettings
from tests import invented

UNSEEN = Descriptor("D999999", "Zebra Fever", [], ["C01.999"])


def fit(folder, validation):
    invented.write_splits(folder / "corpus")
    pq.write_table(citation_table(validation), folder / "corpus/validation.parquet")
    Vocabulary.of([*invented.DESCRIPTORS, UNSEEN]).save(folder / "corpus/vocabulary.parquet")
    data = Dataset(folder / "corpus", folder / "tokens", folder / "features")
    write_tokens(data.corpus_folder, data.tokens_folder)
    write_features(data, FeatureSettings(), data.features_folder)
    training = data.features("train"), data.gold("train")
    members = {
        "terms": Terms.train(data, TermsSettings()),
        "neighbours": Neighbours.train(data.headings, *training, NeighboursSettings()),
    }
    stored = {name: folder / f"{name}.parquet" for name in members}
    for name, member in members.items():
        write_batches(
            ((row, member.predict(batch, {})) for row, batch in data.batches("validation")),
            stored[name],
        )
    reranker, cross_fitted = train_reranker(data, members, stored, RerankerSettings(trees=40), 0)
    reranker.save(folder / "reranker")

    def predict(citations):
        batch = Vectoriser.load(data.vectoriser_folder).batch(citation_table(citations))
        inputs = {name: member.predict(batch, {}) for name, member in members.items()}
        return load_member(folder / "reranker", data.headings).predict(batch, inputs)

    return predict, cross_fitted


@pytest.fixture(scope="module")
def predict(tmp_path_factory):
    return fit(tmp_path_factory.mktemp("reranker"), invented.citations(500, seed=1))[0]


@pytest.mark.parametrize("abstracts", [True, False])
def test_scores_are_probabilities_on_new_citations(predict, abstracts):
    citations = invented.citations(1500, seed=2)
    for citation in citations:
        citation.abstract *= abstracts
    made = predict(citations)
    right = made.headings.matrix(citation_table(citations)["mesh"]).values_at(
        made.scores.entry_keys
    )
    for low, high in (0, 0.1), (0.1, 0.6), (0.6, 1):
        chosen = (made.scores.values > low) & (made.scores.values <= high)
        assert right[chosen].mean() == pytest.approx(made.scores.values[chosen].mean(), abs=0.07)


def test_it_assigns_a_named_heading_that_training_never_saw(predict):
    citation = invented.citations(1, seed=3)[0]
    citation.title = "Zebra fevers."
    made = predict([citation])
    assert UNSEEN.ui in made.headings.take(made.decisions.columns)


def test_a_citations_own_headings_do_not_reach_its_cross_fitted_scores(tmp_path):
    citations = invented.citations(120, seed=1)
    before = fit(tmp_path / "before", citations)[1].scores
    citations[2].mesh = [descriptor.ui for descriptor in invented.DESCRIPTORS[10:]]
    after = fit(tmp_path / "after", citations)[1].scores
    np.testing.assert_array_equal(before.row(2), after.row(2))
    assert not np.array_equal(before.row(3), after.row(3))


def test_one_validation_citation_is_enough_to_finish(tmp_path):
    predict, _ = fit(tmp_path, invented.citations(1))
    assert predict(invented.citations(1, seed=4)).assigned.any()
