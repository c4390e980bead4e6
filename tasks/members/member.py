"""The interface of every model and ensemble, and the table of their stored kinds."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import ClassVar, Self

import numpy as np

from tasks.base.arrays import Flags, Ints
from tasks.base.batch import Batch
from tasks.base.errors import ModelError
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.reasons import Reasons

# Kinds are part of the model format. The classes are imported only when one is loaded.
MEMBER_KINDS = {
    "svm": "tasks.members.linear.svm:Svm",
    "metalabeler": "tasks.members.linear.metalabeler:MetaLabeler",
    "llda": "tasks.members.llda.member:Llda",
    "stumps": "tasks.members.baselines.stumps:Stumps",
    "cnn": "tasks.members.cnn.member:Cnn",
    "cnn-multi": "tasks.members.cnn_multi.member:CnnMulti",
    "selection": "tasks.ensemble.selection:Selection",
    "vote": "tasks.ensemble.vote:Vote",
    "terms": "tasks.members.terms.member:Terms",
    "neighbours": "tasks.members.neighbours.member:Neighbours",
    "reranker": "tasks.members.reranker.member:Reranker",
}


class Member(ABC):
    """Scores citations. A citation's result never depends on the rest of its batch."""

    kind: ClassVar[str]
    headings: Headings
    covered: Ints
    """The columns that it was trained for, ascending."""
    needs: tuple[str, ...] = ()
    """The systems whose predictions ``predict`` reads."""
    calibrated: bool = False
    """Whether its scores are probabilities."""

    @abstractmethod
    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        """``inputs`` holds the batch's predictions from each system in ``needs``."""

    def explain(self, batch: Batch, columns: Sequence[int]) -> Mapping[int, Reasons]:
        """Its reasons for any of these headings, in a batch of one citation."""
        return {}

    def knows(self, words: Sequence[str]) -> Flags:
        """Which of these words it can use though no training citation had them."""
        return np.zeros(len(words), bool)

    @abstractmethod
    def write(self, folder: Path) -> None:
        """Store what ``read`` needs in an existing folder: no pickles, no absolute paths."""

    @classmethod
    @abstractmethod
    def read(cls, folder: Path, headings: Headings) -> Self: ...

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.write(folder)
        self.headings.save_columns(folder / "covered.txt", self.covered)
        write_json(folder / "member.json", {"kind": self.kind, "needs": self.needs})


def stored_needs(folder: Path) -> tuple[str, ...]:
    return tuple(read_json(folder / "member.json")["needs"])


def stored_covered(folder: Path, headings: Headings) -> Ints:
    return headings.load_columns(folder / "covered.txt")


def load_member(folder: Path, headings: Headings) -> Member:
    kind = read_json(folder / "member.json")["kind"]
    if kind not in MEMBER_KINDS:
        raise ModelError(f"{folder} holds an unknown kind of member, {kind!r}; upgrade meshline.")
    module, name = MEMBER_KINDS[kind].split(":")
    member: Member = getattr(import_module(module), name).read(folder, headings)
    return member
