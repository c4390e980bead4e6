"""Luigi tasks that train the SVMs, the count model and the MetaLabeler."""

from pathlib import Path

from tasks.base.task import MemberStage, Stage, setting, upstream
from tasks.members.linear.settings import CountSettings, LinearSettings, SvmSettings
from tasks.members.member import stored_covered
from tasks.members.task import System, plan_system
from tasks.text.task import Sources


class TrainSvmShard(Stage):
    system: str = setting()
    sources: Sources = upstream()
    settings: SvmSettings = setting()
    shard: tuple[int, int] = setting()

    version = 2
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
    system: str = setting()
    sources: Sources = upstream()
    settings: SvmSettings = setting()
    shards: tuple[TrainSvmShard, ...] = upstream(fingerprinted=False)

    version = 2
    modules = ("tasks.members.linear.shard",)
    priority = 40

    @property
    def label(self) -> str:
        return self.system

    def parts(self) -> tuple[Stage, ...]:
        return self.shards

    def build(self, folder: Path) -> None:
        from tasks.members.linear.shard import Shard, save_joined

        headings = self.sources.open().headings
        save_joined(
            lambda: (Shard.load(shard.folder, headings) for shard in self.shards),
            headings,
            self.settings.candidates,
            folder / self.MEMBER,
        )


class TrainCount(Stage):
    """Its folder opens with ``CountModel.load``."""

    sources: Sources = upstream()
    settings: CountSettings = setting()

    label = "count"
    modules = ("tasks.members.linear.count",)

    def build(self, folder: Path) -> None:
        from tasks.members.linear.count import CountModel

        data = self.sources.open()
        CountModel.fit(data.features("train"), data.gold("train"), self.settings).save(folder)


class BuildMetaLabeler(MemberStage):
    sources: Sources = upstream()
    ranker: str = setting()
    svm: MemberStage = upstream()
    count: Stage = upstream()

    label = "metalabeler"
    modules = ("tasks.members.linear.metalabeler",)

    def parts(self) -> tuple[Stage, ...]:
        return self.svm, self.count

    def build(self, folder: Path) -> None:
        from tasks.members.linear.count import CountModel
        from tasks.members.linear.metalabeler import MetaLabeler

        headings = self.sources.open().headings
        covered = stored_covered(self.svm.member_folder, headings)
        count = CountModel.load(self.count.folder)
        MetaLabeler(headings, covered, self.ranker, count).save(folder / self.MEMBER)


def plan_svm(sources: Sources, settings: LinearSettings, tuned: bool) -> System:
    name, svm = ("svm-tuned", settings.tuned) if tuned else ("svm", settings.svm)
    # The weights do not depend on how many scores a prediction keeps.
    solving = svm.model_copy(update={"candidates": SvmSettings().candidates})
    shards = tuple(
        TrainSvmShard(
            system=name, sources=sources, settings=solving, shard=(index, settings.shards)
        )
        for index in range(settings.shards)
    )
    member = JoinSvm(system=name, sources=sources, settings=svm, shards=shards)
    return plan_system(name, member, sources, shards=settings.predict_shards)


def plan_count(sources: Sources, settings: LinearSettings) -> Stage:
    return TrainCount(sources=sources, settings=settings.count)


def plan_metalabeler(sources: Sources, svm: System, settings: LinearSettings) -> System:
    count = plan_count(sources, settings)
    member = BuildMetaLabeler(sources=sources, ranker=svm.name, svm=svm.member, count=count)
    return plan_system("metalabeler", member, sources, inputs=(svm,))
