"""Opens a stored member of any declared class, on the vocabulary that is in use."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from tasks.base.arrays import Flags
from tasks.base.batch import Batch
from tasks.base.errors import ModelError
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN, Lexicon
from tasks.base.predictions import Predictions
from tasks.io.files import read_json
from tasks.members import registry
from tasks.members.member import HEADINGS, MEMBER, Member
from tasks.members.reasons import Reasons


def load_member(folder: Path, headings: Headings) -> Member:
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
    return member if same else Relabelled(member, headings)


class Relabelled(Member):
    """A member of one vocabulary seen through another. Ids that either lacks get no score."""

    def __init__(self, member: Member, headings: Headings) -> None:
        self._member, self.headings = member, headings
        self.needs, self.calibrated = member.needs, member.calibrated
        columns = headings.lookup(member.headings.take(member.covered))
        self.covered = columns[columns != UNKNOWN]

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        own = {name: given.reindex(self._member.headings) for name, given in inputs.items()}
        return self._member.predict(batch, own).reindex(self.headings)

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
