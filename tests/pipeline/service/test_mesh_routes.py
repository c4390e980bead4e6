"""Looking headings up, and the routes that a review uses."""

import json
import random
import re
from types import SimpleNamespace

import pytest

from pipeline.output import FORMATS
from pipeline.service.mesh_search import MeshSearch
from tasks.mesh.vocabulary import Descriptor, Vocabulary
from tests import invented
from tests.pipeline.service.reviewing import AUTHORS, CITATIONS, RIS
from tests.pipeline.service.running import as_json, refusal

PAIRS = [("D000005/Q000175", "D000001")]
DESCRIPTORS = [
    Descriptor("D000001", "Ear, Inner", ["Labyrinth"], ["A09.246.300"]),
    Descriptor("D000002", "Earth", ["Planet Ear"], ["G01"]),
    Descriptor("D000003", "Heart", [], ["A07"]),
    Descriptor("D000004", "Ménière's Disease", [], ["C09"]),
    Descriptor("D000005", "Ear", [], ["A09.246"], ["Q000175", "Q000293"], PAIRS),
    Descriptor("D000006", "beta-Lactams", [], ["D02"], []),
    Descriptor("D000007", "Early Diagnosis", [], ["E01"]),
]


def search_in(descriptors):
    vocabulary = Vocabulary.of(descriptors)
    model = SimpleNamespace(
        vocabulary=vocabulary, headings=vocabulary.headings, record=None, record_parts=()
    )
    return MeshSearch(model)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("EAR", ["Ear", "Ear, Inner", "Earth", "Early Diagnosis"]),
        ("inner ear", ["Ear, Inner"]),
        ("labyr", ["Ear, Inner"]),
        ("menieres", ["Ménière's Disease"]),
        ("β-lactam", ["beta-Lactams"]),
        (" d000003 ", ["Heart"]),
        ("http://id.nlm.nih.gov/mesh/D000003", ["Heart"]),
        ("a09.246", ["Ear"]),
        ("(.*", []),
        ("", []),
    ],
)
def test_exact_matches_come_first(text, names):
    assert [one.name for one in search_in(DESCRIPTORS).find(text, 10)] == names


def test_words_find_what_a_plain_scan_finds():
    search, draw = search_in(invented.DESCRIPTORS), random.Random(0)
    spellings = [(one.ui, text) for one in invented.DESCRIPTORS for text in (one.name, *one.terms)]
    for _ in range(200):
        words = [word[: draw.randint(1, 5)] for word in draw.choice(spellings)[1].split()[::-1]]
        expected = {
            ui for ui, text in spellings if all(re.search(rf"(?i)\b{word}", text) for word in words)
        }
        found = [one.ui for one in search.find(" ".join(words), 100)]
        assert sorted(found) == sorted(expected)


def test_only_allowable_subheadings_are_offered():
    search = search_in(DESCRIPTORS)
    ear, lactams, heart = (search.find(ui, 1)[0] for ui in ("D000005", "D000006", "D000003"))
    assert [one.name for one in ear.qualifiers] == ["injuries"] and ear.qualifiers_known
    assert lactams.qualifiers == []
    assert len(heart.qualifiers) == 76 and not heart.qualifiers_known


def test_a_match_says_where_a_record_lists_it(record_client):
    chemical, concept = invented.DESCRIPTORS[invented.CHEMICALS[0]], invented.CONCEPTS[0]
    for text, ui, parts in (
        (chemical.name, chemical.ui, ["headings", "substances"]),
        ("humans", "D006801", ["headings"]),
        ("trial", "D016449", ["publication_types"]),
        (concept.name[:-1], concept.ui, ["substances"]),
        (concept.synonym, concept.ui, ["substances"]),
    ):
        (match,) = record_client.get("/api/mesh", params={"q": text, "limit": 1}).json()["matches"]
        assert (match["ui"], match["parts"]) == (ui, parts)


def test_a_query_needs_known_headings(record_client):
    asked = {"headings": ["D006801"], "explode": False}
    assert record_client.post("/api/query", json=asked).json() == {
        "pubmed": '"Humans"[mh:noexp]',
        "ovid": "Humans/",
    }
    assert "no 'D1'" in refusal(record_client.post("/api/query", json={"headings": ["D1"]}), 400)


def read(client, name, content):
    return client.post("/api/read?details=true", files={"file": (name, content)}).json()


def export(client, records, format):
    files = {"file": ("a.ris", RIS), "headings": ("h.json", json.dumps(records))}
    return client.post("/api/export", files=files, params={"format": format})


def test_details_give_authors_and_the_files_own_headings(record_client):
    first = read(record_client, "a.ris", RIS)["citations"][0]
    assert first == as_json(CITATIONS[0]) | {"authors": AUTHORS[:1]}
    topic = invented.DESCRIPTORS[3]
    nbib = f"PMID- 1\nTI  - Title\nMH  - {topic.name}/*genetics\nMH  - Humans\nMH  - Ponds\n"
    contents = read(record_client, "pubmed-set.txt", nbib)
    (citation,) = contents["citations"]
    assert (citation["mesh"], citation["major"]) == ([topic.ui, "D006801"], [topic.ui])
    assert contents["names"] == {topic.ui: topic.name, "D006801": "Humans"}
    assert contents["format"] == "nbib" and "'Ponds'" in contents["notices"][0]


def without_scores(record):
    if isinstance(record, list):
        return sorted(map(without_scores, record), key=str)
    if isinstance(record, dict):
        return {key: without_scores(value) for key, value in record.items() if key != "score"}
    return record


@pytest.mark.parametrize("format", ["csv", "xlsx", "ris", "nbib", "jsonl", "parquet"])
def test_a_review_comes_back_from_its_download(record_client, record_indexer, format):
    records = [one.to_dict() for one in record_indexer.suggest(CITATIONS)]
    marked = [record | {"reviewed": row < 3} for row, record in enumerate(records[:5])]
    download = export(record_client, [*marked, None], format).content
    contents = read(record_client, f"a{FORMATS[format].suffix}", download)
    reviews = [one.get("review") for one in contents["citations"]]
    assert without_scores(reviews[:3]) == without_scores(records[:3]) and reviews[3:] == [None] * 2
    assert contents["format"] == format
    assert not any("mesh" in one for one in contents["citations"])


def test_a_model_without_the_parts_of_a_review_says_so(record_client, record_indexer, plain_client):
    marked = [one.to_dict() | {"reviewed": True} for one in record_indexer.suggest(CITATIONS)]
    contents = read(plain_client, "a.jsonl", export(record_client, marked, "jsonl").content)
    assert "this model lacks and leaves out: major, publication types" in contents["notices"][-1]


def test_a_label_that_only_bioasq_demands_is_reported(record_client):
    response = export(record_client, [[]] * 2 + [None] * 4, "bioasq")
    assert [len(one["labels"]) for one in response.json()["documents"]] == [1, 1]
    assert "2 citations with no heading got" in response.headers["meshline-report"]
