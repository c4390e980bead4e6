"""Editing a record in the page, and what a download then holds."""

import json
from statistics import mean

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

from pipeline.cli import main
from tests import invented
from tests.pipeline.service.reviewing import (
    CITATIONS,
    add,
    as_ris,
    open_file,
    open_row,
    ticked,
    to_list,
)

CHEMICAL, CONCEPT = invented.DESCRIPTORS[invented.CHEMICALS[1]], invented.CONCEPTS[1]


@pytest.fixture
def page(checked_browser, record_client):
    checked_browser.visit_afresh(record_client)
    return checked_browser


@pytest.fixture(scope="module")
def suggestions(record_indexer):
    return record_indexer.suggest(CITATIONS)


def first_record(page):
    return json.loads(page.download("jsonl", "a-mesh.jsonl").splitlines()[0])


def test_anything_in_mesh_is_added_and_edited_by_keyboard(page, suggestions):
    assert CHEMICAL.ui not in {one.ui for one in suggestions[0].headings}
    open_file(page)
    open_row(page, 0)
    page.one("#search").send_keys(CHEMICAL.terms[0][:-1])
    match = page.until_shown("#matches li", f"{CHEMICAL.name} for “{CHEMICAL.terms[0]}”")
    assert f"Diseases\xa0› {invented.DESCRIPTORS[2].name}" in match
    add(page, "", CHEMICAL.name)
    add(page, "review", "Review")
    add(page, CONCEPT.ui, CONCEPT.name)
    page.one("#search").send_keys("no such thing")
    page.until_shown("#no-match", "Nothing")
    page.one(f"[aria-label='Keep {CHEMICAL.name}']").send_keys(Keys.TAB, Keys.ENTER)
    page.until_shown(".why select")
    assert page.press(Keys.TAB, Keys.SPACE).accessible_name == f"{CHEMICAL.name} is a major topic"
    page.until_shown(".name", f"*{CHEMICAL.name}")
    for subheading in ("genetics", "blood"):
        Select(page.one(".why select")).select_by_visible_text(subheading)
        page.one(".why select").send_keys(Keys.TAB, Keys.ENTER)
    page.one(f"[aria-label='{CHEMICAL.name}/genetics is a major topic']").send_keys(Keys.SPACE)
    page.until_shown(".name", f"{CHEMICAL.name} (major topic)/blood/*genetics")
    page.one(f"[aria-label='Keep {CHEMICAL.name}/blood']").send_keys(Keys.SPACE)

    record, before = first_record(page), suggestions[0].to_dict()
    pair = {"ui": "Q000235", "name": "genetics", "score": 1, "major": True}
    added = {"ui": CHEMICAL.ui, "name": CHEMICAL.name, "major": True, "subheadings": [pair]}
    (heading,) = (one for one in record["headings"] if one not in before["headings"])
    assert record["reviewed"] and heading.items() >= added.items()
    assert len(record["headings"]) == len(before["headings"]) + 1
    for part, ids in (
        ("publication_types", {"D016454"}),
        ("substances", {CHEMICAL.ui, CONCEPT.ui}),
    ):
        assert {one["ui"] for one in record[part]} == {one["ui"] for one in before[part]} | ids

    page.click("#reset")
    page.switch_to.alert.accept()
    page.until_shown("#assigned-caption", "suggested")
    assert first_record(page) == before


@pytest.mark.parametrize("format", ["csv", "ris", "nbib"])
def test_a_download_opens_again_with_its_reviews(page, format):
    open_file(page)
    open_row(page, 1)
    page.click("#assigned input")
    add(page, CHEMICAL.name, CHEMICAL.name)
    page.click(f"[aria-label='{CHEMICAL.name} is a major topic']")
    add(page, CONCEPT.name, CONCEPT.name)
    reviewed, name = ticked(page), "a"
    # The second round shows that the next download keeps the edits too.
    for _ in range(2):
        name += "-mesh"
        text = page.download(format if name == "a-mesh" else None, f"{name}.{format}")
        open_file(page, f"{name}.{format}", text)
        assert page.texts("#kept") == ["1 of 6 citations reviewed"]
        assert page.texts("#rows > :nth-child(2) .badge") == ["✓ Reviewed"]
        open_row(page, 1)
        assert ticked(page) == reviewed


def test_an_unticked_heading_goes_from_the_records_own_ris_keywords(page, suggestions):
    name = suggestions[0].in_reading_order[0].name
    open_file(page, text=as_ris(CITATIONS[:1], [name.upper(), "wetlands"]))
    open_row(page, 0)
    assert page.texts("#own p") == [f"Keywords: {name.upper()}; wetlands"]
    page.click("#assigned input")
    assert "RIS download" in page.until_shown("#assigned .warning")
    keywords = [line for line in page.download(None, "a-mesh.ris").splitlines() if "KW" in line]
    assert "KW  - wetlands" in keywords and name.lower() not in "".join(keywords).lower()
    page.click("#assigned input")
    assert page.texts("#assigned .warning") == []
    assert f"KW  - {name.upper()}" in page.download(None, "a-mesh.ris")


def test_bioasq_gets_no_label_that_was_unticked_and_the_page_says_so(page, suggestions):
    open_file(page)
    open_row(page, 0)
    for _ in suggestions[0].headings:
        page.click("#assigned :first-child > :checked:not(.star)")
    assert page.texts("#assigned-caption") == ["No headings"]
    assert json.loads(page.download("bioasq", "a-mesh.json"))["documents"][0]["labels"] == []
    assert "1 reviewed citation with none" in page.until_shown("#outcome", "BioASQ demands")


def test_the_least_certain_of_those_not_reviewed_are_stepped_through(page, suggestions):
    doubtful = sorted(suggestions, key=lambda one: mean(each.score for each in one.headings))
    titles = [one.citation.title for one in doubtful]
    assert titles != [one.title for one in CITATIONS]
    open_file(page)
    Select(page.one("#order")).select_by_value("doubt")
    Select(page.one("#shown")).select_by_value("open")
    assert page.texts("#rows button") == titles
    open_row(page, 0)
    page.click("#finish")
    page.until_shown("#position", "2 of 6")
    ActionChains(page).key_down(Keys.CONTROL).send_keys(Keys.ENTER).key_up(Keys.CONTROL).perform()
    page.until_shown("#shown-title", titles[2])
    for _ in range(2):
        page.click("#reviewed")
    to_list(page)
    assert page.texts("#rows button") == titles[2:] and "changed" not in page.texts("#rows")[0]
    Select(page.one("#shown")).select_by_value("reviewed")
    assert page.texts("#rows button") == titles[:2]
    lines = map(json.loads, page.download("jsonl", "a-mesh.jsonl").splitlines())
    assert {line["title"] for line in lines if line.get("reviewed")} == set(titles[:2])


def test_authors_and_journals_are_found(page):
    open_file(page)
    page.one("#filter").send_keys("muller")
    page.until(lambda: page.texts("#rows button") == [CITATIONS[0].title])
    page.one("#filter").send_keys(Keys.CONTROL, "a", Keys.NULL, CITATIONS[3].journal)
    same = {one.title for one in CITATIONS if one.journal == CITATIONS[3].journal}
    page.until(lambda: set(page.texts("#rows button")) == same)


def test_the_table_of_headings_is_the_commands_and_makes_a_query(
    page, record_indexer, record_client, tmp_path
):
    own = invented.write_jsonl(tmp_path / "own.jsonl", invented.citations(5, seed=5, whole=True))
    (tmp_path / "a.ris").write_text(as_ris(CITATIONS))

    def command(*options):
        files, model = [own, tmp_path / "a.ris"], record_indexer.model.folder
        arguments = ["headings", *files, "-m", model, "--workers", 1, "-o", tmp_path / "out"]
        assert main([*map(str, arguments), *options]) == 0
        return (tmp_path / "out").read_text().strip()

    rows = json.loads(command("-f", "json"))
    page.one("#file").send_keys(f"{own}\n{tmp_path / 'a.ris'}")
    page.until_shown("#progress-text", "11 citations indexed. Open")
    page.click("#counts-tab")
    assert "own MeSH for 5 citations, suggestions for 6" in page.until_shown("#counted")
    cells = [str(row[key]) for row in rows for key in ("name", "citations", "major")]
    assert page.texts("#count-rows tr > :not(:first-child)") == cells

    for place in (2, 3):
        page.click(f"#count-rows > :nth-child({place}) input")
    page.click("[name=major]")
    origin = str(record_client.base_url).rstrip("/")
    page.execute_cdp_cmd(
        "Browser.grantPermissions",
        {"origin": origin, "permissions": ["clipboardReadWrite", "clipboardSanitizedWrite"]},
    )
    for language, shown in (("pubmed", "PubMed"), ("ovid", "Ovid")):
        page.click(f"#copy-{language}")
        page.until_announced(f"Copied the {shown}")
        chosen = ("--only", rows[1]["name"], "--only", rows[2]["ui"], "--major")
        copied = page.execute_script("return navigator.clipboard.readText()")
        assert copied == command("-f", language, *chosen)

    page.click("#count-rows > :nth-child(2) button")
    assert page.until_shown("#carried") == rows[1]["name"]
    sources = page.texts("#rows > li > div > p")
    assert [line.rpartition("\xa0")[2] for line in sources] == rows[1]["ids"]
    page.click("#any-heading")
    assert page.texts("#range") == ["1–11 of 11"]
