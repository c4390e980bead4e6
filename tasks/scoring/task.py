"""Luigi tasks that score systems on the test split, and run the papers' experiments."""

from pathlib import Path

from tasks.base.files import link_file, read_json, write_json
from tasks.base.task import MemberStage, Stage, setting, upstream
from tasks.corpus.task import plan_resplit
from tasks.ensemble.settings import SelectionSettings
from tasks.ensemble.task import Select
from tasks.linear.settings import LinearSettings
from tasks.linear.task import plan_metalabeler, plan_svm
from tasks.prediction.task import Predict, System
from tasks.scoring.settings import DriftSettings, ScoringSettings
from tasks.scoring.split import ScoredSplit, SystemFiles
from tasks.scoring.table import format_drift
from tasks.text.settings import FeatureSettings, FocusSettings
from tasks.text.task import Sources, plan_sources


def files_of(test: Predict) -> SystemFiles:
    member = test.member
    recorded = member.folder / MemberStage.TRAINING
    training = read_json(recorded) if recorded.exists() else {}
    cpu_s = member.checkpoint.manifest()["total_cpu_s"]
    return SystemFiles(test.system, member.member_folder, test.folder, cpu_s, training)


class ScoreSystems(Stage):
    sources: Sources = upstream()
    members: tuple[MemberStage, ...] = upstream()
    tests: tuple[Predict, ...] = upstream()
    default: str = setting()
    settings: ScoringSettings = setting()

    label = "scores"
    modules = ("tasks.scoring.results", "scipy.sparse")

    def build(self, folder: Path) -> None:
        from tasks.scoring.results import write_results

        systems = [files_of(test) for test in self.tests]
        write_results(self.sources.open(), systems, self.default, self.settings, folder)
        for test in self.tests:
            if isinstance(test.member, Select):
                (folder / "selections").mkdir(exist_ok=True)
                evidence = test.member.folder / Select.EVIDENCE
                link_file(evidence, folder / "selections" / f"{test.system}.parquet")


def plan_scores(
    sources: Sources, systems: tuple[System, ...], default: str, settings: ScoringSettings
) -> ScoreSystems:
    return ScoreSystems(
        sources=sources.text_only,
        members=tuple(system.member for system in systems),
        tests=tuple(system.test for system in systems),
        default=default,
        settings=settings,
    )


class TabulatePapers(Stage):
    """``papers.json``: both papers' tables, for whichever of their systems the run has."""

    sources: Sources = upstream()
    systems: tuple[System, ...] = upstream()
    default: str = setting()
    focus: FocusSettings = setting()
    selection: SelectionSettings = setting()
    settings: ScoringSettings = setting()

    label = "papers"
    modules = ("tasks.scoring.combinations", "tasks.scoring.groups", "scipy.sparse")

    def build(self, folder: Path) -> None:
        from tasks.scoring.combinations import mule_tables
        from tasks.scoring.groups import cnn_tables

        split = ScoredSplit(self.sources.open())
        systems = [files_of(system.test) for system in self.systems]
        validation = {system.name: system.validation.folder for system in self.systems}
        tables = {
            "mule": mule_tables(split, systems, validation, self.selection, self.settings),
            "cnn": cnn_tables(split, systems, self.default, self.focus, self.settings),
        }
        write_json(folder / "papers.json", tables)


def plan_papers(
    sources: Sources,
    systems: tuple[System, ...],
    scores: ScoreSystems,
    focus: FocusSettings,
    selection: SelectionSettings,
    settings: ScoringSettings,
) -> Stage:
    return TabulatePapers(
        sources=sources.text_only,
        systems=systems,
        default=scores.default,
        focus=focus,
        selection=selection,
        settings=settings,
    )


class SplitEarly(Stage):
    corpus: Stage = upstream()
    share: float = setting()
    slices: int = setting(fingerprinted=False)

    label = "early-split"

    def build(self, folder: Path) -> None:
        from tasks.scoring.drift import write_early_split

        write_early_split(self.corpus.folder, self.share, self.slices, folder)


class StudyDrift(Stage):
    """``drift.json``, and its tables in ``scores.txt``."""

    sources: tuple[Sources, ...] = upstream()
    tests: tuple[Predict, ...] = upstream()
    """The first study's, and last the second's."""
    slices: int = setting()
    settings: ScoringSettings = setting()

    label = "drift"
    modules = ("tasks.scoring.drift", "scipy.sparse")

    def build(self, folder: Path) -> None:
        from tasks.scoring.drift import Trained, later_slices, reaching_back

        *reaching, early = (Trained(test.sources.open(), test.folder) for test in self.tests)
        drift = {
            "confidence": self.settings.confidence,
            "reach": reaching_back(reaching, self.settings),
            "later": later_slices(early, self.slices, self.settings),
        }
        write_json(folder / "drift.json", drift)
        (folder / "scores.txt").write_text(format_drift(drift), encoding="utf-8")


def plan_drift_studies(
    corpus: Stage,
    features: FeatureSettings,
    linear: LinearSettings,
    drift: DriftSettings,
    settings: ScoringSettings,
) -> Stage:
    """The whole training split's MetaLabeler is the main run's, so its checkpoints serve both."""

    def tested(splits: Stage) -> Predict:
        sources = plan_sources(splits, features)
        return plan_metalabeler(sources, plan_svm(sources, linear, tuned=False), linear).test

    shares = sorted(set(drift.training_shares))
    cuts = [plan_resplit(corpus, share=share) for share in shares]
    early = SplitEarly(corpus=corpus, share=drift.early_share, slices=drift.slices)
    tests = tuple(map(tested, [*cuts, early]))
    sources = tuple(test.sources.text_only for test in tests)
    return StudyDrift(sources=sources, tests=tests, slices=drift.slices, settings=settings)
