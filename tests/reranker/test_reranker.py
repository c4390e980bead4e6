import json
from dataclasses import asdict

import numpy as np
import pyarrow.parquet as pq
import pytest

from tasks.base.citation import Citation, citation_table
from tasks.base.task import setting
from tasks.members.reranker.settings import RerankerSettings
from tasks.members.task import MemberStages
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tasks.text.features import Vectoriser
from tasks.text.settings import FeatureSettings
from tasks.text.task import plan_sources
from tests import invented
from tests.stages import InventedSplits, build, plan

UNSEEN = Descriptor("D999999", "Zebra Fever", [], ["C01.999"])


class Splits(InventedSplits):
    validation = setting()

    def build(self, folder):
        super().build(folder)
        pq.write_table(
            citation_table([Citation(**one) for one in json.loads(self.validation)]),
            folder / "validation.parquet",
        )
        Vocabulary.of([*invented.DESCRIPTORS, UNSEEN]).save(folder / "vocabulary.parquet")


def fit(folder, validation):
    splits = Splits(workdir=folder, validation=json.dumps(list(map(asdict, validation))))
    sources = plan_sources(splits, FeatureSettings())
    members = [plan(name, sources) for name in ("terms", "neighbours")]
    reranker = plan("reranker", sources, RerankerSettings(trees=40), members)
    build(reranker.validation)
    systems = MemberStages.of(sources, [reranker]).open()

    def predict(citations):
        batch = Vectoriser.load(systems.data.vectoriser_folder).batch(citation_table(citations))
        return systems.predict(batch, ["reranker"])["reranker"]

    return predict, reranker.validation.read(systems.data.headings)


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
