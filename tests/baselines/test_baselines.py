from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB

from tasks.base.arrays import SparseRows
from tasks.members.baselines.settings import BaselineSettings
from tasks.members.loading import load_member
from tasks.members.registry import declarations
from tasks.members.training import Training
from tasks.text.settings import FocusSettings, HeadingGroup
from tests.invented import DESCRIPTORS
from tests.stages import build, plan

SETTINGS = BaselineSettings(ada_rounds=15, ada_features=50)
COLUMN = 5
BASELINES = ("nb", "lr", "svm-huber", "ada", "ada-over")


def trained(name, dataset, gold=None, settings=SETTINGS):
    gold = gold or dataset.gold("train")
    features = dataset.features("train")
    data = SimpleNamespace(
        headings=dataset.headings, features=lambda _: features, gold=lambda _: gold
    )
    declared = declarations()[name]
    training = Training(
        data, settings, 7, None, None, (), None, options=declared.options, focus=[COLUMN]
    )
    return declared.member_class.train(training)


def predicted(member, dataset):
    ((_, batch),) = dataset.batches("validation")
    return member.predict(batch, {})


def arrays(dataset, split):
    labels = dataset.gold(split).to_scipy().toarray()[:, COLUMN] > 0
    return dataset.features(split).to_scipy().sorted_indices(), labels


@pytest.mark.parametrize(
    ("name", "model"),
    [
        ("nb", MultinomialNB(alpha=0.1, fit_prior=False)),
        ("lr", LogisticRegression(C=100, solver="liblinear")),
        (
            "svm-huber",
            SGDClassifier("modified_huber", alpha=1 / 2400, max_iter=20, tol=None, random_state=7),
        ),
    ],
)
def test_a_linear_baseline_scores_as_its_classifier(dataset, name, model):
    model.fit(*arrays(dataset, "train"))
    matrix, _ = arrays(dataset, "validation")
    if name == "nb":
        expected = model.predict_joint_log_proba(matrix) @ [-1, 1]
    else:
        expected = model.decision_function(matrix)
    found = predicted(trained(name, dataset), dataset)
    np.testing.assert_allclose(found.scores.values, expected, atol=1e-4)
    np.testing.assert_array_equal(found.assigned, model.predict(matrix))


@pytest.mark.parametrize("name", ["ada", "ada-over"])
def test_stumps_vote_as_adaboost_does(dataset, monkeypatch, name):
    fitted = []
    fit = AdaBoostClassifier.fit

    def recording(self, matrix, labels, weights):
        fitted.append((self, matrix, weights))
        return fit(self, matrix, labels, weights)

    monkeypatch.setattr(AdaBoostClassifier, "fit", recording)
    member = trained(name, dataset, settings=SETTINGS.model_copy(update={"ada_balance": 1}))
    ((model, matrix, weights),) = fitted
    ((_, batch),) = dataset.batches("train")
    found = member.predict(batch, {})
    np.testing.assert_allclose(2 * found.scores.values, model.decision_function(matrix), atol=1e-5)
    _, labels = arrays(dataset, "train")
    assert weights[labels].sum() == pytest.approx((~labels if "over" in name else labels).sum())


@pytest.mark.parametrize("name", BASELINES)
def test_a_heading_of_every_citation_is_always_assigned(dataset, name):
    height = dataset.size("train")
    ones = np.ones(height, np.float32)
    gold = SparseRows(np.arange(height + 1), np.full(height, COLUMN, np.int32), ones, 40)
    found = predicted(trained(name, dataset, gold), dataset)
    assert found.assigned.sum() == dataset.size("validation")


@pytest.mark.parametrize("name", BASELINES)
def test_the_planned_system_learns_the_focus_headings(sources, dataset, name):
    named = (DESCRIPTORS[COLUMN].name, DESCRIPTORS[COLUMN].ui, "No Such Heading")
    focus = FocusSettings(groups=(HeadingGroup(name="Some", headings=named),), most_frequent=1)
    system = plan(name, sources, SETTINGS, focus=focus)
    found = build(system.validation).read(dataset.headings)
    member = load_member(system.member.member_folder, dataset.headings)
    assert member.covered.tolist() == [0, COLUMN]
    assigned = found.assigned[found.scores.columns == COLUMN]
    assert f1_score(arrays(dataset, "validation")[1], assigned) > 0.6


def test_a_baseline_with_every_heading_skipped_predicts_nothing(sources, dataset):
    system = plan("ada", sources, SETTINGS, focus=FocusSettings(min_positives=10_000))
    found = build(system.validation).read(dataset.headings)
    assert len(found) == dataset.size("validation")
    assert not len(found.assigned)
