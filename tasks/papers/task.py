"""Luigi tasks that run the papers' experiments."""

from collections.abc import Callable
from pathlib import Path

from tasks.base.task import Stage, setting, upstream
from tasks.corpus.task import plan_resplit
from tasks.ensemble.settings import SelectionSettings
from tasks.io.files import write_json
from tasks.members.task import Predict, System
from tasks.papers.settings import DriftSettings
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.split import ScoredSplit
from tasks.scoring.table import format_drift
from tasks.scoring.task import ScoreSystems, files_of
from tasks.text.settings import FocusSettings
from tasks.text.task import Sources


class TabulatePapers(Stage):
    """``papers.json``: both papers' tables, for whichever of their systems the run has."""

    sources: Sources = upstream()
    systems: tuple[System, ...] = upstream()
    default: str = setting()
    focus: FocusSettings = setting()
    selection: SelectionSettings = setting()
    settings: ScoringSettings = setting()

    label = "papers"
    modules = ("tasks.papers.combinations", "tasks.papers.groups", "scipy.sparse")

    def build(self, folder: Path) -> None:
        from tasks.papers.combinations import mule_tables
        from tasks.papers.groups import cnn_tables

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
        from tasks.papers.drift import write_early_split

        write_early_split(self.corpus.folder, self.share, self.slices, folder)


class StudyDrift(Stage):
    """``drift.json``, and its tables in ``scores.txt``."""

    sources: tuple[Sources, ...] = upstream()
    tests: tuple[Predict, ...] = upstream()
    """Test predictions after each training size, and last after training on the oldest share."""
    slices: int = setting()
    settings: ScoringSettings = setting()

    label = "drift"
    modules = ("tasks.papers.drift", "scipy.sparse")

    def build(self, folder: Path) -> None:
        from tasks.papers.drift import TrainedModel, score_by_training_size, score_later_slices

        *by_size, early = (TrainedModel(test.sources.open(), test.folder) for test in self.tests)
        drift = {
            "confidence": self.settings.confidence,
            "reach": score_by_training_size(by_size, self.settings),
            "later": score_later_slices(early, self.slices, self.settings),
        }
        write_json(folder / "drift.json", drift)
        (folder / "scores.txt").write_text(format_drift(drift), encoding="utf-8")


def plan_drift_studies(
    corpus: Stage,
    metalabeler_on: Callable[[Stage], System],
    drift: DriftSettings,
    settings: ScoringSettings,
) -> Stage:
    """Plans both studies. The MetaLabeler of the whole training split is shared with a full run."""

    def tested(splits: Stage) -> Predict:
        return metalabeler_on(splits).test

    shares = sorted(set(drift.training_shares))
    resplits = [plan_resplit(corpus, share=share) for share in shares]
    early = SplitEarly(corpus=corpus, share=drift.early_share, slices=drift.slices)
    tests = tuple(map(tested, [*resplits, early]))
    sources = tuple(test.sources.text_only for test in tests)
    return StudyDrift(sources=sources, tests=tests, slices=drift.slices, settings=settings)
