"""The Luigi task that indexes the training citations for ``neighbours``."""

from pathlib import Path

import numpy as np

from tasks.base.task import MemberStage, setting, upstream
from tasks.members.batches import write_batches
from tasks.members.neighbours.settings import NeighboursSettings
from tasks.members.task import System, plan_system
from tasks.text.task import Sources


class IndexNeighbours(MemberStage):
    sources: Sources = upstream()
    settings: NeighboursSettings = setting()
    rows_of_training: bool = setting()

    label = "neighbours"
    modules = ("tasks.members.neighbours.member",)

    def build(self, folder: Path) -> None:
        from tasks.members.neighbours.member import Neighbours

        data = self.sources.open()
        member = Neighbours.train(
            data.headings, data.features("train"), data.gold("train"), self.settings
        )
        member.save(folder / self.MEMBER)
        if self.rows_of_training:
            batches = (
                (
                    start,
                    member.vote(
                        member.nearest(
                            batch.features, start + np.arange(len(batch), dtype=np.int32)
                        )
                    ),
                )
                for start, batch in data.batches("train")
            )
            write_batches(batches, folder / self.LEAVE_ONE_OUT)


def plan_neighbours(
    sources: Sources, settings: NeighboursSettings, rows_of_training: bool = True, shards: int = 1
) -> System:
    """``rows_of_training`` also stores leave-one-out predictions of the training split."""
    member = IndexNeighbours(sources=sources, settings=settings, rows_of_training=rows_of_training)
    return plan_system("neighbours", member, sources, shards=shards)
