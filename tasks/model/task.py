"""The Luigi task that saves a run's model."""

from collections.abc import Iterable
from pathlib import Path

from tasks.base.task import MemberStage, Stage, setting, upstream
from tasks.io.files import read_json
from tasks.members.task import Predict, System
from tasks.model.save import save_model
from tasks.text.task import Sources


class SaveModel(Stage):
    """The model lies in ``model_folder``, apart from the checkpoint's dated manifest."""

    sources: Sources = upstream()
    members: tuple[tuple[str, MemberStage], ...] = upstream()
    scores: Stage | None = upstream()
    systems: tuple[str, ...] = setting()
    default: str = setting()
    settings_json: str = setting()
    refitted: bool = setting()

    @property
    def label(self) -> str:
        return "model-refitted" if self.refitted else "model"

    @property
    def model_folder(self) -> Path:
        return self.folder / "model"

    def build(self, folder: Path) -> None:
        save_model(
            folder / self.model_folder.name,
            self.sources.open(),
            {name: stage.member_folder for name, stage in self.members},
            systems=self.systems,
            default=self.default,
            settings_json=self.settings_json,
            metrics=read_json(self.scores.folder / "metrics.json") if self.scores else {},
            refitted=self.refitted,
        )


def plan_model(
    sources: Sources,
    systems: tuple[System, ...],
    default: str,
    settings_json: str,
    scores: Stage | None,
    refitted: bool = False,
) -> SaveModel:
    """Saves ``systems``, and those of their inputs that they turn out to need."""
    return SaveModel(
        sources=sources,
        members=tuple(_members_behind(system.test for system in systems).items()),
        scores=scores,
        systems=tuple(system.name for system in systems),
        default=default,
        settings_json=settings_json,
        refitted=refitted,
    )


def _members_behind(predictions: Iterable[Predict]) -> dict[str, MemberStage]:
    members: dict[str, MemberStage] = {}
    for stage in predictions:
        members |= {**_members_behind(stage.inputs), stage.system: stage.member}
    return members
