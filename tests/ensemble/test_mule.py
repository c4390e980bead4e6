import numpy as np
import pytest
from scipy.stats import binom
from sklearn.metrics import f1_score
from statsmodels.stats import contingency_tables, multitest

from tasks.ensemble.mule import METHODS, Competitor, choose
from tasks.ensemble.selection import Selection
from tasks.ensemble.settings import SelectionSettings
from tasks.ensemble.significance import holm, mcnemar
from tasks.ensemble.vote import Vote
from tasks.members.loading import load_member
from tests.scoring.cases import dense_predictions, flat_vocabulary, noisy

WIDTH = 24
HEADINGS = flat_vocabulary(WIDTH).headings
ALL = np.arange(WIDTH, dtype=np.int32)


def their_mcnemar(b, c):
    table = [[0, b], [c, 0]]
    if b + c >= 20:
        return contingency_tables.mcnemar(table, exact=False, correction=False).pvalue
    if b == c:
        return 1.0
    return contingency_tables.mcnemar(table, exact=True).pvalue - binom.pmf(b, b + c, 0.5)


def test_mcnemar_agrees_with_statsmodels():
    b, c = np.divmod(np.arange(25 * 25), 25)
    assert mcnemar(b, c, 20) == pytest.approx(list(map(their_mcnemar, b, c)))


def test_holm_agrees_with_statsmodels():
    random = np.random.default_rng(0)
    p = np.where(random.random((8, 5)) < 0.3, np.nan, random.random((8, 5)) ** 3)
    for row, adjusted in zip(p, holm(p), strict=True):
        tested = ~np.isnan(row)
        assert adjusted[tested] == pytest.approx(
            multitest.multipletests(row[tested], method="holm")[1]
        )
        assert np.isnan(adjusted[~tested]).all()


def contest(seed):
    """Three members of uneven skill, and a nearly perfect one for two headings."""
    random = np.random.default_rng(seed)
    truth = random.random((300, WIDTH)) < 0.6 / np.arange(1, WIDTH + 1)
    flags = {name: noisy(random, truth, random.random(WIDTH) * 0.9, 0.01) for name in "abc"}
    flags["few"] = noisy(random, truth, 0.02, 0.001) & (ALL < 2)
    competitors = {
        name: Competitor(
            dense_predictions(HEADINGS, given).scores, ALL[:2] if name == "few" else ALL
        )
        for name, given in flags.items()
    }
    return truth, flags, competitors


def run(truth, competitors, method, **settings):
    gold = dense_predictions(HEADINGS, truth).scores
    return choose(competitors, gold, np.ones(WIDTH, bool), method, SelectionSettings(**settings))


def plain_choice(truth, flags, method):
    micro, tested = METHODS[method]
    average = "micro" if micro else "macro"
    best = max("abc", key=lambda name: f1_score(truth, flags[name], average=average))

    def measure(name, column):
        swapped = flags[best].copy()
        swapped[:, column] = flags[name][:, column]
        given, wanted = (swapped, truth) if micro else (swapped[:, column], truth[:, column])
        return 2 * (given & wanted).sum() / (given.sum() + wanted.sum())

    for column in range(WIDTH):
        rivals = [name for name in flags if name != "few" or column < 2]
        better = [name for name in rivals if measure(name, column) > measure(best, column)]
        right = {name: flags[name][:, column] == truth[:, column] for name in flags}
        p = [
            their_mcnemar((right[best] & ~right[name]).sum(), (~right[best] & right[name]).sum())
            for name in better
        ]
        if not tested:
            yield max([best, *better], key=lambda name: measure(name, column))
        else:
            yield better[np.argmin(p)] if p and min(p) * len(p) <= 0.1 else best


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(2))
def test_choices_agree_with_a_plain_reading_of_the_paper(method, seed):
    truth, flags, competitors = contest(seed)
    choice = run(truth, competitors, method)
    chosen = [choice.members[member] for member in choice.chosen]
    assert chosen == list(plain_choice(truth, flags, method))
    assert len(set(chosen)) > 2


def test_a_member_that_adds_too_little_gives_its_headings_back():
    truth, flags, competitors = contest(0)
    free = run(truth, competitors, "mule")
    alone, few = flags[free.members[free.best]], free.chosen == free.members.index("few")
    before, after = (
        f1_score(truth, given, average="micro")
        for given in (alone, np.where(few, flags["few"], alone))
    )
    for share, stays in (0.8, True), (1.2, False):
        choice = run(truth, competitors, "mule", least_gain=share * (after - before))
        assert (choice.chosen[few] == (free.chosen[few] if stays else free.best)).all()
    assert few.any()


def test_the_evidence_holds_each_headings_counts_and_p_values():
    truth, flags, competitors = contest(0)
    choice = run(truth, competitors, "mule")
    rows = choice.statistics(HEADINGS).to_pylist()
    assert sum(row["chosen"] for row in rows) == sum(row["best_overall"] for row in rows) == WIDTH
    for row in rows:
        column = HEADINGS.numbers[row["ui"]]
        given, wanted = flags[row["member"]][:, column], truth[:, column]
        counts = (given & wanted).sum(), (given & ~wanted).sum(), (~given & wanted).sum()
        assert (row["hits"], row["extras"], row["misses"]) == counts
        p = their_mcnemar(row["only_best_right"], row["only_member_right"])
        assert row["p"] == (pytest.approx(p) if row["gain"] > 0 else None)


@pytest.mark.parametrize("lowest", [0, -3])
def test_a_selection_follows_its_choices_and_shows_the_best_members_scores(lowest, tmp_path):
    random = np.random.default_rng(0)
    scores = random.uniform(lowest, 1, (30, WIDTH)).astype(np.float32)
    scores[random.random(scores.shape) < 0.5] = np.nan
    flags = {"best": scores > 0.5, "other": random.random(scores.shape) < 0.3}
    inputs = {
        "best": dense_predictions(HEADINGS, flags["best"], scores),
        "other": dense_predictions(HEADINGS, flags["other"]),
    }
    chosen = np.where(ALL % 3, 2, 0)
    Selection.of(HEADINGS, ALL, ["other", "unused", "best"], 2, chosen, True).save(tmp_path)
    selection = load_member(tmp_path, HEADINGS)
    assert (selection.needs, selection.calibrated) == (("best", "other"), True)

    assigned = np.where(ALL % 3, flags["best"], flags["other"])
    floor = np.minimum(np.nanmin(scores, axis=1, keepdims=True), 0)
    shown = np.where(np.isnan(scores) & assigned, floor, scores)
    expected = dense_predictions(HEADINGS, assigned, shown)
    assert selection.combine(inputs).to_table() == expected.to_table()


def test_a_vote_assigns_what_enough_members_do(tmp_path):
    flags = np.random.default_rng(0).random((4, 30, WIDTH)) < 0.3
    inputs = {str(n): dense_predictions(HEADINGS, given) for n, given in enumerate(flags)}
    Vote(HEADINGS, ALL[:10], tuple(inputs), 2).save(tmp_path)
    votes = flags.sum(axis=0) * (ALL < 10)
    expected = dense_predictions(HEADINGS, votes >= 2, np.where(votes, votes / 4, np.nan))
    found = load_member(tmp_path, HEADINGS).predict(range(30), inputs)
    assert found.to_table() == expected.to_table()
