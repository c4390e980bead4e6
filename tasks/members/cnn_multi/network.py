"""The trained network for all headings, run without torch.

A citation's hidden vector is the weighted mean of its keywords' embeddings, plus a projection of
its max-pooled convolution. Its product with each heading's output row picks the candidates. Each
candidate's logit then gains a term of attention over the keywords, with that row as the query.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tasks.base.arrays import Array, Floats, Ints, all_within, require, sigmoid
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.kernels.best import append_best
from tasks.kernels.compiled import kernel
from tasks.kernels.integer_products import IntegerRows
from tasks.kernels.quantisation import coarser, rounded
from tasks.kernels.sparse import sparse_product
from tasks.members.cnn_multi.keywords import keywords_of
from tasks.members.convolution.quantised import QuantisedConvolution
from tasks.members.convolution.words import IndexedText

LOGIT_SCALE = 4.0
"""Multiplies a heading's product with the hidden vector."""
ATTENTION_SCALE = 8.0
"""Multiplies a heading's product with a word, inside the attention's softmax."""
MIN_WEIGHT = 1e-9
_CHUNK = 32


def weighted_sums(rows: Ints, weights: Floats, dense: Array) -> Floats:
    """``(weights[:, :, None] * dense[rows]).sum(1)``, in an order that no batch changes."""
    offsets = np.arange(len(rows) + 1, dtype=np.int64) * rows.shape[1]
    sums = np.empty((len(rows), dense.shape[1]), np.float32)
    sparse_product(offsets, rows.ravel(), weights.ravel(), dense, sums)
    return sums


@kernel
def _best_headings(
    products: Floats, scales: Floats, row_scales: Floats, biases: Floats, count: int
) -> tuple[Ints, Floats]:
    """Citations × ``count``, twice: the best headings' indices, ascending, and their logits."""
    places = np.zeros((len(products), count), np.int32)
    best = np.zeros(places.shape, np.float32)
    logits = np.empty_like(biases)
    for citation, scale in enumerate(scales):
        for place in range(len(logits)):
            logits[place] = products[citation, place] * scale * row_scales[place] + biases[place]
        # A constant 0 would have numba compile ``append_best`` a second time.
        append_best(logits, count, np.inf, places[citation], best[citation], 0 * citation)
    return places, best


@dataclass(frozen=True)
class MultiNetwork(QuantisedConvolution):
    idf: Floats  # for each word
    projection: Floats  # features × dimensions
    rows: Array  # the output layer: headings × dimensions, int8
    row_scales: Floats
    biases: Floats
    attention_gains: Floats
    sizes: Ints  # the numbers of keywords, attended words and candidates
    threshold: Floats

    def check(self, words: int) -> None:
        super().check(words)
        dimensions, per_heading = self.embeddings.shape[1], self.biases.shape
        require(
            self.idf.shape == (words,)
            and self.projection.shape == (len(self.feature_scales), dimensions)
            and self.rows.shape == (*per_heading, dimensions)
            and self.row_scales.shape == self.attention_gains.shape == per_heading
            and self.sizes.shape == (3,)
            and all_within(self.sizes, 1, 1 << 20),
            "the network's sizes disagree",
        )

    def shortened(self) -> "MultiNetwork":
        """With its two large matrices in coarser steps, which then take under half the disk."""
        return replace(self, embeddings=coarser(self.embeddings, 20), rows=coarser(self.rows, 12))

    @cached_property
    def _heading_rows(self) -> IntegerRows:
        return IntegerRows(self.rows)

    def candidates(self, tokens: Tokens, words: Lexicon) -> tuple[Array, Floats]:
        """Citations × candidates, twice: indices into ``rows``, ascending, and probabilities."""
        keywords, attended, count = self.sizes.tolist()
        text, found = IndexedText.of(tokens, words), keywords_of(tokens, words, self.idf, keywords)
        local = np.empty(len(self.idf), np.int32)
        local[text.words] = np.arange(len(text.words))
        vectors, scales = self.vectors_of(text), self.word_scales[found.words]
        features = self.max_pool(text, vectors)[0]
        every_feature = np.tile(np.arange(features.shape[1], dtype=np.int32), (len(tokens), 1))
        hidden = weighted_sums(found.words, found.weights * scales, self.embeddings)
        hidden += weighted_sums(every_feature, features, self.projection)
        places = np.empty((len(tokens), min(count, len(self.rows))), np.int64)
        logits = np.empty(places.shape, np.float32)
        for start in range(0, len(tokens), _CHUNK):
            span = slice(start, start + _CHUNK)
            places[span], logits[span] = self._best(hidden[span], places.shape[1])
            first = (span, slice(attended))
            keys = local[found.words[first]]
            products = vectors.times_chosen(keys, self._heading_rows, places[span])
            logits[span] += self._attention(
                products, places[span], scales[first], found.weights[first]
            )
        return places, sigmoid(logits)

    def _best(self, hidden: Floats, count: int) -> tuple[Array, Floats]:
        integers, scales = rounded(hidden)
        products = IntegerRows(integers).times(self._heading_rows)
        return _best_headings(products, LOGIT_SCALE * scales, self.row_scales, self.biases, count)

    def _attention(self, products: Floats, places: Array, scales: Floats, weights: Floats) -> Array:
        """Citations × candidates: what attention to the words adds to each logit.

        ``products`` is citations × words × candidates, before either's scale. It is overwritten.
        """
        products *= scales[:, :, None]
        products *= self.row_scales[places][:, None]
        attention = ATTENTION_SCALE * products
        attention += np.log(np.maximum(weights, MIN_WEIGHT))[:, :, None]
        attention -= attention.max(1, keepdims=True)
        np.exp(attention, out=attention)
        pooled: Array = np.multiply(attention, products, out=products).sum(1) / attention.sum(1)
        return np.multiply(pooled, self.attention_gains[places], out=pooled)
