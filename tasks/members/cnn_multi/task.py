"""The Luigi task that trains the network for all headings."""

from pathlib import Path

from tasks.base.task import MemberStage, Stage, setting, upstream
from tasks.io.files import write_json
from tasks.members.cnn_multi.settings import CnnMultiSettings
from tasks.members.task import System, plan_system
from tasks.text.task import Sources


class TrainMulti(MemberStage):
    sources: Sources = upstream()
    word2vec: Stage = upstream()
    settings: CnnMultiSettings = setting()
    seed: int = setting()

    label = "cnn-multi"
    version = 2
    modules = ("tasks.members.cnn_multi.train", "sklearn.feature_extraction.text")
    priority = 50
    wants_gpu = True

    def build(self, folder: Path) -> None:
        from tasks.members.cnn_multi.train import train_multi

        data, scratch = self.sources.open(), self.checkpoint.scratch
        member, facts = train_multi(data, self.word2vec.folder, self.settings, self.seed, scratch)
        member.save(folder / self.MEMBER)
        write_json(folder / self.TRAINING, facts)


def plan_cnn_multi(
    sources: Sources, word2vec: Stage, settings: CnnMultiSettings, seed: int, shards: int = 1
) -> System:
    member = TrainMulti(sources=sources.text_only, word2vec=word2vec, settings=settings, seed=seed)
    return plan_system("cnn-multi", member, sources.text_only, shards=shards)
