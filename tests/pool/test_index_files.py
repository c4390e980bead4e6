import pyarrow.parquet as pq
import pytest

from pipeline import Indexer, index_files
from tasks.model.choice import Cutoff
from tests import invented
from tests.stages import build

NEW = invented.citations(90, seed=5, first_id=7000)
DELETION = "<PubmedArticleSet><DeleteCitation><PMID>1</PMID></DeleteCitation></PubmedArticleSet>"


@pytest.fixture
def dumps(lab):
    (lab.folder / "dumps").mkdir()
    return lab.folder / "dumps"


def headings_in(folder):
    rows = pq.read_table(folder / "headings").to_pylist()
    return [(row["id"], [heading["ui"] for heading in row["headings"]]) for row in rows]


def expected(model, **options):
    found = Indexer.load(model).suggest(NEW, **options)
    assert any(one.headings for one in found)
    return [(one.id, [heading.ui for heading in one.headings]) for one in found]


def test_a_rerun_on_the_pool_indexes_only_the_new_files(lab, dumps, undisturbed):
    goal = ("IndexFiles", "--model", undisturbed.workdir, "--corpus", dumps)
    invented.write_jsonl(dumps / "1.jsonl", NEW[:60])
    assert lab.luigi(*goal).succeeds().out == "Indexed 60 citations. Files read: 1.\n"

    with invented.write_jsonl(dumps / "2.jsonl", NEW[60:]).open("a") as file:
        file.write('{"id": "cut\n')
    worker = lab.luigi(*goal, "--scheduler-url", lab.scheduler().url).succeeds()
    assert "2.jsonl, line 31" in worker.out
    assert lab.built()[3:] == ["read-2", "index-2", "indexed"]
    assert headings_in(lab.workdir / "indexed") == expected(undisturbed.workdir)


def test_a_large_file_is_indexed_in_shards_and_in_order(lab, dumps, undisturbed, monkeypatch):
    size = invented.write_jsonl(dumps / "big.jsonl", NEW).stat().st_size
    (dumps / "deletions.xml").write_text(DELETION)
    monkeypatch.setattr(index_files, "_SHARD_BYTES", size // 3)
    monkeypatch.setattr("tasks.corpus.parsed.ROW_GROUP", 16)
    cutoff = Cutoff(limit=2, threshold=0.0)
    goal = index_files.plan_indexing(undisturbed.workdir, str(dumps), "terms", cutoff, lab.workdir)
    assert len(build(goal).shards) >= 4
    options = {"system": "terms", "limit": 2, "threshold": 0.0}
    assert headings_in(goal.folder) == expected(undisturbed.workdir, **options)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "name the files with --corpus"),
        (("--corpus", "dumps", "--limit", "ten"), "--limit is 'ten'"),
        (("--corpus", "dumps", "--model", "dumps"), "dumps holds no model"),
    ],
)
def test_a_wrong_option_is_explained_in_one_line(lab, dumps, arguments, cause):
    assert cause in lab.luigi("IndexFiles", *arguments).fails(35)
