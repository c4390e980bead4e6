"""The ``reranker`` member: one calibrated probability from all the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Floats, Ints, SparseRows, require
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.arrays import load_array, save_arrays
from tasks.io.files import read_json, write_json
from tasks.members.member import Member, stored_covered
from tasks.members.reranker.candidates import describe_candidates
from tasks.members.reranker.context import Context
from tasks.members.reranker.corrections import Corrections
from tasks.members.reranker.ranker import Ranker
from tasks.members.reranker.relations import Relations
from tasks.members.reranker.upgrade import upgraded_reranker
from tasks.members.training import Training
from tasks.mesh.change import VocabularyChange
from tasks.text.dataset import Dataset


def decide(headings: Headings, probabilities: SparseRows, thresholds: Floats) -> Predictions:
    """A citation always gets its best heading, since every indexed one has some."""
    assigned = (probabilities.values >= thresholds[probabilities.columns]) | (
        probabilities.ranks() == 0
    )
    return Predictions(headings, probabilities, assigned)


@dataclass
class Reranker(Member):
    calibrated = True

    headings: Headings
    covered: Ints
    context: Context
    relations: Relations
    ranker: Ranker
    corrections: Corrections | None
    candidates: int
    thresholds: Floats
    needs: tuple[str, ...] = ()

    @classmethod
    def train(cls, training: Training) -> Self:
        from tasks.members.reranker.train import fit_reranker

        fitted, headings = fit_reranker(training), training.data.headings
        training.store_cross_fitted(decide(headings, fitted.cross_fitted, fitted.thresholds))
        covered = np.unique(np.concatenate(list(map(training.systems.covered, training.needs))))
        parts = fitted.context, fitted.relations, fitted.ranker, fitted.corrections
        return cls(headings, covered, *parts, training.settings.candidates, fitted.thresholds)

    def refitted(self, data: Dataset) -> Self:
        """The members have now learned from the validation split, so no correction still holds."""
        relations = Relations.of(data.vocabulary, data.gold("train"))
        return replace(self, context=Context.of(data), relations=relations, corrections=None)

    def upgraded(self, change: VocabularyChange) -> "Reranker":
        return upgraded_reranker(self, change)

    @property
    def feature_count(self) -> int | None:
        return self.corrections.index.height if self.corrections else None

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        needed = {name: inputs[name] for name in self.needs}
        described = describe_candidates(batch, needed, self.context, self.candidates)
        probabilities = self.ranker.rank(*described, self.relations)
        if self.corrections:
            probabilities = self.corrections.apply(batch.features, probabilities)
        return decide(self.headings, probabilities, self.thresholds)

    def write(self, folder: Path) -> None:
        self.context.save(folder / "context")
        self.relations.save(folder / "relations")
        self.ranker.save(folder)
        if self.corrections:
            self.corrections.save(folder / "corrections")
        save_arrays(folder, thresholds=self.thresholds)
        write_json(folder / "reranker.json", {"candidates": self.candidates})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        corrections, thresholds = folder / "corrections", load_array(folder, "thresholds")
        require(thresholds.shape == (len(headings),), "its thresholds have the wrong shape")
        return cls(
            headings,
            stored_covered(folder, headings),
            Context.load(folder / "context", headings),
            Relations.load(folder / "relations", len(headings)),
            Ranker.load(folder),
            Corrections.load(corrections, len(headings)) if corrections.exists() else None,
            read_json(folder / "reranker.json")["candidates"],
            thresholds,
        )
