"""Trains Kim's CNN with a logistic output for each of the commonest headings."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tasks.base.arrays import Array, Floats, Ints, SparseRows
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.kernels.quantisation import coarser
from tasks.members.cnn_frequent.member import FrequentNetwork
from tasks.members.cnn_frequent.settings import CnnFrequentSettings
from tasks.members.convolution.batches import TextBatch, TextLoader
from tasks.members.convolution.device import train_in_groups
from tasks.members.convolution.embeddings import centred_vectors, embeddings_from, unit_rows
from tasks.members.convolution.epochs import Curve, Trainer, run_epochs
from tasks.members.convolution.layer import convolve
from tasks.members.convolution.quantised import quantise_convolution
from tasks.members.convolution.words import PADDING, frequent_words
from tasks.members.training import Training

_DIMENSIONS, _MIN_COUNT, _MAX_WORDS = 96, 3, 20_000
_BATCH, _EPOCH_SIZE, _VALIDATION_CITATIONS = 32, 200_000, 5000
_DROPOUT = 0.2
_WORD_RATE, _RATES = 0.1, (6e-3, 4e-3, 4e-3, 4e-3)
"""Adagrad's for the word vectors, and Adam's for each of the other layers."""
_DECAYS = 0.9, 0.999
_WORD_STEP = 16
"""Stored word vectors keep every such 8-bit level, and so take half the disk."""


class Layers(NamedTuple):
    embeddings: Tensor  # words × dimensions
    filters: Tensor  # filter rows × dimensions
    filter_biases: Tensor  # features
    weights: Tensor  # headings × features
    biases: Tensor  # headings


class Labelled(NamedTuple):
    loader: TextLoader
    labels: Tensor  # citations × headings


class FrequentTrainer(Trainer):
    """Minimises cross-entropy, at rates that fall to zero over the second half of training."""

    networks = 1

    def __init__(
        self,
        embeddings: Floats,
        train: Labelled,
        validation: Labelled,
        settings: CnnFrequentSettings,
        seed: int,
    ) -> None:
        self.train, self._labels = train
        self.epoch_size = min(len(self.train), _EPOCH_SIZE)
        self._validation, self._widths, self._seed = validation, settings.widths, seed
        self._steps = settings.epochs * -(-self.epoch_size // _BATCH)
        rng, features = np.random.default_rng([seed, 2]), len(settings.widths) * settings.filters
        positives = self._labels.sum(0).cpu().numpy()
        start = (
            embeddings,
            rng.normal(0, 0.3, (sum(settings.widths) * settings.filters, embeddings.shape[1])),
            np.full(features, -0.5),
            rng.normal(0, 0.02, (len(positives), features)),
            np.log(positives / (len(self.train) - positives + 1)),
        )
        device = self.train.device
        self.layers = Layers(*(torch.tensor(one.astype("f4"), device=device) for one in start))
        self._word_squares = torch.full((len(embeddings),), 1e-3, device=device)
        self._moments = [layer.new_zeros(2, *layer.shape) for layer in self.layers[1:]]

    def logits(self, layers: Layers, batch: TextBatch, kept: Tensor | float = 1) -> Tensor:
        """Citations × headings. ``layers`` embeds only the batch's words."""
        maxima = convolve(layers.embeddings[None], layers.filters[None], batch, self._widths, False)
        features = functional.relu(maxima[0] + layers.filter_biases) * kept
        return functional.linear(features, layers.weights, layers.biases)

    def _layers_for(self, batch: TextBatch) -> Layers:
        return self.layers._replace(embeddings=self.layers.embeddings.index_select(0, batch.words))

    def step(self, number: int, rows: Tensor) -> Tensor:
        batch = self.train.take(rows)
        layers = Layers(*(layer.detach().requires_grad_() for layer in self._layers_for(batch)))
        rng = torch.Generator(rows.device).manual_seed(hash((self._seed, number)) % 2**63)
        draws = torch.rand(len(rows), len(layers.filter_biases), generator=rng, device=rows.device)
        logits = self.logits(layers, batch, (draws >= _DROPOUT) / (1 - _DROPOUT))
        loss = _summed_loss(logits, self._labels[rows]) / len(rows)
        for_words, *gradients = torch.autograd.grad(loss, layers)
        decay = min(1, 2 * (1 - (number - 1) / self._steps))

        for_words[PADDING] = 0
        self._word_squares.index_add_(0, batch.words, for_words.square().sum(1))
        for_words *= -_WORD_RATE * decay * self._word_squares[batch.words, None].rsqrt()
        self.layers.embeddings.index_add_(0, batch.words, for_words)

        first, second = _DECAYS
        decay *= (1 - second**number) ** 0.5 / (1 - first**number)
        dense = zip(self.layers[1:], gradients, self._moments, _RATES, strict=True)
        for layer, gradient, (mean, square), rate in dense:
            mean.lerp_(gradient, 1 - first)
            # The floor keeps a dead filter's averages clear of denormal numbers, which are slow.
            square.lerp_(gradient.square_().add_(1e-16), 1 - second)
            layer.addcdiv_(mean, square.sqrt(), value=-rate * decay)
        return loss.detach()[None]

    def validate(self) -> list[tuple[float, float]]:
        loader, labels = self._validation
        batches = map(loader.take, loader.row_batches(256))
        logits = torch.cat([self.logits(self._layers_for(batch), batch) for batch in batches])
        f = 2 * labels[logits > 0].sum() / ((logits > 0).sum() + labels.sum()).clamp(min=1)
        return [(float(f), float(_summed_loss(logits, labels)) / len(labels))]

    def export(self, network: int) -> dict[str, Array]:
        *convolution, weights, biases = (layer.cpu().numpy().copy() for layer in self.layers)
        embeddings, filters, filter_biases = convolution
        quantised = quantise_convolution(embeddings, filters, filter_biases, self._widths).arrays()
        quantised["embeddings"] = coarser(quantised["embeddings"], _WORD_STEP)
        return FrequentNetwork(**quantised, weights=weights, biases=biases).arrays()

    def state(self) -> dict[str, Tensor]:
        moments = {f"moments-{layer}": tensor for layer, tensor in enumerate(self._moments)}
        return self.layers._asdict() | moments | {"word_squares": self._word_squares}

    def keep(self, networks: list[int]) -> None:
        """There is one network, so training ends when it stops."""


def _summed_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, labels.float(), reduction="sum")


def _leading_components(vectors: Floats) -> Floats:
    """Unit vectors along at most ``_DIMENSIONS`` principal axes, which are half whitened."""
    variances, axes = np.linalg.eigh(vectors.T @ vectors)
    scales = np.maximum(variances[-_DIMENSIONS:], 1e-6) ** -0.25
    return unit_rows(vectors @ (axes[:, -_DIMENSIONS:] * scales))


def train_frequent(training: Training) -> tuple[Ints, Lexicon, FrequentNetwork]:
    """The columns that the network covers, its words, and the network."""
    data, settings, seed = training.data, training.settings, training.seed
    assert training.word2vec
    tokens, gold = data.for_networks()
    counts = gold.column_counts()
    commonest = np.argsort(-counts, kind="stable")[: settings.headings]
    covered = np.sort(commonest[counts[commonest] > 0]).astype(np.int32)
    words = frequent_words(tokens, _MIN_COUNT, _MAX_WORDS)
    known, vectors = centred_vectors(training.word2vec)
    vectors = _leading_components(vectors)
    shape = len(words), vectors.shape[1]
    random = np.random.default_rng(seed).normal(0, 0.3 * shape[1] ** -0.5, shape)
    embeddings = embeddings_from(random.astype(np.float32), words, (known, vectors))

    def train(_: slice, device: torch.device) -> tuple[dict[str, Array], Curve]:
        def labelled(text: Tokens, given: SparseRows) -> Labelled:
            labels = given.to_scipy()[: len(text), covered].toarray() > 0
            return Labelled(TextLoader(text, words, device), torch.from_numpy(labels).to(device))

        validation = data.tokens("validation").slice(0, _VALIDATION_CITATIONS)
        splits = labelled(tokens, gold), labelled(validation, data.gold("validation"))
        trainer, epochs = FrequentTrainer(embeddings, *splits, settings, seed), settings.epochs
        return run_epochs(trainer, _BATCH, epochs, epochs, [seed], training.scratch)[0]

    [(arrays, curve)] = train_in_groups(train, 1, training.device)
    subject = {"ui": None, "name": "The commonest headings", "network": "frequent"}
    seen = settings.epochs * min(len(tokens), _EPOCH_SIZE)
    training.store_facts(train_examples=seen, curves=[subject | curve.facts()])
    return covered, words, FrequentNetwork(**arrays)
