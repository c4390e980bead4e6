import random
import subprocess
import sys
from dataclasses import replace
from itertools import count

import numpy as np
import pyarrow as pa
import pytest

from tasks.base.citation import RECORD_PARTS, Citation, citation_table
from tasks.io.files import file_digest, files_under
from tasks.mesh.labels import JOURNAL_ARTICLE
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tasks.record import examples
from tasks.record.concepts import ConceptModels
from tasks.record.model import RecordModel
from tasks.record.scoring import RecordScores
from tasks.text.features import Vectoriser
from tests import invented
from tests.record import corpus

FIRST, SECOND = invented.DESCRIPTORS[:2]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return corpus.dataset(tmp_path_factory.mktemp("record"))


@pytest.fixture(scope="module")
def model(data):
    return corpus.train(data)


@pytest.fixture(scope="module")
def citations(data):
    return corpus.held_out(data)


def rows_of(record):
    return record.to_table().to_pylist()


def scores_of(record):
    parts = record.major, record.subheadings, record.publication_types, record.substances
    return [part.scores.values for part in parts]


def measured(model, data, citations):
    scores = RecordScores()
    tables = (corpus.predict(model, data, citations, given).to_table() for given in (False, True))
    scores.add(citations, *tables)
    return scores.measures()


def with_rules(model, **rules):
    """The model on a vocabulary that has these rules for its first invented descriptor."""
    changed = [*invented.descriptors(whole=True), FIRST._replace(**rules)]
    return replace(model, vocabulary=Vocabulary.of(changed))


def test_it_learns_every_part(model, data, citations):
    measures = measured(model, data, citations)
    assert set(model.parts) == set(RECORD_PARTS)
    assert measures["major"]["f_given_gold"] > 0.85
    assert measures["subheadings"]["f_given_gold"] > 0.75
    assert measures["stars"]["f_given_gold"] > 0.65
    assert measures["subheadings"]["f"] < measures["subheadings"]["f_given_gold"]
    for part in "publication_types", "substances", "supplementary_concepts":
        assert measures[part]["f"] > 0.8


def test_scores_are_probabilities_though_the_system_gives_margins(model, data, citations):
    record = corpus.predict(model, data, citations)
    for scores in scores_of(record):
        assert ((scores >= 0) & (scores <= 1)).all()
    measures = measured(model, data, citations)
    for part in "subheadings", "substances":
        expected = getattr(record, part).scores.values.mean()
        assert expected == pytest.approx(measures[part]["precision"], abs=0.08)


def test_the_parts_agree_with_each_other(model, data, citations):
    chemicals = {invented.DESCRIPTORS[topic].ui for topic in invented.CHEMICALS}
    for row in rows_of(corpus.predict(model, data, citations)):
        assert {pair.split("/")[0] for pair in row["subheadings"]} <= set(row["mesh"])
        assert set(row["major"]) <= {*row["mesh"], *row["subheadings"]}
        assert bool(row["major"]) == bool(set(row["mesh"]) - {invented.HUMANS.ui})
        assert {ui for ui in row["substances"] if ui[0] == "D"} == chemicals & set(row["mesh"])
        assert JOURNAL_ARTICLE in row["publication_types"]


def test_a_check_tag_gets_no_star_even_if_training_gave_it_one(tmp_path):
    humans = invented.HUMANS.ui
    data = corpus.dataset(tmp_path, lambda: {"major": [humans]})
    rows = rows_of(corpus.predict(corpus.train(data), data, corpus.held_out(data), given=True))
    assert any(humans in row["mesh"] for row in rows)
    assert not any(humans in star for row in rows for star in row["major"])


def test_a_withdrawn_qualifier_is_never_given(tmp_path):
    pairs = [f"{FIRST.ui}/Q000530", f"{FIRST.ui}/Q000175"]
    data = corpus.dataset(tmp_path, lambda: {"subheadings": pairs})
    rows = rows_of(corpus.predict(corpus.train(data), data, corpus.held_out(data)))
    assert {pair for row in rows for pair in row["subheadings"]} == {pairs[1]}


def test_a_pair_needs_its_descriptor_or_branch_to_have_had_the_qualifier(model, data, citations):
    rows = rows_of(corpus.predict(model, data, citations))
    pairs = {tuple(pair.split("/")) for row in rows for pair in row["subheadings"]}
    assert len(pairs) > 30
    assert all(qualifier in invented.allowable(int(ui[1:]) - 900000) for ui, qualifier in pairs)


def test_a_new_descriptor_takes_its_branchs_qualifiers(model, data):
    added = [
        Descriptor("D000001", "Novel", [], ["C01.999"]),
        Descriptor("D000002", "Far", [], ["Z01"]),
    ]
    vocabulary = Vocabulary.of([*invented.descriptors(whole=True), *added])
    given = vocabulary.headings.matrix(pa.array([["D000001", "D000002"]]))
    batch = Vectoriser.load(data.vectoriser_folder).batch(citation_table([Citation("Novel")]))
    asked = model.trained.headings.inputs.describe(batch, given, vocabulary).inputs.asked
    candidates = [model.trained.headings.qualifiers.take(asked.row(row)[0][:-1]) for row in (0, 1)]
    assert candidates == [invented.allowable(0), []]


def test_on_another_vocabulary_the_same_descriptors_get_the_same_record(model, data, citations):
    added = Descriptor("D000001", "Novel", [], ["C01.999"])
    moved = replace(model, vocabulary=Vocabulary.of([*invented.descriptors(whole=True), added]))
    old, new = (rows_of(corpus.predict(one, data, citations)) for one in (model, moved))
    assert old == new


@pytest.mark.parametrize("allowable", [[], ["Q000175"]])
def test_only_allowable_qualifiers_are_given(model, data, citations, allowable):
    rows = rows_of(corpus.predict(with_rules(model, allowable=allowable), data, citations))
    pairs = {pair for row in rows for pair in row["subheadings"]}
    assert {pair[8:] for pair in pairs if pair.startswith(FIRST.ui)} == set(allowable)
    assert any(pair.startswith(SECOND.ui) for pair in pairs)


@pytest.mark.parametrize("instead", [SECOND.ui, f"{SECOND.ui}/Q000601"])
def test_an_entry_combination_replaces_its_pair_and_takes_its_star(model, data, citations, instead):
    pair = f"{FIRST.ui}/Q000175"
    combining = with_rules(model, allowable=["Q000235"], combinations=[(pair, instead)])
    before, after = (rows_of(corpus.predict(one, data, citations)) for one in (model, combining))
    assert any(pair in row["major"] for row in before)
    for old, new in zip(before, after, strict=True):
        if pair not in old["subheadings"]:
            assert new == old
            continue
        assert set(new["mesh"]) == {*old["mesh"], SECOND.ui}
        assert set(new["subheadings"]) == {*old["subheadings"], instead} - {pair, SECOND.ui}
        if pair in old["major"]:
            assert any(star.startswith(instead) for star in new["major"])
            assert not {pair, FIRST.ui} & set(new["major"])


def test_a_concept_that_training_never_saw_is_found_and_named(model, data):
    table = citation_table([Citation("Qz17 at last", "We gave QZ 17.", "1", mesh=[FIRST.ui])])
    record = corpus.predict(model, data, table)
    assert rows_of(record)[0]["substances"] == [corpus.UNSEEN.ui]
    assert record.names == {corpus.UNSEEN.ui: "quenzumab"}
    batch = Vectoriser.load(data.vectoriser_folder).batch(table)
    mapped = model.trained.concepts.descriptors(batch, data.headings)
    assert data.headings.take(mapped.scores.columns) == [FIRST.ui]


def test_a_citation_is_the_same_alone_as_in_a_batch(model, data, citations):
    empty = citation_table([Citation(id="2")])
    some = pa.concat_tables([citations.slice(0, 10), empty, citations.slice(10, 10)])
    whole = corpus.predict(model, data, some)
    singles = [corpus.predict(model, data, some.slice(row, 1)) for row in range(len(some))]
    assert rows_of(whole) == [rows_of(one)[0] for one in singles]
    for together, *alone in zip(scores_of(whole), *map(scores_of, singles), strict=True):
        np.testing.assert_array_equal(together, np.concatenate(alone))
    assert rows_of(whole)[10]["publication_types"] == []
    assert rows_of(corpus.predict(model, data, some.slice(0, 0))) == []


def test_a_reloaded_model_predicts_the_same(model, data, citations, tmp_path):
    model.save(tmp_path / "record")
    model.trained.concepts.save(tmp_path / "concepts")
    concepts = ConceptModels.load(tmp_path / "concepts")
    loaded = RecordModel.load(tmp_path / "record", data.vocabulary, concepts)
    old, new = (corpus.predict(one, data, citations) for one in (model, loaded))
    assert (rows_of(old), old.names) == (rows_of(new), new.names)
    np.testing.assert_equal(scores_of(old), scores_of(new))


def test_training_again_saves_the_same_bytes(model, data, tmp_path):
    digests = []
    for name, one in ("first", model), ("second", corpus.train(data)):
        one.save(tmp_path / name)
        digests.append(
            {key: file_digest(path) for key, path in files_under(tmp_path / name).items()}
        )
    assert digests[0] == digests[1]


def test_prediction_imports_no_training_library(model, data, tmp_path):
    model.save(tmp_path / "record")
    model.trained.concepts.save(tmp_path / "concepts")
    program = """if True:
        import sys, pathlib
        from tests.record import corpus
        from tasks.record.model import RecordModel
        saved, folder = map(pathlib.Path, sys.argv[1:])
        data = corpus.Dataset(folder, folder / "tokens", folder / "features")
        concepts = corpus.ConceptModels.load(saved / "concepts")
        model = RecordModel.load(saved / "record", data.vocabulary, concepts)
        corpus.predict(model, data, corpus.held_out(data))
        assert not {"torch", "sklearn", "lightgbm", "luigi"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", program, tmp_path, data.corpus_folder], check=True)


def test_unknown_parts_are_not_learned_as_empty_ones(tmp_path):
    draw = random.Random(0)
    data = corpus.dataset(
        tmp_path, lambda: {part: None for part in RECORD_PARTS if draw.random() < 0.6}, 1200, 500
    )
    measures = measured(corpus.train(data), data, corpus.held_out(data))
    for part in RECORD_PARTS:
        assert measures[part]["recall"] > 0.65
        assert measures[part]["citations"] < 90


@pytest.mark.parametrize("absent", [None, []])
@pytest.mark.parametrize("part", RECORD_PARTS)
def test_a_corpus_without_a_part_gives_a_model_without_it(tmp_path, part, absent):
    data = corpus.dataset(tmp_path, lambda: {part: absent}, 200, 150)
    model = corpus.train(data)
    model.save(tmp_path / "record")
    model = RecordModel.load(tmp_path / "record", data.vocabulary, None)
    table = corpus.predict(model, data, corpus.held_out(data)).to_table()
    assert set(model.parts) == set(table.column_names) - {"mesh"} == set(RECORD_PARTS) - {part}


def test_a_corpus_of_only_journal_articles_gives_only_those(tmp_path):
    only = {**dict.fromkeys(RECORD_PARTS), "publication_types": [JOURNAL_ARTICLE]}
    data = corpus.dataset(tmp_path, lambda: only, 100, 120)
    table = corpus.predict(corpus.train(data), data, corpus.held_out(data)).to_table()
    assert table["publication_types"].to_pylist() == [[JOURNAL_ARTICLE]] * len(table)


@pytest.mark.parametrize(
    ("known", "train", "validation"), [(0, 100, 50), (999, 25, 50), (999, 100, 5), (100, 100, 50)]
)
def test_too_few_known_records_give_no_model(tmp_path, known, train, validation):
    rows = count()
    data = corpus.dataset(
        tmp_path,
        lambda: {} if next(rows) < known else dict.fromkeys(RECORD_PARTS),
        train,
        validation,
    )
    assert corpus.train(data) is None


def test_a_corpus_past_the_limits_is_learned_from_its_newest(data, citations, monkeypatch):
    monkeypatch.setattr(examples, "_BLOCK", 150)
    monkeypatch.setattr(examples, "MOST_CITATIONS", {"train": 400, "validation": 150})
    model = corpus.train(data)
    assert model.trained.headings.inputs.cues.cues.citations.max() <= 400
    assert measured(model, data, citations)["subheadings"]["f_given_gold"] > 0.65
