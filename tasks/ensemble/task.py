"""Luigi tasks that take in another indexer's predictions."""

from functools import partial
from pathlib import Path

from tasks.base.task import setting, upstream
from tasks.corpus.listing import LocalFile, input_file
from tasks.ensemble.settings import OutsideMember
from tasks.io.files import link_file, write_json
from tasks.members.task import MemberStage, Predict, System
from tasks.text.task import Sources


class ReadOutside(MemberStage):
    """Holds another indexer's predictions for both splits. It has no member that could predict."""

    sources: Sources = upstream()
    file: LocalFile = setting(fingerprinted=False)
    digest: str = setting()
    taken: str | None = setting()

    version = 3

    def build(self, folder: Path) -> None:
        from tasks.ensemble.outside import write_outside

        with self.file.fetched() as path:
            facts = write_outside(path, self.taken, self.sources.open(), folder, self.MEMBER)
        write_json(folder / self.FACTS, {"outside": facts})


class PredictOutside(Predict):
    def build(self, folder: Path) -> None:
        link_file(self.member.folder / f"{self.split}.parquet", folder / "00000.parquet")


def plan_outside(settings: OutsideMember, sources: Sources) -> System:
    file, text = input_file(settings.path, sources.corpus.checkpoint.workdir), sources.text_only
    member = ReadOutside(
        system=settings.name, sources=text, file=file, digest=file.digest, taken=settings.system
    )
    predict = partial(PredictOutside, system=settings.name, member=member, sources=text)
    return System(member, predict(split="validation"), predict(split="test"))
