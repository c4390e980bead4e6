"""The Luigi task that fits the reranker."""

from pathlib import Path
from typing import NamedTuple

from tasks.base.task import MemberStage, Stage, setting, upstream
from tasks.members.batches import write_batches
from tasks.members.member import Member, load_member
from tasks.members.reranker.settings import RerankerSettings
from tasks.members.task import Predict, System, plan_system
from tasks.text.dataset import Dataset
from tasks.text.task import Sources


class Panel(NamedTuple):
    """Members, and the corpus whose validation split they have not learned from."""

    sources: Sources
    names: tuple[str, ...]
    stages: tuple[MemberStage, ...]

    @classmethod
    def of(cls, sources: Sources, systems: tuple[System, ...]) -> "Panel":
        return cls(
            sources, tuple(one.name for one in systems), tuple(one.member for one in systems)
        )

    def open(self) -> tuple[Dataset, dict[str, Member]]:
        data = self.sources.open()
        members = (load_member(stage.member_folder, data.headings) for stage in self.stages)
        return data, dict(zip(self.names, members, strict=True))


class TrainReranker(MemberStage):
    panel: Panel = upstream()
    further: tuple[Panel, ...] = upstream()
    validations: tuple[Predict, ...] = upstream()
    settings: RerankerSettings = setting()
    seed: int = setting()

    label = "reranker"
    modules = ("tasks.members.reranker.train",)
    priority = 40
    cross_fits = True

    def parts(self) -> tuple[Stage, ...]:
        return tuple(stage for panel in self.further for stage in panel.stages)

    def build(self, folder: Path) -> None:
        from tasks.members.reranker.lessons import Lessons
        from tasks.members.reranker.train import train_reranker

        stored = {given.system: given.folder for given in self.validations}
        further = [Lessons.of(*panel.open(), self.settings, self.seed) for panel in self.further]
        reranker, cross_fitted = train_reranker(
            *self.panel.open(), stored, self.settings, self.seed, further
        )
        reranker.save(folder / self.MEMBER)
        write_batches([(0, cross_fitted)], folder / self.CROSS_FITTED)


class RefitReranker(MemberStage):
    """The same trees, with what they look up about headings and journals counted afresh."""

    sources: Sources = upstream()
    fitted: MemberStage = upstream()

    label = "reranker-refit"
    modules = ("tasks.members.reranker.train",)

    def build(self, folder: Path) -> None:
        from tasks.members.reranker.train import refit_reranker

        refit_reranker(self.fitted.member_folder, self.sources.open()).save(folder / self.MEMBER)


def plan_reranker(
    sources: Sources,
    members: tuple[System, ...],
    further: tuple[Panel, ...],
    settings: RerankerSettings,
    seed: int,
    shards: int = 1,
) -> System:
    member = TrainReranker(
        panel=Panel.of(sources, members),
        further=further,
        validations=tuple(given.validation for given in members),
        settings=settings,
        seed=seed,
    )
    return plan_system("reranker", member, sources, members, shards)
