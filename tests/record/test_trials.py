import numpy as np
import pytest

from tasks.base.arrays import SparseRows
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.record.trials import mistaken_topics

HEADINGS = Headings(["D001249", "D002986"])  # Asthma, Clinical Trials as Topic
TYPES = Headings(["D016449", "D016454"])  # Randomized Controlled Trial, Review


def one_row(*values):
    return SparseRows(np.array([0, 2]), np.array([0, 1], "i4"), np.array(values, "f4"), 2)


@pytest.mark.parametrize(
    ("trial", "review", "year", "dropped"),
    [
        (0.9, 0.1, 2020, True),
        (0.4, 0.1, 2020, False),
        (0.1, 0.9, 2020, False),
        (0.9, 0.1, 1978, False),
    ],
)
def test_only_a_likelier_trial_since_1991_loses_the_topic(trial, review, year, dropped):
    types = Predictions(TYPES, one_row(trial, review), np.ones(2, bool))
    found = mistaken_topics(one_row(0.2, 0.7), HEADINGS, types, np.array([year]))
    assert found.tolist() == [False, dropped]
