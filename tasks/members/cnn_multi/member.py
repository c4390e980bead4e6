"""The network for all headings as a member."""

from collections.abc import Mapping
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Ints, SparseRows, save_arrays
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.lexicon import Lexicon
from tasks.base.predictions import Predictions
from tasks.members.cnn_multi.network import MultiNetwork
from tasks.members.member import Member, stored_covered


class CnnMulti(Member):
    kind = "cnn-multi"

    def __init__(
        self, headings: Headings, covered: Ints, words: Lexicon, network: MultiNetwork
    ) -> None:
        self.headings = headings
        self.covered = covered
        self.words = words
        self.network = network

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
        words = Lexicon.load(folder / "words.txt")
        return cls(headings, stored_covered(folder, headings), words, MultiNetwork.load(folder))
