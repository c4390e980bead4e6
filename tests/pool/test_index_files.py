import gzip
import random

import duckdb
import pyarrow.parquet as pq
import pytest

from pipeline import Indexer, index_files
from tasks.base.citation import RECORD_PARTS
from tasks.io.files import file_digest
from tasks.model.choice import Cutoff
from tasks.model.folder import MANIFEST
from tasks.model.model import Model
from tests import invented
from tests.output.records import WHOLE
from tests.stages import build

NEW = invented.citations(90, seed=5, first_id=7000)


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
    counts, which = lab.luigi(*goal).succeeds().out.splitlines()
    assert counts == "Indexed 60 citations. Files read: 1."
    assert which.startswith("Used the model in") and which.endswith("latest/model.")

    with invented.write_jsonl(dumps / "2.jsonl", NEW[60:]).open("a") as file:
        file.write('{"id": "cut\n')
    worker = lab.luigi(*goal, "--scheduler-url", lab.scheduler().url).succeeds()
    assert "2.jsonl, line 31" in worker.out
    assert lab.built()[3:] == ["read-2", "index-2", "indexed"]
    assert headings_in(lab.workdir / "indexed") == expected(undisturbed.workdir)


def test_a_large_file_is_indexed_in_shards_and_in_order(lab, dumps, undisturbed, monkeypatch):
    size = invented.write_jsonl(dumps / "big.jsonl", NEW).stat().st_size
    (dumps / "deletions.xml").write_text(dump(deletion(1)))
    monkeypatch.setattr(index_files, "_SHARD_BYTES", size // 3)
    monkeypatch.setattr("tasks.corpus.parsed.ROW_GROUP", 16)
    cutoff = Cutoff(limit=2, threshold=0.0)
    goal = index_files.plan_indexing(undisturbed.workdir, str(dumps), "terms", cutoff, lab.workdir)
    assert len(build(goal).shards) >= 4
    options = {"system": "terms", "limit": 2, "threshold": 0.0}
    assert headings_in(goal.folder) == expected(undisturbed.workdir, **options)


def test_rows_have_the_whole_record_in_the_columns_of_an_empty_file():
    request = index_files.Request("digest", 2024, "terms", None, None, RECORD_PARTS)
    table = request.table([WHOLE])
    assert table.select(list(WHOLE.to_dict())).to_pylist() == [WHOLE.to_dict()]
    assert table.schema == request.table([]).schema


def article(pmid, title, version=1):
    return (
        f'<PubmedArticle><MedlineCitation><PMID Version="{version}">{pmid}</PMID><Article>'
        f"<ArticleTitle>{title}</ArticleTitle></Article></MedlineCitation><PubmedData>"
        f'<ArticleIdList><ArticleId IdType="doi">10.1000/{pmid}</ArticleId></ArticleIdList>'
        "</PubmedData></PubmedArticle>"
    )


def deletion(pmid):
    return f"<DeleteCitation><PMID>{pmid}</PMID></DeleteCitation>"


def dump(*entries):
    return f"<PubmedArticleSet>{''.join(entries)}</PubmedArticleSet>"


@pytest.fixture
def index(lab, dumps, undisturbed):
    """Indexes the dumps in this process. Gives the folder of the result."""

    def run(model=undisturbed.workdir):
        stage = index_files.plan_indexing(model, str(dumps), None, Cutoff(), lab.workdir)
        return build(stage).folder

    return run


def select(columns, folder):
    return duckdb.sql(f"SELECT {columns} FROM '{folder}/headings/*.parquet'").fetchall()


def test_duckdb_reads_the_current_state_with_its_model(dumps, index, undisturbed):
    titles = [f"{one.title} {one.abstract}" for one in NEW]
    (dumps / "9.xml").write_text(dump(*(article(n, titles[n]) for n in (1, 2, 3))))
    (dumps / "10.xml").write_text(dump(article(2, titles[4]), deletion(3), deletion(77)))
    folder, indexer = index(), Indexer.load(undisturbed.workdir)
    wanted = [[one.ui for one in indexer.suggest(titles[n])[0].headings] for n in (1, 4, 2)]
    assert wanted[1] != wanted[2]
    assert sorted(select("pmid, doi, title, [h.ui FOR h IN headings]", folder)) == [
        ("1", "10.1000/1", titles[1], wanted[0]),
        ("2", "10.1000/2", titles[4], wanted[1]),
    ]
    model = indexer.model
    assert select("DISTINCT model, system, mesh_year", folder) == [
        (file_digest(model.folder / MANIFEST), model.default, model.mesh_year)
    ]
    assert "2 citations" in (summary := (folder / "summary.txt").read_text())
    assert "left out: 2." in summary


def test_the_mesh_year_is_the_models(dumps, index, monkeypatch):
    monkeypatch.setattr(Model, "mesh_year", property(lambda _: 2031, lambda *_: None), False)
    (dumps / "1.xml").write_text(dump(article(1, NEW[0].title)))
    assert select("mesh_year", index()) == [(2031,)]


def test_after_each_update_the_table_is_what_replaying_the_entries_gives(dumps, index, monkeypatch):
    monkeypatch.setattr(index_files, "_SHARD_BYTES", 2000)
    monkeypatch.setattr(index_files, "_ROW_GROUP", 3)
    draw, state, built = random.Random(0), {}, {}
    for day in range(6):
        entries = []
        for number in range(15):
            pmid, title, version = (
                str(draw.randint(1, 25)),
                f"{day} {number}",
                draw.choice([1, 1, 2]),
            )
            if draw.random() < 0.25:
                entries.append(deletion(pmid))
                state.pop(pmid, None)
            else:
                entries.append(article(pmid, title, version))
                if version >= state.get(pmid, (0,))[0]:
                    state[pmid] = version, title
        (dumps / f"{day}.xml").write_text(dump(*entries))
        folder = index()
        assert sorted(select("id, title", folder)) == sorted((k, v[1]) for k, v in state.items())
        dates = {path: path.stat().st_mtime_ns for path in folder.parent.glob("index-*/*")}
        assert built.items() < dates.items()
        built = dates


@pytest.mark.parametrize("column", ["id", "ID", "#"])
def test_row_numbers_are_not_pmids(dumps, index, column):
    for name in "ab":
        (dumps / f"{name}.csv").write_text(f"{column},title\n1,{name} one\n2,{name} two\n")
    (dumps / "c.xml").write_text(dump(article(2, "c two"), deletion(1)))
    assert sorted(select("title, pmid", index())) == [
        *((f"{name} {row}", None) for name in "ab" for row in ("one", "two")),
        ("c two", "2"),
    ]


def test_a_table_of_pmids_revises_a_dump(dumps, index):
    (dumps / "1.xml").write_text(dump(article(1, "old"), article(2, "kept")))
    (dumps / "2.csv").write_text("PMID,title\n1,new\n")
    assert sorted(select("pmid, title", index())) == [("1", "new"), ("2", "kept")]


@pytest.mark.parametrize(
    "content",
    [
        dump().encode(),
        b'<?xml version="1.0"?>\n<PubmedArticleSet/>\n',
        gzip.compress(dump(deletion(5)).encode(), mtime=0),
        gzip.compress(b"", mtime=0),
        b"pmid,title,abstract\n",
        b"[]",
        b"\n",
        b"",
    ],
)
def test_an_update_with_no_citations_is_not_a_failure(dumps, index, content):
    (dumps / "2").write_bytes(content)
    assert select("id, model", index()) == []
    (dumps / "1.xml").write_text(dump(article(1, "kept")))
    assert select("id", folder := index()) == [("1",)]
    assert "Indexed 1 citation. Files read: 2." in (folder / "summary.txt").read_text()


def test_current_citations_that_the_model_cannot_read_are_marked_and_counted(dumps, index):
    nonsense, text = "asdf qwer zxcv uiop hjkl vbnm", NEW[0].abstract
    (dumps / "1.xml").write_text(dump(article(1, nonsense), article(2, nonsense)))
    (dumps / "2.xml").write_text(dump(article(2, text)))
    rows = select("id, unreadable, len(headings) > 0", folder := index())
    assert sorted(rows) == [("1", True, False), ("2", False, True)]
    assert "given no headings: 1." in (folder / "summary.txt").read_text()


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
