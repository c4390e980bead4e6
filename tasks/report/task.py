"""Luigi tasks that write ``report.html`` and ``drift.html``."""

from pathlib import Path

from tasks.base.task import Stage, lineage, upstream
from tasks.io.files import link_file, read_json
from tasks.members.task import MemberStage, Predict
from tasks.scoring.task import ScoreSystems, files_of
from tasks.text.task import Sources


class WriteReport(Stage):
    scores: ScoreSystems = upstream()
    sources: Sources = upstream()
    members: tuple[MemberStage, ...] = upstream()
    tests: tuple[Predict, ...] = upstream()
    papers: Stage | None = upstream()
    drift: Stage | None = upstream()
    others: tuple[Stage, ...] = upstream()

    label = "report"
    version = 3

    def build(self, folder: Path) -> None:
        from tasks.report.page import render_report

        page = render_report(
            self.sources.open(),
            [files_of(test) for test in self.tests],
            self.scores.folder,
            # Once a stage is built, its shards may have been removed.
            [stage.checkpoint.manifest() for stage in lineage(self)[:-1] if stage.complete()],
            read_json(self.papers.folder / "papers.json") if self.papers else None,
            read_json(self.drift.folder / "drift.json") if self.drift else None,
        )
        (folder / "report.html").write_text(page, encoding="utf-8")


def plan_report(
    scores: ScoreSystems,
    papers: Stage | None = None,
    others: tuple[Stage, ...] = (),
    drift: Stage | None = None,
) -> Stage:
    """``others`` are further stages whose time and memory it shows."""
    return WriteReport(
        scores=scores,
        sources=scores.sources,
        members=scores.members,
        tests=scores.tests,
        papers=papers,
        drift=drift,
        others=others,
    )


class WriteDriftPage(Stage):
    """``drift.html`` and its two plots, beside the studies' ``drift.json`` and ``scores.txt``."""

    studies: Stage = upstream()

    label = "drift-page"
    version = 2

    def build(self, folder: Path) -> None:
        from tasks.report.page import render_drift

        for name in ("drift.json", "scores.txt"):
            link_file(self.studies.folder / name, folder / name)
        for name, text in render_drift(read_json(folder / "drift.json")).items():
            (folder / name).write_text(text, encoding="utf-8")


def plan_drift_page(studies: Stage) -> Stage:
    return WriteDriftPage(studies=studies)
