"""The ``current`` profile's choice of NLM's files, against a loopback server."""

import gzip
import hashlib
import random
import subprocess
import sys
from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from pipeline import Indexer
from pipeline.goals import FullRun
from tasks.base.errors import DownloadError
from tasks.base.task import lineage
from tasks.corpus.settings import CorpusSettings
from tasks.corpus.task import plan_corpus
from tasks.io.files import read_json
from tasks.runtime.shared_listings import sharing
from tests import invented
from tests.corpus import writers
from tests.corpus.test_downloads import concepts_from, labels, server, settings_for  # noqa: F401
from tests.stages import build

MADE = invented.citations(400, first_id=1)


def made(first, count, year=2025, **changes):
    return [replace(one, year=year, **changes) for one in MADE[first - 1 : first - 1 + count]]


def publish(nlm, number, citations, deleted=(), folder="updatefiles"):
    path = nlm.root / folder / f"pubmed26n{number:04d}.xml.gz"
    text = writers.article_set(*map(writers.article, citations), writers.deletion(*deleted))
    path.write_bytes(gzip.compress(text.encode()))
    path.with_name(f"{path.name}.md5").write_text(hashlib.md5(path.read_bytes()).hexdigest())


@pytest.fixture
def nlm(server):  # noqa: F811
    """Four files of 20 recent citations each."""
    for number in range(1, 5):
        folder = "baseline" if number < 3 else "updatefiles"
        publish(server, number, made(20 * number, 20), folder=folder)
    return server


def plan(nlm, wanted, corpus=None, refresh=False, **changes):
    changes |= {"recent_citations": wanted, "relist_after_hours": float("inf")}
    settings = CorpusSettings(nlm=settings_for(nlm, **changes), **corpus or {})
    work = nlm.root.parent / "work"
    return plan_corpus(None, None, settings.refreshed() if refresh else settings, work)


def ids_in(stage):
    files = (build(stage).folder / f"{split}.parquet" for split in ("train", "validation", "test"))
    return sorted(int(one) for file in files for one in pq.read_table(file)["id"].to_pylist())


def fetched(nlm):
    return [path[-11:-7] for path, _ in nlm.asked if path.endswith(".xml.gz")]


@pytest.mark.parametrize(("wanted", "files"), [(20, 1), (21, 2), (60, 3)])
def test_only_the_last_files_are_fetched_and_the_newest_citations_used(nlm, wanted, files):
    assert ids_in(plan(nlm, wanted)) == list(range(100 - wanted, 100))
    assert fetched(nlm) == ["0004", "0003", "0002"][:files]


@pytest.mark.parametrize(
    ("citations", "deleted"),
    [
        (made(80, 20), ()),
        (made(200, 20, year=2023), ()),
        (made(200, 20, mesh=()), ()),
        (made(200, 20, abstract=""), ()),
        (made(200, 20), range(80, 100)),
        ([replace(one, id=f"9{one.id}") for one in made(80, 20)], ()),
        (made(200, 20) + made(80, 20, mesh=()), ()),
    ],
    ids=["revised", "old", "unindexed", "no-abstract", "deleted", "copies", "headings-removed"],
)
def test_only_standing_recent_indexed_citations_count(nlm, citations, deleted):
    publish(nlm, 5, citations, deleted)
    assert labels(plan(nlm, 30)) == ["0003", "0004", "0005"]


def test_citations_that_the_settings_leave_out_do_not_count(nlm):
    publish(nlm, 5, made(200, 20, indexing="automated"))
    assert labels(plan(nlm, 20)) == ["0005"]
    by_people = {"train_indexing": ("manual",), "test_indexing": ("manual",)}
    assert ids_in(plan(nlm, 20, by_people)) == list(range(80, 100))


@pytest.mark.parametrize("seed", range(3))
def test_the_choice_is_that_of_applying_every_file_in_order(nlm, seed):
    draw, files, state = random.Random(seed), {}, {}
    for number in range(5, 13):
        pmids = draw.sample(range(200, 300), 30)
        kinds = [{}, {}, {}, {"year": 2010}, {"mesh": ()}]
        files[number] = [made(pmid, 1, **draw.choice(kinds))[0] for pmid in pmids[:25]], pmids[25:]
        publish(nlm, number, *files[number])
        state |= {int(one.id): (number, one) for one in files[number][0]} | dict.fromkeys(
            pmids[25:]
        )
    recent = {pmid: at[0] for pmid, at in state.items() if at and at[1].mesh and at[1].year > 2023}
    first = sorted(recent.values())[-30]
    stage = plan(nlm, 30)
    assert len(stage.readers) == 13 - first
    assert ids_in(stage) == sorted(pmid for pmid in recent if recent[pmid] >= first)[-30:]


def test_too_few_are_made_up_with_older_ones_and_the_baseline_is_not_read_to_its_start(nlm, capsys):
    for path in nlm.root.glob("*/pubmed*"):
        path.unlink()
    for number in range(1, 14):
        year = 2025 if number == 13 else 2000 + number
        publish(nlm, number, made(20 * number, 20, year), folder="baseline")
    assert ids_in(plan(nlm, 200_000)) == list(range(60, 280))
    assert sorted(fetched(nlm)) == [f"{number:04d}" for number in range(3, 14)]
    assert "Found only 20 indexed citations from 2024 or later" in capsys.readouterr().err


def test_it_says_what_it_will_download_before_it_does(nlm, capsys):
    nlm.faults["/desc2026.gz"] = ["busy"] * 9
    with pytest.raises(DownloadError):
        plan(nlm, 30)
    said = capsys.readouterr().err
    assert f"Will download the files of {nlm.url} from pubmed26n0004.xml.gz back" in said
    assert f"{nlm.url}/desc2026.gz, and the supplementary concepts" in said
    assert not fetched(nlm)


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_rerun_keeps_its_files_until_it_is_refreshed(nlm, on_disk, capsys):
    place = {"url": str(nlm.root)} if on_disk else {}
    first = build(plan(nlm, 30, **place))
    publish(nlm, 5, made(200, 20))
    nlm.asked.clear()
    for path in (nlm.root.parent / "work/downloads").glob("pubmed*"):
        path.unlink()
    assert plan(nlm, 30, **place).fingerprint == first.fingerprint
    assert not nlm.asked
    assert "up to pubmed26n0004.xml.gz; --refresh" in capsys.readouterr().err
    later = plan(nlm, 30, refresh=True, **place)
    assert (labels(later), fetched(nlm)) == (["0004", "0005"], [] if on_disk else ["0005"])
    assert plan(nlm, 30, **place).fingerprint == later.fingerprint


def test_a_refresh_does_not_download_ahead_what_was_read_and_deleted(nlm):
    plan(nlm, 200_000)
    for path in (nlm.root.parent / "work/downloads").glob("pubmed*"):
        path.unlink()
    publish(nlm, 5, made(200, 20))
    nlm.asked.clear()
    assert len(plan(nlm, 200_000, refresh=True).readers) == 5
    assert fetched(nlm) == ["0005"]


def test_a_failed_run_resumes_with_the_same_files(nlm):
    nlm.faults["/updatefiles/pubmed26n0003.xml.gz"] = ["busy"] * 4
    with pytest.raises(DownloadError, match=r"pubmed26n0003.*same command"):
        plan(nlm, 50)
    publish(nlm, 5, made(200, 20))
    nlm.asked.clear()
    stage = plan(nlm, 50)
    assert fetched(nlm) == ["0003", "0002"]
    assert [one.label for one in lineage(stage) if not one.complete()] == ["vocabulary", "corpus"]


def test_a_worker_that_joins_a_pool_looks_for_nothing(nlm):
    with sharing(pool := {}):
        first = plan(nlm, 30, refresh=True)
    publish(nlm, 5, made(200, 20))
    nlm.asked.clear()
    with sharing(pool):
        assert plan(nlm, 30, refresh=True).fingerprint == first.fingerprint
    assert not nlm.asked


def test_only_a_server_without_concepts_lets_a_run_go_on_without_them(nlm):
    nlm.faults["/supp2026.gz"] = ["busy"] * 5
    with pytest.raises(DownloadError, match=r"supp2026.*corpus\.concepts"):
        concepts_from(nlm)
    assert concepts_from(nlm) is None
    published = invented.write_concepts_tsv(nlm.root / "supp2026.gz")
    nlm.asked.clear()
    assert (concepts_from(nlm), nlm.asked) == (None, [])
    assert concepts_from(nlm, relist_after_hours=0).path.read_bytes() == published.read_bytes()


def publish_descriptors(nlm, qualifier, name):
    records = "".join(
        f"<DescriptorRecord><DescriptorUI>{one.ui}</DescriptorUI><DescriptorName><String>{one.name}"
        "</String></DescriptorName><AllowableQualifiersList><AllowableQualifier>"
        f"<QualifierReferredTo><QualifierUI>{qualifier}</QualifierUI><QualifierName><String>{name}"
        "</String></QualifierName></QualifierReferredTo></AllowableQualifier>"
        "</AllowableQualifiersList></DescriptorRecord>"
        for one in invented.DESCRIPTORS
    )
    text = f"<DescriptorRecordSet>{records}</DescriptorRecordSet>"
    (nlm.root / "desc2026.gz").write_bytes(gzip.compress(text.encode()))


def test_the_profile_runs_whole_with_that_years_qualifiers_and_then_offline(nlm, tmp_path):
    publish(nlm, 5, made(100, 300))
    publish_descriptors(nlm, "Q000001", "newly added")
    invented.write_concepts_tsv(nlm.root / "supp2026.gz")
    config, work = tmp_path / "run.toml", tmp_path / "work"
    config.write_text(
        f'extends = "current"\nlinear.shards = 1\nreranker.trees = 10\n'
        f'[corpus.nlm]\nurl = "{nlm.url}"\n'
        f'mesh_url = "{nlm.url}/desc{{year}}.gz"\nrecent_citations = 310\n'
    )
    command = [sys.executable, "-m", "luigi", "--module", "pipeline", "FullRun", "--refresh"]
    subprocess.run([*command, "--config", config, "--workdir", work, "--workers", "1"], check=True)
    metrics = read_json(work / "latest/metrics.json")
    assert "concepts" in metrics["systems"]
    assert [metrics["splits"][split] for split in ("train", "test")] == [248, 31]
    report = " ".join((work / "latest/report.html").read_text().split())
    assert "work folder work," in report
    assert "run.toml, which extends current" in report
    assert "pubmed26n0004.xml.gz and pubmed26n0005.xml.gz, with MeSH 2026" in report
    (suggestion,) = Indexer.load(work / "latest").suggest(made(399, 1))
    assert "newly added" in [one.name for h in suggestion.headings for one in h.subheadings]
    publish(nlm, 6, made(1, 19, year=2026))
    nlm.asked.clear()
    assert FullRun(config=config, workdir=work).complete()
    assert not nlm.asked
    assert not FullRun(config=config, workdir=work, refresh=True).complete()
