import json
import random
import shutil
from dataclasses import replace

import pyarrow.parquet as pq
import pytest
from pydantic import ValidationError

from tasks.base.citation import CITATION_SCHEMA, OPTIONAL_LISTS, Citation
from tasks.base.errors import InputError
from tasks.base.task import lineage
from tasks.corpus import gather, parsed, sample, task
from tasks.corpus.listing import input_files
from tasks.corpus.settings import CorpusSettings
from tasks.corpus.task import concept_source, plan_corpus, plan_refit, plan_resplit
from tasks.mesh.vocabulary import Vocabulary
from tests import invented
from tests.corpus import writers
from tests.stages import build

SPLITS = ("train", "validation", "test", "unlabelled")


class Corpus:
    def __init__(self, root):
        self.root, self.folder = root, root / "in"
        self.folder.mkdir()
        self.vocabulary = invented.write_vocabulary_tsv(root / "mesh.tsv")

    def add(self, name, text):
        (self.folder / name).write_text(text)

    def plan(self, **settings):
        return plan_corpus(str(self.folder), self.vocabulary, CorpusSettings(**settings), self.root)

    def ids(self, **settings):
        return ids_in(build(self.plan(**settings)))


@pytest.fixture
def corpus(tmp_path):
    return Corpus(tmp_path)


@pytest.fixture
def made(corpus):
    """Ids 1000 to 1099, five a year from 2000."""
    citations = invented.citations(100)
    corpus.add("1.jsonl", writers.json_lines(citations))
    return citations


def rows_in(stage, split):
    table = pq.ParquetFile(stage.folder / f"{split}.parquet").read()
    assert table.schema.equals(CITATION_SCHEMA)
    return table.to_pylist()


def ids_in(stage):
    return {split: [row["id"] for row in rows_in(stage, split)] for split in SPLITS}


def summary_of(stage):
    summary = json.loads((stage.folder / "summary.json").read_bytes())
    used = sum(summary["splits"][split]["citations"] for split in SPLITS[:3])
    assert summary["records"] == used + sum(summary["dropped"].values())
    return summary


def span(start, stop):
    return [str(number) for number in range(start, stop)]


def unfinished(stage):
    return [one.label for one in lineage(stage) if not one.complete()]


def test_splits_are_in_time_order_however_the_files_are(corpus, monkeypatch):
    monkeypatch.setattr(gather, "_BUCKET_ROWS", 7)
    monkeypatch.setattr(parsed, "ROW_GROUP", 11)
    made = invented.citations(100, first_id=950)
    made[3].year, made[99].year = 2030, None
    shuffled = random.Random(0).sample(made, 100)
    corpus.add("a.xml", writers.xml(shuffled[:40]))
    corpus.add("b.csv", writers.table(shuffled[40:]))
    stage = build(corpus.plan())
    made.sort(key=lambda one: (one.year or 0, int(one.id)))
    for one in shuffled[:40]:
        one.keywords = one.major = one.substances = []
        one.subheadings = [f"{ui}/Q000001" for ui in one.mesh]
    wanted = writers.plain(made, CITATION_SCHEMA.names)
    assert [rows_in(stage, split) for split in SPLITS] == [
        wanted[:80],
        wanted[80:90],
        wanted[90:],
        [],
    ]


def test_each_rule_is_counted(corpus, made):
    extra = invented.citations(4, seed=1, first_id=1)
    update = [
        replace(made[0], title="Revised"),
        replace(made[2], id="5000", title=made[2].title.upper() + " !"),
        replace(made[3], id="10", mesh=[]),
        replace(extra[0], abstract=""),
        replace(extra[1], mesh=[]),
        replace(extra[2], mesh=[], year=2019, id="9000"),
        replace(extra[3], mesh=[], year=None),
    ]
    parts = [*map(writers.article, update), "<PubmedArticle/>", writers.deletion(1001)]
    corpus.add("2.xml", writers.article_set(*parts))
    stage = build(corpus.plan(max_train=79))
    summary = summary_of(stage)
    assert {rule: count for rule, count in summary["dropped"].items() if count} == {
        **{"deleted": 1, "superseded": 1, "repeated_text": 2},
        **{"no_headings": 3, "no_abstract": 1, "training_cap": 2},
    }
    assert summary["unreadable"]["examples"] == [
        "2.xml, record 8: <PubmedArticle> holds no citation"
    ]
    assert ids_in(stage)["train"] == span(1003, 1082)
    assert ids_in(stage)["unlabelled"] == ["1", "1000", "1002", "2"]
    assert rows_in(stage, "unlabelled")[1]["title"] == "Revised"
    assert corpus.ids(max_train=79, max_unlabelled=1)["unlabelled"] == ["2"]
    assert corpus.ids(require_abstract=False)["train"][0] == "1"


def test_sizes_years_and_lists(corpus, made):
    ids = corpus.ids(test_size=5, max_validation=3)
    assert (ids["validation"], ids["test"]) == (span(1092, 1095), span(1095, 1100))
    ids = corpus.ids(validation_years=(2010, 2011), test_years=(2014, 2015))
    assert list(ids.values()) == [
        span(1000, 1050),
        span(1050, 1060),
        span(1070, 1080),
        span(1060, 1070),
    ]
    lists = {}
    for split, text in {
        "train": "1050 1099",
        "validation": "1001\n1002",
        "test": "PMID\n1003",
    }.items():
        lists[f"{split}_ids"] = corpus.root / split
        lists[f"{split}_ids"].write_text(text)
    ids = corpus.ids(**lists)
    assert list(ids.values())[:3] == [["1050", "1099"], ["1001", "1002"], ["1003"]]
    assert "1003" not in ids["unlabelled"]
    lists["test_ids"].write_text("1004")
    assert corpus.ids(**lists)["test"] == ["1004"]
    with pytest.raises(ValidationError, match="test_size and test_years"):
        CorpusSettings(test_size=5, test_years=(2000, 2001))


def test_journal_and_indexing_filters(corpus):
    made = invented.citations(100)
    for row, one in enumerate(made):
        one.journal = "Old Journal" if row < 10 else ("Even", "Odd")[row % 2]
        one.indexing = "automated" if row % 5 == 0 else "manual"
    corpus.add("1.xml", writers.xml(made))
    assert corpus.ids(journals=["ODD"])["test"] == ["1093", "1095", "1097", "1099"]
    assert corpus.ids(test_journals_only=True)["train"] == span(1010, 1080)
    splits = summary_of(build(corpus.plan(test_indexing=["manual"])))["splits"]
    assert splits["test"]["indexing"]["manual"] == 1
    assert splits["train"]["indexing"]["automated"] == pytest.approx(0.2, abs=0.01)
    splits = summary_of(build(corpus.plan(train_indexing=["automated"])))["splits"]
    assert (splits["train"]["citations"], splits["test"]["citations"]) == (16, 10)


def test_the_sample_has_a_fixed_split_and_planning_fetches_nothing(corpus, made, monkeypatch):
    monkeypatch.setenv("MESHLINE_CACHE", str(corpus.root / "cache"))
    plan_corpus(None, None, CorpusSettings(), corpus.root)
    assert not (corpus.root / "cache").exists()
    made[10].mesh = made[11].mesh = []
    corpus.add("1.jsonl", writers.json_lines(made))
    monkeypatch.setattr(sample, "BASELINE", input_files(str(corpus.folder), corpus.root)[0])
    ids = ids_in(build(plan_corpus(None, corpus.vocabulary, CorpusSettings(), corpus.root)))
    assert [{pmid[-1] for pmid in ids[split]} for split in SPLITS[:3]] == [
        set("23456789"),
        {"1"},
        {"0"},
    ]
    assert ids["unlabelled"] == ["1011"]


@pytest.fixture
def with_other_headings(corpus):
    made = invented.citations(50)
    for row, ui in {0: "D000001", 42: "D000002", 49: "D000003"}.items():
        made[row].mesh = [*made[row].mesh, ui]
    names = {"D000001": "Trained", "D000002": "Validated", "D000003": "Tested"}
    corpus.add("1.xml", writers.article_set(*(writers.article(one, 1, names) for one in made)))
    return made


@pytest.mark.usefixtures("with_other_headings")
def test_only_training_and_validation_extend_the_default_vocabulary(corpus, monkeypatch):
    monkeypatch.setattr(sample, "MESH", input_files(str(corpus.vocabulary), corpus.root)[0])
    stage = build(plan_corpus(str(corpus.folder), None, CorpusSettings(), corpus.root))
    vocabulary = Vocabulary.load(stage.folder / "vocabulary.parquet")
    assert vocabulary.names == ["Trained", "Validated", *invented.vocabulary().names]
    assert "D000003" in rows_in(stage, "test")[-1]["mesh"]


def test_headings_that_a_given_vocabulary_lacks_are_not_learned(corpus, with_other_headings, capfd):
    only_withdrawn = replace(invented.citations(1, seed=1, first_id=1)[0], mesh=["MESH:D000001"])
    corpus.add("2.jsonl", writers.json_lines([only_withdrawn]))
    stage = build(corpus.plan())
    assert Vocabulary.load(stage.folder / "vocabulary.parquet").table == invented.vocabulary().table
    wanted = [one.mesh for one in with_other_headings]
    wanted[0], wanted[42] = wanted[0][:-1], wanted[42][:-1]
    assert [row["mesh"] for split in SPLITS[:3] for row in rows_in(stage, split)] == wanted
    assert summary_of(stage)["dropped"]["no_headings"] == 1
    assert summary_of(stage)["withdrawn_headings"]["examples"] == {"D000001": 1, "D000002": 1}
    assert "left out 2 headings that the vocabulary lacks" in capfd.readouterr().err


def test_of_near_copies_the_one_with_headings_a_year_and_a_pmid_stays(corpus, made):
    def copy(row, **changes):
        return replace(made[row], abstract=f"{made[row].abstract} Extra.", **changes)

    undated = [copy(row, id=str(row), year=None) for row in range(90, 100)]
    others = [copy(1, id="own-1"), copy(2, id=None), copy(3, id="3", mesh=[]), copy(4, id="5000")]
    corpus.add("0.jsonl", writers.json_lines([*undated, *others, copy(5, id="5")]))
    stage = build(corpus.plan())
    assert summary_of(stage)["dropped"]["near_copy"] == 15
    kept = {id for ids in ids_in(stage).values() for id in ids}
    assert kept == {"5", *span(1000, 1100)} - {"1005"}


def test_tables_that_each_number_their_rows_lose_none(corpus):
    for seed in (0, 1):
        rows = enumerate(invented.citations(20, seed), 1)
        lines = [f"{n},{one.title},{one.abstract},{';'.join(one.mesh)}\n" for n, one in rows]
        corpus.add(f"{seed}.csv", "".join(["record id,title,abstract,mesh\n", *lines]))
    assert sum(map(len, corpus.ids().values())) == 40


@pytest.mark.parametrize("form", ["http://example.org/c/{}", "{}", "QL.{}"])
def test_a_vocabulary_with_ids_of_its_own(corpus, form):
    ids = {one.ui: form.format(number) for number, one in enumerate(invented.DESCRIPTORS)}
    corpus.vocabulary.write_text("".join(f"{ids[d.ui]}\t{d.name}\n" for d in invented.DESCRIPTORS))
    made = [replace(one, mesh=[*map(ids.get, one.mesh)]) for one in invented.citations(30)]
    withdrawn = [replace(one, mesh=[*one.mesh, form.format(99)]) for one in made]
    corpus.add("1.jsonl", writers.json_lines(withdrawn))
    stage = build(corpus.plan())
    assert [row["mesh"] for row in rows_in(stage, "train")] == [one.mesh for one in made[:24]]
    assert summary_of(stage)["unknown_headings"]["examples"] == {form.format(99): 30}


def test_headings_by_name_and_citations_without_ids(corpus):
    made = invented.citations(30)
    names = {one.ui: one.name.upper() for one in invented.DESCRIPTORS}
    named = [replace(one, id=None, mesh=[*map(names.get, one.mesh), "Odd"]) for one in made]
    corpus.add("1.json", writers.bioasq([*named, Citation("T", "A", mesh=["Odd"])]))
    stage = build(corpus.plan())
    assert [row["mesh"] for row in rows_in(stage, "train")] == [one.mesh for one in made[:24]]
    assert ids_in(stage)["test"] == ["record-28", "record-29", "record-30"]
    assert summary_of(stage)["unknown_headings"] == {"count": 31, "examples": {"Odd": 31}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (writers.json_lines(invented.citations(9)), "Too few citations"),
        (writers.ris(invented.citations(20)), "None of the 20 citations.*headings"),
        ('{"title": "T", "abstract": "A", "mesh": ["Odd"]}', "No heading.*'Odd'"),
        ('{"title": "T", "abstract": "A", "mesh": ["D000001"]}', "No heading.*like D900000"),
        ('{"x": 1}', "given, line 1"),
        ("", "given is empty"),
    ],
    ids=range(6),
)
def test_an_unusable_corpus_says_why(corpus, text, cause):
    corpus.add("given", text)
    with pytest.raises(InputError, match=cause):
        build(corpus.plan())


def test_only_what_depends_on_a_change_reruns(corpus, made):
    stage = build(corpus.plan())
    corpus.add("1.jsonl", writers.json_lines(made))
    assert corpus.plan().fingerprint == stage.fingerprint
    assert unfinished(corpus.plan(max_train=5)) == ["corpus"]
    corpus.vocabulary.write_text(corpus.vocabulary.read_text() + "D000001\tNew\n")
    assert unfinished(corpus.plan()) == ["vocabulary", "corpus"]
    corpus.add("1.jsonl", writers.json_lines(made[1:]))
    assert "read-1" in unfinished(corpus.plan())


def test_many_files_share_tasks_and_an_update_parses_only_itself(corpus, monkeypatch):
    monkeypatch.setattr(task, "_MOST_SINGLE_FILES", 4)
    monkeypatch.setattr(task, "_GROUP_SIZE", 4)
    read = []
    monkeypatch.setattr(
        task,
        "write_parsed",
        lambda path, to: (read.append(path.name), parsed.write_parsed(path, to)),
    )
    made = invented.citations(90)
    for count in (7, 8, 9):
        for number in range(count):
            corpus.add(f"{number}.xml", writers.xml(made[10 * number : 10 * number + 10]))
        stage = build(corpus.plan())
        kept = {one.folder for one in lineage(stage)}
        for unused in set(stage.folder.parent.iterdir()) - kept:
            shutil.rmtree(unused)
    assert read == [f"{number}.xml" for number in range(9)]
    assert len(stage.readers) == 3
    assert ids_in(stage)["train"] == span(1000, 1072)


def test_a_file_that_changes_or_fails_its_md5_is_refused(corpus, made, monkeypatch):
    def write_while_reading(path, folder):
        parsed.write_parsed(path, folder)
        path.write_text(writers.json_lines(made[1:]))

    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"1\.jsonl changed"):
        patch.setattr(task, "write_parsed", write_while_reading)
        build(corpus.plan())
    corpus.add("1.jsonl.md5", f"MD5(1.jsonl)= {'0' * 32}\n")
    with pytest.raises(InputError, match=r"does not match 1\.jsonl\.md5"):
        build(corpus.plan())


def test_recut_training_splits(corpus, made):
    whole = build(corpus.plan())
    assert ids_in(build(plan_resplit(whole, newest=7))) == ids_in(whole) | {
        "train": span(1073, 1080)
    }
    half = build(plan_resplit(whole, share=0.5))
    assert summary_of(half)["splits"]["train"]["first_year"] == 2008
    refit = build(plan_refit(whole, 25))
    assert ids_in(refit) == ids_in(whole) | {"train": span(1075, 1100)}
    assert (refit.folder / "vocabulary.parquet").samefile(whole.folder / "vocabulary.parquet")


def test_parts_reach_every_split_less_those_of_withdrawn_headings(corpus):
    made, gone = invented.citations(100, whole=True), invented.DESCRIPTORS[2].ui
    for one in made[::3]:
        one.subheadings = one.major = one.substances = None
    invented.write_jsonl(corpus.folder / "in.jsonl", made)
    rows = invented.write_vocabulary_tsv(corpus.vocabulary, whole=True).read_text().splitlines()
    corpus.vocabulary.write_text("\n".join(row for row in rows if gone not in row))
    stage, keys = build(corpus.plan()), ("id", "mesh", *OPTIONAL_LISTS)
    wanted = {row["id"]: row for row in writers.plain(made, keys)}
    assert all(any(gone in str(row[key]) for row in wanted.values()) for key in keys[3:5])
    for split in SPLITS[:3]:
        for row in rows_in(stage, split):
            assert {key: row[key] for key in keys} == {
                key: [one for one in value if gone not in one or split == "test"]
                if isinstance(value, list)
                else value
                for key, value in wanted[row["id"]].items()
            }
    refit = rows_in(build(plan_refit(stage)), "train")
    assert refit == [row for split in SPLITS[:3] for row in rows_in(stage, split)]


def test_concepts_matter_to_the_corpus_only_where_it_names_them(corpus, made):
    path, concept = invented.write_concepts_tsv(corpus.root / "supp.tsv"), invented.CONCEPTS[0]
    assert corpus.plan(concepts=path).fingerprint == corpus.plan().fingerprint
    topic = invented.DESCRIPTORS[0]
    text = f"PMID- 5\nDP  - 1990\nTI  - T\nAB  - A b.\nMH  - {topic.name}/*blood\n"
    corpus.add("2.nbib", f"{text}RN  - 0 ({concept.synonym})\n")
    without, given = build(corpus.plan()), build(corpus.plan(concepts=path))
    found = [rows_in(stage, "train")[0] for stage in (without, given)]
    assert [row["substances"] for row in found] == [None, [concept.ui]]
    assert found[0]["major"] == [f"{topic.ui}/Q000097"]
    assert summary_of(without)["unknown_in_parts"]["examples"] == {f"0 ({concept.synonym})": 1}


def test_concepts_come_from_where_the_vocabulary_does(corpus):
    def source(vocabulary, **settings):
        return concept_source("in", vocabulary, CorpusSettings(**settings), corpus.root)

    path = invented.write_concepts_tsv(corpus.root / "supp.tsv")
    assert source(None) is source(None, nlm={"enabled": True}) is sample.CONCEPTS
    assert source(corpus.vocabulary) is None
    assert source(corpus.vocabulary, concepts=path).path == path


def test_titles_alone_join_only_the_training_split(corpus, made):
    alone = [replace(one, abstract="") for one in invented.citations(7, seed=5, first_id=1)]
    years = [1990, 2001, 2002, 2003, 2017, 2019, 2004]
    alone = [replace(one, year=year) for one, year in zip(alone, years, strict=True)]
    alone[3].mesh, alone[6].title = [], made[-1].title.upper()
    corpus.add("2.jsonl", writers.json_lines(alone))
    plain, stage = corpus.ids(), build(corpus.plan(max_titles=10))
    added = ids_in(stage)
    assert {*added["train"]} - {*plain["train"]} == {"2", "3"}
    assert (added["validation"], added["test"]) == (plain["validation"], plain["test"])
    dropped = summary_of(stage)["dropped"]
    assert (dropped["no_abstract"], dropped["repeated_text"]) == (3, 1)
    assert corpus.ids(max_titles=10, max_train=80)["train"] == plain["train"]
    held = ids_in(build(task.HoldOut(corpus=stage, share=0.5, most=100)))
    assert len(held["validation"]) == 40 and {"2", "3"} <= {*held["train"]}
