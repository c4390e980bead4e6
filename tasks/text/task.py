"""Luigi tasks that prepare the splits for members, and run members over them."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from tasks.base.citation import SplitName
from tasks.base.files import link_file
from tasks.base.headings import Headings
from tasks.base.machine import usable_cores
from tasks.base.predictions import Predictions
from tasks.base.task import MemberStage, Stage, setting, upstream
from tasks.text.dataset import Dataset
from tasks.text.predict import predict_split, write_batches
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


class Predict(Stage):
    """One system's predictions for one split, or for one shard of its citations."""

    system: str = setting()
    split: SplitName = setting()
    member: MemberStage = upstream()
    sources: Sources = upstream()
    inputs: tuple["Predict", ...] = upstream(default=())
    shard: tuple[int, int] = setting(default=(0, 1))
    shards: tuple["Predict", ...] = upstream(fingerprinted=False, default=())

    @property
    def label(self) -> str:
        index, count = self.shard
        return f"{self.system}-{self.split}" + (f"-{index + 1}-of-{count}" if count > 1 else "")

    def parts(self) -> tuple[Stage, ...]:
        return self.shards

    def build(self, folder: Path) -> None:
        path = folder / f"{self.shard[0]:05d}.parquet"
        if self.shards:
            for shard in self.shards:
                for part in shard.folder.glob("*.parquet"):
                    link_file(part, folder / part.name)
        elif self.split == "validation" and self.member.cross_fits:
            link_file(self.member.folder / MemberStage.CROSS_FITTED, path)
        else:
            inputs = {given.system: given.folder for given in self.inputs}
            member, data = self.member.member_folder, self.sources.open()
            write_batches(predict_split(member, data, self.split, inputs, *self.shard), path)

    def read(self, headings: Headings) -> Predictions:
        return Predictions.read(self.folder, headings, 0, self.sources.open().size(self.split))


class System(NamedTuple):
    """A trained member and its predictions: what ensembles and scoring take."""

    member: MemberStage
    validation: Predict
    test: Predict

    @property
    def name(self) -> str:
        return self.test.system


def plan_system(
    name: str,
    member: MemberStage,
    sources: Sources,
    inputs: tuple[System, ...] = (),
    shards: int = 1,
) -> System:
    """``inputs`` are the systems that the member may need; ``shards`` split the citations."""

    def predict(split: SplitName, given: tuple[Predict, ...]) -> Predict:
        task = partial(
            Predict, system=name, split=split, member=member, sources=sources, inputs=given
        )
        whole = shards == 1 or (split == "validation" and member.cross_fits)
        parts = tuple(task(shard=(index, shards)) for index in range(0 if whole else shards))
        return task(shards=parts)

    validation = predict("validation", tuple(given.validation for given in inputs))
    return System(member, validation, predict("test", tuple(given.test for given in inputs)))
