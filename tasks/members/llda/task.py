"""The Luigi task that trains Prior Labeled LDA."""

from pathlib import Path

from tasks.base.task import MemberStage, setting, upstream
from tasks.io.files import write_json
from tasks.members.llda.settings import LldaSettings
from tasks.members.task import System, plan_system
from tasks.text.task import Sources


class TrainLlda(MemberStage):
    sources: Sources = upstream()
    counter: str = setting()
    settings: LldaSettings = setting()
    seed: int = setting()

    label = "llda"
    modules = ("tasks.members.llda.member",)

    def build(self, folder: Path) -> None:
        from tasks.members.llda.member import Llda

        data, scratch = self.sources.open(), self.checkpoint.scratch
        Llda.fit(data, self.counter, self.settings, self.seed, scratch).save(folder / self.MEMBER)
        write_json(folder / self.TRAINING, {"train_examples": data.size("train")})


def plan_llda(
    sources: Sources, metalabeler: System, settings: LldaSettings, seed: int, shards: int = 1
) -> System:
    """Only prediction waits for the MetaLabeler. ``shards`` split the citations to predict."""
    member = TrainLlda(sources=sources, counter=metalabeler.name, settings=settings, seed=seed)
    return plan_system("llda", member, sources, (metalabeler,), shards)
