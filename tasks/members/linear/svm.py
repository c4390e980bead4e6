"""The member that holds a linear model for each of its headings."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Floats, Ints, SparseRows, load_array, save_arrays
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.linear.ranking import best_scores
from tasks.members.member import Member, stored_covered


@dataclass(eq=False)
class Svm(Member):
    """Scores are margins, and a heading is assigned when its margin is positive."""

    kind = "svm"
    WEIGHTS = "weights"

    headings: Headings
    covered: Ints
    weights: SparseRows
    """Features × ``covered``: a citation touches only its own features' rows."""
    biases: Floats
    candidates: int

    @cached_property
    def _places(self) -> Ints:
        places = np.full(len(self.headings), UNKNOWN, np.int32)
        places[self.covered] = np.arange(len(self.covered))
        return places

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        return self.predict_rows(batch.features)

    def predict_rows(self, features: SparseRows) -> Predictions:
        """Each citation's best ``candidates`` headings, and any others that are assigned."""
        offsets = np.empty(features.height + 1, np.int64)
        room = features.height * (min(self.candidates, len(self.covered)) + 1)
        while True:
            places, values = np.empty(room, np.int32), np.empty(room, np.float32)
            model = (self.weights, self.biases, self.candidates)
            best_scores(features, *model, offsets, places, values)
            if (size := offsets[-1]) <= room:
                break
            room = size
        scores = SparseRows(offsets, self.covered[places[:size]], values[:size], len(self.headings))
        return Predictions(self.headings, scores, scores.values > 0)

    def explain(self, features: SparseRows, row: int, column: int) -> tuple[Ints, Floats]:
        """The features that move a citation's score for a heading, and by how much, best first.

        With the heading's bias they sum to the score.
        """
        present, values = features.row(row)
        weights = self.weights.take(present)
        weights = weights.where(weights.columns == self._places[column])
        contributions = values[weights.entry_rows] * weights.values
        order = np.argsort(-contributions, kind="stable")
        return present[weights.entry_rows][order], contributions[order]

    def write(self, folder: Path) -> None:
        self.weights.save(folder / self.WEIGHTS)
        save_arrays(folder, biases=self.biases)
        write_json(folder / "svm.json", {"candidates": self.candidates})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        model = SparseRows.load(folder / cls.WEIGHTS), load_array(folder, "biases")
        candidates = read_json(folder / "svm.json")["candidates"]
        return cls(headings, stored_covered(folder, headings), *model, candidates)
