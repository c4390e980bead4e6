"""The MetaLabeler (Tang et al. 2009): another system's ranking, cut at a predicted length."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tasks.base.arrays import Ints
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.members.linear.count import CountModel
from tasks.members.member import Member, stored_covered
from tasks.members.training import Training


@dataclass
class MetaLabeler(Member):
    headings: Headings
    covered: Ints
    count: CountModel

    @classmethod
    def train(cls, training: Training) -> Self:
        data, (ranker,) = training.data, training.needs
        count = CountModel.fit(data.features("train"), data.gold("train"), training.settings)
        return cls(data.headings, training.systems.covered(ranker), count)

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        return inputs[self.needs[0]].assigning_top(self.count.counts(batch.features))

    @property
    def feature_count(self) -> int:
        return len(self.count.weights)

    def write(self, folder: Path) -> None:
        self.count.save(folder / "count")

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        return cls(headings, stored_covered(folder, headings), CountModel.load(folder / "count"))
