"""A run's test split, and each system's stored predictions for it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from tasks.base.arrays import Ints, Offsets
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.members.member import stored_covered
from tasks.scoring.gold import Gold
from tasks.text.dataset import Dataset


class SystemFiles(NamedTuple):
    name: str
    member: Path
    test: Path
    train_cpu_s: float
    training: Mapping[str, Any]
    """What its member stage recorded, such as learning curves."""

    @property
    def outside(self) -> Mapping[str, Any]:
        """For an outside member: the citations that it lacks, and its ids that MeSH lacks."""
        return dict(self.training.get("outside", {}))


class ScoredSplit:
    """The test split. Its columns also cover test headings that the vocabulary lacks."""

    def __init__(self, data: Dataset, systems: Sequence[SystemFiles] = ()) -> None:
        self.data = data
        foreign = Headings(ui for system in systems for ui in system.outside.get("foreign", ()))
        citations = data.citations("test", "mesh", "indexing")
        self.gold = Gold.of(data.vocabulary, citations).including(foreign)

    @cached_property
    def training(self) -> Offsets:
        """Each heading's number of training citations."""
        mesh = self.data.citations("train", "mesh")["mesh"]
        return self.gold.headings.matrix(mesh).column_counts()

    def covered(self, system: SystemFiles) -> Ints:
        return stored_covered(system.member, self.gold.headings)

    def predictions(self, system: SystemFiles) -> Predictions:
        return Predictions.read(system.test, self.gold.headings, 0, len(self.gold))
