"""The model in the package, and the parts of the command that builds it."""

import pyarrow.parquet as pq
import pytest

from pipeline import Indexer
from pipeline.models import STARTER_FOLDER
from pipeline.starter import publish
from pipeline.starter.splits import far_citations
from pipeline.starter.vocabulary import with_allowable, with_newer_names
from tasks.base.errors import ModelError
from tasks.io.files import files_under
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tasks.model.model import Model
from tests import invented
from tests.model.trained import trained_model

TRIAL = {
    "title": "Efficacy of an mRNA COVID-19 vaccine in adults: a randomized controlled trial",
    "abstract": "We randomly assigned 3,000 men and women aged 18 to 85 years to two doses of an "
    "mRNA vaccine against SARS-CoV-2 or to placebo, in a double-blind trial. The vaccine prevented "
    "91% of cases of COVID-19. Adverse events were mild, and neutralizing antibodies rose tenfold.",
}


@pytest.fixture(scope="module")
def starter():
    return Indexer.load("starter")


def names(labels):
    return {label.name for label in labels}


def test_it_gives_a_current_abstract_its_whole_record(starter):
    [record] = starter.suggest(TRIAL)
    assert {"COVID-19", "COVID-19 Vaccines", "Humans", "Female"} <= names(record.headings)
    assert "Bacterial Vaccines" not in names(record.headings)
    [disease] = (heading for heading in record.headings if heading.name == "COVID-19")
    assert disease.major and "prevention & control" in names(disease.subheadings)
    assert "Randomized Controlled Trial" in names(record.publication_types)
    assert "COVID-19 Vaccines" in names(record.substances)


def test_it_usually_assigns_an_unseen_heading_that_a_title_names(starter):
    model = starter.model
    learned = model.training.headings()
    rows = zip(model.headings.entries, model.vocabulary.names, model.vocabulary.trees, strict=True)
    unseen = [
        (ui, name)
        for ui, name, trees in rows
        if ui not in learned and "," not in name and not any(tree[0] == "V" for tree in trees)
    ][::50]
    made = starter.suggest([f"Recent findings on {name}" for _, name in unseen], parts=False)
    found = [ui in {h.ui for h in one.headings} for (ui, _), one in zip(unseen, made, strict=True)]
    assert len(found) > 100 and sum(found) > 0.8 * len(found)


def test_it_is_small_current_and_holds_no_title(starter):
    assert sum(path.stat().st_size for path in files_under(STARTER_FOLDER).values()) <= 30e6
    assert starter.model.mesh_year == 2026
    titles = pq.read_table(STARTER_FOLDER / "training" / "citations.parquet")["title"]
    assert titles.unique().to_pylist() == [""]


def test_a_published_model_predicts_the_same_without_its_titles(sources, tmp_path, monkeypatch):
    model, citations = Model.open(trained_model(sources)), invented.citations(5, seed=9)
    publish.publish(model, tmp_path / "model")
    copy = Model.open(tmp_path / "model")
    assert Indexer(copy).suggest(citations) == Indexer(model).suggest(citations)
    assert copy.training.headings() == model.training.headings()
    assert {one.title for one in copy.training.citations(range(600))} == {""}
    monkeypatch.setattr(publish, "MOST_BYTES", 1000)
    with pytest.raises(ModelError, match="over the package's 1,000"):
        publish.publish(model, tmp_path / "model")
    Model.open(tmp_path / "model").load_all()


def test_a_fifth_of_the_citations_are_held_out_once_each(dataset):
    splits = far_citations(dataset)
    held, every = splits["validation"] + splits["test"], dataset.citations("train", "id")["id"]
    assert (len(splits["validation"]), len(splits["test"]), len({*held})) == (90, 30, 120)
    assert {*held} <= {*every.to_pylist()}


def test_newer_names_rename_add_and_withdraw_only_topics(tmp_path):
    older = Vocabulary.of(
        [
            Descriptor("D1", "Blacks", ["Black People"], ["M01"]),
            Descriptor("D2", "Gone", [], ["B02"]),
            Descriptor("D3", "France", [], ["Z01"]),
            Descriptor("D4", "Female"),
        ]
    )
    topics = Vocabulary.of([Descriptor("D1", "Black People"), Descriptor("D5", "New")], 2026)
    (table := tmp_path / "allowable.tsv").write_text("D1\tQ000001|Q000002\n")
    merged = with_allowable(with_newer_names(older, topics), table)
    assert (merged.names, merged.year) == (["Black People", "France", "Female", "New"], 2026)
    assert (merged.terms[0], merged.trees[0]) == (["Blacks"], ["M01"])
    assert merged.allowable == {"D1": ["Q000001", "Q000002"]}
