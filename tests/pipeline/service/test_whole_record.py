"""The routes and the page, with a model whose record is known in advance."""

import io
import json
from dataclasses import replace

import pytest

from pipeline.indexer import Indexer
from pipeline.output import FORMATS, write_suggestions
from pipeline.suggestion import Label, Subheading
from tasks.base.citation import RECORD_PARTS, Citation
from tasks.corpus.reading import read_citations
from tests import invented
from tests.pipeline.service.browser import Browser
from tests.pipeline.service.running import as_json, refusal, running

CITATIONS = [*invented.citations(6, seed=8), Citation(id="9")]
FILE = "\n".join(json.dumps(as_json(one)) for one in CITATIONS)
PAIRS = [Subheading("Q000235", "genetics", 0.75), Subheading("Q000097", "blood", 0.5, True)]
TRIAL = Label("D016449", "Randomized Controlled Trial", 0.75)
CONCEPT = Label("C000001", "<b>pondamycin", 0.5)


class WholeRecord:
    """The same model, which claims every part."""

    record_parts = RECORD_PARTS

    def __init__(self, model):
        self._model = model

    def __getattr__(self, name):
        return getattr(self._model, name)


class FixedParts(Indexer):
    """The lowest-scoring heading is the major topic, has subheadings and is a substance."""

    def __init__(self, plain):
        super().__init__(WholeRecord(plain.model))
        self._plain = plain

    def stream(self, *given, **named):
        return map(with_parts, self._plain.stream(*given, **named))

    def choose(self, *given, **named):
        return list(map(with_parts, self._plain.choose(*given, **named)))


def with_parts(suggestion):
    last = suggestion.headings[-1:]
    return replace(
        suggestion,
        headings=[one.having(one in last, PAIRS * (one in last)) for one in suggestion.headings],
        publication_types=[TRIAL] * len(last),
        substances=[label for one in last for label in (Label(*one), CONCEPT._replace(score=0.0))],
    )


@pytest.fixture(scope="module")
def whole(indexer):
    return FixedParts(indexer)


@pytest.fixture(scope="module")
def whole_client(whole):
    with running(whole) as connected:
        yield connected


def export(client, results, format="jsonl"):
    files = {"file": ("a.jsonl", FILE), "headings": ("h.json", json.dumps(results))}
    return client.post("/api/export", files=files, params={"format": format})


def suggested(client):
    citations = list(map(as_json, CITATIONS))
    return client.post("/api/suggest", json={"citations": citations}).json()["results"]


def test_the_model_says_which_parts_it_gives(whole_client, plain_client):
    assert set(whole_client.get("/api/model").json()["record_parts"]) == set(RECORD_PARTS)
    assert plain_client.get("/api/model").json()["record_parts"] == []
    plain = plain_client.post("/api/explain", json=as_json(CITATIONS[0])).json()
    assert not set(RECORD_PARTS) & {*plain, *plain["headings"][0]}


def test_suggest_and_explain_give_the_same_record(whole_client, whole):
    results = suggested(whole_client)
    assert results == [one.to_dict() for one in whole.suggest(CITATIONS)]
    explained = whole_client.post("/api/explain", json=as_json(CITATIONS[0])).json()
    keys = ("ui", "name", "score", "major", "subheadings")
    assigned = [{key: one[key] for key in keys} for one in explained["headings"] if one["assigned"]]
    assert assigned == results[0]["headings"]
    assert all(explained[part] == results[0][part] for part in ("publication_types", "substances"))
    missed = explained["headings"][len(assigned) :]
    assert missed and not any(one["major"] or one["subheadings"] for one in missed)


@pytest.mark.parametrize("format", FORMATS)
def test_index_and_export_keep_the_whole_record(whole_client, whole, format):
    expected = io.BytesIO()
    write_suggestions(whole.suggest(read_citations(io.BytesIO(FILE.encode()))), expected, format)
    indexed = whole_client.post("/api/index", files={"file": FILE}, params={"format": format})
    assert indexed.content == expected.getvalue()
    assert export(whole_client, suggested(whole_client), format).content == expected.getvalue()


def test_pairs_are_exported_as_descriptors_alone(whole_client):
    heading = suggested(whole_client)[0]["headings"][0]
    text = export(whole_client, [[[heading["ui"], 0.5]]] * len(CITATIONS)).text
    assert json.loads(text.splitlines()[0]) == {
        **{"id": CITATIONS[0].id, "doi": None},
        "headings": [{"ui": heading["ui"], "name": heading["name"], "score": 0.5}],
    }


def test_export_refuses_a_record_that_does_not_fit(whole_client):
    results = suggested(whole_client)
    results[0]["headings"][0]["subheadings"] = [{"ui": "Q1", "score": 0.5}]
    assert "no subheading 'Q1'" in refusal(export(whole_client, results), 400)
    assert "/api/suggest" in refusal(export(whole_client, [{"substances": []}]), 400)


def test_annifs_routes_give_descriptors_only(whole_client, client):
    project = client.get("/v1/projects").json()["projects"][0]["project_id"]
    route, form = f"/v1/projects/{project}/suggest", {"text": CITATIONS[0].abstract}
    found = whole_client.post(route, data=form).json()
    assert found["results"] and found == client.post(route, data=form).json()


def test_the_page_shows_the_record_and_downloads_what_is_kept(whole_client, whole, tmp_path):
    suggestions = whole.suggest(CITATIONS)
    row, one = next((row, one) for row, one in enumerate(suggestions) if len(one.headings) > 1)
    *others, topic = one.headings
    shown = [f"{topic.name} (major topic)/*blood/genetics", *(other.name for other in others)]
    with Browser(tmp_path) as page:
        page.set_window_size(500, 800)
        page.visit(whole_client)
        page.drop("a.jsonl", FILE)
        page.until_shown("#progress-text", "7 citations indexed. Open")
        item = f"#rows > :nth-child({row + 1})"
        assert page.texts(f"{item} .chips li") == shown
        assert f"Publication types: {TRIAL.name}" in page.texts(f"{item} p")
        lines = page.download("jsonl", "a-mesh.jsonl").splitlines()
        assert list(map(json.loads, lines)) == [each.to_dict() for each in suggestions]

        page.click(f"{item} button")
        page.until_shown("#substances .name")
        assert page.texts("#assigned .name") == shown
        assert page.texts("#other-parts .name") == [TRIAL.name, topic.name, CONCEPT.name]
        assert page.execute_script("return document.documentElement.scrollWidth <= innerWidth")
        for kept in (False, True, False):
            page.click("#assigned input")
            assert page.one("#substances input").is_selected() == kept
        page.click("#publication_types input")
        record = page.download("nbib", "a-mesh.nbib").split("\n\n")[row].splitlines()
        assert [line for line in record if line[:4] in ("MH  ", "RN  ", "PT  ")] == [
            f"RN  - 0 ({CONCEPT.name})",
            *(f"MH  - {other.name}" for other in others),
        ]
        assert page.get_log("browser") == []
