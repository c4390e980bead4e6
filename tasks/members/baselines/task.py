"""The Luigi task that trains a baseline of the CNN paper."""

from pathlib import Path

from tasks.base.task import MemberStage, setting, upstream
from tasks.members.baselines.settings import BaselineSettings
from tasks.members.task import System, plan_system
from tasks.text.focus import Focus, Slot, slots_of
from tasks.text.settings import FocusSettings
from tasks.text.task import Sources


class TrainBaseline(MemberStage):
    system: str = setting()
    sources: Sources = upstream()
    slots: tuple[Slot, ...] = setting()
    settings: BaselineSettings = setting()
    seed: int = setting()

    modules = ("tasks.members.baselines.train",)

    @property
    def label(self) -> str:
        return self.system

    def build(self, folder: Path) -> None:
        from tasks.members.baselines.train import train_baseline

        data = self.sources.open()
        found = map(Focus(data).column, self.slots)
        columns = sorted({column for column in found if column is not None})
        training = (data.features("train"), data.gold("train"), data.headings)
        member = train_baseline(self.system, *training, columns, self.settings, self.seed)
        member.save(folder / self.MEMBER)


def plan_baseline(
    name: str, sources: Sources, focus: FocusSettings, settings: BaselineSettings, seed: int
) -> System:
    member = TrainBaseline(
        system=name, sources=sources, slots=slots_of(focus), settings=settings, seed=seed
    )
    return plan_system(name, member, sources)
