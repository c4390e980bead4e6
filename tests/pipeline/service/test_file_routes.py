import gzip
import io
import json
import random

import pytest

from pipeline.output import FORMATS, write_suggestions
from pipeline.service.reviewed import rows_of
from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.corpus.reading import read_citations
from tests import invented
from tests.pipeline.service.running import as_json, refusal

CITATIONS = invented.citations(4, seed=8)
RIS = "".join(
    f"TY  - JOUR\nAU  - Müller, A.\nTI  - {one.title}\nAB  - {one.abstract}\nER  - \n\n"
    for one in CITATIONS
).encode()
IDS = [one.id for one in CITATIONS]
LINES = [json.dumps(as_json(one)) for one in CITATIONS]
BROKEN = "\n".join([*LINES[:2], '{"title": ', *LINES[2:]]).encode()


def upload(client, route, content, name="export.ris", headings=None, **params):
    files = {"file": (name, content)}
    if headings is not None:
        files["headings"] = ("headings.json", json.dumps(headings).encode())
    return client.post(f"/api/{route}", files=files, params=params)


def ids_in(response):
    return [json.loads(line)["id"] for line in response.text.splitlines()]


def report(response):
    return json.loads(response.headers["meshline-report"])


@pytest.mark.parametrize("format", FORMATS)
def test_index_and_export_give_the_file_that_predict_writes(client, indexer, format):
    suggestions, expected = indexer.suggest(read_citations(io.BytesIO(RIS)), limit=3), io.BytesIO()
    write_suggestions(suggestions, expected, format)
    indexed = upload(client, "index", gzip.compress(RIS), format=format, limit=3)
    chosen = [[(ui, score) for ui, _, score in one.headings] for one in suggestions]
    exported = upload(client, "export", RIS, headings=chosen, format=format)
    assert indexed.content == exported.content == expected.getvalue()
    assert indexed.headers["content-type"] == FORMATS[format].media_type
    assert indexed.headers["content-disposition"].endswith(f"export-mesh{FORMATS[format].suffix}")


def test_a_files_name_is_escaped_in_the_header(client):
    response = upload(client, "index", RIS, "Über; x=1.ris")
    assert response.headers["content-disposition"].endswith("''%C3%9Cber%3B%20x%3D1-mesh.jsonl")


def test_an_unreadable_record_is_never_dropped_silently(client):
    contents = upload(client, "read", BROKEN, "mine.jsonl").json()
    assert contents["citations"] == list(map(as_json, CITATIONS))
    assert contents["unreadable"] == 1 and "mine.jsonl, line 3" in contents["problems"][0]
    for route, headings in (("index", None), ("export", [[]] * 4)):
        response = upload(client, route, BROKEN, "mine.jsonl", headings, strict=False)
        assert ids_in(response) == IDS
        assert (report(response)["unreadable"], report(response)["problems"]) == (
            1,
            contents["problems"],
        )
        strict = upload(client, route, BROKEN, "mine.jsonl", headings, strict=True)
        assert "mine.jsonl, line 3" in refusal(strict, 400)


def test_index_refuses_a_broken_record_unless_told_otherwise(client):
    message = refusal(upload(client, "index", BROKEN, "mine.jsonl"), 400)
    assert "mine.jsonl, line 3" in message and "strict=false" in message


def test_a_file_with_no_readable_record_is_an_error(client):
    content = b'{"title": }\n{"title": }\n'
    assert "no record can be" in refusal(upload(client, "index", content, strict=False), 400)


def test_the_report_fits_a_header_however_much_is_wrong(client):
    content = "\n".join([LINES[0], *['{"title": '] * 500]).encode()
    response = upload(client, "index", content, "表.jsonl", strict=False)
    assert report(response)["unreadable"] == 500
    assert report(response)["problems"][0].startswith("表.jsonl, line 2:")
    assert sum(len(name) + len(value) for name, value in response.headers.raw) < 4000


def test_several_files_are_read_in_order(client, strict_client):
    files = [("file", ("b.jsonl", "\n".join(LINES[:3]))), ("file", ("a.jsonl", LINES[3]))]
    assert [one["id"] for one in client.post("/api/read", files=files).json()["citations"]] == IDS
    assert ids_in(client.post("/api/index", files=files)) == IDS
    headings = ("headings", ("h.json", "[[], [], [], []]"))
    assert ids_in(client.post("/api/export", files=[*files, headings])) == IDS
    assert "limit of 5" in refusal(strict_client.post("/api/read", files=files * 2), 413)
    twice = client.post("/api/export", files=[*files, headings, headings])
    assert "2 parts named headings" in refusal(twice, 400)


def test_columns_are_reported_and_can_be_chosen(client, indexer):
    one = CITATIONS[0]
    table = f'Title,My abstract v2\n"{one.title}","{one.abstract}"\n'.encode()
    guessed = upload(client, "read", table, "mine.csv").json()
    assert guessed["citations"][0]["abstract"] == ""
    assert any("?column=" in line and "My abstract v2" in line for line in guessed["notices"])
    for route, headings in (("index", None), ("export", [[]])):
        assert (
            report(upload(client, route, table, "mine.csv", headings))["notices"]
            == guessed["notices"]
        )
    column = "abstract=My abstract v2"
    chosen = upload(client, "read", table, column=column).json()
    assert chosen["citations"][0]["abstract"] == one.abstract
    (expected,) = indexer.suggest(Citation(one.title, one.abstract))
    assert upload(client, "index", table, column=column).json() == expected.to_dict()
    assert "?column=colour" in refusal(upload(client, "read", table, column="colour=Title"), 400)
    assert "Nothing" in refusal(upload(client, "read", table, column="title=Nothing"), 400)


@pytest.mark.parametrize(
    "content",
    [
        "title,year\nFirst,2001\nBroken,2002,and,more\nLast,2003\n",
        "<PubmedArticleSet>\n"
        + "".join(
            f"<PubmedArticle><MedlineCitation><PMID>{id}</PMID><Article><ArticleTitle>{title}"
            "</ArticleTitle></Article></MedlineCitation></PubmedArticle>\n"
            for id, title in enumerate(["First", "Bro<ken", "Last"], 1)
        )
        + "</PubmedArticleSet>",
    ],
    ids=["csv", "xml"],
)
def test_the_records_around_a_broken_one_are_kept(client, content):
    contents = upload(client, "read", content.encode(), "mine").json()
    assert [one["title"] for one in contents["citations"]] == ["First", "Last"]
    assert contents["unreadable"] == 1 and contents["problems"][0].startswith("mine, ")


def test_a_part_that_would_be_ignored_is_refused(client):
    assert "'file2'" in refusal(client.post("/api/read", files={"file": RIS, "file2": RIS}), 400)
    misplaced = client.post("/api/index", files={"file": RIS}, data={"format": "ris"})
    assert "in the query" in refusal(misplaced, 400)


@pytest.mark.parametrize(
    ("headings", "cause"),
    [
        ([[]], "4 citations"),
        ([[]] * 5, "4 citations"),
        ([[["D1", 1e999]]], "[ui, score]"),
        ([[["D1", 0.5]]] * 4, "no 'D1'"),
        ({"a": 1}, "[ui, score]"),
    ],
)
def test_export_refuses_headings_that_do_not_fit(client, headings, cause):
    assert cause in refusal(upload(client, "export", RIS, headings=headings), 400)


def test_headings_are_parsed_as_json_parses_them():
    draw = random.Random(0)
    for _ in range(300):
        rows = [
            [["".join(draw.choices('D1[]",\\é ', k=3)), draw.gauss() * 1e-4] for _ in range(size)]
            for size in draw.choices(range(3), k=draw.randint(0, 4))
        ]
        text = json.dumps(rows, indent=draw.choice([None, 1]), ensure_ascii=False).encode()
        assert [[[one.ui, one.score] for one in row.headings] for row in rows_of(text)] == rows
        for broken in (text[: draw.randrange(len(text))], text + b"]", text[:-1] + b",]"):
            with pytest.raises(InputError):
                list(rows_of(broken))


def test_bad_files_and_options_are_told_the_cause(client):
    assert "a.pdf" in refusal(upload(client, "read", b"%PDF-1.7\n\0\1\2", "a.pdf"), 400)
    assert "export.ris" in refusal(upload(client, "index", gzip.compress(RIS)[:-30]), 400)
    assert "choose among" in refusal(upload(client, "index", RIS, format="docx"), 400)
    assert "choose among" in refusal(upload(client, "index", RIS, system="oracle"), 400)
    assert "file: Field required" in refusal(client.post("/api/index", content=RIS), 400)
    long = json.dumps({"title": "a", "abstract": "b " * 50_001}).encode()
    assert "citation 1, is over" in refusal(upload(client, "read", long), 413)


@pytest.mark.parametrize("route", ["read", "index", "export"])
def test_files_past_a_limit_are_refused(strict_client, route):
    def send(content):
        return upload(
            strict_client, route, content, headings=[[]] * 4 if route == "export" else None
        )

    assert send(RIS + b"\n" * 15_000).is_success
    assert "MB" in refusal(send(RIS + b"\n" * 40_000), 413)
    assert "unpacks to more" in refusal(send(gzip.compress(RIS + b"\n" * 100_000)), 413)
    assert "limit of 5 citations" in refusal(send(RIS * 2), 413)


def test_unreadable_records_count_towards_the_limit(strict_client):
    content = "\n".join([LINES[0], *['{"title": '] * 5]).encode()
    assert "limit of 5 citations" in refusal(upload(strict_client, "read", content), 413)


def test_real_exports_read_as_they_do_from_disk(plain_client, shared):
    folders = ("ris", "medline_text", "pubmed_csv", "bioasq")
    paths = [path for folder in folders for path in (shared / "formats" / folder).iterdir()]
    for path in [*paths, shared / "formats/pubmed_xml/biopython_pubmed2.xml"]:
        citations = upload(plain_client, "read", path.read_bytes(), path.name).json()["citations"]
        assert citations == list(map(as_json, read_citations(path)))
        assert plain_client.post("/api/suggest", json={"citations": citations[:20]}).is_success
