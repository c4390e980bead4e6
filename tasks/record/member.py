"""The ``concepts`` member: the descriptors of the supplementary concepts that a text names."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Flags
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.members.member import Member
from tasks.members.training import Training
from tasks.mesh.change import VocabularyChange
from tasks.record.concept_index import ConceptIndex
from tasks.record.concepts import ConceptModels
from tasks.text.tokens import tokenise_texts


@dataclass
class Concepts(Member):
    """It also holds what the record needs to name the concepts themselves."""

    headings: Headings
    models: ConceptModels

    def __post_init__(self) -> None:
        self.covered = np.arange(len(self.headings), dtype=np.int32)

    @classmethod
    def train(cls, training: Training) -> Self:
        assert training.concepts
        index = ConceptIndex.load(training.concepts)
        return cls(training.data.headings, ConceptModels.train(training.data, index, training.seed))

    def upgraded(self, change: VocabularyChange) -> "Concepts":
        return Concepts(change.headings, self.models)

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        return self.models.descriptors(batch, self.headings)

    def knows(self, words: Sequence[str]) -> Flags:
        """Those that are a concept's whole name, as a new drug's is."""
        tokens = tokenise_texts(words, [""] * len(words))
        named = np.searchsorted(tokens.offsets, self.models.index.find(tokens).starts, "right") - 1
        return np.bincount(named, minlength=len(words)) > 0

    def write(self, folder: Path) -> None:
        self.models.save(folder)

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        return cls(headings, ConceptModels.load(folder))


def concept_models(members: Iterable[Member]) -> ConceptModels | None:
    return next((one.models for one in members if isinstance(one, Concepts)), None)
