"""The page loses no work: across restarts, between tabs, and while requests are under way."""

import json

import pytest

from tests import invented
from tests.pipeline.service.browser import Browser
from tests.pipeline.service.reviewing import (
    CITATIONS,
    RIS,
    as_ris,
    open_file,
    open_row,
    ticked,
    to_list,
)


@pytest.fixture
def page(checked_browser, record_client):
    checked_browser.visit_afresh(record_client)
    return checked_browser


def untick_the_first(page):
    """Gives what is then ticked."""
    before = ticked(page)
    page.click("#assigned input")
    assert ticked(page) != before
    return ticked(page)


def test_reviews_are_there_after_a_restart_until_they_are_forgotten(record_client, tmp_path):
    with Browser(tmp_path, tmp_path / "profile") as page:
        page.visit(record_client)
        open_file(page)
        open_row(page, 2)
        reviewed = untick_the_first(page)
        page.until_stored()
        before = page.download(None, "a-mesh.ris")
    with Browser(tmp_path, tmp_path / "profile") as page:
        page.visit(record_client)
        assert "1 of 6 citations reviewed" in page.until_shown("#saved li", "a.ris")
        # The suggestions were kept too.
        page.hold("api/suggest")
        page.click("#saved .primary")
        page.until_shown("#progress-text", "6 citations indexed. Open")
        open_row(page, 2)
        assert ticked(page) == reviewed and page.download(None, "a-mesh.ris") == before

        page.click("#forget")
        page.switch_to.alert.accept()
        page.until_announced("Forgot a.ris")
        page.visit(record_client)
        open_file(page)
        assert page.texts("#kept") == ["0 of 6 citations reviewed"]


def test_a_file_or_a_text_that_is_opened_again_has_its_reviews(page):
    page.submit(title=CITATIONS[0].title)
    page.until_shown("#shown-title")
    typed = untick_the_first(page)
    page.until_stored()
    open_file(page)
    open_row(page, 0)
    page.click("#reviewed")
    page.until_stored()
    open_file(page, "looked-at.ris", as_ris(CITATIONS[:2]))
    open_file(page, "renamed.ris", RIS)
    assert page.texts("#kept") == ["1 of 6 citations reviewed"]
    page.click("#back")
    page.until(lambda: page.texts("#saved strong") == ["renamed.ris", CITATIONS[0].title])
    page.click("#saved li:last-child .primary")
    page.until_shown("#shown-title", CITATIONS[0].title)
    assert ticked(page) == typed


def test_an_edit_made_while_a_download_is_prepared_outlasts_a_reload(page):
    open_file(page)
    open_row(page, 1)
    page.hold("api/export")
    page.click("#save")
    page.until_held()
    reviewed = untick_the_first(page)
    page.release()
    assert b"reviewed" not in page.saved("a-mesh.ris")
    page.until_stored()
    page.refresh()
    page.until_shown("#shown-title", CITATIONS[1].title)
    assert ticked(page) == reviewed


def test_without_storage_the_page_warns_until_every_edit_is_downloaded(page):
    open_file(page)
    open_row(page, 1)
    page.execute_script(
        "IDBObjectStore.prototype.put = () => { throw new DOMException('', 'QuotaExceededError') }"
    )
    page.hold("api/export")
    page.click("#save")
    page.until_held()
    untick_the_first(page)
    page.until_shown("#error", "cannot keep your work")
    page.release()
    page.saved("a-mesh.ris")
    assert page.warns_on_leaving()
    assert "meshline: reviewed" in page.download(None, "a-mesh.ris")
    assert not page.warns_on_leaving()


def test_two_tabs_share_their_reviews(page, record_client):
    open_file(page)
    first = page.current_window_handle
    page.switch_to.new_window("tab")
    page.visit(record_client)
    page.click("#saved .primary")
    open_row(page, 3)
    untick_the_first(page)
    page.until_stored()
    page.close()
    page.switch_to.window(first)
    page.until_shown("#rows > :nth-child(4) .badge")
    assert page.download(None, "a-mesh.ris").count("meshline: reviewed") == 1


def test_a_file_opens_though_next_is_pressed_while_it_is_read(page):
    open_file(page)
    open_row(page, 0)
    page.hold("api/read")
    page.drop("b.ris", as_ris(CITATIONS[:2]))
    page.until_held()
    page.click("#next")
    page.until_shown("#position", "2 of 6")
    page.release()
    page.until_shown("#list-caption", "b.ris")


def test_a_paused_file_downloads_what_is_done(page):
    citations = invented.citations(300, seed=2)
    page.hold("api/suggest", after=1)
    page.drop("many.ris", as_ris(citations))
    page.until_held()
    page.click("#pause")
    page.release()
    page.until_shown("#pause", "Continue")
    assert page.texts("#save") == ["Download 256"]
    lines = page.download("jsonl", "many-mesh.jsonl").splitlines()
    assert [json.loads(line)["id"] for line in lines] == [one.id for one in citations[:256]]
    page.until_shown("#outcome", "256 of the 300 citations")
    open_row(page, 0)
    to_list(page)
    page.click("#pause")
    page.until_shown("#save", "Download all")


def test_an_image_is_named_for_what_it_is(page, tmp_path):
    (tmp_path / "scan").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    page.one("#file").send_keys(str(tmp_path / "scan"))
    assert page.until_shown("#error").startswith("scan is a PNG image")
