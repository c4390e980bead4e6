"""The network for all headings as a member."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Ints, SparseRows, require
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.lexicon import Lexicon
from tasks.base.predictions import Predictions
from tasks.io.arrays import save_arrays
from tasks.members.cnn_multi.network import MultiNetwork
from tasks.members.member import Member, stored_covered
from tasks.members.training import Training


@dataclass
class CnnMulti(Member):
    headings: Headings
    covered: Ints
    words: Lexicon
    network: MultiNetwork

    @classmethod
    def train(cls, training: Training) -> Self:
        from tasks.members.cnn_multi.train import train_multi

        return cls(training.data.headings, *train_multi(training))

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        places, scores = self.network.candidates(batch.tokens, self.words)
        offsets = np.arange(len(batch) + 1, dtype=np.int64) * places.shape[1]
        columns = self.covered[places.ravel()]
        matrix = SparseRows(offsets, columns, scores.ravel(), len(self.headings))
        return Predictions(self.headings, matrix, matrix.values >= self.network.threshold)

    def write(self, folder: Path) -> None:
        self.words.save(folder / "words.txt")
        save_arrays(folder, **self.network.arrays())

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        words, network = Lexicon.load(folder / "words.txt"), MultiNetwork.load(folder)
        covered = stored_covered(folder, headings)
        network.check(len(words))
        require(len(covered) == len(network.rows), "the network has other headings")
        return cls(headings, covered, words, network)
