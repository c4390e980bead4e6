import csv
from pathlib import Path

from pipeline import Indexer
from tests import invented


def test_a_corrected_spreadsheet_teaches_the_model(meshline, model):
    titles = [f"{one.title} {one.abstract}" for one in invented.citations(3, 1)]
    Path("mine.csv").write_text("\n".join(["title", *titles]))
    meshline("predict", "-m", model, "mine.csv", "-o", "out.csv")
    assert "under meshline_reviewed" in meshline("learn", "out.csv", "-m", model, "-o", "new").err

    with Path("out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    rare = invented.DESCRIPTORS[-1]
    rows[0] |= {"meshline_headings": f"{rare.name}; Misspelt", "meshline_reviewed": "x"}
    with Path("out.csv").open("w") as file:
        csv.writer(file).writerows([rows[0], *(row.values() for row in rows)])
    ran = meshline("learn", "out.csv", "-m", model, "-o", "new")
    assert (ran.status, "Learned from 1 citation." in ran.out) == (0, True)
    assert "Left out 2 citations" in ran.err
    assert "Misspelt" in ran.err
    assert [one.ui for one in Indexer.load("new").suggest({"title": titles[0]})[0].headings] == [
        rare.ui
    ]
    assert "has reviewed records" in meshline("predict", "-m", "new", "out.csv").err
    assert meshline("learn", "out.csv", "-m", model, "-o", "new").failed_with("exists already")


def test_it_estimates_its_gain_and_evaluate_knows_the_citations(meshline, model, unseen):
    assert "by cross-validation" in meshline("learn", unseen, "-m", model, "-o", "new").out
    assert "had 150 of these" in meshline("evaluate", unseen, "-m", "new", "--workers", 1).err


def test_converting_suggestions_does_not_make_them_corrections(meshline, model, unseen):
    vocabulary = invented.write_vocabulary_tsv(Path("mesh.tsv"))
    meshline("predict", "-m", model, unseen, "-o", "out.nbib", "--workers", 1)
    assert (
        meshline("convert", "out.nbib", "--vocabulary", vocabulary, "-o", "out.jsonl").status == 0
    )
    assert meshline("learn", "out.jsonl", "-m", model, "-o", "new").failed_with("nobody has")


def test_a_heading_that_the_vocabulary_lacks_takes_its_name_from_pubmed_xml(meshline, model):
    xml = b"""<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID>
    <Article><ArticleTitle>Quable quoffle</ArticleTitle></Article><MeshHeadingList><MeshHeading>
    <DescriptorName UI="D999999">Quables</DescriptorName></MeshHeading></MeshHeadingList>
    </MedlineCitation></PubmedArticle></PubmedArticleSet>"""
    assert (
        "1 heading new to the model: Quables"
        in meshline("learn", "-m", model, "-o", "new", stdin=xml).out
    )
    assert "Quables" in meshline("predict", "-m", "new", "--title", "Quable quoffle").out


def test_upgrade_prints_what_changed(meshline, model):
    first, second, *rest = invented.DESCRIPTORS
    lines = [f"{first.ui}\t{second.name}", "D999999\tQuables", *(f"{d.ui}\t{d.name}" for d in rest)]
    Path("mesh2026.tsv").write_text("\n".join(lines))
    out = meshline("upgrade", "-m", model, "--vocabulary", "mesh2026.tsv", "-o", "new").out
    assert [" ".join(line.split()) for line in out.splitlines()[:5]] == [
        "added D999999 Quables",
        f"renamed {first.ui} {first.name} -> {second.name}",
        f"withdrawn {second.ui} {second.name} -> {first.ui} {second.name}",
        "MeSH 2024 to 2026: 1 heading added, 1 renamed and 1 withdrawn (1 with a successor).",
        "The file has no entry terms or tree numbers, so the model keeps its own.",
    ]
    assert meshline("upgrade", "-m", model, "--vocabulary", "no.tsv", "-o", "x").failed_with(
        "no.tsv"
    )
