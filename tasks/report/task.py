"""Luigi tasks that write ``report.html`` and ``drift.html``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tasks.base.task import Stage, lineage, setting, upstream
from tasks.corpus import sample
from tasks.corpus.task import ReadFile, ReadGroup, ReadVocabulary
from tasks.io.files import link_file, read_json
from tasks.members.registry import find
from tasks.members.task import MemberStage, Predict, TrainMember
from tasks.scoring.task import ScoreSystems, files_of
from tasks.text.task import Sources

if TYPE_CHECKING:
    from tasks.report.systems import Origin, System


class WriteReport(Stage):
    scores: ScoreSystems = upstream()
    sources: Sources = upstream()
    members: tuple[MemberStage, ...] = upstream()
    tests: tuple[Predict, ...] = upstream()
    papers: Stage | None = upstream()
    drift: Stage | None = upstream()
    others: tuple[Stage, ...] = upstream()
    profile: str = setting(fingerprinted=False)

    label = "report"
    version = 4

    def build(self, folder: Path) -> None:
        from tasks.report.page import render_report

        stages = lineage(self)[:-1]
        page = render_report(
            self._origin(stages),
            self.sources.open(),
            [_described(test, stages) for test in self.tests],
            self.scores.folder,
            {
                stage.checkpoint.name: stage.checkpoint.manifest() | {"branch": stage.branch}
                for stage in stages
                # Once a stage is built, its shards may have been removed.
                if stage.complete()
            },
            read_json(self.papers.folder / "papers.json") if self.papers else None,
            read_json(self.drift.folder / "drift.json") if self.drift else None,
        )
        (folder / "report.html").write_text(page, encoding="utf-8")

    def _origin(self, stages: list[Stage]) -> "Origin":
        from tasks.report.systems import Origin

        files = [
            file
            for stage in stages
            if isinstance(stage, ReadFile | ReadGroup)
            for file in (stage.files if isinstance(stage, ReadGroup) else [stage.file])
        ]
        return Origin(
            self.checkpoint.workdir.name,
            self.scores.fingerprint,
            self.profile,
            [file.name for file in files],
            files == [sample.BASELINE],
            next((one.file.name for one in stages if isinstance(one, ReadVocabulary)), ""),
        )


def _described(test: Predict, stages: list[Stage]) -> "System":
    from tasks.report.systems import System

    files, member = files_of(test), test.member
    declared = find(member.declared if isinstance(member, TrainMember) else test.system)
    predicting = (one for one in stages if isinstance(one, Predict) and one.member == member)
    return System(
        files,
        declared.summary if declared and not files.outside else "",
        [given.system for given in test.inputs],
        [] if files.outside else list(dict.fromkeys(_with_parts(member))),
        [stage.checkpoint.name for stage in predicting],
    )


def _with_parts(stage: Stage) -> Iterator[str]:
    yield stage.checkpoint.name
    for part in stage.parts():
        yield from _with_parts(part)


def plan_report(
    scores: ScoreSystems,
    papers: Stage | None = None,
    others: tuple[Stage, ...] = (),
    drift: Stage | None = None,
    profile: str = "",
) -> Stage:
    """``others`` are further stages whose costs it shows. ``profile`` names the settings."""
    return WriteReport(
        scores=scores,
        sources=scores.sources,
        members=scores.members,
        tests=scores.tests,
        papers=papers,
        drift=drift,
        others=others,
        profile=profile,
    )


class WriteDriftPage(Stage):
    """``drift.html`` and its two plots, beside the studies' ``drift.json`` and ``scores.txt``."""

    studies: Stage = upstream()

    label = "drift-page"
    version = 3

    def build(self, folder: Path) -> None:
        from tasks.report.page import render_drift

        for name in ("drift.json", "scores.txt"):
            link_file(self.studies.folder / name, folder / name)
        for name, text in render_drift(read_json(folder / "drift.json")).items():
            (folder / name).write_text(text, encoding="utf-8")


def plan_drift_page(studies: Stage) -> Stage:
    return WriteDriftPage(studies=studies)
