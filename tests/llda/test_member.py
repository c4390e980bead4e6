from dataclasses import replace

import numpy as np
import pytest

from tasks.base.batch import Batch
from tasks.base.counts import Counts
from tasks.base.predictions import Predictions
from tasks.members.llda.settings import LldaSettings
from tasks.members.loading import load_member
from tests.stages import build, plan

# The invented citations are short, so the priors of real ones would drown their words.
SETTINGS = LldaSettings(frequency_alpha=2, even_alpha=1, alpha=5)


@pytest.fixture(scope="module")
def metalabeler(sources):
    return plan("metalabeler", sources, needs=[plan("svm", sources)])


@pytest.fixture(scope="module")
def system(sources, metalabeler):
    planned = plan("llda", sources, SETTINGS, [metalabeler])
    build(planned.validation)
    return planned


@pytest.fixture(scope="module")
def member(system, dataset):
    return load_member(system.member.member_folder, dataset.headings)


@pytest.fixture(scope="module")
def counted(system, metalabeler, dataset):
    return metalabeler.validation.read(dataset.headings)


def predict(member, dataset, counted, start, stop, features=None):
    _, whole = next(dataset.batches("validation"))
    rows = (features or whole.features).slice(start, stop)
    batch = Batch(whole.citations[start:stop], whole.tokens.slice(start, stop), lambda: rows)
    return member.predict(batch, {"metalabeler": counted.slice(start, stop)})


def lengths(predictions):
    return np.diff(predictions.decisions.offsets)


def test_it_learns_and_assigns_as_many_headings_as_the_metalabeler(system, dataset, counted):
    predicted = system.validation.read(dataset.headings)
    assert Counts.by_heading(predicted.decisions, dataset.gold("validation")).pooled.f > 0.65
    np.testing.assert_array_equal(lengths(predicted), lengths(counted))
    np.testing.assert_allclose(predicted.scores.to_scipy().sum(axis=1), 1, rtol=1e-5)


def test_a_citation_alone_gets_what_it_got_in_a_batch(system, member, dataset, counted):
    alone = [predict(member, dataset, counted, row, row + 1) for row in range(20)]
    together = system.validation.read(dataset.headings).slice(0, 20)
    assert Predictions.stack(alone).to_table() == together.to_table()


def test_few_candidates_never_cut_the_count_short(member, dataset, counted):
    narrow = replace(member, settings=SETTINGS.model_copy(update={"candidates": 1}))
    found, wanted = (predict(one, dataset, counted, 0, 30) for one in (narrow, member))
    assert found.to_table() == wanted.where(wanted.assigned).to_table()


def test_only_the_first_ngrams_of_a_long_citation_are_read(member, dataset, counted):
    brief = replace(member, settings=SETTINGS.model_copy(update={"max_ngrams": 4}))
    features = dataset.features("validation")
    places = np.arange(len(features.columns)) - features.offsets[features.entry_rows]
    wanted = predict(member, dataset, counted, 0, 30, features.where(places < 4))
    assert predict(brief, dataset, counted, 0, 30).to_table() == wanted.to_table()


def test_a_citation_with_no_known_word_is_ranked_by_frequency(member, dataset, counted):
    features = dataset.features("validation")
    empty = features.where(np.zeros(len(features.columns), bool))
    columns, scores = predict(member, dataset, counted, 0, 1, empty).scores.row(0)
    frequency = dataset.gold("train").column_counts()[columns]
    assert (np.diff(frequency[np.argsort(scores)]) >= 0).all()
    assert len(predict(member, dataset, counted, 0, 0)) == 0
