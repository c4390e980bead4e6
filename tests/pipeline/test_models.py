"""Which model answers when none is named, and the warning about newer citations."""

import shutil
import warnings

import pytest

from pipeline import Indexer, models
from tasks.base.errors import ModelError, OldModelWarning
from tasks.corpus import sample
from tests.model.make_stored import STORED

MODEL = STORED / "format-2" / "model"


@pytest.fixture
def starter(tmp_path, monkeypatch):
    """A small model in the starter's place, and an empty current folder."""
    folder = shutil.copytree(MODEL, tmp_path / "package" / "starter").resolve()
    monkeypatch.setattr(models, "STARTER_FOLDER", folder)
    monkeypatch.chdir(tmp_path)
    return folder


def finish_run(workdir):
    results = workdir / "checkpoints" / "results-0"
    shutil.copytree(MODEL, results / "model")
    (workdir / "latest").symlink_to("checkpoints/results-0")
    return results


def test_with_no_finished_run_the_starter_answers(starter, tmp_path):
    assert Indexer.load().name == "the starter model"
    (tmp_path / "runs" / "checkpoints").mkdir(parents=True)
    assert Indexer.load().model.folder == starter


def test_the_latest_run_answers_unless_it_is_the_samples(starter, tmp_path, monkeypatch):
    finish_run(tmp_path / "runs")
    assert Indexer.load().name == "the model in runs/latest/model"
    assert Indexer.load("starter").model.folder == starter
    monkeypatch.setattr(sample, "LAST_YEAR", 3000)
    assert Indexer.load().name == "the model in runs/latest/model"
    monkeypatch.setattr(sample, "PMIDS", range(10**9))
    assert Indexer.load().model.folder == starter
    assert Indexer.load("runs").name == "the model in runs/latest/model"


def test_the_starter_does_not_stand_in_for_a_lost_or_named_model(starter, tmp_path):
    shutil.rmtree(finish_run(tmp_path / "runs"))
    for name in (None, "./starter", "elsewhere"):
        with pytest.raises(ModelError):
            Indexer.load(name)


def test_a_title_without_parents_hides_them_from_any_current_folder(tmp_path, monkeypatch):
    finish_run(tmp_path / "private" / "runs")
    latest, copied = (Indexer.load(path).model for path in (tmp_path / "private" / "runs", MODEL))
    for folder in ("/", tmp_path, STORED):
        monkeypatch.chdir(folder)
        assert models.model_title(latest, parents=False) == "the model in …/runs/latest/model"
        assert models.model_title(copied, parents=False) == "the model in …/model"
    monkeypatch.chdir(tmp_path / "private")
    assert models.model_title(latest, parents=False) == "the model in runs/latest/model"


def test_much_newer_citations_get_one_warning():
    indexer = Indexer.load(MODEL)
    last = indexer.model.last_year
    with warnings.catch_warnings(action="error"):
        indexer.suggest([{"title": "asthma", "year": last + 5}, {"title": "asthma"}])
    with pytest.warns(OldModelWarning, match=f"nothing after {last}") as given:
        indexer.suggest([{"title": "asthma", "year": last + 6}] * 3)
    assert len(given) == 1
