"""Opens a stored member of any declared class, on the vocabulary that is in use."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Flags, Ints
from tasks.base.batch import Batch
from tasks.base.errors import ModelError
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN, Lexicon
from tasks.base.predictions import Predictions
from tasks.io.files import read_json
from tasks.members import registry
from tasks.members.member import HEADINGS, MEMBER, Member
from tasks.members.reasons import Reasons
from tasks.mesh.change import Successors, columns_in


def load_member(folder: Path, headings: Headings, successors: Successors | None = None) -> Member:
    """Its columns are those of ``headings``, whichever vocabulary it was trained with."""
    stored = read_json(folder / MEMBER)
    if not (declared := registry.find(stored["kind"])):
        step = "upgrade" if stored["package"] == registry.OWN_PACKAGE else "install"
        raise ModelError(
            f"The model has a member of the kind {stored['kind']!r}, which no installed package "
            f"provides; {step} the package {stored['package']}."
        )
    own = Lexicon.load(folder / HEADINGS)
    same = own == headings
    member = declared.member_class.read(folder, headings if same else Headings(own.entries))
    member.needs = tuple(stored["needs"])
    return member if same else Relabelled(member, headings, successors)


class Relabelled(Member):
    """A member of one vocabulary seen through another. An id that either lacks gets no score.

    A withdrawn heading's score passes to its successor.
    """

    def __init__(
        self, member: Member, headings: Headings, successors: Successors | None = None
    ) -> None:
        self._member, self.headings = member, headings
        self.needs, self.calibrated = member.needs, member.calibrated
        self._outward = columns_in(headings, member.headings, successors or {})
        self._inward = member.headings.lookup(headings.entries)
        self.covered = np.setdiff1d(self._outward[member.covered], [UNKNOWN]).astype(np.int32)

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        own = {
            name: _moved(one, self._member.headings, self._inward) for name, one in inputs.items()
        }
        return _moved(self._member.predict(batch, own), self.headings, self._outward)

    def explain(self, batch: Batch, columns: Sequence[int]) -> Mapping[int, Reasons]:
        own = self._member.headings.lookup(self.headings.take(columns)).tolist()
        asked = {old: new for old, new in zip(own, columns, strict=True) if old != UNKNOWN}
        return {asked[old]: why for old, why in self._member.explain(batch, list(asked)).items()}

    def knows(self, words: Sequence[str]) -> Flags:
        return self._member.knows(words)

    @property
    def feature_count(self) -> int | None:
        return self._member.feature_count

    def write(self, folder: Path) -> None:
        self._member.write(folder)

    def save(self, folder: Path) -> None:
        self._member.save(folder)

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        return cls(load_member(folder, headings), headings)


def _moved(given: Predictions, headings: Headings, columns: Ints) -> Predictions:
    """Of entries that meet in one column an assigned one counts, and then the best."""
    scores = given.scores
    moved = scores._replace(columns=columns[scores.columns], width=len(headings))
    made = Predictions(headings, moved, given.assigned, given.evidence).where(
        moved.columns != UNKNOWN
    )
    if (np.diff(made.scores.entry_keys) > 0).all():
        return made
    order = np.lexsort((-made.scores.values, ~made.assigned))
    evidence = {name: values[order] for name, values in made.evidence.items()}
    entries = made.scores.entry_rows[order], made.scores.columns[order], made.scores.values[order]
    return Predictions.from_entries(headings, len(made), *entries, made.assigned[order], **evidence)
