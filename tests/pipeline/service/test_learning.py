"""The service learns from the page and through Annif's route, into a new model folder."""

import json
import random
import shutil

import pytest
from annif_client import AnnifClient

from pipeline.cli import main
from pipeline.indexer import Indexer
from pipeline.service.served import Served
from tasks.base.citation import Citation
from tasks.base.errors import SettingsError
from tasks.io.files import file_digest, files_under
from tasks.mesh.ids import uri_of
from tests import invented
from tests.pipeline.service.reviewing import CITATIONS, RIS, add, open_file, open_row, ticked
from tests.pipeline.service.running import refusal, running

LEARN = "/v1/projects/meshline/learn"
RARE = invented.DESCRIPTORS[-1]
WORDS = invented.FILLER[:6]


def texts(count, seed):
    """Of words that go with no heading in the training citations."""
    draw = random.Random(seed)
    return [" ".join(draw.sample(WORDS, 5) + draw.sample(invented.FILLER, 2)) for _ in range(count)]


def documents(count, seed):
    subjects = [{"uri": uri_of(RARE.ui), "label": RARE.name}]
    return [{"text": text, "subjects": subjects} for text in texts(count, seed)]


def digests(folder):
    return {name: file_digest(path) for name, path in files_under(folder).items()}


def test_learning_is_off_by_default(record_client):
    assert not record_client.get("/api/model").json()["can_learn"]
    assert "--learn-into" in refusal(record_client.post(LEARN, json=documents(1, 0)), 403)
    files = {"file": RIS, "headings": ("h.json", "[]")}
    assert "--learn-into" in refusal(record_client.post("/api/learn", files=files), 403)


def test_annifs_client_teaches_a_new_model_that_a_restart_goes_on_with(record_indexer, tmp_path):
    folder, old, (unseen,) = tmp_path / "taught", digests(record_indexer.model.folder), texts(1, 9)
    with running(record_indexer, folder) as client:
        annif = AnnifClient(f"{client.base_url}v1/")
        assert RARE.name != annif.suggest("meshline", unseen)[0]["label"]
        assert annif.learn("meshline", documents(6, 0)).status_code == 204
        assert RARE.name == annif.suggest("meshline", unseen)[0]["label"]
        (folder / "notes.txt").write_text("mine")
    with running(record_indexer, folder) as client:
        facts = client.get("/api/model").json()
        assert (facts["name"], facts["learned_citations"]) == ("the model in …/taught", 6)
        by_label = [{"text": text, "subjects": [{"label": RARE.name}]} for text in texts(2, 1)]
        assert client.post(LEARN, json=by_label).status_code == 204
        served = client.post("/api/suggest", json={"citations": [{"title": unseen}]}).json()
        unknown = [{"text": unseen, "subjects": [{"uri": "http://example.org/ponds"}]}]
        assert "ponds" in refusal(client.post(LEARN, json=unknown), 400)
        assert "nothing to learn" in refusal(client.post(LEARN, json=[]), 400)
    taught = Indexer.load(folder)
    assert served["results"] == [taught.suggest(Citation(unseen))[0].to_dict()]
    assert taught.model.history[-1]["total"] == 8 and digests(record_indexer.model.folder) == old
    assert (folder / "notes.txt").read_text() == "mine"
    assert list(tmp_path.iterdir()) == [folder]


def test_no_other_model_or_file_is_ever_replaced(record_indexer, plain_indexer, tmp_path, capsys):
    trained = shutil.copytree(record_indexer.model.folder, tmp_path / "trained")
    with running(record_indexer, tmp_path / "taught") as client:
        Served(record_indexer, tmp_path / "taught").learn(CITATIONS[:2])
        assert str(tmp_path) not in refusal(client.post(LEARN, json=documents(1, 0)), 500)
    assert f"Another program has changed {tmp_path.resolve()}" in capsys.readouterr().err
    for indexer, folder in (
        (Indexer.load(trained), trained),
        (Indexer.load(trained), trained / "inner"),
        (plain_indexer, tmp_path / "taught"),
        (record_indexer, tmp_path),
    ):
        with pytest.raises(SettingsError, match="new folder"):
            Served(indexer, folder)


def test_the_page_teaches_what_meshline_learn_takes_from_its_download(
    checked_browser, record_indexer, tmp_path
):
    page = checked_browser
    with running(record_indexer, tmp_path / "taught") as client:
        page.visit_afresh(client)
        open_file(page)
        assert page.texts("#teach") == []
        open_row(page, 0)
        page.click("#assigned input")
        add(page, RARE.name, RARE.name)
        reviewed = ticked(page)
        (tmp_path / "a.ris").write_text(page.download(None, "a-mesh.ris"))
        page.click("#teach")
        page.until_shown("#outcome", "learned from 1 citation")
        assert "taught 1 more" in page.texts("#model-summary")[0] and ticked(page) == reviewed
        page.click("#back")
        page.until_shown("#progress-text", "6 citations indexed. Open")
        lines = page.download("jsonl", "a-mesh.jsonl").splitlines()
    arguments = [tmp_path / "a.ris", "-m", record_indexer.model.folder, "-o", tmp_path / "command"]
    assert main(["learn", *map(str, arguments)]) == 0
    by_page, by_command = (
        [one.to_dict() for one in Indexer.load(tmp_path / name).suggest(CITATIONS)]
        for name in ("taught", "command")
    )
    assert by_page == by_command and RARE.ui in [one["ui"] for one in by_page[0]["headings"]]
    assert list(map(json.loads, lines[1:])) == by_page[1:]
