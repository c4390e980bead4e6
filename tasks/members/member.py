"""The interface of every model and ensemble, and the files that each stored one has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from tasks.base.arrays import Flags, Ints, SparseRows, require
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.reasons import Reasons
from tasks.members.registry import first_declared

if TYPE_CHECKING:
    from tasks.members.training import Training
    from tasks.mesh.change import VocabularyChange
    from tasks.text.dataset import Dataset

MEMBER, HEADINGS, COVERED = "member.json", "headings.txt", "covered.txt"


class Member(ABC):
    """Scores citations. A citation's result never depends on the rest of its batch."""

    headings: Headings
    covered: Ints
    """The columns that it was trained for, ascending."""
    needs: tuple[str, ...] = ()
    """The systems whose predictions ``predict`` reads. Training and loading set it."""
    calibrated: bool = False
    """Whether its scores are probabilities."""

    @classmethod
    def train(cls, training: "Training") -> Self:
        """Needed unless the declaration has a ``plan`` of its own."""
        raise NotImplementedError(f"{cls.__name__} has no train method")

    @abstractmethod
    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        """``inputs`` holds the batch's predictions from each system in ``needs``."""

    @abstractmethod
    def write(self, folder: Path) -> None:
        """Store what ``read`` needs in an existing folder: no pickles, no absolute paths."""

    @classmethod
    @abstractmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        """``headings`` are those that it had when written, so stored columns keep their meaning."""

    def explain(self, batch: Batch, columns: Sequence[int]) -> Mapping[int, Reasons]:
        """Its reasons for any of these headings, in a batch of one citation."""
        return {}

    def knows(self, words: Sequence[str]) -> Flags:
        """Which of these words it can use though no training citation had them."""
        return np.zeros(len(words), bool)

    def predict_left_out(self, batch: Batch, first_row: int, gold: SparseRows) -> Predictions:
        """For rows of the training split, with their ``gold``, each as if it had been left out."""
        raise NotImplementedError(f"{type(self).__name__} cannot leave out a training citation")

    def refitted(self, data: "Dataset") -> Self:
        """For one that learned from validation data: itself, for needs retrained on ``data``."""
        return self

    def upgraded(self, change: "VocabularyChange") -> "Member | None":
        """Itself on another vocabulary, if it can use new headings. Else its columns are mapped."""
        return None

    @property
    def feature_count(self) -> int | None:
        """The width of ``batch.features`` that its kernels rely on, if they do."""
        return None

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.write(folder)
        self.headings.save(folder / HEADINGS)
        self.headings.save_columns(folder / COVERED, self.covered)
        declared, package = first_declared(type(self))
        write_json(
            folder / MEMBER, {"kind": declared.name, "package": package, "needs": self.needs}
        )


def stored_needs(folder: Path) -> tuple[str, ...]:
    return tuple(read_json(folder / MEMBER)["needs"])


def stored_covered(folder: Path, headings: Headings) -> Ints:
    covered = headings.load_columns(folder / COVERED)
    require((np.diff(covered) > 0).all(), f"{COVERED} is out of order")
    return covered


def with_needs(names: Iterable[str], needs_of: Callable[[str], Iterable[str]]) -> list[str]:
    """The systems and all that they need, each once and after its needs."""
    found: dict[str, None] = {}

    def visit(name: str, above: tuple[str, ...]) -> None:
        require(name not in above, f"{name} needs itself")
        if name not in found:
            for need in needs_of(name):
                visit(need, (*above, name))
            found[name] = None

    for name in names:
        visit(name, ())
    return list(found)


def predict_with_needs(
    member_of: Callable[[str], Member], batch: Batch, systems: Iterable[str]
) -> dict[str, Predictions]:
    """The predictions of these systems, and of all that they need."""
    made: dict[str, Predictions] = {}
    for name in with_needs(systems, lambda name: member_of(name).needs):
        member = member_of(name)
        made[name] = member.predict(batch, {need: made[need] for need in member.needs})
    return made
