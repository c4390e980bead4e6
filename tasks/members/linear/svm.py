"""The member that holds a linear model for each of its headings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Floats, Ints, SparseRows, require
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.arrays import load_array, save_arrays
from tasks.io.files import read_json, write_json
from tasks.kernels.ranking import best_scores
from tasks.members.member import Member, stored_covered
from tasks.members.reasons import Reasons


@dataclass(eq=False)
class Svm(Member):
    """Scores are margins, and a heading is assigned when its margin is positive."""

    headings: Headings
    covered: Ints
    weights: SparseRows
    """Features × ``covered``: a citation touches only its own features' rows."""
    biases: Floats
    candidates: int

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        return self.predict_rows(batch.features)

    def predict_rows(self, features: SparseRows) -> Predictions:
        """Each citation's best ``candidates`` headings, and any others that are assigned."""
        best = best_scores(features, self.weights, self.biases, self.candidates, above=0.0)
        scores = best._replace(columns=self.covered[best.columns], width=len(self.headings))
        return Predictions(self.headings, scores, scores.values > 0)

    def explain(self, batch: Batch, columns: Sequence[int]) -> Mapping[int, Reasons]:
        """A heading's features, with its bias, sum to its score."""
        present, values = batch.features.row(0)
        weights = self.weights.take(present)
        weights = weights.where(np.isin(self.covered, columns)[weights.columns])
        products = values[weights.entry_rows] * weights.values
        order = np.argsort(-products, kind="stable")
        parts = self.covered[weights.columns], present[weights.entry_rows], products
        found: dict[int, list[tuple[int, float]]] = {}
        for column, feature, product in zip(*(part[order].tolist() for part in parts), strict=True):
            found.setdefault(column, []).append((feature, product))
        return {column: Reasons(features=features) for column, features in found.items()}

    @property
    def feature_count(self) -> int:
        return self.weights.height

    def write(self, folder: Path) -> None:
        self.weights.save(folder / "weights")
        save_arrays(folder, biases=self.biases)
        write_json(folder / "svm.json", {"candidates": self.candidates})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        covered, biases = stored_covered(folder, headings), load_array(folder, "biases")
        weights = SparseRows.load(folder / "weights", width=len(covered))
        candidates = int(read_json(folder / "svm.json")["candidates"])
        require(biases.shape == covered.shape and candidates > 0, "its sizes disagree")
        return cls(headings, covered, weights, biases, candidates)
