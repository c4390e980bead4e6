"""The web page and the API reference, in headless Chromium."""

import json
import time

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from pipeline.indexer import Indexer
from pipeline.service.schemas import EXAMPLE
from tasks.base.citation import Citation
from tasks.members.reasons import Reasons
from tests import invented
from tests.pipeline.service.running import FOREIGN, as_json, running

TOPIC = invented.DESCRIPTORS[9]
MARKUP = '<img src=x onerror="document.title=1"> & <b>bold</b>'
TITLE = f"🧬 {MARKUP} {TOPIC.name}"
ABSTRACT = f"{' '.join(invented.CUES[9])} <script>alert(1)</script> {TOPIC.terms[0]}."


@pytest.fixture
def page(checked_browser, client):
    checked_browser.visit_afresh(client)
    return checked_browser


def names(suggestion):
    return [heading.name for heading in suggestion.headings]


def test_a_pasted_citation_shows_headings_and_why_with_its_text_as_text(page, indexer, client):
    precision = indexer.model.scores["systems"]["reranker"]["micro_p"]
    summary = page.until_shown("#model-summary")
    assert "600 citations from 2000–2013" in summary and "%" not in summary
    assert page.texts("#model-summary strong") == [client.get("/api/model").json()["name"]]
    page.click("#model summary")
    assert "do not hold for other fields" in page.until_shown("#model p", f"{precision:.0%} of its")
    page.submit(title=TITLE, abstract=ABSTRACT, year="2030")
    page.until_shown("#assigned .name")
    (expected,) = indexer.suggest(Citation(TITLE, ABSTRACT, year=2030))
    assert page.texts("#assigned .name") == names(expected) and names(expected)[0] == TOPIC.name
    assert page.texts("#missed .name")
    assert page.texts("#shown-title, #shown-abstract") == [TITLE, ABSTRACT]
    assert page.texts("main img, main b") == []
    assert page.texts("#shown-title .named, #shown-abstract .named") == [TOPIC.name, *TOPIC.terms]
    page.click("#assigned .heading")
    why = page.until_shown(".why").replace("\xa0", " ")
    assert set(invented.CUES[9]) & set(page.texts("#shown-abstract .weighed"))
    assert "most similar indexed citations" in why
    assert f"Diseases › {invented.DESCRIPTORS[1].name} › {TOPIC.name} C02.109" in why
    assert "nothing after 2013" in page.until_shown("#caveat")
    loaded = page.execute_script("return performance.getEntriesByType('resource').map(r => r.name)")
    assert loaded and all(url.startswith(str(client.base_url)) for url in loaded)


def test_headings_are_reviewed_by_keyboard_and_downloaded(page):
    page.one("#title").send_keys(TOPIC.name, Keys.TAB, ABSTRACT, Keys.TAB, Keys.ENTER)
    page.until_shown("#assigned .name")
    assert page.switch_to.active_element == page.one("#shown-title")
    assert page.press(Keys.TAB * 3, Keys.SPACE).accessible_name == f"Keep {TOPIC.name}"
    toggle = page.press(Keys.TAB, Keys.ENTER)
    assert page.until_shown(".why") and toggle.get_attribute("aria-expanded") == "true"
    page.one("#missed input").send_keys(Keys.SPACE)
    kept = {*page.texts("#assigned .name")[1:], page.texts("#missed .name")[0]}
    page.one("#back").click()
    page.until_shown("#typed-caption")
    page.click("#return")
    page.until_shown("#shown-title", TOPIC.name)
    lines = page.download("ris", "citation-mesh.ris").splitlines()
    assert {line for line in lines if line.startswith("KW")} == {
        f"KW  - meshline: {name} [mh]" for name in kept
    } | {"KW  - meshline: reviewed"}
    page.back()
    page.until_shown("#typed-caption")
    assert page.one("#title").get_property("value") == TOPIC.name


def test_a_large_file_is_paged_searched_and_downloaded_whole(page, indexer, tmp_path):
    citations = invented.citations(1100, seed=9)
    citations[700].title = f"Ménière {MARKUP}"
    expected = indexer.suggest(citations)
    page.one("#file").send_keys(str(invented.write_jsonl(tmp_path / "many.jsonl", citations)))
    page.until_shown("#progress-text", "1,100 citations indexed. Open")
    assert page.texts("#rows button") == [one.title for one in citations[:25]]
    assert "55 much later citations" in page.until_shown("#list-caveat")
    assert page.texts("#rows > :first-child .chips li") == names(expected[0])
    page.click("#later")
    assert page.texts("#range") == ["26–50 of 1,100"]
    page.click("#rows button")
    page.until_shown("#position", "26 of 1,100")
    page.one("#previous").click()
    page.until_shown("#shown-title", citations[24].title)
    page.one("#back").click()
    page.until_shown("#range", "1–25")
    assert page.switch_to.active_element.text == citations[24].title
    page.one("#filter").send_keys("meniere")
    page.until(lambda: page.texts("#rows button") == [citations[700].title])
    lines = page.download("jsonl", "many-mesh.jsonl").splitlines()
    assert list(map(json.loads, lines)) == [one.to_dict() for one in expected]


def test_problems_are_shown_and_lose_nothing(page):
    page.submit(title=" ")
    assert page.until_shown("#error") == "Give a title, an abstract or both."
    page.drop("<i>odd.jsonl", f'{{"title": "{TOPIC.name}"}}\n{{"title": \n')
    assert "1 record could not be read" in page.until_shown("#problems-summary")
    page.one("#problems-summary").click()
    assert "<i>odd.jsonl, line 2" in page.until_shown("#problems-list li")
    page.drop("paper.pdf", "%PDF-1.7\n\0\1\2")
    page.until_shown("#error", "paper.pdf")
    assert page.texts("#rows button") == [TOPIC.name]


def test_the_starter_points_to_its_card(page, plain_indexer, plain_client, monkeypatch):
    monkeypatch.setattr("pipeline.models.STARTER_FOLDER", plain_indexer.model.folder)
    page.visit(plain_client)
    assert "the starter model" in page.until_shown("#model-summary")
    page.click("#model summary")
    assert "no test scores" not in page.until_shown("#model p", "docs/starter.md")


def test_a_plain_model_and_a_stopped_service_are_explained(page, plain_indexer):
    with running(plain_indexer, upload_bytes=1_000_000) as client:
        page.visit(client)
        page.click("#model summary")
        page.until_shown("#model p", "no test scores")
        page.drop("huge.ris", "x" * 1_000_001)
        page.until_shown("#error", "huge.ris is over the limit of 1 MB")
        page.submit(title=TOPIC.name)
        assert "not probabilities" in page.until_shown("#assigned-help")
        assert "title alone" in page.until_shown("#caveat")
    page.one("#back").click()
    page.submit()
    page.until_shown("#error", "does not answer")


def test_every_view_fits_a_phone_and_names_its_controls(page):
    def check():
        assert page.execute_script("return document.documentElement.scrollWidth") <= 320
        controls = page.execute_script(
            "return [...document.querySelectorAll('a, button, input, select, textarea')]"
            ".filter((control) => control.checkVisibility())"
        )
        assert all(control.accessible_name for control in controls)

    phone = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": False}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    try:
        page.one("#model summary").click()
        check()
        page.drop("long" * 30, json.dumps(as_json(Citation("w" * 200, ABSTRACT))))
        page.until_shown("#rows .chips")
        check()
        page.click("#counts-tab")
        page.click("#count-rows input")
        page.until_shown("#copy-ovid")
        check()
        page.click("#list-tab")
        page.click("#rows button")
        page.until_shown(".heading")
        page.click(".heading")
        page.until_shown(".why")
        page.one("#search").send_keys(TOPIC.name)
        page.until_shown("#matches li")
        check()
        page.execute_script("scrollTo(0, document.body.scrollHeight)")
        for control in ("#next", "#save"):
            box = page.execute_script(
                "return arguments[0].getBoundingClientRect()", page.one(control)
            )
            assert page.execute_script("return scrollY") > 500 and 0 <= box["top"] < 100
        page.click("#back")
        page.until_shown("#rows button")
        page.click("#back")
        page.until_shown("#saved li")
        check()
    finally:
        page.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_several_files_are_listed_and_downloaded_together(page, tmp_path):
    citations = invented.citations(5, seed=3)
    first = invented.write_jsonl(tmp_path / "first.jsonl", citations[:2])
    second = invented.write_jsonl(tmp_path / "second.jsonl", citations[2:])
    page.one("#file").send_keys(f"{first}\n{second}")
    page.until_shown("#progress-text", "5 citations indexed. Open")
    assert page.texts("#list-caption") == ["first.jsonl and second.jsonl"]
    lines = page.download("jsonl", "citations-mesh.jsonl").splitlines()
    assert [json.loads(line)["id"] for line in lines] == [one.id for one in citations]
    page.drop("b.jsonl", second.read_text(), ("a.jsonl", first.read_text()))
    page.until_shown("#list-caption", "b.jsonl and a.jsonl")
    assert page.texts("#rows button") == [one.title for one in citations[2:] + citations[:2]]


def test_a_missed_column_is_named_and_can_be_chosen(page, indexer):
    page.drop("mine.csv", f"Name,Body,Year\n{TOPIC.name},{' '.join(invented.CUES[9])},2001\n")
    message = page.until_shown("#error", "mine.csv")
    assert "'Body'" in message and "the choice of columns" in message and "=" not in message
    page.one("#columns [name=title]").send_keys("Name", Keys.TAB, "Body", Keys.ENTER)
    assert "Body" in page.until_shown("#notices li", "Name")
    page.until_shown("#progress-text", "1 citation indexed. Open")
    (expected,) = indexer.suggest(Citation(TOPIC.name, " ".join(invented.CUES[9]), year=2001))
    assert json.loads(page.download("jsonl", "mine-mesh.jsonl")) == expected.to_dict()


def test_text_that_the_model_cannot_read_is_counted_and_explained(page):
    page.drop("mixed.csv", f"title,year\n{FOREIGN},2001\n{TOPIC.name},2002\n")
    assert page.until_shown("#not-understood").startswith("1 citation got no headings.")
    assert "cannot read" in page.until_shown("#rows > :first-child")
    page.click("#rows button")
    assert "too few words" in page.until_shown("#assigned-help")
    assert page.texts(".heading, #caveat") == []


def test_the_example_is_filled_in_and_a_members_note_is_shown(page, plain_indexer):
    indexer = Indexer.load(plain_indexer.model.folder)
    indexer.model.explain = lambda batch, columns: dict.fromkeys(columns, Reasons(note=MARKUP))
    with running(indexer) as client:
        page.visit(client)
        page.click("#example")
        page.until(lambda: page.one("#title").get_property("value") == EXAMPLE["title"])
        page.submit(title=TOPIC.name, abstract="")
        page.until_shown(".heading")
        page.click(".heading")
        assert MARKUP in page.until_shown(".why")


def open_route(page, client, name):
    """Opens a route in Swagger UI, and gives its selector."""
    page.get(f"{client.base_url}docs")
    page.until_shown(".opblock-summary-path")
    page.one(f"[id$={name}] .opblock-summary-control").click()
    page.until_shown(f"[id$={name}] .execute")
    return f"[id$={name}]"


def test_the_reference_lists_every_route_and_shows_a_long_answer_whole(page, client):
    route = open_route(page, client, "suggest_headings")
    assert page.texts(".opblock-summary-path") == list(client.get("/openapi.json").json()["paths"])
    body = {"citations": [{"title": TOPIC.name}] * 60, "threshold": 0}
    page.one(f"{route} textarea").send_keys(Keys.CONTROL, "a")
    page.execute_cdp_cmd("Input.insertText", {"text": json.dumps(body)})
    # Swagger UI takes a changed body in after a pause.
    time.sleep(0.5)
    page.one(f"{route} .execute").click()
    shown = page.until_shown(f"{route} .live-responses-table .highlight-code pre")
    assert (
        len(shown) > 20_000 and json.loads(shown) == client.post("/api/suggest", json=body).json()
    )
    loaded = page.execute_script("return performance.getEntriesByType('resource').map(r => r.name)")
    assert all(url.startswith(str(client.base_url)) for url in loaded)


def test_the_references_form_for_annif_sends_the_example_alone(page, client):
    route = open_route(page, client, "suggest_subjects")
    page.one(f"{route} .execute").click()
    shown = page.until_shown(f"{route} .live-responses-table .highlight-code pre")
    sent = client.post("/v1/projects/meshline/suggest", data={"text": EXAMPLE["title"]})
    assert json.loads(shown) == sent.json()
    assert "string" not in page.until_shown(f"{route} .curl")


@pytest.mark.parametrize("format", ["csv", "parquet", "jsonl"])
def test_the_reference_saves_a_file_byte_for_byte(page, client, tmp_path, format):
    file = invented.write_jsonl(tmp_path / "two.jsonl", [Citation(f"Ménière {TOPIC.name}")] * 2)
    route = open_route(page, client, "index_a_file")
    Select(page.one(f"{route} [data-param-name=format] select")).select_by_visible_text(format)
    page.one(f"{route} [type=file]").send_keys(str(file))
    page.one(f"{route} .execute").click()
    page.until_shown(f"{route} a[download]")
    page.one(f"{route} a[download]").click()
    sent = client.post(f"/api/index?format={format}", files={"file": file.read_bytes()})
    assert page.saved(f"two-mesh.{format}") == sent.content
