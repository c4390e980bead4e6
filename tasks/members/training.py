"""What ``Member.train`` is given."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal

from tasks.base.arrays import Ints
from tasks.base.batch import Batch
from tasks.base.predictions import Predictions
from tasks.io.files import write_json
from tasks.members.batches import write_batches
from tasks.members.loading import load_member
from tasks.members.member import MEMBER, predict_with_needs, stored_covered
from tasks.text.dataset import Dataset

Device = Literal["auto", "cpu", "cuda"]

FACTS = "training.json"
CROSS_FITTED = "validation.parquet"


class TrainedSystems:
    """Members that learned from the training split of ``data``, each loaded when first used."""

    def __init__(self, data: Dataset, folders: Mapping[str, Path]) -> None:
        self.data, self._folders = data, folders
        self.member = cache(lambda name: load_member(folders[name], data.headings))

    def covered(self, name: str) -> Ints:
        return stored_covered(self._folders[name], self.data.headings)

    def is_calibrated(self, name: str) -> bool:
        """Another indexer, which has predictions but no member, is not."""
        return (self._folders[name] / MEMBER).exists() and self.member(name).calibrated

    def predict(self, batch: Batch, names: Iterable[str]) -> dict[str, Predictions]:
        made = predict_with_needs(self.member, batch, names := list(names))
        return {name: made[name] for name in names}


@dataclass(frozen=True)
class Training:
    """Learn from ``data``'s ``"train"`` split, and never read its ``"test"`` split."""

    data: Dataset
    settings: Any
    """The table that the declaration names."""
    seed: int
    folder: Path
    """Files left here lie beside the member in its checkpoint, and are no part of the model."""
    scratch: Path
    """For unfinished work. It outlives a kill, so a long training can resume from it."""
    needs: tuple[str, ...]
    systems: TrainedSystems
    """Those in ``needs``, and all that they need."""
    held_out: Sequence[TrainedSystems] = ()
    """The same systems, retrained without the citations of their own validation split."""
    validation: Mapping[str, Path] = field(default_factory=dict)
    """The stored validation predictions of ``needs``, if it ``learns_from_validation``."""
    options: Mapping[str, Any] = field(default_factory=dict)
    focus: Sequence[int] = ()
    """The columns to train for, ascending, if it uses ``focus``."""
    word2vec: Path | None = None
    """A folder for ``WordVectors.load``, if it uses ``word2vec``."""
    device: Device = "auto"
    concepts: Path | None = None
    """A folder for ``ConceptIndex.load``, if it uses ``concepts``."""

    def validation_predictions(self, name: str, start: int = 0, stop: int = -1) -> Predictions:
        """A needed system's predictions for these rows of the validation split, or for all."""
        stop = self.data.size("validation") if stop < 0 else stop
        return Predictions.read(self.validation[name], self.data.headings, start, stop)

    def store_cross_fitted(self, predictions: Predictions) -> None:
        """Validation predictions, each made without that citation, for MULE to compare fairly."""
        write_batches([(0, predictions)], self.folder / CROSS_FITTED)

    def store_facts(self, **facts: object) -> None:
        """For the metrics and the report: ``train_examples``, and learning ``curves``."""
        write_json(self.folder / FACTS, facts)
