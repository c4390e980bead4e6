"""Luigi tasks that train the SVMs in shards of headings."""

from collections.abc import Iterator
from pathlib import Path

from tasks.base.task import Stage, setting, upstream
from tasks.members.linear.settings import SvmSettings
from tasks.members.task import MemberStage, Request, System, plan_system
from tasks.text.task import Sources


class TrainSvmShard(Stage):
    system: str = setting()
    sources: Sources = upstream()
    settings: SvmSettings = setting()
    shard: tuple[int, int] = setting()

    version = 4
    modules = ("tasks.members.linear.train",)
    priority = 40

    @property
    def label(self) -> str:
        return f"{self.system}-shard-{self.shard[0] + 1}-of-{self.shard[1]}"

    def build(self, folder: Path) -> None:
        from tasks.members.linear.train import train_shard

        data = self.sources.open()
        shard = train_shard(data.features("train"), data.gold("train"), self.settings, self.shard)
        shard.save(folder, data.headings)


class JoinSvm(MemberStage):
    sources: Sources = upstream()
    settings: SvmSettings = setting()
    shards: tuple[TrainSvmShard, ...] = upstream(fingerprinted=False)

    version = 4
    modules = ("tasks.members.linear.shard", "tasks.members.linear.svm")
    priority = 40

    def parts(self) -> tuple[Stage, ...]:
        return self.shards

    def build(self, folder: Path) -> None:
        from tasks.members.linear.shard import Shard, join, least_kept
        from tasks.members.linear.svm import Svm

        headings = self.sources.open().headings

        def shards() -> Iterator[Shard]:
            """One by one, so that what was read of each is unmapped again."""
            return (Shard.load(shard.folder, headings) for shard in self.shards)

        joined = join(shards(), least_kept(shards(), self.settings.max_weights))
        Svm(headings, *joined, self.settings.candidates).save(folder / self.MEMBER)


def plan_svm(request: Request) -> System:
    """A task for each shard of the headings, and one that joins them."""
    name, sources, linear = request.name, request.sources, request.settings
    svm: SvmSettings = getattr(linear, str(request.declaration.options["table"]))
    # The shards do not depend on what only the join uses.
    solving = svm.model_copy(update={"candidates": 1, "max_weights": 1})
    shards = tuple(
        TrainSvmShard(system=name, sources=sources, settings=solving, shard=(index, linear.shards))
        for index in range(linear.shards)
    )
    member = JoinSvm(system=name, sources=sources, settings=svm, shards=shards)
    return plan_system(member, sources, shards=linear.predict_shards)
