"""Luigi tasks that combine members."""

from functools import partial, reduce
from pathlib import Path
from typing import ClassVar

import numpy as np
import pyarrow.parquet as pq

from tasks.base.task import MemberStage, setting, upstream
from tasks.corpus.listing import LocalFile, input_file
from tasks.ensemble.selection import Selection
from tasks.ensemble.settings import OutsideMember, SelectionSettings
from tasks.ensemble.vote import Vote
from tasks.io.files import link_file, write_json
from tasks.members.member import load_member, stored_covered
from tasks.members.task import Predict, System, plan_system
from tasks.text.task import Sources


class ReadOutside(MemberStage):
    """Holds another indexer's predictions for both splits. It has no member that could predict."""

    system: str = setting()
    sources: Sources = upstream()
    file: LocalFile = setting(fingerprinted=False)
    digest: str = setting()
    taken: str | None = setting()

    version = 2

    @property
    def label(self) -> str:
        return self.system

    def build(self, folder: Path) -> None:
        from tasks.ensemble.outside import write_outside

        with self.file.fetched() as path:
            facts = write_outside(path, self.taken, self.sources.open(), folder, self.MEMBER)
        write_json(folder / self.TRAINING, {"outside": facts})


class PredictOutside(Predict):
    def build(self, folder: Path) -> None:
        link_file(self.member.folder / f"{self.split}.parquet", folder / "00000.parquet")


class Select(MemberStage):
    """Beside the member lies ``EVIDENCE``: each heading's counts and p-values."""

    system: str = setting()
    method: str = setting()
    sources: Sources = upstream()
    members: tuple[MemberStage, ...] = upstream()
    validation: tuple[Predict, ...] = upstream()
    settings: SelectionSettings = setting()

    EVIDENCE: ClassVar[str] = "evidence.parquet"
    modules = ("tasks.ensemble.mule",)

    @property
    def label(self) -> str:
        return self.system

    def build(self, folder: Path) -> None:
        from tasks.ensemble.mule import Entrant, choose

        data = self.sources.open()
        headings = data.headings
        entrants = {
            given.system: Entrant(
                given.read(headings).decisions, stored_covered(member.member_folder, headings)
            )
            for member, given in zip(self.members, self.validation, strict=True)
        }
        trained = data.gold("train").column_counts() > 0
        choice = choose(entrants, data.gold("validation"), trained, self.method, self.settings)
        best = self.members[choice.best]
        is_ours = not isinstance(best, ReadOutside)
        calibrated = is_ours and load_member(best.member_folder, headings).calibrated
        Selection.of(
            headings, choice.covered, choice.members, choice.best, choice.chosen, calibrated
        ).save(folder / self.MEMBER)
        pq.write_table(choice.evidence(headings), folder / self.EVIDENCE, compression="zstd")


class CountVotes(MemberStage):
    system: str = setting()
    sources: Sources = upstream()
    members: tuple[MemberStage, ...] = upstream()
    names: tuple[str, ...] = setting()
    votes: int = setting()

    @property
    def label(self) -> str:
        return self.system

    def build(self, folder: Path) -> None:
        headings = self.sources.open().headings
        covered = (stored_covered(member.member_folder, headings) for member in self.members)
        vote = Vote(headings, reduce(np.intersect1d, covered), self.names, self.votes)
        vote.save(folder / self.MEMBER)


def plan_outside(settings: OutsideMember, sources: Sources) -> System:
    file, text = input_file(settings.path, sources.corpus.checkpoint.workdir), sources.text_only
    member = ReadOutside(
        system=settings.name, sources=text, file=file, digest=file.digest, taken=settings.system
    )
    predict = partial(PredictOutside, system=settings.name, member=member, sources=text)
    return System(member, predict(split="validation"), predict(split="test"))


def plan_selection(
    name: str,
    sources: Sources,
    members: tuple[System, ...],
    settings: SelectionSettings,
    method: str | None = None,
) -> System:
    """``method`` is one of ``mule.METHODS``, by default the one called ``name``."""
    stage = Select(
        system=name,
        method=method or name,
        sources=sources.text_only,
        members=tuple(member.member for member in members),
        validation=tuple(member.validation for member in members),
        settings=settings,
    )
    return plan_system(name, stage, sources.text_only, members)


def plan_vote(name: str, sources: Sources, members: tuple[System, ...], votes: int) -> System:
    """It covers the headings that all its members cover."""
    stage = CountVotes(
        system=name,
        sources=sources.text_only,
        members=tuple(member.member for member in members),
        names=tuple(member.name for member in members),
        votes=votes,
    )
    return plan_system(name, stage, sources.text_only, members)
