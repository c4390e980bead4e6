"""The MetaLabeler (Tang et al. 2009): another system's ranking, cut at a predicted length."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

from tasks.base.arrays import Ints
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.members.linear.count import CountModel
from tasks.members.member import Member, stored_covered, stored_needs


class MetaLabeler(Member):
    kind = "metalabeler"

    def __init__(self, headings: Headings, covered: Ints, ranker: str, count: CountModel) -> None:
        self.headings = headings
        self.covered = covered
        self.needs = (ranker,)
        self.count = count

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        return inputs[self.needs[0]].assigning_top(self.count.counts(batch.features))

    def write(self, folder: Path) -> None:
        self.count.save(folder / "count")

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        (ranker,) = stored_needs(folder)
        count = CountModel.load(folder / "count")
        return cls(headings, stored_covered(folder, headings), ranker, count)
