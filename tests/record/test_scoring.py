import random

import pyarrow as pa
import pytest
from sklearn.metrics import precision_recall_fscore_support
from sklearn.preprocessing import MultiLabelBinarizer

from tasks.record.scoring import RecordScores


def table(*rows):
    return pa.Table.from_pylist(list(rows))


def test_a_worked_example():
    gold = {
        "major": ["D1/Q1", "D1/Q2", "D2"],
        "subheadings": ["D1/Q1", "D1/Q2"],
        "publication_types": ["D016428", "D016449"],
        "substances": ["D3", "C1"],
    }
    mine = {
        "major": ["D1"],
        "subheadings": [],
        "publication_types": ["D016428"],
        "substances": ["D3", "C1", "C2"],
    }
    scores = RecordScores()
    scores.add(table(gold, dict.fromkeys(gold)), table(mine, mine), table(gold, gold))
    measures = scores.measures()
    assert {part: own["f"] for part, own in measures.items()} == pytest.approx(
        {
            "major": 2 / 3,
            "stars": 0,
            "subheadings": 0,
            "publication_types": 0,
            "substances": 0.8,
            "supplementary_concepts": 2 / 3,
        }
    )
    given = {part: own["f_given_gold"] for part, own in measures.items() if "f_given_gold" in own}
    assert given == {"major": 1, "stars": 1, "subheadings": 1}
    assert {own["citations"] for own in measures.values()} == {1}


def test_a_part_that_either_side_lacks_has_no_measure():
    scores = RecordScores()
    scores.add(table({"major": ["D1"], "substances": None}), table({"substances": ["D1"]}))
    assert scores.measures() == {}


@pytest.mark.parametrize("seed", range(3))
def test_batches_add_up_to_scikit_learns_measures(seed):
    draw, ids = random.Random(seed), [f"D{n}/Q1" for n in range(8)]
    gold, mine = ([draw.sample(ids, draw.randint(0, 4)) for _ in range(60)] for _ in range(2))
    gold[::5] = [None] * 12
    scores = RecordScores()
    for start in range(0, 60, 25):
        scores.add(*(pa.table({"subheadings": side[start : start + 25]}) for side in (gold, mine)))
    known = zip(
        *(pair for pair in zip(gold, mine, strict=True) if pair[0] is not None), strict=True
    )
    sides = map(MultiLabelBinarizer(classes=ids).fit_transform, known)
    measures = scores.measures()["subheadings"]
    expected = precision_recall_fscore_support(*sides, average="micro")[:3]
    assert [measures[name] for name in ("precision", "recall", "f")] == pytest.approx(expected)
