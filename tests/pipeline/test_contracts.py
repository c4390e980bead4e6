"""What holds for every member and for every task, checked on one run of the whole graph."""

import json
import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

from pipeline import Indexer
from tasks.base.citation import Citation, citation_table
from tasks.base.counts import Counts
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.base.task import lineage
from tasks.io.files import file_digest, files_under, read_json
from tasks.members.loading import load_member
from tasks.members.registry import declarations
from tasks.model.choice import Cutoff
from tasks.model.folder import SCORES
from tasks.model.model import Model
from tests import invented
from tests.pipeline.every_system import SETTINGS, plan
from tests.stages import build

every_system = pytest.mark.parametrize("system", list(declarations()))
TESTED = invented.citations(600, whole=True)[-60:]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return build(plan(tmp_path_factory.mktemp("every")))


@pytest.fixture(scope="module")
def model(run):
    return Model.open(run.folder)


def predicted(model, system, citations):
    return model.predict(model.batch(citation_table(citations)), system)[system]


def digests(folder):
    return {name: file_digest(path) for name, path in files_under(folder).items() if name != SCORES}


def test_the_run_has_every_kind_of_member(model):
    assert set(model.systems) == set(declarations())


@every_system
def test_the_saved_member_gives_the_scored_predictions(run, model, system):
    scored = pq.read_table(run.folder / "predictions.parquet", filters=[("system", "=", system)])
    made = predicted(model, system, TESTED).decisions
    ids = [TESTED[row].id for row in made.entry_rows]
    assert set(zip(ids, model.headings.take(made.columns), made.values.tolist(), strict=True)) == {
        (row["id"], row["ui"], row["score"]) for row in scored.to_pylist()
    }


@every_system
def test_a_citations_result_does_not_depend_on_its_batch(model, system):
    odd = [Citation(), Citation(title="Qqq"), Citation(abstract="the of " * 3000), TESTED[0]]
    citations = odd + TESTED[:8]
    alone = Predictions.stack([predicted(model, system, [citation]) for citation in citations])
    assert predicted(model, system, citations).to_table().equals(alone.to_table())


@every_system
def test_predictions_are_ordered_finite_and_covered(model, system):
    member, made = model.member(system), predicted(model, system, TESTED)
    assert (np.diff(made.scores.entry_keys) > 0).all()
    assert np.isfinite(made.scores.values).all()
    assert np.isin(made.decisions.columns, member.covered).all()
    assert not member.calibrated or 0 <= made.scores.values.min() <= made.scores.values.max() <= 1


@every_system
def test_a_loaded_member_saves_the_same_bytes(run, model, system, tmp_path):
    stored = run.models[0].members.folders[system]
    load_member(stored, model.headings).save(tmp_path)
    assert digests(tmp_path) == digests(stored)


@every_system
def test_a_stored_member_keeps_its_ids_in_another_years_vocabulary(run, model, system):
    withdrawn, old = invented.DESCRIPTORS[3].ui, model.headings
    headings = Headings({"D000001", "D9000105", *old.entries} - {withdrawn})
    member = load_member(run.models[0].members.folders[system], headings)
    batch = model.batch(citation_table(TESTED))
    before = model.predict(batch, system)
    wider = headings.union(old.entries)
    moved = load_member(run.models[0].members.folders[system], wider)
    made = moved.predict(batch, {name: before[name].reindex(wider) for name in moved.needs})
    assert made.to_table() == before[system].to_table()
    made = member.predict(batch, {name: before[name].reindex(headings) for name in member.needs})
    assert made.headings is headings and len(made.assigned)
    assert headings.take(member.covered) == [
        ui for ui in old.take(model.member(system).covered) if ui != withdrawn
    ]


def test_the_model_never_sees_the_test_split(run, tmp_path):
    """It is also built elsewhere and in other shards, so this shows every task repeatable."""
    citations = invented.citations(600, whole=True)
    for citation, other in zip(
        citations[-60:], invented.citations(60, seed=9, whole=True), strict=True
    ):
        citation.title, citation.abstract = other.title, f"{other.abstract} Unheard of before."
        citation.mesh, citation.journal = [*other.mesh, "D123456"], "Elsewhere"
    linear = SETTINGS.linear.model_copy(update={"shards": 3, "predict_shards": 2})
    sharded = SETTINGS.model_copy(update={"shards": 2, "linear": linear})
    other = build(plan(tmp_path, citations, sharded))
    assert digests(other.folder / "model") == digests(run.folder / "model")
    assert read_json(other.folder / "model" / SCORES) != read_json(run.folder / "model" / SCORES)


def test_the_refitted_model_keeps_the_selection_and_learns_the_newest_citations(run, model):
    refitted = Model.open(run.folder / "model-refitted")
    assert (refitted.refitted, model.refitted) == (True, False)
    assert digests(refitted.folder / "systems/mule") == digests(model.folder / "systems/mule")
    assert refitted.training.seen(citation_table(TESTED)).all()
    gold = model.headings.matrix(citation_table(TESTED)["mesh"])

    def f(one, system):
        return Counts.by_heading(predicted(one, system, TESTED).decisions, gold).pooled.f

    for member in ("svm-tuned", "neighbours"):
        assert f(refitted, member) > f(model, member) + 0.1
    # The trees know members' scores only for new citations, so on these they need not gain.
    assert f(refitted, "mule") > 0.8


def test_every_task_publishes_whole_and_without_pickles(run):
    for stage in lineage(run):
        assert stage.checkpoint.is_intact(thorough=True)
        assert not stage.checkpoint.scratch.exists()
        assert not any(
            path.read_bytes().startswith(b"\x80\x04") or path.suffix in (".pkl", ".pt")
            for path in files_under(stage.folder).values()
        )


def test_a_stage_that_repeats_on_another_corpus_says_so(run):
    titles = {stage.title for stage in lineage(run)}
    assert titles >= {"features", "features-held-out", "features-refit", "corpus-held-out"}
    assert {title for title in titles if title in ("reranker", "reranker-held-out")} == {"reranker"}
    assert "reranker-refit" in titles


@pytest.mark.parametrize(
    ("section", "change", "rerun", "kept"),
    [
        ("features", {"min_citations": 3}, "features svm nb", "tokens word2vec terms cnn-pre"),
        ("word2vec", {"window": 2}, "word2vec cnn-pre cnn-vote2", "cnn-rand svm"),
        ("cnn", {"votes_needed": 1}, "cnn-vote2", "cnn-rand cnn-pre reranker"),
        ("llda", {"beta": 0.1}, "llda mule", "svm reranker"),
        ("neighbours", {"count": 3}, "neighbours reranker cnn-features", "svm terms cnn-pre"),
        ("reranker", {"trees": 3}, "reranker mule model", "svm neighbours"),
        ("selection", {"alpha": 0.5}, "mule", "reranker vote2"),
    ],
)
def test_a_setting_changes_the_fingerprints_that_depend_on_it(run, section, change, rerun, kept):
    changed = {section: getattr(SETTINGS, section).model_copy(update=change)}
    again = plan(run.checkpoint.workdir.parent, settings=SETTINGS.model_copy(update=changed))
    waiting = {stage.label for stage in lineage(again) if not stage.complete()}
    assert waiting >= set(rerun.split())
    assert set(kept.split()) <= {stage.label for stage in lineage(again)} - waiting


def records_of(suggestions):
    """As the columns of ``record.parquet``, in sorted order."""
    return [
        {
            "id": one.id,
            "mesh": sorted(heading.ui for heading in one.headings),
            "subheadings": sorted(f"{h.ui}/{q.ui}" for h in one.headings for q in h.subheadings),
            "major": sorted(ui for heading in one.headings for ui in heading.starred_ids),
            "publication_types": sorted(label.ui for label in one.publication_types),
            "substances": sorted(label.ui for label in one.substances),
        }
        for one in suggestions
    ]


def test_the_indexer_gives_the_scored_record(run, model):
    scored = pq.read_table(run.folder / "record.parquet").to_pylist()
    expected = [{k: v if k == "id" else sorted(v) for k, v in row.items()} for row in scored]
    assert model.record_parts == ("major", "subheadings", "publication_types", "substances")
    assert records_of(Indexer(model).suggest(TESTED)) == expected
    assert records_of(Indexer(model).stream(TESTED * 5, workers=2)) == expected * 5


def test_the_records_scores_are_those_of_plain_sets(run, model, tmp_path):
    made, metrics = (
        records_of(Indexer(model).suggest(TESTED)),
        read_json(run.folder / "metrics.json"),
    )
    for part in ("subheadings", "substances"):
        ours = {(row["id"], ui) for row in made for ui in row[part]}
        gold = {(one.id, ui) for one in TESTED for ui in getattr(one, part)}
        assert metrics["record"][part]["f"] == pytest.approx(
            2 * len(ours & gold) / (len(ours) + len(gold))
        )
    assert metrics["record"]["major"]["f_given_gold"] > 0.6
    assert "Major topics" in (run.folder / "scores.txt").read_text()
    assert "The rest of the record" in (run.folder / "report.html").read_text()

    gold, saved = invented.write_jsonl(tmp_path / "gold.jsonl", TESTED), tmp_path / "made.csv"
    command = [sys.executable, "-m", "pipeline.cli"]
    subprocess.run([*command, "predict", "-m", run.folder, gold, "-o", saved], check=True)
    options = ["-m", run.folder, "--predictions", saved, "-f", "json"]
    result = json.loads(subprocess.check_output([*command, "evaluate", gold, *options]))
    assert result["record"] == metrics["record"]
    for part, scores in result["systems"]["made.csv"]["record"].items():
        assert scores["f"] == metrics["record"][part]["f"]


@pytest.mark.parametrize("system", ["svm", "terms", "reranker"])
def test_another_system_keeps_its_headings_and_scores_and_gains_the_parts(model, system):
    made = Indexer(model).suggest(TESTED, system=system, limit=2)
    own = Cutoff(limit=2).apply(predicted(model, system, TESTED)).decisions
    for row, one in enumerate(made):
        columns, scores = own.row(row)
        expected = dict(zip(model.headings.take(columns), scores, strict=True))
        assert {h.ui: np.float32(h.score) for h in one.headings} == expected
    assert any(h.subheadings for one in made for h in one.headings)


def test_text_that_cannot_be_read_gets_no_part_of_a_record(model):
    for one in Indexer(model).suggest(["asdf qwer", Citation()]):
        assert one.headings == one.publication_types == one.substances == []


def test_without_the_parts_the_headings_are_the_same(model):
    whole, bare = (Indexer(model).suggest(TESTED, parts=parts) for parts in (True, False))
    assert [one.headings for one in bare] == [one.headings for one in whole]
    assert {heading.major for one in bare for heading in one.headings} == {None}
    assert {one.substances for one in bare} == {None}


def test_a_concepts_name_is_a_known_word(model):
    words = ["asdf", invented.CONCEPTS[0].synonym.lower(), "qwer"]
    assert model.member("concepts").knows(words).tolist() == [False, True, False]


def test_the_refitted_model_gives_a_whole_record(run, model):
    refitted = Indexer.load(run.folder / "model-refitted")
    assert refitted.model.record_parts == model.record_parts
    ours = {
        (row["id"], ui) for row in records_of(refitted.suggest(TESTED)) for ui in row["subheadings"]
    }
    gold = {(one.id, ui) for one in TESTED for ui in one.subheadings}
    assert len(ours & gold) > 0.5 * len(gold)
