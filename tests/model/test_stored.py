import shutil

import pytest

from pipeline import Citation, Indexer
from tasks.base.citation import citation_table
from tasks.io.files import files_under, read_json
from tasks.members.registry import declarations
from tasks.model.folder import FORMAT_VERSION
from tasks.model.learning.member import Taught
from tests.model.make_stored import CUTOFFS, STORED, scores_by_system

VERSIONS = range(1, FORMAT_VERSION + 1)


def stored(version):
    folder = STORED / f"format-{version}"
    assert folder.is_dir(), "make it with `python -m tests.model.make_stored`, and commit it"
    return folder


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_model_repeats_its_recorded_predictions(version):
    indexer, recorded = (
        Indexer.load(stored(version)),
        read_json(stored(version) / "predictions.json"),
    )
    for name, cutoff in CUTOFFS.items():
        made = scores_by_system(indexer, recorded["citations"], **cutoff)
        # Processors differ in the order in which they add, which can move an 8-bit number by one.
        assert made == {
            system: [pytest.approx(row, abs=5e-3 if system == "encoder" else 1e-4) for row in rows]
            for system, rows in recorded[name].items()
        }


@pytest.mark.parametrize("version", VERSIONS)
def test_a_stored_model_still_knows_its_training_citations(version):
    known = read_json(stored(version) / "predictions.json")["trained_on"]
    given = [Citation(id=known["id"]), Citation(known["title"], known["abstract"]), Citation("New")]
    training = Indexer.load(stored(version)).model.training
    assert training.seen(citation_table(given)).tolist() == [True, True, False]
    assert training.citations([0])[0].title == known["title"]


def test_the_present_one_is_tiny_and_has_every_kind_of_member():
    folder = stored(FORMAT_VERSION)
    model = Indexer.load(folder).model
    assert {type(model.member(system)) for system in model.systems} == {
        Taught,
        *(declared.member_class for declared in declarations().values()),
    }
    assert sum(path.stat().st_size for path in files_under(folder).values()) < 500_000


def test_opening_an_old_model_changes_none_of_its_files(tmp_path):
    folder = shutil.copytree(stored(1), tmp_path / "old")
    Indexer.load(folder).model.load_all()
    before, after = (
        {name: path.read_bytes() for name, path in files_under(one).items()}
        for one in (stored(1), folder)
    )
    assert before == after


def rounded(value):
    if isinstance(value, dict):
        return {key: rounded(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(rounded, value))
    return pytest.approx(value, abs=1e-4) if isinstance(value, float) else value


@pytest.mark.parametrize("version", VERSIONS[1:])
def test_a_stored_model_repeats_its_whole_records(version):
    recorded = read_json(stored(version) / "predictions.json")
    made = Indexer.load(stored(version)).suggest(recorded["citations"])
    assert [one.to_dict() for one in made] == rounded(recorded["records"])
    assert any(one.substances for one in made)


def test_a_model_without_the_parts_gives_only_headings():
    citations = read_json(stored(1) / "predictions.json")["citations"]
    for one in Indexer.load(stored(1)).suggest(citations):
        assert one.to_dict().keys() == {"id", "doi", "headings"}
        assert all(
            heading.keys() == {"ui", "name", "score"} for heading in one.to_dict()["headings"]
        )
