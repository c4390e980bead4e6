"""The members that hold a scikit-learn classifier for each focus heading, as linear weights."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

from tasks.base.batch import Batch
from tasks.base.predictions import Predictions
from tasks.members.linear.svm import Svm
from tasks.members.reasons import Reasons
from tasks.members.training import Training


class Baseline(Svm):
    reads_presence: ClassVar[bool] = False
    """Whether an n-gram counts as 1 when present, and not as its tf-idf."""

    @classmethod
    def train(cls, training: Training) -> Self:
        from tasks.members.baselines.train import fit_classifiers

        data, columns = training.data, training.focus
        features = data.features("train")
        weights = fit_classifiers(
            training.options["classifier"],
            features.as_ones() if cls.reads_presence else features,
            data.gold("train"),
            columns,
            training.settings,
            training.seed,
        )
        return cls(data.headings, *weights, candidates=max(len(columns), 1))

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        features = batch.features
        return self.predict_rows(features.as_ones() if self.reads_presence else features)

    def explain(self, batch: Batch, columns: Sequence[int]) -> Mapping[int, Reasons]:
        return {} if self.reads_presence else super().explain(batch, columns)


class Stumps(Baseline):
    """Each stump asks whether an n-gram is present, so their vote is linear in those answers."""

    reads_presence = True
