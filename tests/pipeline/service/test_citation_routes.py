import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from pipeline.service.schemas import Results
from tasks.base.citation import Citation
from tests import invented
from tests.pipeline.service.running import FOREIGN, as_json, refusal

CITATIONS = invented.citations(150, seed=5)


@pytest.mark.parametrize(
    "options", [{}, {"limit": 2}, {"threshold": 0.05}, {"system": "svm", "threshold": -0.5}]
)
def test_suggest_gives_what_the_indexer_gives(client, indexer, options):
    body = {"citations": list(map(as_json, CITATIONS)), **options}
    answer = client.post("/api/suggest", json=body).json()
    assert answer["results"] == [one.to_dict() for one in indexer.suggest(CITATIONS, **options)]
    assert any(result.headings for result in Results(**answer).results)


def test_every_citation_gets_a_row(client):
    citations = [{"title": CITATIONS[0].abstract}, {"id": 7, "title": "", "abstract": None}]
    untitled, empty = client.post("/api/suggest", json={"citations": citations}).json()["results"]
    assert untitled["id"] is None and untitled["headings"]
    assert empty == {"id": "7", "doi": None, "headings": []}
    assert client.post("/api/suggest", json={"citations": []}).json() == {"results": []}


def test_other_names_for_the_keys_are_read_as_the_indexer_reads_them(client, indexer):
    one = CITATIONS[0]
    sent = {"pmid": 31, "ArticleTitle": [one.title], "abstractText": one.abstract}
    sent |= {"DOI": "https://doi.org/10.1000/x", "pubYear": "2004", "volume": "3"}
    (expected,) = indexer.suggest(
        Citation(one.title, one.abstract, "31", None, 2004, doi="10.1000/x")
    )
    answer = client.post("/api/suggest", json={"citations": [sent, {**sent, "id": "1,000"}]}).json()
    assert answer["results"] == [expected.to_dict(), {**expected.to_dict(), "id": "1,000"}]
    assert "abstract from 'abstractText'" in answer["notices"][0]
    explained = client.post("/api/explain", json=sent).json()
    assert (explained["id"], explained["doi"]) == ("31", "10.1000/x")
    assert explained["headings"][0]["score"] == expected.headings[0].score


def test_an_unused_key_that_looks_like_text_is_named(client):
    sent = {"title": CITATIONS[0].title, "my_abstract_v2": CITATIONS[0].abstract}
    (notice,) = client.post("/api/suggest", json={"citations": [sent] * 3}).json()["notices"]
    assert "my_abstract_v2" in notice and "column" not in notice
    assert client.post("/api/explain", json=sent).json()["notices"] == [notice]


def test_markup_and_notices_do_not_reach_the_model(client, indexer):
    one = Citation(CITATIONS[0].title, CITATIONS[0].abstract)
    sent = {
        "title": f"<b>{one.title}</b>",
        "abstract": f"<p>{one.abstract}</p> © 2020 Elsevier Ltd.",
    }
    expected = indexer.suggest(one)[0].to_dict()
    assert client.post("/api/suggest", json={"citations": [sent]}).json()["results"] == [expected]
    assert client.post("/api/index", files={"file": json.dumps(sent)}).json() == expected
    annif = {"text": sent["abstract"], "metadata_title": sent["title"]}
    best = client.post("/v1/projects/meshline/suggest", data=annif).json()["results"][0]
    assert best["score"] == expected["headings"][0]["score"]


def test_every_route_says_when_the_model_cannot_read_a_text(client):
    sent = {"title": FOREIGN}
    (result,) = client.post("/api/suggest", json={"citations": [sent]}).json()["results"]
    for answer in (result, client.post("/api/explain", json=sent).json()):
        assert answer["unreadable"] and answer["headings"] == []
    indexed = client.post("/api/index", files={"file": json.dumps(sent)})
    annif = client.post("/v1/projects/meshline/suggest", data={"text": FOREIGN})
    assert indexed.json()["unreadable"] and annif.json() == {"results": []}
    for response in (indexed, annif):
        assert "1 citation got no headings" in response.headers["meshline-report"]


def test_concurrent_clients_each_get_their_own_answer(client, indexer):
    def ask(number):
        options = {"limit": 1 + number % 4, "system": ("reranker", "svm")[number % 3 == 0]}
        citations = CITATIONS[number : number + 1 + number % 2]
        body = {"citations": list(map(as_json, citations)), **options}
        return client.post("/api/suggest", json=body).json()["results"], citations, options

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(ask, range(64)))
    for results, citations, options in answers:
        assert results == [one.to_dict() for one in indexer.suggest(citations, **options)]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ('{"citations": [', 400, "not valid JSON"),
        ("{}", 400, "citations: Field required"),
        ('{"citations": [{"id": "a"}]}', 400, "needs the key title or abstract"),
        ('{"citations": [{"title": "a"}, {"colour": "a"}]}', 400, "Citation 2 has no key"),
        ('{"citations": ["a"]}', 400, "citations.0"),
        ('{"citations": [{"abstractText": "\\ud800"}]}', 400, "citations.0.abstract"),
        ('{"citations": [{"title": ["a"]}]}', 400, "citations.0.title"),
        ('{"citations": [{"title": "\\ud800"}]}', 400, "citations.0.title"),
        ('{"citations": [{"title": "a", "year": 99999999999}]}', 400, "citations.0.year"),
        ('{"citations": [], "limit": 0}', 400, "limit"),
        ('{"citations": [], "threshold": NaN}', 400, "threshold"),
        ('{"citations": [], "treshold": 0.5}', 400, "treshold"),
        ('{"citations": [], "system": "oracle"}', 400, "choose among"),
        pytest.param(
            f'{{"citations": [{{"title": "{"a" * 100_001}"}}]}}', 413, "100000", id="long"
        ),
    ],
)
def test_a_bad_request_is_told_the_cause(client, body, status, cause):
    headers = {"content-type": "application/json"}
    assert cause in refusal(client.post("/api/suggest", content=body, headers=headers), status)


def test_json_sent_as_a_form_is_told_the_header(client):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    response = client.post("/api/suggest", content='{"citations": []}', headers=headers)
    assert "Content-Type: application/json" in refusal(response, 415)


def test_a_wrong_route_points_to_the_reference(client):
    assert "/docs" in refusal(client.get("/api/nothing"), 404)
    assert "GET /api/suggest" in refusal(client.get("/api/suggest"), 405)


def test_a_batch_may_reach_its_limit_but_not_pass_it(strict_client):
    def send(size):
        return strict_client.post("/api/suggest", json={"citations": [{"title": "a"}] * size})

    assert send(3).status_code == 200
    assert "limit of 3 citations" in refusal(send(4), 413)


def test_the_model_is_described(client, indexer, plain_client):
    facts = client.get("/api/model").json()
    assert (facts["training_citations"], facts["test_citations"]) == (600, 150)
    assert (facts["first_year"], facts["last_year"], facts["mesh_year"]) == (2000, 2013, 2024)
    assert facts["calibrated"] and facts["default"] == "reranker"
    scored = indexer.model.scores["systems"]["reranker"]
    assert facts["systems"]["reranker"].items() <= scored.items()
    plain = plain_client.get("/api/model").json()
    assert not plain["calibrated"] and plain["systems"]["metalabeler"]["micro_f"] is None


def test_the_documents_examples_work(record_client):
    document = record_client.get("/openapi.json").json()
    tried = 0
    for path, methods in document["paths"].items():
        content = methods.get("post", {}).get("requestBody", {}).get("content", {})
        if "application/json" in content and not path.endswith("/learn"):
            name = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
            (example,) = document["components"]["schemas"][name]["examples"]
            assert record_client.post(path.format(project_id="meshline"), json=example).is_success
            tried += 1
    assert tried == 4
