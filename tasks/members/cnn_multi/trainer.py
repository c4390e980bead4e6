"""Training of the network that ``multi_network`` describes."""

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
from tasks.members.cnn_multi.keywords import keywords_of
from tasks.members.cnn_multi.network import GAIN, LEAST_WEIGHT, SHARPNESS, MultiNetwork
from tasks.members.cnn_multi.settings import CnnMultiSettings
from tasks.members.convolution.batches import TextBatch, TextLoader, gather_runs
from tasks.members.convolution.epochs import Trainer
from tasks.members.convolution.layer import convolve, has_bfloat16
from tasks.members.convolution.quantised import quantise_convolution
from tasks.members.convolution.words import PADDING
from tasks.runtime.threads import Threads

_BIAS_RATE = 0.1
_EPSILON = 1e-4
_FIRST_FILTER_BIAS = -0.15
_FIRST_ATTENTION_GAIN = 2.0
_VALIDATION_BATCH = 1024
_WARM_UP_BATCHES = 48


class LabelledText(NamedTuple):
    tokens: Tokens
    gold: SparseRows


class MultiLayers(NamedTuple):
    """Matrices. In a step, the first four have only the rows of its words and headings."""

    embeddings: Tensor
    rows: Tensor
    biases: Tensor
    attention_gains: Tensor
    filters: Tensor
    filter_biases: Tensor
    projection: Tensor


class _Gradient(NamedTuple):
    """One layer's, for the ``rows`` that a batch used."""

    rows: Tensor
    values: Tensor
    mean_squares: Tensor


def _random(draw: Generator, like: Tensor) -> Tensor:
    return torch.rand(like.shape, generator=draw, device=like.device)


def _dropped(values: Tensor, rate: float, draw: Generator) -> Tensor:
    return values * ((_random(draw, values) >= rate) / (1 - rate)) if rate else values


class MultiTrainer(Trainer):
    """Minimises binary cross-entropy on a sample of the headings, by Adagrad with one sum a row."""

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
        """``start`` holds the words' vectors and those of the ``covered`` headings."""
        self.train = TextLoader(train.tokens, words, device)
        self.epoch_size = len(self.train)
        self._words, self._idf, self._validation = words, idf, validation
        self._settings, self._seed = settings, seed
        self._steps = settings.epochs * -(-len(self.train) // settings.step_size)
        self._covered, self._threshold = covered, 0.5
        self._threads = Threads(settings.batches_at_once if device.type == "cpu" else 1)

        def placed(*arrays: Array) -> list[Tensor]:
            return [torch.from_numpy(array).to(device) for array in arrays]

        positives = train.gold.column_counts()[covered]
        chances = np.sqrt(positives) * (settings.sampled_headings / np.sqrt(positives).sum())
        [self._chances] = placed(np.minimum(chances, 1).astype(np.float32))
        self._gold = placed(train.gold.offsets, np.searchsorted(covered, train.gold.columns))
        self._keywords = placed(*keywords_of(train.tokens, words, idf, settings.keywords))
        draw, dimensions = np.random.default_rng([seed, 1]), start[0].shape[1]
        features = len(settings.widths) * settings.filters
        layers = (
            *start,
            np.log(positives / len(self.train))[:, None],
            np.full((len(positives), 1), _FIRST_ATTENTION_GAIN),
            draw.normal(0, dimensions**-0.5, (sum(settings.widths) * settings.filters, dimensions)),
            np.full((1, features), _FIRST_FILTER_BIAS),
            draw.normal(0, 0.01, (features, dimensions)),
        )
        self.layers = MultiLayers(*placed(*(layer.astype(np.float32) for layer in layers)))
        self._squares = [layer.new_full((len(layer),), _EPSILON) for layer in self.layers]

    def sampled(self, rows: Tensor, draw: Generator) -> tuple[Tensor, Tensor, Tensor]:
        """The step's headings, citations × those labels, and weights that undo the sampling."""
        offsets, entries = gather_runs(self._gold[0], rows)
        positive = self._gold[1][entries]
        chances = self._chances.index_fill(0, positive, 1)
        headings = (_random(draw, chances) < chances).nonzero()[:, 0]
        labels = chances.new_zeros(len(rows), len(headings))
        citations = torch.repeat_interleave(offsets.diff())
        labels[citations, torch.searchsorted(headings, positive)] = 1
        return headings, labels, 1 / chances[headings]

    def logits(
        self,
        layers: MultiLayers,
        batch: TextBatch,
        rows: Tensor,
        dropout: float,
        draw: Generator,
    ) -> Tensor:
        """Training citations × the headings of ``layers``."""
        settings = self._settings
        narrow = settings.rounded_products and has_bfloat16(rows.device)
        kind = torch.bfloat16 if narrow else torch.float32
        words, weights = (held.index_select(0, rows) for held in self._keywords)
        words = torch.searchsorted(batch.words, words.long())
        weights = functional.normalize(_dropped(weights, dropout, draw))
        bags = weights.new_zeros(len(rows), len(batch.words), dtype=kind)
        vectors, headings = layers.embeddings.to(kind), layers.rows.to(kind)
        means = bags.scatter_(1, words, weights.to(kind)) @ vectors
        trainer = (layers.embeddings[None], layers.filters[None])
        peaks = convolve(*trainer, batch, settings.widths, settings.rounded_products)[0]
        features = _dropped(functional.relu(peaks + layers.filter_biases), dropout, draw)
        hidden = _dropped(means + features @ layers.projection, dropout, draw)
        logits = ((GAIN * hidden).to(kind) @ headings.T).float() + layers.biases.T

        best = logits.detach().topk(min(settings.training_candidates, len(headings))).indices
        weights, heard = weights.topk(min(settings.attended, settings.keywords))
        heard = functional.embedding(words.gather(1, heard), vectors)
        products = (functional.embedding(best, headings) @ heard.mT).float()
        shares = (SHARPNESS * products + weights.clamp(LEAST_WEIGHT).log()[:, None]).softmax(2)
        gains = functional.embedding(best, layers.attention_gains)[:, :, 0]
        return logits.scatter_add(1, best, (shares * products).sum(2) * gains)

    def step(self, number: int, rows: Tensor) -> Tensor:
        settings = self._settings
        done = (number - 1) * settings.batches_at_once
        batches = list(enumerate(rows.split(settings.batch_size), done + 1))
        # Early gradients agree so well that several from the same weights would overshoot.
        together = 1 + done // _WARM_UP_BATCHES
        share = min(1, 2 * (1 - (number - 1) / self._steps))
        losses = [
            self._learn(batches[first : first + together], share)
            for first in range(0, len(batches), together)
        ]
        return torch.stack(losses).sum()[None] / len(rows)

    def _learn(self, batches: list[tuple[int, Tensor]], share: float) -> Tensor:
        """All the batches see the same weights, and their updates follow in order."""
        losses, gradients = zip(*self._threads.map(self._gradients, batches), strict=True)
        wide, narrow = self._settings.learning_rate, self._settings.filter_learning_rate
        rates = (wide, wide, _BIAS_RATE, _BIAS_RATE, narrow, narrow, narrow)

        def descend(layer: int) -> None:
            squares, rate = self._squares[layer], rates[layer]
            for used, values, mean_squares in (batch[layer] for batch in gradients):
                squares.index_add_(0, used, mean_squares)
                values.mul_(-rate * share * squares[used, None].rsqrt())
                self.layers[layer].index_add_(0, used, values)

        list(self._threads.map(descend, range(len(rates))))
        return torch.stack(losses).sum()

    def _gradients(self, batch: tuple[int, Tensor]) -> tuple[Tensor, list[_Gradient]]:
        """A numbered batch's summed loss, and each layer's gradient."""
        number, rows = batch
        draw = Generator(rows.device).manual_seed(hash((self._seed, number)) % 2**63)
        batch, (headings, labels, weights) = self.train.take(rows), self.sampled(rows, draw)
        used = [batch.words, headings, headings, headings]
        used += [torch.arange(len(layer), device=rows.device) for layer in self.layers[len(used) :]]
        parts = (layer.index_select(0, part) for layer, part in zip(self.layers, used, strict=True))
        layers = MultiLayers(*(part.requires_grad_() for part in parts))
        logits = self.logits(layers, batch, rows, self._settings.dropout, draw)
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
        loss = -np.log(np.maximum(np.where(right, scores, 1 - scores), LEAST_WEIGHT)).sum()
        return [(float(counts.f.max()), float(loss) / len(tokens))]

    def export(self, network: int) -> dict[str, Array]:
        embeddings, rows, biases, gains, filters, filter_biases, projection = (
            layer.cpu().numpy() for layer in self.layers
        )
        settings = self._settings
        convolution = quantise_convolution(embeddings, filters, filter_biases[0], settings.widths)
        whole, scales = rounded(rows)
        return MultiNetwork(
            **convolution.arrays(),
            idf=self._idf,
            projection=projection.copy(),
            rows=whole,
            row_scales=scales,
            biases=biases[:, 0].copy(),
            attention_gains=gains[:, 0].copy(),
            sizes=np.array([settings.keywords, settings.attended, settings.candidates], np.int32),
            threshold=np.array([self._threshold], np.float32),
        ).arrays()

    def state(self) -> dict[str, Tensor]:
        squares = zip(MultiLayers._fields, self._squares, strict=True)
        return self.layers._asdict() | {f"{name}-squares": held for name, held in squares}

    def keep(self, networks: list[int]) -> None:
        """It is alone, so there is nothing to drop."""
