"""A saved model, and the one path by which it predicts."""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import starmap
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import Flags, SparseRows, require
from tasks.base.batch import Batch
from tasks.base.errors import SettingsError
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json
from tasks.members.loading import load_member
from tasks.members.member import Member, predict_with_needs, with_needs
from tasks.members.reasons import Reasons
from tasks.mesh.change import Successors
from tasks.mesh.vocabulary import Vocabulary
from tasks.model.folder import (
    RECORD,
    SETTINGS,
    SYSTEMS,
    TAUGHT,
    TRAINING,
    VECTORISER,
    VOCABULARY,
    ModelFolder,
)
from tasks.model.format_1 import migrated
from tasks.model.training import TrainingCitations
from tasks.text.tokens import tokenise

if TYPE_CHECKING:
    from tasks.corpus.names import HeadingResolver
    from tasks.model.learning.member import Taught
    from tasks.model.readable import Readability
    from tasks.record.model import RecordModel
    from tasks.record.result import Record
    from tasks.text.features import Vectoriser

Part = TypeVar("Part")

_SIGNS_OF_DAMAGE = (ValueError, LookupError, TypeError, OSError, EOFError, pa.ArrowException)


class Model:
    """Each part is verified and read into memory on first use. Threads may share a model."""

    def __init__(self, files: ModelFolder) -> None:
        self.folder = files.path
        self.default: str = files.manifest["default"]
        self.systems: tuple[str, ...] = tuple(files.manifest["systems"])
        self.partial_systems: tuple[str, ...] = tuple(files.manifest["partial_systems"])
        """Those that cover only some of the training headings."""
        self.record_parts: tuple[str, ...] = tuple(files.manifest.get("record_parts", ()))
        """Which of ``RECORD_PARTS`` it gives."""
        self.mesh_year: int | None = files.manifest["mesh_year"]
        self.refitted: bool = files.manifest["refitted"]
        training = files.manifest["training"]
        self.training_size: int = training["citations"]
        self.first_year: int | None = training["first_year"]
        self.last_year: int | None = training["last_year"]
        self.commonest_heading: str = training["commonest_heading"]
        self.scores = files.scores
        self.history: list[dict[str, Any]] = files.manifest.get("history", [])
        """What each ``learn`` and ``upgrade`` did to it, oldest first."""
        self.successors: Successors = files.manifest.get("successors", {})
        self.untaught: dict[str, Any] = files.manifest.get("untaught", {})
        """Of a taught model, the keys of its manifest that teaching changed, as they were."""
        self.files = files
        self._parts: dict[str, object] = {}
        self._loading = RLock()

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        """``path`` is a model folder, a run's ``latest``, or the work folder above that."""
        return cls(ModelFolder(Path(path).expanduser()))

    def __reduce__(self) -> tuple[Callable[[Path], Self], tuple[Path]]:
        return type(self).open, (self.folder,)

    def _part(self, name: str, load: Callable[[Path], Part]) -> Part:
        if name not in self._parts:
            with self._loading:
                if name not in self._parts:
                    try:
                        self._parts[name] = load(self.files.verified(name))
                    except _SIGNS_OF_DAMAGE as error:
                        cause = " ".join(str(error).split()).rstrip(".")
                        raise self.files.damaged(f"{name} does not load ({cause})") from error
        return cast(Part, self._parts[name])

    @property
    def settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = self._part(SETTINGS, read_json)
        return settings

    @property
    def vocabulary(self) -> Vocabulary:
        return self._part(VOCABULARY, Vocabulary.load)

    @property
    def headings(self) -> Headings:
        return self.vocabulary.headings

    @property
    def vectoriser(self) -> "Vectoriser":
        from tasks.text.features import Vectoriser

        return self._part(VECTORISER, Vectoriser.load)

    @property
    def training(self) -> TrainingCitations:
        return self._part(TRAINING, TrainingCitations)

    @property
    def record(self) -> "RecordModel | None":
        """What predicts the ``record_parts`` that it was trained for, if there are any."""
        trained = self.untaught.get("record_parts", self.record_parts)
        return self._part(RECORD, self._load_record) if trained else None

    @property
    def taught(self) -> "Taught | None":
        return cast("Taught", self.member(TAUGHT)) if self.untaught else None

    def _load_record(self, folder: Path) -> "RecordModel":
        from tasks.record.classifier import Calibration
        from tasks.record.member import concept_models
        from tasks.record.model import RecordModel

        holders = self.files.manifest["record_needs"]
        record = RecordModel.load(
            folder, self.vocabulary, concept_models(map(self.member, holders))
        )
        if self.taught and not self.taught.needs_calibrated:
            # It now gets probabilities, and no longer the scores that it was calibrated on.
            return replace(record, calibration=Calibration([0.0, 1.0], [0.0, 1.0]))
        return record

    @cached_property
    def _concept_names(self) -> dict[str, str]:
        concepts = self.record and self.record.trained.concepts
        named = concepts.index.named().to_pydict() if concepts else {"ui": [], "name": []}
        return dict(zip(named["ui"], named["name"], strict=True))

    def name_of(self, ui: str) -> str:
        """Of a descriptor, qualifier or substance; the id itself for one that it lacks."""
        if (column := self.headings.numbers.get(ui)) is not None:
            return self.vocabulary.names[column]
        return self.vocabulary.qualifier_names.get(ui) or self._concept_names.get(ui, ui)

    def resolver(self) -> "HeadingResolver":
        """Turns the names of its descriptors and substances into ids, for a reader."""
        from tasks.corpus.names import HeadingResolver
        from tasks.mesh.concepts import Concept

        return HeadingResolver(
            lambda: self.vocabulary, lambda: starmap(Concept, self._concept_names.items())
        )

    def system(self, name: str | None) -> str:
        """The name of one of this model's systems; the default one for None."""
        if name is not None and name not in self.systems:
            raise SettingsError(
                f"The model has no system {name!r}; choose among {', '.join(self.systems)}."
            )
        return self.default if name is None else name

    def member(self, system: str) -> Member:
        return self._part(f"{SYSTEMS}/{self.system(system)}", self._load_member)

    def _load_member(self, stored: Path) -> Member:
        member: Member
        if self.untaught and stored.name == TAUGHT:
            from tasks.model.learning.member import Taught

            member = Taught.load(stored, self.headings, self.vectoriser)
        else:
            with self.in_present_format(stored) as folder:
                member = load_member(folder, self.headings, self.successors)
        require(member.feature_count in (None, self.vectoriser.width), "it has other features")
        # A system is listed after its needs, so none can need itself.
        earlier = self.systems[: self.systems.index(stored.name)]
        require(set(member.needs) <= set(earlier), "it needs a system that the model lacks")
        return member

    def in_present_format(self, member_folder: Path) -> AbstractContextManager[Path]:
        is_old = self.files.manifest["format"] == 1
        return migrated(member_folder, self.vocabulary) if is_old else nullcontext(member_folder)

    def load_all(self) -> None:
        """Read every part now, so that the folder may then be changed or removed."""
        for part in ("settings", "vectoriser", "training", "record"):
            getattr(self, part)
        for system in self.systems:
            self.member(system)

    def batch(self, citations: pa.Table) -> Batch:
        """Under a title that the model can read, an abstract that it cannot is left out."""
        tokens = tokenise(citations)
        whole, title, abstract = self._readability.of(tokens).T
        foreign = title & ~abstract & tokens.has_abstract
        if foreign.any():
            blanked = pc.if_else(foreign, "", citations["abstract"])
            citations = citations.drop_columns("abstract").append_column("abstract", blanked)
            tokens = tokenise(citations)
        return Batch(citations, tokens, lambda: self.vectoriser.transform(tokens), whole | title)

    @cached_property
    def _readability(self) -> "Readability":
        from tasks.model.readable import Readability

        def in_terms(words: Sequence[str]) -> Flags:
            known: Flags = np.any([self.member(name).knows(words) for name in self.systems], axis=0)
            return known

        return Readability(self.vectoriser, in_terms, lambda: self.training.first_titles())

    def predict(self, batch: Batch, *systems: str) -> dict[str, Predictions]:
        """The predictions of these systems, or the default one, and of all that they need."""
        return predict_with_needs(self.member, batch, systems or (self.default,))

    def complete(
        self,
        batch: Batch,
        decided: Predictions,
        default: Predictions,
        gold: SparseRows | None = None,
        parts: bool = True,
    ) -> "Record":
        """The record around any system's ``decided`` headings, or around the ``gold`` ones.

        The record's trees get the ``default`` system's scores, the only scale that they know.
        Without ``parts`` it has the same headings and nothing else.
        """
        from tasks.record.result import Record

        if decided.scores is not default.scores:
            decided = default.assigning(decided.decisions)
        if not self.record:
            decided = decided if gold is None else decided.assigning(gold)
            record = Record(decided.where(decided.assigned))
        elif parts:
            record = self.record.predict(batch, decided, gold)
        else:
            record = self.record.descriptors(batch, decided)
        if parts and (taught := self.taught) and taught.record.corrections:
            return taught.record.apply(record, taught.index.similar(batch), self.vocabulary)
        return record

    def explain(self, batch: Batch, columns: Sequence[int]) -> dict[int, Reasons]:
        """The members' reasons for these headings, in a batch of one citation.

        Where several give the same kind of reason, one that the default system needs counts.
        """
        found = dict.fromkeys(columns, Reasons())
        for system in with_needs(
            [self.default, *self.systems], lambda name: self.member(name).needs
        ):
            for column, reasons in self.member(system).explain(batch, columns).items():
                found[column] = found[column].filled_from(reasons)
        return found
