"""Trains the network that ``cnn_multi.network`` describes."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Generator, Tensor
from torch.nn import functional

from tasks.base.arrays import Array, Floats, Ints, SparseRows
from tasks.base.batch import Tokens
from tasks.base.counts import Counts
from tasks.base.lexicon import Lexicon
from tasks.kernels.quantisation import rounded
from tasks.members.cnn_multi.attention import chosen_products
from tasks.members.cnn_multi.keywords import keywords_of
from tasks.members.cnn_multi.network import ATTENTION_SCALE, LOGIT_SCALE, MIN_WEIGHT, MultiNetwork
from tasks.members.cnn_multi.settings import CnnMultiSettings
from tasks.members.convolution.batches import TextBatch, TextLoader, gather_runs
from tasks.members.convolution.epochs import Trainer
from tasks.members.convolution.layer import convolve, has_bfloat16
from tasks.members.convolution.quantised import quantise_convolution
from tasks.members.convolution.words import PADDING
from tasks.runtime.threads import Threads

_BIAS_RATE = 0.1
_EPSILON = 1e-4
_INITIAL_FILTER_BIAS = -0.15
_INITIAL_ATTENTION_GAIN = 2.0
_VALIDATION_BATCH = 1024
_WARM_UP_BATCHES = 48


class LabelledText(NamedTuple):
    tokens: Tokens
    gold: SparseRows


class MultiLayers(NamedTuple):
    """The weights. Within a step, the first four hold only the batch's words and headings."""

    embeddings: Tensor  # words × dimensions
    rows: Tensor  # headings × dimensions
    biases: Tensor  # headings × 1
    attention_gains: Tensor  # headings × 1
    filters: Tensor  # filter rows × dimensions
    filter_biases: Tensor  # 1 × features
    projection: Tensor  # features × dimensions


class _Gradient(NamedTuple):
    """One layer's gradient, for the ``rows`` that a batch used."""

    rows: Tensor
    values: Tensor
    mean_squares: Tensor


def _random(rng: Generator, like: Tensor) -> Tensor:
    return torch.rand(like.shape, generator=rng, device=like.device)


def _dropout(values: Tensor, rate: float, rng: Generator) -> Tensor:
    return values * ((_random(rng, values) >= rate) / (1 - rate)) if rate else values


class MultiTrainer(Trainer):
    """Minimises binary cross-entropy on a sample of the headings, by row-wise Adagrad."""

    networks = 1

    def __init__(
        self,
        words: Lexicon,
        idf: Floats,
        covered: Ints,
        start: tuple[Floats, Floats],
        train: LabelledText,
        validation: LabelledText,
        settings: CnnMultiSettings,
        seed: int,
        device: torch.device,
    ) -> None:
        """``start`` holds the initial embeddings, and output rows for the ``covered`` headings."""
        self.train = TextLoader(train.tokens, words, device)
        self.epoch_size = len(self.train)
        self._words, self._idf, self._validation = words, idf, validation
        self._settings, self._seed = settings, seed
        self._steps = settings.epochs * -(-len(self.train) // settings.step_size)
        self._covered, self._threshold = covered, 0.5
        self._threads = Threads(settings.batches_at_once if device.type == "cpu" else 1)

        def on_device(*arrays: Array) -> list[Tensor]:
            return [torch.from_numpy(array).to(device) for array in arrays]

        positives = train.gold.column_counts()[covered]
        inclusion = np.sqrt(positives) * (settings.sampled_headings / np.sqrt(positives).sum())
        [self._inclusion] = on_device(np.minimum(inclusion, 1).astype(np.float32))
        self._gold = on_device(train.gold.offsets, np.searchsorted(covered, train.gold.columns))
        self._keywords = on_device(*keywords_of(train.tokens, words, idf, settings.keywords))
        rng, dimensions = np.random.default_rng([seed, 1]), start[0].shape[1]
        features = len(settings.widths) * settings.filters
        layers = (
            *start,
            np.log(positives / len(self.train))[:, None],
            np.full((len(positives), 1), _INITIAL_ATTENTION_GAIN),
            rng.normal(0, dimensions**-0.5, (sum(settings.widths) * settings.filters, dimensions)),
            np.full((1, features), _INITIAL_FILTER_BIAS),
            rng.normal(0, 0.01, (features, dimensions)),
        )
        self.layers = MultiLayers(*on_device(*(layer.astype(np.float32) for layer in layers)))
        self._squares = [layer.new_full((len(layer),), _EPSILON) for layer in self.layers]

    def sample_headings(self, rows: Tensor, rng: Generator) -> tuple[Tensor, Tensor, Tensor]:
        """The batch's headings, its labels (citations × those), and importance weights."""
        offsets, entries = gather_runs(self._gold[0], rows)
        positive = self._gold[1][entries]
        inclusion = self._inclusion.index_fill(0, positive, 1)
        headings = (_random(rng, inclusion) < inclusion).nonzero()[:, 0]
        labels = inclusion.new_zeros(len(rows), len(headings))
        citations = torch.repeat_interleave(offsets.diff())
        labels[citations, torch.searchsorted(headings, positive)] = 1
        return headings, labels, 1 / inclusion[headings]

    def logits(
        self, layers: MultiLayers, batch: TextBatch, rows: Tensor, dropout: float, rng: Generator
    ) -> Tensor:
        """The forward pass for the training citations ``rows``: citations × headings."""
        settings = self._settings
        low_precision = settings.rounded_products and has_bfloat16(rows.device)
        dtype = torch.bfloat16 if low_precision else torch.float32
        words, weights = (tensor.index_select(0, rows) for tensor in self._keywords)
        words = torch.searchsorted(batch.words, words.long())
        weights = functional.normalize(_dropout(weights, dropout, rng))
        vectors, headings = layers.embeddings.to(dtype), layers.rows.to(dtype)
        means = functional.embedding_bag(
            words, layers.embeddings, mode="sum", per_sample_weights=weights
        )
        one_network = (layers.embeddings[None], layers.filters[None])
        maxima = convolve(*one_network, batch, settings.widths, settings.rounded_products)[0]
        features = _dropout(functional.relu(maxima + layers.filter_biases), dropout, rng)
        hidden = _dropout(means + features @ layers.projection, dropout, rng)
        logits = ((LOGIT_SCALE * hidden).to(dtype) @ headings.T).float() + layers.biases.T

        # Attention, for each citation's best headings: citations × candidates × words.
        best = (
            logits.detach()
            .topk(min(settings.training_candidates, len(headings)), sorted=False)
            .indices
        )
        weights, top = weights.topk(min(settings.attended, settings.keywords))
        keys = words.gather(1, top)
        products = chosen_products(headings, best, vectors, keys, settings.rounded_products)
        attention = ATTENTION_SCALE * products + weights.clamp(MIN_WEIGHT).log()[:, None]
        gains = functional.embedding(best, layers.attention_gains)[:, :, 0]
        return logits.scatter_add(1, best, (attention.softmax(2) * products).sum(2) * gains)

    def step(self, number: int, rows: Tensor) -> Tensor:
        settings = self._settings
        done = (number - 1) * settings.batches_at_once
        batches = list(enumerate(rows.split(settings.batch_size), done + 1))
        # Early gradients agree so well that several from the same weights would overshoot.
        together = 1 + done // _WARM_UP_BATCHES
        decay = min(1, 2 * (1 - (number - 1) / self._steps))
        losses = [
            self._update(batches[first : first + together], decay)
            for first in range(0, len(batches), together)
        ]
        return torch.stack(losses).sum()[None] / len(rows)

    def _update(self, batches: list[tuple[int, Tensor]], decay: float) -> Tensor:
        """Take all the batches' gradients, then apply them in order. Returns the summed loss."""
        losses, gradients = zip(*self._threads.map(self._gradients, batches), strict=True)
        sparse, dense = self._settings.learning_rate, self._settings.filter_learning_rate
        rates = (sparse, sparse, _BIAS_RATE, _BIAS_RATE, dense, dense, dense)

        def descend(layer: int) -> None:
            squares, rate = self._squares[layer], rates[layer]
            for used, values, mean_squares in (batch[layer] for batch in gradients):
                squares.index_add_(0, used, mean_squares)
                values.mul_(-rate * decay * squares[used, None].rsqrt())
                self.layers[layer].index_add_(0, used, values)

        list(self._threads.map(descend, range(len(rates))))
        return torch.stack(losses).sum()

    def _gradients(self, numbered: tuple[int, Tensor]) -> tuple[Tensor, list[_Gradient]]:
        """A numbered batch's summed loss, and each layer's gradient."""
        number, rows = numbered
        rng = Generator(rows.device).manual_seed(hash((self._seed, number)) % 2**63)
        batch, (headings, labels, weights) = self.train.take(rows), self.sample_headings(rows, rng)
        used = [batch.words, headings, headings, headings]
        used += [torch.arange(len(layer), device=rows.device) for layer in self.layers[len(used) :]]
        parts = (layer.index_select(0, part) for layer, part in zip(self.layers, used, strict=True))
        layers = MultiLayers(*(part.requires_grad_() for part in parts))
        logits = self.logits(layers, batch, rows, self._settings.dropout, rng)
        loss = functional.binary_cross_entropy_with_logits(logits, labels, weights, reduction="sum")
        gradients = torch.autograd.grad(loss, layers)
        gradients[0][PADDING] = 0
        return loss.detach(), [
            _Gradient(part, values, values.norm(dim=1).square() / values.shape[1])
            for part, values in zip(used, gradients, strict=True)
        ]

    def validate(self) -> list[tuple[float, float]]:
        """Micro-F at the best threshold, and the cross-entropy of a citation's candidates."""
        network, (tokens, gold) = MultiNetwork(**self.export(0)), self._validation
        starts = range(0, len(tokens), _VALIDATION_BATCH)
        parts = [
            network.candidates(tokens.slice(start, start + _VALIDATION_BATCH), self._words)
            for start in starts
        ]
        places, scores = (np.concatenate(part) for part in zip(*parts, strict=True))
        keys = np.arange(len(tokens))[:, None] * gold.width + self._covered[places]
        right = gold.values_at(keys.ravel()) > 0
        scores = scores.ravel()
        thresholds, counts = Counts.by_threshold(scores, right, len(gold.columns))
        self._threshold = float(thresholds[counts.f.argmax()])
        loss = -np.log(np.maximum(np.where(right, scores, 1 - scores), MIN_WEIGHT)).sum()
        return [(float(counts.f.max()), float(loss) / len(tokens))]

    def export(self, network: int) -> dict[str, Array]:
        embeddings, rows, biases, gains, filters, filter_biases, projection = (
            layer.cpu().numpy() for layer in self.layers
        )
        settings = self._settings
        convolution = quantise_convolution(embeddings, filters, filter_biases[0], settings.widths)
        integers, scales = rounded(rows)
        return MultiNetwork(
            **convolution.arrays(),
            idf=self._idf,
            projection=projection.copy(),
            rows=integers,
            row_scales=scales,
            biases=biases[:, 0].copy(),
            attention_gains=gains[:, 0].copy(),
            sizes=np.array([settings.keywords, settings.attended, settings.candidates], np.int32),
            threshold=np.array([self._threshold], np.float32),
        ).arrays()

    def state(self) -> dict[str, Tensor]:
        squares = zip(MultiLayers._fields, self._squares, strict=True)
        return self.layers._asdict() | {f"{name}-squares": tensor for name, tensor in squares}

    def keep(self, networks: list[int]) -> None:
        """There is one network, so training ends when it stops."""
