import numpy as np

from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.members.batches import write_batches

HEADINGS = Headings(["D1", "D2", "D3"])


def made():
    rows, columns = np.array([2, 0, 0, 2]), np.array([1, 2, 0, 0])
    scores = np.array([0.1, 0.9, 0.4, 0.7])
    return Predictions.from_entries(
        HEADINGS, 3, rows, columns, scores, scores > 0.5, twice=scores * 2
    )


def listed(predictions):
    table = predictions.to_table()
    return list(zip(*(table[name].to_pylist() for name in ("row", "ui", "assigned")), strict=True))


def test_a_file_is_read_by_id_and_by_row_with_its_evidence(tmp_path):
    write_batches([(0, made()), (3, made())], tmp_path / "one.parquet")
    read = Predictions.read(tmp_path, Headings(["D0", "D1", "D3"]), 2, 4)
    assert listed(read) == [(0, "D1", True), (1, "D1", False), (1, "D3", True)]
    np.testing.assert_allclose(read.evidence["twice"], [1.4, 0.8, 1.8])


def test_a_shard_without_citations_reads_as_empty(tmp_path):
    write_batches([], tmp_path / "one.parquet")
    assert listed(Predictions.read(tmp_path, HEADINGS, 0, 2)) == []


def test_the_best_of_each_row_are_assigned():
    top = made().assigning_top(np.array([0, 1, 2]))
    assert [assigned for *_, assigned in listed(top)] == [False, False, True, True]
