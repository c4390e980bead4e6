"""An ensemble that assigns what enough of its members assign."""

from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Ints
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.member import Member, stored_covered, stored_needs
from tasks.members.training import Training


class Vote(Member):
    """A heading's score is the share of the members that assign it."""

    def __init__(
        self, headings: Headings, covered: Ints, needs: tuple[str, ...], votes: int
    ) -> None:
        self.headings = headings
        self.covered = covered
        self.needs = needs
        self.votes = votes

    @classmethod
    def train(cls, training: Training) -> Self:
        """It covers the headings that all its members cover."""
        covered = reduce(np.intersect1d, map(training.systems.covered, training.needs))
        return cls(training.data.headings, covered, training.needs, training.options["votes"])

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        ballots = [inputs[name].decisions for name in self.needs]
        keys = [rows.entry_keys[np.isin(rows.columns, self.covered)] for rows in ballots]
        places, votes = np.unique(np.concatenate(keys), return_counts=True)
        rows, columns = np.divmod(places, len(self.headings))
        shares, assigned = votes / len(ballots), votes >= self.votes
        return Predictions.from_entries(self.headings, len(batch), rows, columns, shares, assigned)

    def write(self, folder: Path) -> None:
        write_json(folder / "vote.json", {"votes": self.votes})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        votes = read_json(folder / "vote.json")["votes"]
        return cls(headings, stored_covered(folder, headings), stored_needs(folder), votes)
