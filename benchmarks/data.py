"""The prepared corpora that benchmarks share, kept with the checkpoints in ``runs``."""

from pathlib import Path

from tasks.base.task import Stage, build
from tasks.corpus.settings import CorpusSettings
from tasks.corpus.task import plan_corpus
from tasks.text.settings import FeatureSettings
from tasks.text.task import Sources, plan_sources

WORKDIR = Path("runs")


def splits(corpus: str | None, settings: CorpusSettings, workdir: Path = WORKDIR) -> Stage:
    """``corpus`` is a file, folder or glob, or None for the sample."""
    path = str(Path(corpus).absolute()) if corpus else None
    return plan_corpus(path, None, settings, workdir.absolute())


def prepared(corpus: str | None) -> Sources:
    sources = plan_sources(splits(corpus, CorpusSettings()), FeatureSettings())
    build(sources.features)
    return sources
