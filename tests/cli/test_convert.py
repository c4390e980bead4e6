import json
from pathlib import Path

from tests import invented

UNKNOWN = dict.fromkeys(["keywords", "subheadings", "major", "publication_types", "substances"])


def article(pmid, title, method=""):
    return (
        f"<PubmedArticle><MedlineCitation {method}><PMID>{pmid}</PMID><Article><ArticleTitle>"
        f"{title}</ArticleTitle></Article></MedlineCitation></PubmedArticle>"
    )


def write_set(name, *parts):
    Path(name).write_text(f"<PubmedArticleSet>{''.join(parts)}</PubmedArticleSet>")
    return name


def test_its_output_is_also_its_input(meshline, unseen):
    ran = meshline("convert", unseen)
    lines = [
        json.loads(line) | {"indexing": "manual", "doi": None} | UNKNOWN
        for line in unseen.read_text().splitlines()
    ]
    assert (ran.status, ran.err, list(map(json.loads, ran.out.splitlines()))) == (0, "", lines)
    assert meshline("convert", stdin=ran.out.encode()) == ran


def test_revisions_and_deletions_apply_in_the_order_given(meshline):
    baseline = write_set("b.xml", article(1, "Old"), article(2, "Gone"), article(3, "Kept"))
    deletion = "<DeleteCitation><PMID>2</PMID></DeleteCitation>"
    update = write_set("a.xml", article(1, "New", 'IndexingMethod="Automated"'), deletion)
    ran = meshline("convert", baseline, update)
    assert "Left out 2 records deleted, or replaced" in ran.err
    lines = map(json.loads, ran.out.splitlines())
    found = {line["id"]: (line["title"], line["indexing"]) for line in lines}
    assert found == {"1": ("New", "automated"), "3": ("Kept", "manual")}


def test_names_are_resolved_and_unknown_ones_shown(meshline, tmp_path):
    vocabulary, topic = (
        invented.write_vocabulary_tsv(tmp_path / "mesh.tsv"),
        invented.DESCRIPTORS[1],
    )
    Path("in.csv").write_text(f"title,mesh\nA title,{topic.name.upper()}; Unheard Of\n")
    ran = meshline("convert", "in.csv", "--vocabulary", vocabulary)
    assert (ran.status, json.loads(ran.out)["mesh"]) == (0, [topic.ui])
    assert "'Unheard Of'" in ran.err


def test_a_missing_vocabulary_fails_even_when_none_is_needed(meshline, unseen):
    assert meshline("convert", unseen, "--vocabulary", "gone.tsv").failed_with("gone.tsv")


def test_an_output_is_not_given_another_formats_name(meshline, unseen):
    assert meshline("convert", unseen, "-o", "out.csv").failed_with("only JSON Lines")
    assert meshline("convert", unseen, "-o", "out.jsonl.gz").failed_with("not compressed")
    assert not list(Path().glob("out*"))


def test_a_page_in_place_of_citations_is_refused(meshline):
    Path("page.xml").write_text("<!DOCTYPE html><html><body>Not found</body></html>")
    assert meshline("convert", "page.xml", "-o", "out.jsonl").failed_with("page.xml")
    assert not Path("out.jsonl").exists()


def test_a_table_keeps_its_doi_and_its_row_numbers_stay_local(meshline):
    Path("in.csv").write_text("ID,Name,Abstract,DOI\n7,<b>Lead</b>,NA,https://doi.org/10.1/x\n")
    ran = meshline("convert", "in.csv", "in.csv", "--column", "title=Name")
    assert "title from 'Name'" in ran.err
    line = {"id": "7", "title": "Lead", "abstract": "", "journal": None, "year": None, "mesh": []}
    line |= {"indexing": "manual", "doi": "10.1/x", "id_is_local": True} | UNKNOWN
    assert list(map(json.loads, ran.out.splitlines())) == [line, line]
    assert meshline("convert", stdin=ran.out.encode()).out == ran.out
    assert meshline("convert", "in.csv", "--column", "title").failed_with("PART=NAME")


def test_a_repeated_option_is_not_dropped_in_silence(meshline, unseen):
    ran = meshline("convert", unseen, "-q", "-o", "a.jsonl", "-o", "b.jsonl")
    assert ran.err == "meshline: -o takes one value, so 'a.jsonl' gave way to 'b.jsonl'.\n"


def test_substances_by_name_need_the_concepts(meshline, tmp_path):
    topic, concept = invented.DESCRIPTORS[0], invented.CONCEPTS[0]
    Path("in.nbib").write_text(f"PMID- 1\nMH  - *{topic.name}\nRN  - 0 ({concept.name})\n")
    command = ["convert", "in.nbib", "--vocabulary", invented.write_vocabulary_tsv(tmp_path / "m")]
    ran = meshline(*command)
    assert (json.loads(ran.out)["substances"], concept.name in ran.err) == (None, True)
    ran = meshline(*command, "--concepts", invented.write_concepts_tsv(tmp_path / "c"))
    assert (json.loads(ran.out)["substances"], ran.err) == ([concept.ui], "")
    assert meshline("convert", stdin=ran.out.encode()).out == ran.out
