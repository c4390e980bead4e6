import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from pipeline import Citation, Indexer
from pipeline.output import write_suggestions
from tasks.base.citation import RECORD_PARTS, citation_table
from tasks.base.errors import InputError, ModelError, SettingsError
from tasks.io.files import files_under
from tasks.model.learning.citations import latest, taught_citations
from tasks.model.learning.weights import PRIOR, Candidates, Weights
from tasks.record.rows import from_keys
from tests import invented
from tests.model.make_stored import STORED
from tests.model.trained import trained_model

NEW, UNUSED = "D999999", invented.DESCRIPTORS[39].ui
COMMON = invented.DESCRIPTORS[0].ui
SUBJECT = [f"qu{first}{second}le" for first in "aeiou" for second in "bcdfg"]


def on_the_subject(count, seed):
    """Citations with many words that no model knows, of which all get ``NEW``."""
    draw = random.Random(seed)
    return [
        replace(
            one,
            abstract=f"{one.abstract} {' '.join(draw.sample(SUBJECT, 15))}",
            mesh=[*one.mesh, NEW],
        )
        for one in invented.citations(count, seed, 10_000 * seed, whole=True)
    ]


def record_of(one):
    one = one if isinstance(one, Citation) else one.as_citation()
    return {part: set(getattr(one, part)) for part in ("mesh", *RECORD_PARTS)}


def f_of(indexer, citations, part="mesh"):
    made = [one.as_citation() for one in indexer.suggest(citations)]
    given, gold = (
        {(row, ui) for row, one in enumerate(some) for ui in getattr(one, part)}
        for some in (made, citations)
    )
    return 2 * len(given & gold) / (len(given) + len(gold))


def bytes_of(folder):
    return {name: path.read_bytes() for name, path in files_under(folder).items()}


@pytest.fixture(scope="module")
def old():
    return Indexer.load(STORED / "format-2")


@pytest.fixture(scope="module")
def taught(old, tmp_path_factory):
    return old.learn(on_the_subject(60, 1), tmp_path_factory.mktemp("taught") / "model")


def test_it_learns_a_new_heading_from_new_words(old, taught):
    later = on_the_subject(100, 2)
    assert sum(NEW in record_of(one)["mesh"] for one in taught.suggest(later)) >= 95
    step = taught.model.history[-1]
    assert (step["citations"], NEW in step["new_headings"]) == (60, True)
    gain = f_of(taught, later) - f_of(old, later)
    assert gain > 0.05
    assert step["f_after"] - step["f_before"] == pytest.approx(gain, abs=0.06)


def test_other_subjects_keep_their_records(old, taught):
    others = invented.citations(200, 3, whole=True)
    pairs = list(zip(old.suggest(others), taught.suggest(others), strict=True))
    relevance = taught.model.taught.index.similar(old.model.batch(citation_table(others))).relevance
    unrelated = [pair for pair, own in zip(pairs, relevance, strict=True) if not own]
    assert len(unrelated) >= 100
    assert all(before.to_dict() == after.to_dict() for before, after in unrelated)
    assert f_of(taught, others) >= f_of(old, others) - 0.01


@pytest.mark.parametrize("version", [1, 2])
def test_a_taught_citation_gets_its_whole_record(version, tmp_path):
    given = invented.citations(30, 4, whole=True)
    indexer = Indexer.load(STORED / f"format-{version}").learn(given, tmp_path / "new")
    assert set(indexer.model.record_parts) == set(RECORD_PARTS)
    assert list(map(record_of, indexer.suggest(given))) == list(map(record_of, given))


def test_it_learns_a_house_style_in_every_part(old, tmp_path):
    def restyled(count, seed):
        pair = f"{COMMON}/Q000097"
        return [
            replace(
                one,
                subheadings=[pair],
                major=[pair],
                publication_types=["D016454"],
                substances=["C999999"],
            )
            for one in invented.citations(count, seed, whole=True)
            if COMMON in one.mesh
        ]

    indexer, later = old.learn(restyled(200, 5), tmp_path / "new"), restyled(100, 6)
    for part in RECORD_PARTS:
        assert f_of(old, later, part) < 0.4 < 0.55 < f_of(indexer, later, part), part


def test_a_part_that_the_citations_do_not_tell_is_not_unlearned(old, tmp_path):
    given = invented.citations(60, 7, whole=True)
    bare = [replace(one, **dict.fromkeys(RECORD_PARTS)) for one in given]
    made = (one.suggest(given) for one in (old, old.learn(bare, tmp_path / "new")))
    before, after = ([one.publication_types for one in some] for some in made)
    assert before == after


def test_a_result_does_not_depend_on_its_batch(taught):
    given = [*on_the_subject(3, 1), *on_the_subject(6, 8), *invented.citations(3, 8), Citation()]
    alone = [taught.suggest(one)[0].to_dict() for one in given]
    assert [one.to_dict() for one in taught.suggest(given)] == alone
    assert not alone[-1]["headings"] + alone[-1]["publication_types"]


def test_learning_twice_is_learning_once_and_the_later_correction_counts(old, tmp_path):
    first, second = invented.citations(20, 9), invented.citations(20, 10, 2000)
    corrected = replace(first[0], title="Retitled", mesh=[UNUSED])
    earlier = old.learn(first, tmp_path / "earlier")
    twice = earlier.learn([*second, corrected], tmp_path / "twice")
    once = old.learn([corrected, *second, *first[1:]], tmp_path / "once")
    shutil.rmtree(earlier.model.folder)
    assert [twice.model.history[-1][key] for key in ("replaced", "total")] == [1, 40]
    assert bytes_of(tmp_path / "twice/systems") == bytes_of(once.model.folder / "systems")
    assert [one.ui for one in twice.suggest(corrected)[0].headings] == [UNUSED]


def test_a_record_that_a_person_emptied_takes_its_correction_back(old, tmp_path):
    one = Citation("Some title", mesh=[UNUSED])
    taught = old.learn(one, tmp_path / "first")
    assert taught.model.history[-1]["f_after"] is None
    again = taught.learn(replace(one, mesh=[], reviewed=True), tmp_path / "second").model
    assert (again.default, again.systems) == (old.model.default, old.model.systems)


def test_which_citations_are_the_same():
    def kept(*citations):
        return [one.title for one in latest(citations)]

    assert kept(Citation("A", id="1"), Citation("B", id="1")) == ["B"]
    assert kept(Citation("A b", id="1"), Citation("a, B")) == ["a, B"]
    assert kept(*(Citation(title, id="1", id_is_local=True) for title in "AB")) == ["A", "B"]
    for ids in ((None, None), ("1", None), (None, "1"), ("1", "2")):
        pair = Citation("A", id=ids[0], doi="10.1/X"), Citation("B", id=ids[1], doi="10.1/x")
        assert kept(*pair) == (["A", "B"] if all(ids) else ["B"])


@pytest.mark.parametrize("format", ["csv", "xlsx", "ris", "nbib", "jsonl", "parquet", None])
def test_only_reviewed_suggestions_are_learned(old, format, tmp_path):
    def given(suggestions):
        if not format:
            return suggestions
        with (tmp_path / "file").open("wb") as stream:
            write_suggestions(suggestions, stream, format, RECORD_PARTS)
        return tmp_path / "file"

    made = old.suggest([replace(one, mesh=[]) for one in invented.citations(6, 11, whole=True)])
    with pytest.raises(InputError, match="nothing to learn from 6 citations"):
        old.learn(given(made), tmp_path / "new")
    made = [replace(one, reviewed=row < 2) for row, one in enumerate(made)]
    kept = taught_citations(old.learn(given(made), tmp_path / "new").model)
    assert {one.id: record_of(one) for one in kept} == {one.id: record_of(one) for one in made[:2]}


def test_mappings_may_name_their_headings(old, tmp_path):
    row = {"title": "Some title", "mesh": [f"{invented.DESCRIPTORS[39].name}/*blood", "No such"]}
    with pytest.warns(UserWarning, match="No such"):
        taught = old.learn([row], tmp_path / "new")
    assert taught.suggest(row)[0].as_citation().major == [f"{UNUSED}/Q000097"]


def test_it_knows_what_it_has_seen_and_claims_no_test_scores(old, taught):
    given = on_the_subject(60, 1)[:3]
    reworded = [replace(one, id=None, abstract=f"{one.abstract} more") for one in given]
    table = citation_table([*given, *reworded, invented.citations(320, whole=True)[0]])
    assert old.model.training.seen(table).tolist() == [False] * 6 + [True]
    assert taught.model.training.seen(table).all()
    assert old.model.scores
    assert taught.model.scores == {}


@pytest.mark.parametrize("count", [99, 100])
def test_enough_later_citations_make_the_model_newer(old, count, tmp_path):
    later = [
        Citation(one.title, one.abstract, year=2030, mesh=one.mesh)
        for one in invented.citations(count)
    ]
    expected = 2030 if count == 100 else old.model.last_year
    assert old.learn(later, tmp_path / "new").model.last_year == expected


def test_a_system_without_probabilities_can_be_taught(sources, tmp_path):
    old = Indexer.load(trained_model(sources))

    def restyled(count, seed):
        some = invented.citations(count, seed)
        return [replace(one, mesh=[ui.replace(COMMON, UNUSED) for ui in one.mesh]) for one in some]

    taught, later = old.learn(restyled(150, 12), tmp_path / "new"), restyled(100, 13)
    assert f_of(taught, later) > f_of(old, later) + 0.05
    assert all(0 < one.score < 1 for one in taught.suggest(later)[0].headings)


def test_the_old_model_is_untouched_and_nothing_is_overwritten(tmp_path):
    folder = shutil.copytree(STORED / "format-1/model", tmp_path / "old")
    old, before, given = Indexer.load(folder), bytes_of(folder), invented.citations(3, 14)
    old.learn(given, tmp_path / "new")
    for place in (folder, folder / "inner", tmp_path / "new"):
        with pytest.raises(SettingsError, match="name a new folder"):
            old.learn(given, place)
    assert bytes_of(folder) == before


def test_damage_is_not_sealed_into_a_new_model(tmp_path):
    folder = shutil.copytree(STORED / "format-2/model", tmp_path / "old")
    damaged = folder / "systems/llda/covered.txt"
    damaged.write_bytes(damaged.read_bytes()[::-1])
    with pytest.raises(ModelError, match="damaged"):
        Indexer.load(folder).learn(invented.citations(3, 15), tmp_path / "new")
    assert [path.name for path in tmp_path.iterdir()] == ["old"]


def test_the_weights_recover_those_that_made_the_labels():
    draw, size = np.random.default_rng(0), 40_000
    true, evidence = draw.normal(size=len(PRIOR)) / 2, draw.normal(size=(size, len(PRIOR)))
    start, relevance = draw.uniform(0.05, 0.9, size), draw.uniform(size=size).astype("f4")
    odds = start / (1 - start) * np.exp(relevance * (evidence @ true))
    right = draw.uniform(size=size) < odds / (1 + odds)
    scores = from_keys(np.arange(size), start, size, 1)
    found = Candidates(scores, start > 0.5, relevance, evidence.astype("f4"), right, right * 1)
    assert Weights.fit(found).values == pytest.approx(true, abs=0.12)
