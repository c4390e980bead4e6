import numpy as np
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import f1_score

from tasks.base.errors import InputError
from tasks.io.files import read_json
from tasks.members.member import stored_needs
from tasks.papers.settings import DriftSettings
from tasks.papers.task import SplitEarly, plan_drift_studies
from tests.invented import DESCRIPTORS
from tests.scoring.run import SCORING, built_run, metalabeler_on
from tests.stages import build

IDS = [one.ui for one in DESCRIPTORS]


@pytest.fixture
def run(sources):
    return built_run(sources)


def recomputed(run, dataset, system, ids, average="micro"):
    """From ``predictions.parquet``, by scikit-learn."""
    rows = pq.read_table(run.scores.folder / "predictions.parquet").to_pylist()
    given = {(row["id"], row["ui"]) for row in rows if row["system"] == system}
    citations = dataset.citations("test", "id", "mesh").to_pylist()
    truth = [[ui in one["mesh"] for ui in ids] for one in citations]
    assigned = [[(one["id"], ui) in given for ui in ids] for one in citations]
    return pytest.approx(f1_score(truth, assigned, average=average, zero_division=0))


def test_metrics_follow_from_the_stored_predictions(run, dataset):
    metrics = read_json(run.scores.folder / "metrics.json")
    assert metrics["splits"] == {"train": 600, "validation": 150, "test": 150}
    assert metrics["default"] == "mule"
    schema = pq.read_schema(run.scores.folder / "predictions.parquet")
    assert schema.names == ["system", "id", "ui", "score"]
    for name, scores in metrics["systems"].items():
        ids = IDS[:2] if name in ("cnn-pre", "vote2") else IDS
        assert scores["headings"] == len(ids)
        assert scores["micro_f"] == recomputed(run, dataset, name, [*ids, "D999999"])
        low, high = scores["intervals"]["micro_f"]
        assert low < scores["micro_f"] < high
    assert metrics["systems"]["cnn-pre"]["train_examples"] == 1800
    assert metrics["systems"]["svm"]["train_cpu_s"] > 0
    assert metrics["systems"]["llda"]["missing"] == {"validation": 0, "test": 1}
    assert "mule *" in (run.scores.folder / "scores.txt").read_text()


def test_a_selection_needs_only_the_members_that_it_picked(run):
    evidence = pq.read_table(run.scores.folder / "selections" / "mule.parquet").to_pylist()
    chosen = {row["ui"]: row["member"] for row in evidence if row["chosen"]}
    assert chosen[IDS[2]] == "llda"
    assert set(stored_needs(run.systems["mule"].member.member_folder)) == set(chosen.values())
    assert stored_needs(run.systems["alone"].member.member_folder) == ("svm",)


def test_the_combination_of_all_four_is_the_runs_own_mule(run):
    combinations = read_json(run.papers.folder / "papers.json")["mule"]["combinations"]
    own = read_json(run.scores.folder / "metrics.json")["systems"]["mule"]
    assert len(combinations) == 5
    cell, won = combinations[-1]["micro_f"]["mule"], combinations[-1]["won"]["mule"]["members"]
    assert (cell["score"], cell["interval"]) == (own["micro_f"], own["intervals"]["micro_f"])
    assert sum(member["headings"] for member in won.values()) == len(IDS)
    assert won["llda"]["headings"] >= 1


def test_group_tables_compare_systems_on_the_same_headings(run, dataset):
    tables = read_json(run.papers.folder / "papers.json")["cnn"]
    common, rare = tables["groups"]
    assert [one["heading"] for one in rare["skipped"]] == [DESCRIPTORS[39].name, "Absent"]
    assert [row["f"]["svm"] for row in common["headings"]] == recomputed(
        run, dataset, "svm", IDS[:3], None
    )
    assert ["cnn-pre" in row["f"] for row in common["headings"]] == [True, True, False]
    first = common["headings"][0]
    assert first["prior_best"] == max(first["f"]["svm"], first["f"]["vote2"])
    three, two = (means["macro_f"] for means in common["means"])
    assert "cnn-pre" not in three
    assert two["svm-tuned"]["score"] == recomputed(run, dataset, "svm-tuned", IDS[:2], "macro")
    assert two["cnn-pre"]["p"]["svm"] == 1
    assert three["llda"]["below_highest"]
    frequencies = np.sort(dataset.gold("train").column_counts())[::-1]
    assert [row["training"] for row in tables["frequent"]["headings"]] == list(frequencies[:4])
    assert tables["trigrams"][0]["system"] == "cnn-pre"


def test_drift_studies_reuse_the_main_model_and_keep_time_in_order(run, sources):
    settings = DriftSettings(training_shares=(1.0, 0.25), slices=4)
    stage = plan_drift_studies(sources.corpus, metalabeler_on, settings, SCORING)
    assert stage.tests[1].folder == run.systems["metalabeler"].test.folder
    drift = read_json(build(stage).folder / "drift.json")
    small, whole = drift["reach"]["trainings"]
    assert (small["citations"], small["first_year"], whole["first_year"]) == (150, 2010, 2000)
    own = read_json(run.scores.folder / "metrics.json")["systems"]["metalabeler"]
    assert small["micro_f"]["score"] < whole["micro_f"]["score"] == own["micro_f"]
    spans = [drift["later"]["train"], *drift["later"]["slices"]]
    assert [span["citations"] for span in spans] == [300, 150, 150, 150, 150]
    years = [span[end] for span in spans for end in ("first_year", "last_year")]
    assert years == sorted(years)
    assert "2000-2013" in (stage.folder / "scores.txt").read_text()


def test_too_many_slices_are_refused(sources):
    with pytest.raises(InputError, match=r"too few.*drift\.slices"):
        build(SplitEarly(corpus=sources.corpus, share=0.999, slices=20))
