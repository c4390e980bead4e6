"""Trains Kim's CNN for one heading, or for several at once along a first axis of networks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tasks.base.arrays import Array, Flags, Floats
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.members.cnn.adadelta import AdaDelta
from tasks.members.cnn.dropout import dropout_mask
from tasks.members.cnn.network import Network
from tasks.members.cnn.settings import NetworkSettings
from tasks.members.convolution.batches import TextBatch, TextLoader
from tasks.members.convolution.embeddings import embeddings_from
from tasks.members.convolution.epochs import Trainer
from tasks.members.convolution.layer import convolve, uses_kernels
from tasks.members.convolution.quantised import quantise_convolution
from tasks.members.convolution.words import PADDING

# Kernels share one table among many citations; torch's path also holds every window's response.
_KERNEL_CITATIONS = 2048


class Examples(NamedTuple):
    """One split's text, and what each network reads beside it."""

    loader: TextLoader
    labels: Flags  # networks × citations
    extra_inputs: Floats  # networks × citations × extra inputs of the softmax


class Layers(NamedTuple):
    """Weights, or their gradients. There is one feature for each filter."""

    embeddings: Tensor  # networks × words × dimensions
    filters: Tensor  # networks × filter rows × dimensions
    filter_biases: Tensor  # networks × 1 × features
    output: Tensor  # networks × 2 × (features + extra inputs)
    output_biases: Tensor  # networks × 1 × 2


def initial_layers(
    words: Lexicon,
    pretrained: tuple[Lexicon, Floats] | None,
    extra_inputs: int,
    settings: NetworkSettings,
    rng: np.random.Generator,
) -> list[Floats]:
    """One network's ``Layers``. Words that ``pretrained`` lacks start at random."""

    def uniform(bound: float, *shape: int) -> Floats:
        return (rng.random(shape, np.float32) * 2 - 1) * np.float32(bound)

    dimensions = pretrained[1].shape[1] if pretrained else settings.dimensions
    features = len(settings.widths) * settings.filters
    random = uniform(settings.embedding_range, len(words), dimensions)
    embeddings = embeddings_from(random, words, pretrained)
    filters = uniform(settings.weight_range, sum(settings.widths) * settings.filters, dimensions)
    output = np.pad(uniform(settings.weight_range, 2, features), ((0, 0), (0, extra_inputs)))
    return [embeddings, filters, np.zeros((1, features), "f4"), output, np.zeros((1, 2), "f4")]


def peak_bytes(
    words: int, dimensions: int, text: Sequence[Tokens], extra: int, settings: NetworkSettings
) -> int:
    """The most memory that each network takes on a card, with ``extra`` inputs to the softmax."""
    filter_rows = sum(settings.widths) * settings.filters
    weights = 4 * (words + filter_rows) * dimensions
    citations, batch = sum(map(len, text)), 2 * settings.batch_size
    # A validation batch holds the table of its distinct words, and responses for two widths.
    distinct = min(words, batch * sum(len(split.ids) for split in text) // citations // 3)
    longest = max(int(np.diff(split.offsets).max(initial=1)) for split in text)
    products = 4 * (distinct * (filter_rows + dimensions) + 2 * batch * longest * settings.filters)
    # AdaDelta triples the weights, and ``keep`` copies two thirds: 6 kB a word at 300 dimensions.
    return 3 * weights + max(2 * weights, products) + 2 * citations * (8 + 4 * extra)


def logits_of(
    layers: Layers, batch: TextBatch, kept: Tensor | float, extra: Tensor, settings: NetworkSettings
) -> Tensor:
    """The forward pass: networks × citations × 2. ``layers`` embeds only the batch's words.

    ``kept`` is the dropout mask in training, and its mean otherwise.
    """
    maxima = convolve(*layers[:2], batch, settings.widths, settings.rounded_products)
    features = functional.relu(maxima + layers.filter_biases) * kept
    inputs = torch.cat([features, extra], 2)
    return (inputs[:, :, None] * layers.output[:, None]).sum(3) + layers.output_biases


def _losses(logits: Tensor, labels: Tensor) -> Tensor:
    return -logits.log_softmax(2).gather(2, labels[:, :, None]).mean((1, 2))


class CnnTrainer(Trainer):
    """A network's result depends on its own seed and labels, not on those trained with it."""

    def __init__(
        self,
        words: Lexicon,
        pretrained: tuple[Lexicon, Floats] | None,
        train: Examples,
        validation: Examples,
        seeds: Sequence[Sequence[int]],
        settings: NetworkSettings,
    ) -> None:
        self.networks, self.train = len(seeds), train.loader
        self.epoch_size = min(len(self.train), settings.epoch_size or len(self.train))
        self._validation = validation.loader
        self._settings = settings
        device, extra_inputs = self.train.device, train.extra_inputs.shape[2]
        rngs = [np.random.default_rng(seed) for seed in seeds]
        starts = [initial_layers(words, pretrained, extra_inputs, settings, rng) for rng in rngs]
        self._optimisers = [
            AdaDelta(torch.from_numpy(np.stack(layer)).to(device), settings.rho, settings.epsilon)
            for layer in zip(*starts, strict=True)
        ]
        # AdaDelta moves a weight slowly whatever its input's size, so give each a spread of 1.
        spread = train.extra_inputs.std(axis=1, keepdims=True, dtype=np.float64)
        scales = (1 / np.where(spread > 1e-6, spread, 1)).astype(np.float32)
        arrays = {
            "dropout_keys": np.array([rng.integers(2**32) for rng in rngs]),
            "scales": scales,
            "labels": train.labels.astype(np.int64),
            "extra": train.extra_inputs * scales,
            "validation_labels": validation.labels.astype(np.int64),
            "validation_extra": validation.extra_inputs * scales,
        }
        self._per_network = {
            name: torch.from_numpy(array).to(device) for name, array in arrays.items()
        }

    @property
    def layers(self) -> Layers:
        return Layers(*(optimiser.weights for optimiser in self._optimisers))

    def _layers_for(self, batch: TextBatch) -> Layers:
        embeddings, *others = self.layers
        networks, words, dimensions = embeddings.shape
        rows = torch.arange(networks, device=embeddings.device)[:, None] * words + batch.words
        vectors = functional.embedding(rows, embeddings.view(-1, dimensions))
        return Layers(vectors, *(layer.detach() for layer in others))

    def dropout_mask(self, step: int, citations: int) -> Tensor:
        shape = (citations, self.layers.filter_biases.shape[2])
        return dropout_mask(self._per_network["dropout_keys"], step, shape, self._settings.dropout)

    def gradients(self, number: int, rows: Tensor) -> tuple[TextBatch, Tensor, Layers]:
        """The batch, each network's loss, and the gradients, with only its words' embeddings."""
        batch = self.train.take(rows)
        layers = Layers(*(layer.requires_grad_() for layer in self._layers_for(batch)))
        kept, extra = self.dropout_mask(number, len(rows)), self._per_network["extra"][:, rows]
        logits = logits_of(layers, batch, kept, extra, self._settings)
        losses = _losses(logits, self._per_network["labels"][:, rows])
        gradients = Layers(*torch.autograd.grad(losses.sum(), layers))
        gradients.embeddings[:, PADDING] = 0
        return batch, losses.detach(), gradients

    def step(self, number: int, rows: Tensor) -> Tensor:
        batch, losses, gradients = self.gradients(number, rows)
        self._optimisers[0].update(number, gradients.embeddings, batch.words)
        for optimiser, gradient in zip(self._optimisers[1:], gradients[1:], strict=True):
            optimiser.update(number, gradient)
        return losses

    def validation_logits(self) -> Tensor:
        settings, parts = self._settings, []
        size = _KERNEL_CITATIONS if uses_kernels(self.layers.filters) else 2 * settings.batch_size
        for rows in self._validation.row_batches(size):
            batch = self._validation.take(rows)
            extra = self._per_network["validation_extra"][:, rows]
            layers = self._layers_for(batch)
            parts.append(logits_of(layers, batch, 1 - settings.dropout, extra, settings))
        return torch.cat(parts, 1)

    def validate(self) -> list[tuple[float, float]]:
        logits, labels = self.validation_logits(), self._per_network["validation_labels"]
        assigned = logits[:, :, 1] > logits[:, :, 0]
        f = 2 * (assigned * labels).sum(1) / (assigned.sum(1) + labels.sum(1)).clamp(min=1)
        return list(zip(f.tolist(), _losses(logits, labels).tolist(), strict=True))

    def export(self, network: int) -> dict[str, Array]:
        embeddings, filters, biases, output, output_biases = (
            layer[network].cpu().numpy() for layer in self.layers
        )
        convolution = quantise_convolution(embeddings, filters, biases[0], self._settings.widths)
        kept = np.full(biases.size, 1 - self._settings.dropout, np.float32)
        scales = np.append(kept, self._per_network["scales"][network].cpu().numpy())
        weights, bias = (output[1] - output[0]) * scales, np.diff(output_biases[0])
        return Network(**convolution.arrays(), weights=weights, bias=bias).arrays()

    def state(self) -> dict[str, Tensor]:
        return {
            f"{layer}-{name}": tensor
            for layer, optimiser in zip(Layers._fields, self._optimisers, strict=True)
            for name, tensor in optimiser.state().items()
        }

    def keep(self, networks: list[int]) -> None:
        self._per_network = {name: tensor[networks] for name, tensor in self._per_network.items()}
        for optimiser in self._optimisers:
            optimiser.keep(networks)
