import json
from pathlib import Path

import pytest
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from pipeline import Citation, Indexer
from tasks.model.task import plan_model
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.task import plan_scores
from tests import invented
from tests.model.trained import plan_systems
from tests.stages import build, plan

MADE = invented.citations(900)
MEASURES = ("micro_f", "macro_f", "example_f", "hierarchical_f", "lca_f", "intervals")


@pytest.fixture
def vocabulary(tmp_path):
    return invented.write_vocabulary_tsv(tmp_path / "mesh.tsv")


@pytest.fixture(scope="module")
def run(sources):
    """The scores and the model of a run in which one system covers only two headings."""
    partial = plan("nb", sources)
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
    assert (ran.notices, result_of(ran)["in_training"]) == ("", 0)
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


def test_two_models_are_compared_on_what_neither_has_seen(meshline, model, run, unseen):
    def scores(*models):
        given = [word for one in models for word in ("-m", one)]
        return result_of(meshline("evaluate", *given, unseen, "--unseen", "-f", "json"))["systems"]

    both = scores(model, run[1])
    assert list(both) == [f"{model}: metalabeler", f"{run[1]}: metalabeler"]
    alone = [scores(one)["metalabeler"]["micro_f"] for one in (model, run[1])]
    first, second = both.values()
    assert [first["micro_f"], second["micro_f"]] == alone
    assert second["against_reference"]["micro_f"]["difference"] == pytest.approx(
        alone[1] - alone[0]
    )


def test_row_numbers_do_not_make_a_citation_seen(meshline, model, vocabulary):
    rows = [
        f"{old.id},{new.title},{new.abstract},{';'.join(new.mesh)}\n"
        for old, new in zip(MADE[:5], MADE[800:805], strict=True)
    ]
    for column, seen in (("id", 0), ("pmid", 5)):
        Path("gold.csv").write_text("".join([f"{column},title,abstract,mesh\n", *rows]))
        ran = meshline("evaluate", "-m", model, "gold.csv", "-f", "json")
        assert result_of(ran)["in_training"] == seen
    Path("gold.csv").write_text("".join(["id,title,abstract,mesh\n", *rows, *rows]))
    meshline("predict", "-m", model, "gold.csv", "-o", "out.jsonl")
    ran = meshline("evaluate", "--predictions", "out.jsonl", "--vocabulary", vocabulary, "gold.csv")
    assert (ran.status, "comes again in 5 of them" in ran.err) == (1, True)


def test_text_that_the_model_cannot_read_is_counted(meshline, model, tmp_path):
    foreign = Citation("老年高血压患者的治疗效果观察", id="5", mesh=MADE[0].mesh)
    path = invented.write_jsonl(tmp_path / "gold.jsonl", [foreign, *MADE[800:805]])
    ran = meshline("evaluate", "-m", model, path, "-f", "json")
    assert result_of(ran)["unreadable"] == 1
    for said in (ran.err, meshline("predict", "-m", model, path).err):
        assert "Gave no headings to 1 record whose words" in said
