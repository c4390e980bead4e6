import json
import re
import shutil
from dataclasses import replace

import matplotlib
import pyarrow.parquet as pq
import pytest
from lxml import etree, html

from tasks.base.citation import citation_table
from tasks.base.task import Stage, setting
from tasks.io.files import read_json, write_json
from tasks.members.registry import declarations
from tasks.mesh.vocabulary import Vocabulary
from tasks.papers.settings import DriftSettings
from tasks.papers.task import plan_drift_studies
from tasks.report.chart import Axis, Chart, Series, render_chart
from tasks.report.costs import costs
from tasks.report.plots import learning_curves
from tasks.report.task import plan_drift_page, plan_report
from tasks.scoring.task import plan_scores
from tasks.text.settings import FeatureSettings
from tasks.text.task import plan_sources
from tests import invented
from tests.scoring.run import SCORING, built_run, metalabeler_on
from tests.stages import build, plan

MARKUP = '</script><img src="x"> & <!--'


def page_of(stage, name="report.html"):
    return html.fromstring((build(stage).folder / name).read_text(encoding="utf-8"))


def text_of(page, section):
    return " ".join(page.get_element_by_id(section).text_content().split())


@pytest.fixture(scope="module")
def drift(sources):
    settings = DriftSettings(training_shares=(1.0, 0.25), slices=4)
    return plan_drift_studies(sources.corpus, metalabeler_on, settings, SCORING)


@pytest.fixture(scope="module")
def page(sources, drift):
    run = built_run(sources)
    return page_of(plan_report(run.scores, run.papers, drift=drift))


def test_every_part_is_there_and_nothing_is_fetched(page):
    sections = page.xpath("//section/@id")
    assert len(sections) == 12
    assert page.xpath("//nav/a/@href") == [f"#{id}" for id in sections]
    assert set(page.xpath("//@href | //@src")) <= {
        "data:,",
        *(f"#{id}" for id in page.xpath("//@id")),
    }
    assert len(page.xpath("//svg")) == 8
    assert "Absent (0)" in text_of(page, "cnn-paper")
    assert "<b>three</b> strong words" in text_of(page, "cnn-paper")
    assert invented.DESCRIPTORS[2].name + "llda" in text_of(page, "choices")
    assert "svm-tuned" in text_of(page, "costs")
    assert "shard" not in text_of(page, "costs")


def test_it_shows_each_systems_score_and_the_counts_behind_it(page, sources):
    systems = read_json(built_run(sources).scores.folder / "metrics.json")["systems"]
    data = json.loads(page.get_element_by_id("heading-data").text)
    for name, own in data["systems"]:
        scores = systems[name]
        low, high = scores["intervals"]["micro_f"]
        assert f"{name} {scores['micro_f']:.3f} {low:.3f}–{high:.3f}" in text_of(page, "scores")
        rows = [sum(own["steps"][: place + 1]) for place in range(len(own["steps"]))]
        wanted = sum(data["gold"][row] for row in rows)
        assert 2 * sum(own["hits"]) / (sum(own["assigned"]) + wanted) == pytest.approx(
            scores["micro_f"]
        )


def test_an_examples_hits_and_misses_are_its_gold_headings(page):
    names = {one.ui: one.name for one in invented.DESCRIPTORS}
    wanted = {one.title: {names[ui] for ui in one.mesh} for one in invented.citations(900)}
    articles = page.xpath("//article")
    assert len(articles) == 5
    for article in articles:
        shown = article.xpath(".//dd[@class!='extras']/span/text()[1]")
        assert {name.strip() for name in shown} == wanted[article.findtext("h3")]


def test_it_says_what_each_system_is_and_why_rows_are_identical(page):
    described = {
        term.text: " ".join(term.getnext().text_content().split())
        for term in page.xpath("//section[@id='systems']//dt")
    }
    assert described["svm"] == declarations()["svm"].summary
    assert described["alone"] == f"{declarations()['improve-f'].summary} Builds on cnn-pre and svm."
    assert described["llda"] == "Another indexer's output, read from a file."
    assert "never saved" in described["mule"]
    assert all(one.summary for one in declarations().values())
    notes = [" ".join(note.text.split()) for note in page.find_class("twins")]
    assert len(notes) == 1
    assert re.match("svm and alone have identical .* beat svm .* so alone follows it", notes[0])


def test_no_curve_is_drawn_twice(page, sources):
    statistics = pq.read_table(built_run(sources).scores.folder / "selections/mule.parquet")
    best = statistics.filter(statistics["best_overall"])["member"][0].as_py()
    expected = {f"mule ≈ {best}", "svm", "svm-tuned", "metalabeler", "llda"} - {best}
    for chart in page.xpath("//section[@id='trust']//svg")[::2]:
        texts = {text.text for text in chart.iter("text")}
        assert texts & {*built_run(sources).systems, *expected} == expected


def rows_of(table):
    return {row[0].text.strip(): [cell.text for cell in row[1:]] for row in table.find("tbody")}


def test_each_systems_cpu_time_is_that_of_metrics_json(sources):
    run = built_run(sources)
    page = page_of(plan_report(run.scores, run.papers))
    systems = read_json(run.scores.folder / "metrics.json")["systems"]
    own, *others = map(rows_of, page.xpath("//section[@id='costs']//table"))
    assert {name: cells[0] for name, cells in own.items()} == {
        name: f"{scores['train_cpu_s']:,.1f} s" for name, scores in systems.items()
    }
    assert not any(stages.keys() & systems.keys() for stages in others)
    assert "metalabeler shares work with svm" in text_of(page, "costs")


def test_networks_are_drawn_once_each_and_their_costs_add_up_by_stage():
    def curve(network):
        return {"name": "Humans", "network": network, "best_epoch": 1, "validation_f": [0.5]}

    voters = [curve(name) for name in ("pre-1", *(f"rand-{seed}" for seed in range(1, 6)))]
    other = [voters[0] | {"validation_f": [0.6]}]
    systems = {"voter": voters, "single": voters[:1], "with-features": other}
    (chart,) = learning_curves(systems)
    assert [series.name for series in chart.series] == [
        "single: pre-1",
        "with-features: pre-1",
        *(f"voter: rand-{seed}" for seed in range(1, 5)),
    ]

    labels = ["cnn-rand-2-humans", "cnn-rand", "cnn-rand-test-1-of-2", "cnn-rand-validation"]
    manifests = {
        label: {"label": label, "branch": "", "cpu_s": size, "wall_s": size, "peak_memory_mb": size}
        for size, label in enumerate(labels, 1)
    }
    manifests["refitted"] = manifests["cnn-rand"] | {"branch": "-refit"}
    rows = costs(manifests, [], {})["stages"]
    assert [(row["label"], row["cpu_s"], row["memory_mb"]) for row in rows] == [
        ("cnn-rand predictions", 7, 4),
        ("cnn-rand", 3, 2),
        ("cnn-rand (refit)", 2, 2),
    ]


class AwkwardSplits(Stage):
    workdir = setting(fingerprinted=False)

    label = "awkward"

    def build(self, folder):
        folder.rmdir()
        invented.write_splits(folder)
        Vocabulary.of(one._replace(name=MARKUP) for one in invented.DESCRIPTORS).save(
            folder / "vocabulary.parquet"
        )
        first, second = invented.citations(2)
        test = [
            replace(first, title=MARKUP, abstract=MARKUP, journal=MARKUP, indexing="automated"),
            replace(second, title="", abstract="", journal=None, year=None, mesh=["D999999"]),
        ]
        pq.write_table(citation_table(test), folder / "test.parquet")
        span = {"citations": 2, "first_year": None, "last_year": None}
        split = {**span, "indexing": {"manual": 0.5, "automated": 0.5}}
        summary = {
            "files": 1,
            "records": 759,
            "dropped": {"no_abstract": 7, "journal": 0},
            "splits": dict.fromkeys(("train", "validation", "test", "unlabelled"), split),
            "unreadable": {"count": 1, "examples": [MARKUP]},
            "unknown_headings": {"count": 1, "examples": {MARKUP: 1}},
            "added_headings": 0,
        }
        write_json(folder / "summary.json", summary)


def test_users_text_stays_text_in_the_smallest_run(tmp_path):
    sources = plan_sources(AwkwardSplits(workdir=tmp_path), FeatureSettings())
    svm = plan("svm", sources)
    report = plan_report(build(plan_scores(sources, (svm,), "svm", SCORING)), profile=MARKUP)
    shutil.rmtree(svm.member.shards[0].folder)
    report.run()
    page = html.fromstring((report.folder / "report.html").read_text(encoding="utf-8"))
    assert not page.xpath("//img")
    assert MARKUP in page.xpath("//article/h3/text()")
    assert MARKUP in json.loads(page.get_element_by_id("heading-data").text)["name"]
    assert MARKUP in text_of(page, "corpus")
    assert MARKUP in text_of(page, "origin")
    assert "No abstract−7" in text_of(page, "corpus")
    assert "People indexed 1 of" in text_of(page, "scores")


def lines_of(svg, points):
    """The style and vertices of each unfilled path with this many."""
    found = [
        (path.get("style", ""), re.findall(r"[ML] (\S+) (\S+)", path.get("d")))
        for path in etree.fromstring(svg).iterfind(".//{*}g/{*}path")
    ]
    return [
        (style, [(float(x), float(y)) for x, y in places])
        for style, places in found
        if len(places) == points and "fill: none" in style
    ]


def test_the_drift_page_has_both_plots_as_files_too(drift):
    stage = plan_drift_page(drift)
    assert len(page_of(stage, "drift.html").xpath("//tbody/tr")) == 2 + 4
    heights = [y for _, y in lines_of((stage.folder / "drift-later.svg").read_text(), 4)[0][1]]
    slices = read_json(stage.folder / "drift.json")["later"]["slices"]
    by_height = sorted(range(4), key=heights.__getitem__)
    assert by_height == sorted(range(4), key=lambda part: -slices[part]["micro_f"]["score"])


@pytest.mark.filterwarnings("error")
def test_a_charts_text_stays_text_and_its_bytes_never_change():
    names = [MARKUP, r"$\nonsense{$ and $x$", "_private", "喘息"]
    series = [Series(name, [1, 7000], [0.2, 0.4]) for name in names]
    chart = Chart(MARKUP, Axis("$a$", 1, log=True), Axis("F"), series)
    svg = render_chart(chart)
    root = etree.fromstring(svg)
    assert root.get("aria-label") == MARKUP
    assert {*names, "$a$", "1", "10", "1k"} <= {text.text for text in root.iter("{*}text")}
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}):
        assert render_chart(chart) == svg


def test_a_curve_under_its_twin_still_shows():
    twins = [Series(name, range(5), [1, 3, 2, 5, 4], "line") for name in "abcdef"]
    styles = [style for style, _ in lines_of(render_chart(Chart("", Axis(""), Axis(""), twins)), 5)]
    widths = [float(re.search(r"stroke-width: ([\d.]+)", style)[1]) for style in styles]
    assert widths == sorted(set(widths), reverse=True)
    assert ["dasharray" in style for style in styles] == [False, *[True] * 5]
