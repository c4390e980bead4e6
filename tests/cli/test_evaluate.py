import json
from pathlib import Path

import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from pipeline import Citation, Indexer
from tasks.members.baselines.settings import BaselineSettings
from tasks.members.baselines.task import plan_baseline
from tasks.model.task import plan_model
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.task import plan_scores
from tasks.text.settings import FocusSettings
from tests import invented
from tests.model.trained import plan_systems
from tests.stages import build

MADE = invented.citations(900)
MEASURES = ("micro_f", "macro_f", "example_f", "hierarchical_f", "lca_f", "intervals")


@pytest.fixture
def vocabulary(tmp_path):
    return invented.write_vocabulary_tsv(tmp_path / "mesh.tsv")


@pytest.fixture(scope="module")
def run(sources):
    """The scores and the model of a run in which one system covers only two headings."""
    partial = plan_baseline("nb", sources, FocusSettings(), BaselineSettings(), 0)
    systems = (*plan_systems(sources).values(), partial)
    scores = plan_scores(sources, systems, "metalabeler", ScoringSettings())
    return scores.folder, build(
        plan_model(sources, systems, "metalabeler", "{}", scores)
    ).model_folder


def result_of(ran):
    assert ran.status == 0, ran.err
    return json.loads(ran.out)


def test_the_test_split_gets_the_scores_of_the_run(meshline, run, unseen):
    expected = json.loads((run[0] / "metrics.json").read_text())["systems"]
    systems = [word for name in expected for word in ("--system", name)]
    ran = meshline("evaluate", "-m", run[1], *systems, unseen, "-f", "json")
    assert (ran.err, result_of(ran)["in_training"]) == ("", 0)
    for name, scores in result_of(ran)["systems"].items():
        for measure in (*MEASURES, "p_at_5", "scored_on"):
            assert scores[measure] == expected[name][measure], (name, measure)


def test_a_cut_off_is_scored_as_scikit_learn_would(meshline, model, tmp_path):
    made = invented.citations(600, seed=4, first_id=5000)
    path = invented.write_jsonl(tmp_path / "gold.jsonl", made)
    options = ("--limit", 3, "--threshold", -0.2, "--workers", 2)
    assert meshline("evaluate", "-m", model, path, *options, "-o", "scores.JSON").status == 0
    suggestions = Indexer.load(model).suggest(made, limit=3, threshold=-0.2)
    flags = MultiLabelBinarizer().fit([[topic.ui for topic in invented.DESCRIPTORS]]).transform
    assigned = flags([[heading.ui for heading in one.headings] for one in suggestions])
    expected = f1_score(flags([one.mesh for one in made]), assigned, average="micro")
    scores = json.loads(Path("scores.JSON").read_text())["systems"]["metalabeler"]
    assert scores["micro_f"] == pytest.approx(expected)


def test_saved_predictions_score_as_the_model_that_made_them(meshline, model, unseen):
    files = ("out.jsonl", "out.parquet", "out.csv", "out.json")
    for name in files:
        meshline("predict", "-m", model, unseen, "-o", name)
    given = [word for name in files for word in ("--predictions", name)]
    systems = result_of(meshline("evaluate", "-m", model, *given, unseen, "-f", "json"))["systems"]
    assert list(systems) == ["metalabeler", *files]
    for measure in MEASURES:
        assert all(systems[name][measure] == systems["metalabeler"][measure] for name in files)


def test_a_runs_predictions_need_no_model(meshline, run, unseen, vocabulary):
    given = ("--predictions", run[0] / "predictions.parquet", "--vocabulary", vocabulary)
    expected = json.loads((run[0] / "metrics.json").read_text())["systems"]["svm"]["micro_f"]
    table = meshline("evaluate", *given, "--system", "svm", unseen).out.splitlines()
    assert [line.split()[:2] for line in table[2:]] == [["svm", f"{expected:.3f}"]]


def test_it_says_what_was_in_training_or_had_no_headings(meshline, model, tmp_path):
    given = [*MADE[:7], *MADE[800:810], Citation("Not indexed yet")]
    path = invented.write_jsonl(tmp_path / "mixed.jsonl", given)
    ran = meshline("evaluate", "-m", model, path)
    assert "training set had 7 of these 17 citations" in ran.err
    assert "Left out 1 citation with no headings" in ran.err
    assert ran.out.startswith("Scores on 17 citations")
    assert meshline("evaluate", "-m", model, path, "--unseen").out.startswith("Scores on 10 ")


def test_nothing_to_score_is_an_error(meshline, model, unseen, vocabulary, tmp_path):
    bare = invented.write_jsonl(tmp_path / "bare.jsonl", [Citation("A title", id="1")])
    assert meshline("evaluate", "-m", model, bare).failed_with("has MeSH headings")
    known = invented.write_jsonl(tmp_path / "known.jsonl", MADE[:5])
    assert meshline("evaluate", "-m", model, known, "--unseen").failed_with("trained on every one")
    meshline("predict", "-m", model, known, "-o", "other.jsonl")
    given = ("--predictions", "other.jsonl", "--vocabulary", vocabulary, unseen)
    assert meshline("evaluate", *given).failed_with("none of these citations")
    assert meshline("evaluate", *given, "--unseen").failed_with("give --model")


def test_citations_that_the_predictions_lack_count_as_missed(meshline, vocabulary, tmp_path):
    gold = invented.write_jsonl(tmp_path / "gold.jsonl", MADE[:2])
    Path("half.jsonl").write_text(json.dumps({"id": MADE[0].id, "headings": MADE[0].mesh}))
    given = ("--predictions", "half.jsonl", "--vocabulary", vocabulary)
    ran = meshline("evaluate", *given, gold, "-f", "json")
    assert "half.jsonl has nothing for 1 citation" in ran.err
    assert result_of(ran)["systems"]["half.jsonl"]["example_f"] == 0.5
