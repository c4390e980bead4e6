"""Annif's own client against the service."""

import math
from datetime import datetime

import pytest
from annif_client import AnnifClient

from pipeline.service.annif_routes import AnnifBatchResults
from tasks.base.citation import Citation
from tests import invented
from tests.pipeline.service.running import refusal

CITATIONS = [Citation(one.title, one.abstract, one.id) for one in invented.citations(32, seed=7)]
TEXTS = [f"{one.title}\n\n{one.abstract}" for one in CITATIONS]
SUGGEST = "/v1/projects/meshline/suggest"


@pytest.fixture
def annif(client, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return AnnifClient(f"{client.base_url}v1/")


def subjects(suggestion):
    return [
        {"uri": f"http://id.nlm.nih.gov/mesh/{ui}", "label": name, "notation": ui, "score": score}
        for ui, name, score in suggestion.headings
    ]


def test_the_model_is_one_project(annif, client):
    assert annif.api_info.keys() == {"title", "version"}
    (project,) = annif.projects
    assert annif.get_project("meshline") == project
    assert (project["language"], project["backend"]) == ("en", {"backend_id": "reranker"})
    assert project["is_trained"] and datetime.fromisoformat(project["modification_time"]).tzinfo
    assert client.get("/v1/vocabs").json()["vocabs"][0]["size"] == invented.TOPICS


def test_suggest_ranks_and_cuts_as_annif_does(annif, indexer):
    ranked = subjects(indexer.suggest(CITATIONS[0], threshold=0)[0])
    assert annif.suggest("meshline", TEXTS[0]) == ranked[:10]
    assert annif.suggest("meshline", TEXTS[0], limit=3) == ranked[:3]
    assert annif.suggest("meshline", TEXTS[0], limit=0) == annif.suggest("meshline", "") == []
    cut = (ranked[1]["score"] + ranked[2]["score"]) / 2
    assert annif.suggest("meshline", TEXTS[0], threshold=cut) == ranked[:2]


def test_suggest_batch_keeps_order_and_ids(annif, indexer):
    documents = [{"text": TEXTS[row], "document_id": one.id} for row, one in enumerate(CITATIONS)]
    answers = annif.suggest_batch("meshline", [*documents, {"text": ""}], limit=4, threshold=0.1)
    expected = indexer.suggest([*CITATIONS, Citation()], limit=4, threshold=0.1)
    assert answers == [{"document_id": one.id, "results": subjects(one)} for one in expected]
    assert AnnifBatchResults(**answers[0]).results


def test_metadata_gives_the_title_and_journal(annif, client, indexer):
    title, abstract, journal = CITATIONS[1].title, CITATIONS[1].abstract, "Journal of Tests"
    (suggestion,) = indexer.suggest(Citation(title, abstract, None, journal), limit=10, threshold=0)
    form = {"text": abstract, "metadata_title": title, "metadata_journal": journal}
    assert client.post(SUGGEST, data=form).json()["results"] == subjects(suggestion)
    document = {"text": abstract, "metadata": {"title": title, "journal": journal}}
    assert annif.suggest_batch("meshline", [document])[0]["results"] == subjects(suggestion)


def test_other_metadata_is_used_or_named(client):
    title, abstract = CITATIONS[1].title, CITATIONS[1].abstract
    expected = client.post(SUGGEST, data={"text": TEXTS[1]}).json()
    for form in (
        {"text": title, "metadata_abstractText": abstract},
        {"text": abstract, "title": title, "metadata_abstract": abstract},
    ):
        assert client.post(SUGGEST, data=form).json() == expected
    document = {"text": title, "abstract": abstract, "metadata": {"my_abstract_v2": abstract}}
    response = client.post(f"{SUGGEST}-batch", json={"documents": [document]})
    assert response.json()[0]["results"] == expected["results"]
    assert "my_abstract_v2" in response.headers["meshline-report"]
    long = client.post(SUGGEST, data={"text": title, "abstract": "a" * 100_001})
    assert "100,000 characters" in refusal(long, 413)
    assert "one field" in refusal(client.post(SUGGEST, data={"text": [title, abstract]}), 400)


def test_margins_are_mapped_between_zero_and_one(plain_client, plain_indexer):
    results = plain_client.post(SUGGEST, data={"text": TEXTS[0]}).json()["results"]
    (ranked,) = plain_indexer.suggest(CITATIONS[0], limit=10, threshold=-math.inf)
    assert ranked.headings[-1].score < 0
    logistic = [1 / (1 + math.exp(-heading.score)) for heading in ranked.headings]
    assert [result["score"] for result in results] == pytest.approx(logistic)


def test_an_unknown_project_raises_as_the_client_expects(annif):
    for call in (
        lambda: annif.get_project("yso-en"),
        lambda: annif.suggest("yso-en", "A text"),
        lambda: annif.suggest_batch("yso-en", [{"text": "A text"}]),
    ):
        with pytest.raises(ValueError, match="'yso-en' not found"):
            call()


def test_bad_requests_are_refused(strict_client):
    assert "text" in refusal(strict_client.post(SUGGEST, data={"limit": 1}), 400)
    finnish = strict_client.post(SUGGEST, data={"text": "a", "language": "fi"})
    assert "language" in refusal(finnish, 400)
    many = strict_client.post(f"{SUGGEST}-batch", json={"documents": [{"text": "a"}] * 4})
    assert "limit of 3 citations" in refusal(many, 413)
