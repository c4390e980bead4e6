"""Fits scikit-learn's classifiers, and keeps each as weights and a bias."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostClassifier
from sklearn.feature_selection import chi2
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.naive_bayes import MultinomialNB

from tasks.base.arrays import Array, Flags, Floats, Ints, SparseRows
from tasks.members.baselines.settings import BaselineSettings
from tasks.members.linear.shard import Shard, join
from tasks.members.linear.solver import Solution
from tasks.runtime.progress import track

Linear = tuple[Array, float]


def _naive_bayes(matrix: Any, labels: Flags, settings: BaselineSettings, seed: int) -> Linear:
    # A unit-length row carries too little evidence to overturn a rare heading's prior.
    model = MultinomialNB(alpha=settings.nb_smoothing, fit_prior=False).fit(matrix, labels)
    return model.feature_log_prob_[1] - model.feature_log_prob_[0], 0.0


def _logistic(matrix: Any, labels: Flags, settings: BaselineSettings, seed: int) -> Linear:
    model = LogisticRegression(C=settings.lr_cost, solver="liblinear", random_state=seed)
    model.fit(matrix, labels)
    return model.coef_[0], model.intercept_[0]


def _huber(matrix: Any, labels: Flags, settings: BaselineSettings, seed: int) -> Linear:
    model = SGDClassifier(
        "modified_huber",
        alpha=1 / (settings.huber_cost * len(labels)),
        max_iter=settings.huber_epochs,
        tol=None,
        random_state=seed,
    ).fit(matrix, labels)
    return model.coef_[0], model.intercept_[0]


def _adaboost(
    present: Any, labels: Flags, settings: BaselineSettings, seed: int, oversample: bool = False
) -> Linear:
    """The stumps' weighted vote, from −1 to 1, as a function of which n-grams are present."""
    chosen = np.argsort(-chi2(present, labels)[0], kind="stable")[: settings.ada_features]
    # To a stump, a weight is the same as that many copies.
    copies = max((~labels).sum() / labels.sum(), 1) ** settings.ada_balance if oversample else 1
    model = AdaBoostClassifier(n_estimators=settings.ada_rounds, random_state=seed)
    model.fit(present[:, chosen].tocsc(), labels, np.where(labels, copies, 1.0))
    weights, bias = np.zeros(present.shape[1]), 0.0
    shares = model.estimator_weights_ / model.estimator_weights_.sum()
    for stump, share in zip(model.estimators_, shares, strict=False):
        tree = stump.tree_
        votes = share * (2 * tree.value[:, 0].argmax(axis=1) - 1)
        if tree.node_count == 1:
            bias += votes[0]
        else:
            without, with_it = votes[tree.children_left[0]], votes[tree.children_right[0]]
            weights[chosen[tree.feature[0]]] += with_it - without
            bias += without
    return weights, bias


_FITS: dict[str, Callable[[Any, Flags, BaselineSettings, int], Linear]] = {
    "naive Bayes": _naive_bayes,
    "logistic regression": _logistic,
    "modified Huber": _huber,
    "AdaBoost": _adaboost,
    "oversampled AdaBoost": partial(_adaboost, oversample=True),
}


def fit_classifiers(
    classifier: str,
    features: SparseRows,
    gold: SparseRows,
    columns: Sequence[int],
    settings: BaselineSettings,
    seed: int,
) -> tuple[Ints, SparseRows, Floats]:
    """The ``columns``, which must each have a positive; features × their weights; and biases."""
    matrix = features.to_scipy().sorted_indices()
    citations = gold.transpose()

    def fit(column: int) -> Solution:
        labels = np.zeros(features.height, bool)
        labels[citations.row(column)[0]] = True
        if labels.all():
            return Solution(column, np.zeros(features.width, np.float32), 1.0)
        weights, bias = _FITS[classifier](matrix, labels, settings, seed)
        return Solution(column, weights.astype(np.float32), bias)

    return join([Shard.of(map(fit, track(columns)), features.width, prune=0)])
