"""The Luigi task that saves a run's model."""

from pathlib import Path

from tasks.base.task import Stage, setting, upstream
from tasks.io.files import read_json
from tasks.members.task import MemberStages, System
from tasks.model.export import export_model
from tasks.record.task import RecordStage
from tasks.text.task import Sources


class SaveModel(Stage):
    """The model lies in ``model_folder``, apart from the checkpoint's dated manifest."""

    members: MemberStages = upstream()
    scores: Stage | None = upstream()
    record: RecordStage | None = upstream()
    systems: tuple[str, ...] = setting()
    default: str = setting()
    settings_json: str = setting()
    refitted: bool = setting()

    version = 3

    @property
    def label(self) -> str:
        return "model-refitted" if self.refitted else "model"

    @property
    def model_folder(self) -> Path:
        return self.folder / "model"

    def build(self, folder: Path) -> None:
        export_model(
            folder / self.model_folder.name,
            self.members.sources.open(),
            self.members.folders,
            systems=self.systems,
            default=self.default,
            settings_json=self.settings_json,
            metrics=read_json(self.scores.folder / "metrics.json") if self.scores else {},
            refitted=self.refitted,
            record=self.record.open() if self.record else None,
            record_needs=list(self.record.trained.concepts.folders) if self.record else (),
        )


def plan_model(
    sources: Sources,
    systems: tuple[System, ...],
    default: str,
    settings_json: str,
    scores: Stage | None,
    refitted: bool = False,
    record: RecordStage | None = None,
) -> SaveModel:
    """Saves ``systems``, and those of their inputs that they turn out to need."""
    return SaveModel(
        members=MemberStages.of(sources, systems),
        scores=scores,
        record=record,
        systems=tuple(system.name for system in systems),
        default=default,
        settings_json=settings_json,
        refitted=refitted,
    )
