"""The network for the commonest headings as a member, run without torch."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Floats, Ints, require, sigmoid
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.lexicon import Lexicon
from tasks.base.predictions import Predictions
from tasks.io.arrays import save_arrays
from tasks.members.convolution.quantised import QuantisedConvolution
from tasks.members.convolution.words import IndexedText
from tasks.members.member import Member, stored_covered
from tasks.members.training import Training


@dataclass(frozen=True)
class FrequentNetwork(QuantisedConvolution):
    weights: Floats  # headings × features
    biases: Floats

    def probabilities(self, text: IndexedText) -> Floats:
        """Citations × headings. Unlike BLAS, ``einsum`` sums in an order that no batch changes."""
        return sigmoid(np.einsum("cf,hf->ch", self.max_pool(text)[0], self.weights) + self.biases)


@dataclass
class CnnFrequent(Member):
    headings: Headings
    covered: Ints
    words: Lexicon
    network: FrequentNetwork

    @classmethod
    def train(cls, training: Training) -> Self:
        from tasks.members.cnn_frequent.train import train_frequent

        return cls(training.data.headings, *train_frequent(training))

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        scores = self.network.probabilities(IndexedText.of(batch.tokens, self.words))
        return Predictions.of_probabilities(self.headings, self.covered, scores)

    def write(self, folder: Path) -> None:
        self.words.save(folder / "words.txt")
        save_arrays(folder, **self.network.arrays())

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        words, network = Lexicon.load(folder / "words.txt"), FrequentNetwork.load(folder)
        covered = stored_covered(folder, headings)
        network.check(len(words))
        shapes = (len(covered), len(network.feature_scales)), covered.shape
        require((network.weights.shape, network.biases.shape) == shapes, "it has other headings")
        return cls(headings, covered, words, network)
