"""Prior Labeled LDA as a member: headings ranked by their topics' shares of the citation."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import xxhash

from tasks.base.arrays import Ints, SparseRows, offsets_of, require
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.arrays import load_array, save_arrays
from tasks.io.files import read_json, write_json
from tasks.members.llda.inference import Topics, topic_shares
from tasks.members.llda.settings import LldaSettings
from tasks.members.llda.train import topics_of, train_topics
from tasks.members.member import Member, stored_covered
from tasks.members.training import Training


@dataclass
class Llda(Member):
    """Topic ``t`` is heading ``covered[t]``. It assigns as many as the one system it ``needs``."""

    headings: Headings
    covered: Ints
    topics: Topics
    settings: LldaSettings
    seed: int
    needs: tuple[str, ...] = ()

    @classmethod
    def train(cls, training: Training) -> Self:
        data, settings, seed = training.data, training.settings, training.seed
        features, gold = data.features("train"), data.gold("train")
        if len(labelled := np.flatnonzero(np.diff(gold.offsets))) < gold.height:
            features, gold = features.take(labelled), gold.take(labelled)
        covered, labels = topics_of(gold)
        topics = train_topics(features, labels, settings, seed, training.scratch)
        training.store_facts(train_examples=data.size("train"))
        return cls(data.headings, covered, topics, settings, seed)

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        counts = np.diff(inputs[self.needs[0]].decisions.offsets)
        kept = np.maximum(counts, self.settings.candidates).clip(max=len(self.covered))
        scores = self._best_shares(batch.features, kept)
        unassigned = np.zeros(len(scores.columns), bool)
        return Predictions(self.headings, scores, unassigned).assigning_top(counts)

    def _best_shares(self, features: SparseRows, kept: Ints) -> SparseRows:
        chain, topics = self.settings.prediction, len(self.covered)
        longest = min(np.diff(features.offsets).max(initial=0), self.settings.max_ngrams)
        zeros, offsets = np.zeros(topics * longest, np.float32), offsets_of(kept)
        columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
        for row, keep in enumerate(kept):
            words = features.row(row)[0][:longest]
            table = zeros[: topics * len(words)].reshape(topics, len(words))
            # The chain depends on this citation alone, whatever batch it comes in.
            seed = xxhash.xxh32_intdigest(words.tobytes(), self.seed)
            lengths = chain.burn_in, chain.lag, chain.samples
            shares = topic_shares(self.topics, words, table, *lengths, seed)
            best = np.sort(np.argpartition(-shares, keep - 1)[:keep])
            span = slice(offsets[row], offsets[row + 1])
            columns[span], values[span] = self.covered[best], shares[best]
        return SparseRows(offsets, columns, values, len(self.headings))

    @property
    def feature_count(self) -> int:
        return self.topics.seen.height

    def write(self, folder: Path) -> None:
        self.topics.seen.save(folder / "seen")
        save_arrays(folder, floor=self.topics.floor, alpha=self.topics.alpha)
        settings = self.settings.model_dump(exclude={"parts"})
        write_json(folder / "llda.json", {"settings": settings, "seed": self.seed})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        covered, stored = stored_covered(folder, headings), read_json(folder / "llda.json")
        priors = load_array(folder, "floor"), load_array(folder, "alpha")
        seen = SparseRows.load(folder / "seen", width=len(covered))
        require(priors[0].shape == priors[1].shape == covered.shape, "its sizes disagree")
        for values in (seen.values, *priors):
            require((np.isfinite(values) & (values > 0)).all(), "a probability is not positive")
        settings = LldaSettings.model_validate(stored["settings"])
        return cls(headings, covered, Topics(seen, *priors), settings, stored["seed"])
