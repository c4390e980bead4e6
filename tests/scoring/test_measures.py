import json

import numpy as np
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve

from tasks.base.headings import Headings
from tasks.scoring import measures
from tasks.scoring.curves import best_threshold, calibration, precision_recall
from tasks.scoring.evaluate import evaluate
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.table import format_scores
from tests.scoring.cases import (
    assigning,
    dense_gold,
    dense_predictions,
    flat_vocabulary,
    gold_of,
    noisy,
)

FEW = ScoringSettings(resamples=20)
VOCABULARY = flat_vocabulary(40)


def drawn(seed, citations=60):
    random = np.random.default_rng(seed)
    truth = random.random((citations, 40)) < 0.5 / np.arange(1, 41)
    truth[np.arange(citations), random.integers(0, 5, citations)] = True
    scores = (random.normal(size=truth.shape) + 2 * truth).astype(np.float32)
    return truth, scores > 1.7, scores


def scores_of(truth, assigned, scores=None, **options):
    systems = {"it": dense_predictions(VOCABULARY.headings, assigned, scores)}
    result = evaluate(dense_gold(VOCABULARY, truth), systems, settings=FEW, **options)
    return result["systems"]["it"]


@pytest.mark.parametrize("seed", range(5))
def test_flat_and_ranking_measures_agree_with_scikit_learn(seed, monkeypatch):
    monkeypatch.setattr(measures, "_CITATIONS_AT_ONCE", 25)
    truth, assigned, scores = drawn(seed)
    found = scores_of(truth, assigned, scores)

    def theirs(average, labels=None):
        return metrics.precision_recall_fscore_support(
            truth, assigned, average=average, labels=labels, zero_division=0
        )

    expected = {
        **dict(zip(("micro_p", "micro_r", "micro_f"), theirs("micro"), strict=False)),
        **dict(zip(("example_p", "example_r", "example_f"), theirs("samples"), strict=False)),
        "example_accuracy": metrics.jaccard_score(truth, assigned, average="samples"),
        "macro_p": theirs("macro", np.flatnonzero(assigned.any(axis=0)))[0],
        "macro_r": theirs("macro", np.flatnonzero(truth.any(axis=0)))[1],
        "macro_f": theirs("macro", np.flatnonzero(truth.any(axis=0)))[2],
    }
    for k in FEW.ranks:
        expected[f"ndcg_at_{k}"] = metrics.ndcg_score(truth, scores, k=k)
        expected[f"p_at_{k}"] = np.take_along_axis(truth, np.argsort(-scores)[:, :k], 1).mean()
    assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_every_measure_is_zero_for_no_predictions_and_the_result_is_json():
    truth, _, _ = drawn(0)
    found = scores_of(truth, np.zeros_like(truth))
    assert {value for value in found.values() if isinstance(value, float)} == {0.0}
    assert json.loads(json.dumps(found, allow_nan=False))["intervals"]["lca_f"] == [0, 0]


def test_headings_outside_the_vocabulary_are_misses_and_extras():
    gold = gold_of(VOCABULARY, [["D001", "A-new", "Z-new"]])
    given = assigning(Headings(["D001", "B-invented"]), [["D001", "B-invented"]])
    found = evaluate(gold, {"it": given}, settings=FEW)["systems"]["it"]
    assert (found["micro_p"], found["micro_r"]) == pytest.approx((1 / 2, 1 / 3))
    # For LCA-F both sets gain the top node.
    assert (found["macro_f"], found["lca_f"]) == pytest.approx((1 / 3, 4 / 7))


def test_a_partial_system_is_scored_and_compared_on_its_own_headings():
    truth, assigned, _ = drawn(1)
    other = noisy(np.random.default_rng(0), truth, 0.1, 0.01)
    headings, own = VOCABULARY.headings, [0, 3]
    systems = {
        name: dense_predictions(headings, flags)
        for name, flags in [
            ("whole", assigned),
            ("part", other),
            ("narrower", other),
            ("idle", other),
        ]
    }
    covered = {"part": headings.take(own), "narrower": ["D000"], "idle": []}
    result = evaluate(dense_gold(VOCABULARY, truth), systems, "whole", covered, FEW)

    part, whole = (
        metrics.f1_score(truth[:, own], flags[:, own], average="micro")
        for flags in (other, assigned)
    )
    found = result["systems"]["part"]
    assert found["micro_f"] == pytest.approx(part)
    assert found["against_reference"]["micro_f"]["difference"] == pytest.approx(part - whole)
    pair, single = result["subsets"]
    assert set(pair["systems"]) == {"whole", "part"}
    assert set(single["systems"]) == {"whole", "part", "narrower"}
    assert pair["systems"]["whole"]["micro_f"] == pytest.approx(whole)
    table = format_scores(result)
    assert "On the 2 headings" in table
    assert "enough training citations for idle" in table


def test_citations_that_people_indexed_are_scored_apart():
    truth, assigned, scores = drawn(2)
    indexing = np.array(["manual", "automated", "curated"] * 20)
    gold = dense_gold(VOCABULARY, truth, indexing=indexing)
    given = dense_predictions(VOCABULARY.headings, assigned, scores)
    result = evaluate(gold, {"it": given}, settings=FEW)
    for group, rows in [
        ("people", indexing != "automated"),
        ("automated", indexing == "automated"),
    ]:
        found = dict(result["systems"]["it"]["by_indexing"][group])
        assert found.pop("citations") == rows.sum()
        alone = scores_of(truth[rows], assigned[rows], scores[rows])
        assert found == pytest.approx({name: alone[name] for name in found})
    assert "Indexed automatically: 20 citations" in format_scores(result)


def test_curves_agree_with_scikit_learn():
    truth, assigned, scores = drawn(3)
    scores = np.round(1 / (1 + np.exp(2 - 2 * scores)), 2) * 0.997 + 0.0005
    gold = dense_gold(VOCABULARY, truth)
    given = dense_predictions(VOCABULARY.headings, assigned, scores)
    precision, recall, cuts = metrics.precision_recall_curve(truth.ravel(), scores.ravel())
    curve = precision_recall(gold, given)
    places = np.searchsorted(cuts, curve["threshold"])
    assert curve["precision"] == pytest.approx(precision[places])
    assert curve["recall"] == pytest.approx(recall[places])
    assert best_threshold(gold, given) == cuts[np.argmax(precision * recall / (precision + recall))]

    right, mean = calibration_curve(truth.ravel(), scores.ravel(), n_bins=10)
    bins = calibration(gold, given)
    assert (bins["right"], bins["score"]) == (pytest.approx(right), pytest.approx(mean))
