"""Luigi tasks that prepare the splits for members."""

from pathlib import Path
from typing import NamedTuple

from tasks.base.task import Stage, setting, upstream
from tasks.runtime.machine import usable_cores
from tasks.text.dataset import Dataset
from tasks.text.prepare import write_features, write_tokens
from tasks.text.settings import FeatureSettings, Word2VecSettings
from tasks.text.word2vec import train_word2vec


class Sources(NamedTuple):
    """The stages behind a ``Dataset``, to pass as one ``upstream()`` parameter."""

    corpus: Stage
    tokens: Stage
    features: Stage | None = None

    @property
    def text_only(self) -> "Sources":
        """For a stage that reads no features, and so must not rerun when they change."""
        return Sources(self.corpus, self.tokens)

    def open(self) -> Dataset:
        features = self.features.folder if self.features else None
        return Dataset(self.corpus.folder, self.tokens.folder, features)


class Tokenise(Stage):
    corpus: Stage = upstream()

    label = "tokens"

    def build(self, folder: Path) -> None:
        write_tokens(self.corpus.folder, folder)


class BuildFeatures(Stage):
    sources: Sources = upstream()
    settings: FeatureSettings = setting()

    label = "features"
    version = 2
    modules = ("tasks.text.features",)

    def build(self, folder: Path) -> None:
        write_features(self.sources.open(), self.settings, folder)


class TrainWord2Vec(Stage):
    """Its folder opens with ``WordVectors.load``."""

    sources: Sources = upstream()
    settings: Word2VecSettings = setting()
    seed: int = setting()

    label = "word2vec"
    version = 2
    priority = 50

    def build(self, folder: Path) -> None:
        data, scratch = self.sources.open(), self.checkpoint.scratch
        train_word2vec(data, self.settings, self.seed, usable_cores(), scratch).save(folder)


def plan_sources(corpus: Stage, settings: FeatureSettings) -> Sources:
    tokens = Tokenise(corpus=corpus)
    features = BuildFeatures(sources=Sources(corpus, tokens), settings=settings)
    return Sources(corpus, tokens, features)
