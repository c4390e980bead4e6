"""The Luigi task that predicts a split, and the system that it makes of a member."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from tasks.base.citation import SplitName
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.base.task import MemberStage, Stage, setting, upstream
from tasks.io.files import link_file
from tasks.members.batches import predict_split, write_batches
from tasks.text.task import Sources


class Predict(Stage):
    """One system's predictions for one split, or for one shard of its citations."""

    system: str = setting()
    split: SplitName = setting()
    member: MemberStage = upstream()
    sources: Sources = upstream()
    inputs: tuple["Predict", ...] = upstream(default=())
    shard: tuple[int, int] = setting(default=(0, 1))
    shards: tuple["Predict", ...] = upstream(fingerprinted=False, default=())

    @property
    def label(self) -> str:
        index, count = self.shard
        return f"{self.system}-{self.split}" + (f"-{index + 1}-of-{count}" if count > 1 else "")

    def parts(self) -> tuple[Stage, ...]:
        return self.shards

    def build(self, folder: Path) -> None:
        path = folder / f"{self.shard[0]:05d}.parquet"
        if self.shards:
            for shard in self.shards:
                for part in shard.folder.glob("*.parquet"):
                    link_file(part, folder / part.name)
        elif self.split == "validation" and self.member.cross_fits:
            link_file(self.member.folder / MemberStage.CROSS_FITTED, path)
        else:
            inputs = {given.system: given.folder for given in self.inputs}
            member, data = self.member.member_folder, self.sources.open()
            write_batches(predict_split(member, data, self.split, inputs, *self.shard), path)

    def read(self, headings: Headings) -> Predictions:
        return Predictions.read(self.folder, headings, 0, self.sources.open().size(self.split))


class System(NamedTuple):
    """A trained member and its predictions: what ensembles and scoring take."""

    member: MemberStage
    validation: Predict
    test: Predict

    @property
    def name(self) -> str:
        return self.test.system


def plan_system(
    name: str,
    member: MemberStage,
    sources: Sources,
    inputs: tuple[System, ...] = (),
    shards: int = 1,
) -> System:
    """``inputs`` are the systems that the member may need; ``shards`` split the citations."""

    def predict(split: SplitName, given: tuple[Predict, ...]) -> Predict:
        task = partial(
            Predict, system=name, split=split, member=member, sources=sources, inputs=given
        )
        whole = shards == 1 or (split == "validation" and member.cross_fits)
        parts = tuple(task(shard=(index, shards)) for index in range(0 if whole else shards))
        return task(shards=parts)

    validation = predict("validation", tuple(given.validation for given in inputs))
    return System(member, validation, predict("test", tuple(given.test for given in inputs)))
