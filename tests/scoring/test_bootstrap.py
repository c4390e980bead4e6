import numpy as np
import pytest
from scipy import stats

from tasks.scoring.bootstrap import Bootstrap
from tasks.scoring.evaluate import evaluate
from tasks.scoring.measures import Tally
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.table import format_scores
from tests.scoring.cases import dense_gold, dense_predictions, flat_vocabulary, noisy

HEADINGS = flat_vocabulary(400).headings


def drawn_truth(random, citations=200):
    return random.random((citations, 400)) < 0.6 / np.arange(1, 401)


def tally(truth, assigned):
    return Tally.of(*(dense_predictions(HEADINGS, flags).scores for flags in (assigned, truth)))


def test_the_micro_f_interval_agrees_with_scipys_resampling():
    random = np.random.default_rng(0)
    truth = drawn_truth(random)
    assigned = noisy(random, truth, 0.4, 0.003)
    estimate = Bootstrap(200, ScoringSettings()).estimates(tally(truth, assigned))["micro_f"]
    theirs = stats.bootstrap(
        ((truth & assigned).sum(1), truth.sum(1) + assigned.sum(1)),
        lambda hits, sizes, axis: 2 * hits.sum(axis) / sizes.sum(axis),
        paired=True,
        method="percentile",
        rng=random,
    )
    assert estimate.interval(0.95) == pytest.approx(tuple(theirs.confidence_interval), abs=0.004)


def test_macro_f_intervals_are_as_wide_as_the_spread_between_test_sets():
    random, bootstrap = np.random.default_rng(1), Bootstrap(200, ScoringSettings(resamples=100))
    truths = [drawn_truth(random) for _ in range(100)]
    found = [bootstrap.estimates(tally(t, noisy(random, t, 0.5, 0.002)))["macro_f"] for t in truths]
    centre = np.mean([estimate.score for estimate in found])
    intervals = np.array([estimate.interval(0.9) for estimate in found])
    assert 0.8 <= np.mean((intervals[:, 0] < centre) & (centre < intervals[:, 1])) <= 0.98


def test_the_paired_test_keeps_its_level_and_finds_a_real_difference():
    random, bootstrap = np.random.default_rng(2), Bootstrap(200, ScoringSettings(resamples=500))

    def p_value(missed):
        truth = drawn_truth(random)
        first, second = (
            bootstrap.estimates(tally(truth, noisy(random, truth, share, 0.002)))["micro_f"]
            for share in (0.4, missed)
        )
        assert first.against(first) == {"difference": 0, "interval": [0, 0], "p": 1}
        return first.against(second)["p"]

    assert 0.04 <= np.mean([p_value(0.4) < 0.1 for _ in range(200)]) <= 0.16
    assert p_value(0.6) == pytest.approx(1 / 501)


@pytest.mark.parametrize("lead", [1, 3, 5])
@pytest.mark.parametrize("measure", ["micro_f", "macro_f"])
def test_a_lead_of_a_few_citations_gets_the_sign_tests_p(lead, measure):
    truth, behind = np.zeros((2, 50, 400), bool)
    truth[: lead + 1, 0] = behind[0, 0] = True
    bootstrap = Bootstrap(50, ScoringSettings(resamples=5000))
    first, second = (bootstrap.estimates(tally(truth, flags))[measure] for flags in (truth, behind))
    assert first.against(second)["p"] >= 0.8 * stats.binomtest(0, lead).pvalue


def test_a_table_of_several_systems_shows_each_ones_difference_from_the_reference():
    random, vocabulary = np.random.default_rng(0), flat_vocabulary(20)
    truth = random.random((200, 20)) < 0.2
    systems = {
        name: dense_predictions(vocabulary.headings, noisy(random, truth, missed, 0.05))
        for name, missed in (("old", 0.5), ("new", 0.2))
    }
    result = evaluate(dense_gold(vocabulary, truth), systems, "old")
    gain = result["systems"]["new"]["micro_f"] - result["systems"]["old"]["micro_f"]
    low, high = result["systems"]["new"]["against_reference"]["micro_f"]["interval"]
    assert 0 < low < gain < high < 2 * gain
    block = format_scores(result).partition("Against old\n")[2]
    assert f"{gain:+.3f} ({low:+.3f} to {high:+.3f})  <0.001" in block
