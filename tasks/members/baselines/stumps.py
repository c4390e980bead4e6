"""The member that holds boosted stumps."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.members.linear.svm import Svm
from tasks.members.member import Member


class Stumps(Member):
    """Each stump asks whether an n-gram is present, so their vote is linear in those answers."""

    kind = "stumps"

    def __init__(self, votes: Svm) -> None:
        self.votes = votes
        self.headings = votes.headings
        self.covered = votes.covered

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        present = np.ones_like(batch.features.values)
        return self.votes.predict_rows(batch.features._replace(values=present))

    def write(self, folder: Path) -> None:
        self.votes.write(folder)

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        return cls(Svm.read(folder, headings))
