"""Luigi tasks that learn the rest of the record: stars, subheadings, types and substances."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from tasks.base.task import Stage, setting, upstream
from tasks.corpus.listing import InputFile
from tasks.members.task import MemberStages, Predict
from tasks.text.task import Sources

if TYPE_CHECKING:
    from tasks.record.concepts import ConceptModels
    from tasks.record.model import RecordModel, TrainedModels

_MODELS = "models"


class IndexConcepts(Stage):
    workdir: Path = setting(fingerprinted=False)
    file: InputFile = setting(fingerprinted=False)
    digest: str = setting()

    label = "concept-index"
    modules = ("tasks.record.concept_index",)
    priority = 60

    def build(self, folder: Path) -> None:
        from tasks.mesh.concepts import read_concepts
        from tasks.record.concept_index import ConceptIndex

        with self.file.fetched() as path:
            ConceptIndex.build(read_concepts(path)).save(folder)


class TrainPart(Stage):
    """Models of the training split. The folder stays empty if that has too little of the part."""

    sources: Sources = upstream()
    part: Literal["headings", "types"] = setting()
    seed: int = setting()

    version = 2
    modules = ("tasks.record.train",)

    @property
    def label(self) -> str:
        return f"record-{self.part}"

    def build(self, folder: Path) -> None:
        from tasks.record.heading_models import HeadingModels
        from tasks.record.type_models import TypeModels

        data, for_types = self.sources.open(), self.part == "types"
        if models := TypeModels.train(data) if for_types else HeadingModels.train(data, self.seed):
            models.save(folder / _MODELS)


class PartStages(NamedTuple):
    """The stages behind ``TrainedModels``, to pass as one ``upstream()`` parameter."""

    concepts: MemberStages
    """The run's sources, with the member that holds the concepts if there is one."""
    headings: TrainPart
    types: TrainPart

    @classmethod
    def of(cls, concepts: MemberStages, seed: int) -> "PartStages":
        sources = concepts.sources
        headings = TrainPart(sources=sources, part="headings", seed=seed)
        return cls(concepts, headings, TrainPart(sources=sources, part="types", seed=0))

    def concept_models(self) -> "ConceptModels | None":
        from tasks.record.member import concept_models

        return concept_models(map(self.concepts.open().member, self.concepts.folders))

    def open(self) -> "TrainedModels":
        from tasks.record.model import TrainedModels

        folders = self.headings.folder / _MODELS, self.types.folder / _MODELS
        return TrainedModels.load(*folders, self.concept_models())


class RecordStage(Stage):
    """Saves a ``RecordModel`` in ``model_folder``, unless the corpus has too few parts."""

    trained: PartStages = upstream()

    label = "record"
    modules = ("tasks.record.train",)

    @property
    def model_folder(self) -> Path | None:
        return self.folder / _MODELS if (self.folder / _MODELS).exists() else None

    def open(self) -> "RecordModel | None":
        from tasks.record.model import RecordModel

        if not self.model_folder:
            return None
        vocabulary = self.trained.concepts.sources.open().vocabulary
        return RecordModel.load(self.model_folder, vocabulary, self.trained.concept_models())

    def parts(self) -> tuple[Stage, ...]:
        return self.trained.headings, self.trained.types


class FitRecord(RecordStage):
    validation: Predict = upstream()
    """The default system's."""
    seed: int = setting()

    def build(self, folder: Path) -> None:
        from tasks.record.train import fit_record

        data = self.trained.concepts.sources.open()
        predictions = self.validation.read(data.headings)
        if fitted := fit_record(data, predictions, self.trained.open(), self.seed):
            fitted.save(folder / _MODELS)


class RefitRecord(RecordStage):
    fitted: RecordStage = upstream()
    inputs: PartStages = upstream()
    """``fitted``'s own, which opening it reads."""

    def build(self, folder: Path) -> None:
        if fitted := self.fitted.open():
            fitted.refitted(self.trained.open()).save(folder / _MODELS)
