"""The goals of ``luigi --module pipeline``."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import luigi

from pipeline.models import STARTER
from pipeline.pool.entry import install
from pipeline.pool.goal import Goal, absolute, option
from tasks.base.errors import SettingsError
from tasks.base.task import Stage

Number = TypeVar("Number", int, float)

install()


class TrainingGoal(Goal):
    config: str = option("A profile's name, or a TOML file of settings", default="default")
    corpus: str = option("A file, folder or quoted glob; by default the sample")
    vocabulary: str = option("NLM's descriptor XML or a TSV; by default MeSH 2024")
    refresh: luigi.BoolParameter = luigi.BoolParameter(
        description="Look for newer files of NLM's, and a newer MeSH", positional=False
    )

    def plan_with(self, planner: Callable[..., Stage]) -> Stage:
        from pipeline.settings import load_settings

        corpus = str(absolute(self.corpus)) if self.corpus else None
        vocabulary = absolute(self.vocabulary) if self.vocabulary else None
        settings = load_settings(self.config)
        if self.refresh:
            settings = settings.model_copy(update={"corpus": settings.corpus.refreshed()})
        return planner(settings, corpus, vocabulary, self.folder)


class FullRun(TrainingGoal):
    """Trains and scores every system of a profile, and saves the model."""

    link = "latest"

    def plan(self) -> Stage:
        from pipeline.graph import plan_run
        from pipeline.settings import describe_config

        return self.plan_with(partial(plan_run, profile=describe_config(self.config)))


class Drift(TrainingGoal):
    """Measures how accuracy changes with the size and the age of the training set."""

    link = "drift"

    def plan(self) -> Stage:
        from pipeline.graph import plan_drift

        return self.plan_with(plan_drift)


class IndexFiles(Goal):
    """Indexes citation files with a saved model, to a Parquet table of their current state."""

    link = "indexed"
    summary = "summary.txt"

    corpus: str = option("A file, folder or quoted glob of citations to index")
    model: str = option("A model folder or starter; by default as for meshline predict")
    system: str = option("One of the model's systems; by default its own choice")
    limit: str = option("At most this many headings for a citation")
    threshold: str = option("Every heading that scores at least this")

    def plan(self) -> Stage:
        from pipeline.index_files import plan_indexing
        from tasks.model.choice import Cutoff

        if not self.corpus:
            raise SettingsError("IndexFiles has nothing to index; name the files with --corpus.")
        cutoff = Cutoff(self._number("limit", int), self._number("threshold", float))
        model = absolute(self.model) if self.model not in ("", STARTER) else self.model or None
        corpus = str(absolute(self.corpus))
        return plan_indexing(model, corpus, self.system or None, cutoff, self.folder)

    def _number(self, name: str, kind: type[Number]) -> Number | None:
        given = getattr(self, name)
        try:
            return kind(given) if given else None
        except ValueError:
            wanted = "a whole number" if kind is int else "a number"
            raise SettingsError(f"--{name} is {given!r}; give {wanted}.") from None
