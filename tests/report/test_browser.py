"""The report in Chromium, with moved headings, the papers' tables and an outside member."""

import re

import pyarrow.parquet as pq
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

from tasks.base.task import Stage, setting
from tasks.mesh.vocabulary import Vocabulary
from tasks.report.task import plan_report
from tasks.scoring.task import plan_scores
from tasks.text.settings import FeatureSettings
from tasks.text.task import plan_sources
from tests import invented
from tests.pipeline.service.browser import Browser
from tests.scoring.run import SCORING, built_run
from tests.stages import build, plan

KEPT, MOVED = invented.DESCRIPTORS[1:3]


def address_of(report):
    return (build(report).folder / "report.html").as_uri()


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("downloads")) as browser:
        yield browser


@pytest.fixture(scope="module")
def results(sources):
    rows = pq.read_table(built_run(sources).scores.folder / "headings.parquet").to_pylist()
    return {(row["system"], row["name"]): row for row in rows}


@pytest.fixture
def browser(chromium, sources):
    run = built_run(sources)
    emulate(chromium)
    chromium.get("about:blank")
    chromium.get(address_of(plan_report(run.scores, run.papers)))
    yield chromium
    assert chromium.get_log("browser") == []


def emulate(browser, width=1280, theme="light", media="screen"):
    screen = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    features = [{"name": "prefers-color-scheme", "value": theme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"media": media, "features": features})


def names(browser):
    return browser.texts(".heading button")


def column(browser, label, within=".heading"):
    return browser.texts(f"{within} td[data-label={label}]")


def search(browser, text):
    box = browser.one("#heading-search")
    box.clear()
    box.send_keys(text)


@pytest.mark.parametrize(("key", "total"), [("misses", "gold"), ("extras", "assigned")])
def test_misses_and_extras_sort_both_ways(browser, results, key, total):
    Select(browser.one("#heading-system")).select_by_visible_text("metalabeler")
    assert len(names(browser)) == 15
    browser.one("#heading-more").click()
    for falling in (True, False):
        browser.one(f"[data-key={key}] button").click()
        rows = [results["metalabeler", name] for name in names(browser)]
        counts = [row[total] - row["hits"] for row in rows]
        assert len(rows) == 40
        assert list(map(int, column(browser, key.title()))) == counts
        assert counts == sorted(counts, reverse=falling) != sorted(counts, reverse=not falling)


def test_a_heading_shows_every_system_that_covers_it_and_mules_choice(browser, results):
    browser.one(f"#choices a[data-heading={MOVED.ui}]").click()
    assert browser.until_shown("#heading-detail p").startswith("mule chose llda in place of")
    assert "chosen by mule, theirs" in browser.texts("#heading-detail th small")
    search(browser, KEPT.name)
    browser.one(".heading button").send_keys(Keys.ENTER)
    systems = [
        re.sub("chosen by.*", "", text)
        for text in browser.texts("#heading-detail tbody > tr > .long")
    ]
    assert dict(zip(systems, column(browser, "F", "#heading-detail"), strict=True)) == {
        system: f"{row['f']:.3f}" for (system, name), row in results.items() if name == KEPT.name
    }
    assert "cnn-pre" in systems
    browser.switch_to.active_element.send_keys(Keys.ENTER)
    assert not browser.texts("#heading-detail")


@pytest.mark.parametrize("leave", ["link", "reload"])
def test_the_table_is_as_it_was_left_after_back_or_a_reload(browser, results, leave):
    Select(browser.one("#heading-system")).select_by_visible_text("llda")
    search(browser, KEPT.name)
    browser.one("nav a").click()
    browser.until(lambda: browser.execute_script("return location.hash && history.state"))
    if leave == "link":
        # A page that listens for this is not kept in memory, so Back loads it anew.
        browser.execute_script("addEventListener('unload', () => {})")
        browser.get("data:text/html,elsewhere")
        browser.back()
    else:
        browser.refresh()
    browser.until_shown("#heading-count", "1 of 1 headings, for llda")
    assert browser.one("#heading-system").get_property("value") == "llda"
    assert browser.one("#heading-search").get_property("value") == KEPT.name
    theirs, ours = (f"{results[system, KEPT.name]['f']:.3f}" for system in ("llda", "mule"))
    assert column(browser, "F") == [theirs] != [ours]


@pytest.mark.parametrize("width", [390, 900])
def test_every_cell_is_whole_on_a_narrow_screen(browser, width):
    emulate(browser, width)
    browser.one(".heading button").click()
    faults = browser.execute_script("""
        for (const details of document.querySelectorAll("details")) details.open = true;
        const edge = document.documentElement.clientWidth;
        return [...document.querySelectorAll("td:not(.for-bar), tbody > tr > th, [data-key]")]
          .filter((cell) => cell.textContent.trim())
          .filter((cell) => !cell.checkVisibility() || cell.getBoundingClientRect().right > edge
            || cell.scrollWidth > cell.clientWidth + 1)
          .map((cell) => cell.closest("section").id + ": " + cell.textContent);""")
    assert faults == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def luminance(colour):
    parts = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
    linear = [part / 12.92 if part < 0.04 else ((part + 0.055) / 1.055) ** 2.4 for part in parts]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2] + 0.05


@pytest.mark.parametrize(
    ("theme", "media", "is_dark"),
    [("light", "screen", False), ("dark", "screen", True), ("dark", "print", False)],
)
def test_text_and_charts_are_legible_in_either_theme(browser, theme, media, is_dark):
    emulate(browser, theme=theme, media=media)
    pairs = browser.execute_script("""
        const behind = (one) => {
          const colour = getComputedStyle(one).backgroundColor;
          return colour.endsWith(" 0)") ? behind(one.parentElement) : colour;
        };
        const pair = (one) => one.matches("text")
          ? [one, one.closest("svg").querySelector("path")].map((it) => getComputedStyle(it).fill)
          : [getComputedStyle(one).color, behind(one)];
        const texts = "p, a, th, td, small, dd span, .heading button, text";
        return [...document.querySelectorAll(texts)].map(pair);""")
    for ink, paper in {tuple(map(luminance, pair)) for pair in pairs}:
        assert (ink / paper if is_dark else paper / ink) >= 4.5


# From the commonest heading to the rarest, which is the order without a search.
NAMED = [
    ("Heart", ["Cor"]),
    ("Earthquakes", []),
    ("Otitis Media", ["Middle Ear Inflammation"]),
    ("Ear, Inner", ["Labyrinth"]),
    ("Ménière Disease", ["Labyrinth Hydrops", "Hydrops, Labyrinth"]),
    ("Ear", ["Auris"]),
]


class NamedSplits(Stage):
    workdir = setting(fingerprinted=False)

    label = "named"

    def build(self, folder):
        folder.rmdir()
        invented.write_splits(folder)
        named = NAMED + [(f"Topic {number}", []) for number in range(invented.TOPICS - len(NAMED))]
        Vocabulary.of(
            one._replace(name=name, terms=terms)
            for one, (name, terms) in zip(invented.DESCRIPTORS, named, strict=True)
        ).save(folder / "vocabulary.parquet")


def test_the_search_puts_exact_matches_first_and_knows_entry_terms(chromium, tmp_path):
    emulate(chromium)
    sources = plan_sources(NamedSplits(workdir=tmp_path), FeatureSettings())
    chromium.get(
        address_of(plan_report(plan_scores(sources, (plan("svm", sources),), "svm", SCORING)))
    )
    for query, found in {
        "EAR": ["Ear", "Ear, Inner", "Otitis Media", "Earthquakes", "Heart"],
        "inner ear": ["Ear, Inner"],
        "labyrinth": ["Ear, Inner", "Ménière Disease"],
        "meniere": ["Ménière Disease"],
        "d900005": ["Ear"],
        "heart auris": [],
        "hydrops, labyr": ["Ménière Disease"],
    }.items():
        search(chromium, query)
        assert names(chromium) == found
    assert chromium.texts(".heading small") == ["Labyrinth Hydrops"]
