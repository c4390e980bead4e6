"""Luigi tasks that score systems on the test split."""

from pathlib import Path

from tasks.base.task import Stage, setting, upstream
from tasks.ensemble.selection import Selection
from tasks.io.files import link_file, read_json
from tasks.members.task import MemberStage, Predict, System
from tasks.record.task import PartStages, RecordStage
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.split import SystemFiles
from tasks.text.task import Sources


def files_of(test: Predict) -> SystemFiles:
    member = test.member
    recorded = member.folder / MemberStage.FACTS
    training = read_json(recorded) if recorded.exists() else {}
    cpu_s = member.checkpoint.manifest()["total_cpu_s"]
    return SystemFiles(test.system, member.member_folder, test.folder, cpu_s, training)


class ScoreRecord(Stage):
    """Its folder stays empty if the run has no model of the record."""

    record: RecordStage = upstream()
    trained: PartStages = upstream()
    test: Predict = upstream()

    label = "record-test"
    modules = ("tasks.scoring.record",)

    def build(self, folder: Path) -> None:
        from tasks.scoring.record import write_record_scores

        if model := self.record.open():
            data = self.trained.concepts.sources.open()
            write_record_scores(data, model, self.test.folder, folder)


class ScoreSystems(Stage):
    sources: Sources = upstream()
    members: tuple[MemberStage, ...] = upstream()
    tests: tuple[Predict, ...] = upstream()
    record: ScoreRecord | None = upstream()
    default: str = setting()
    settings: ScoringSettings = setting()

    label = "scores"
    version = 3
    modules = ("tasks.scoring.results", "scipy.sparse")

    def build(self, folder: Path) -> None:
        from tasks.scoring.results import write_results

        systems = [files_of(test) for test in self.tests]
        record = None
        if self.record and (scored := self.record.folder / "record.json").exists():
            record = read_json(scored)
            link_file(self.record.folder / "record.parquet", folder / "record.parquet")
        write_results(self.sources.open(), systems, self.default, self.settings, folder, record)
        for test in self.tests:
            if (statistics := test.member.folder / Selection.STATISTICS).exists():
                (folder / "selections").mkdir(exist_ok=True)
                link_file(statistics, folder / "selections" / f"{test.system}.parquet")


def plan_scores(
    sources: Sources,
    systems: tuple[System, ...],
    default: str,
    settings: ScoringSettings,
    record: RecordStage | None = None,
) -> ScoreSystems:
    tests = {system.name: system.test for system in systems}
    return ScoreSystems(
        sources=sources.text_only,
        members=tuple(system.member for system in systems),
        tests=tuple(tests.values()),
        record=ScoreRecord(record=record, trained=record.trained, test=tests[default])
        if record
        else None,
        default=default,
        settings=settings,
    )
