"""Each citation's words of highest tf-idf, which ``cnn-multi`` pools and attends to."""

from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Floats, Ints, Offsets
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.kernels.compiled import kernel
from tasks.members.convolution.words import PADDING, embedding_rows
from tasks.text.ngrams import citation_counts

_TITLE_COUNT = 2


class Keywords(NamedTuple):
    """Citations × keywords, highest weight first and padded with ``PADDING``."""

    words: Ints
    weights: Floats
    """Each row has unit length, or is zero."""


def inverse_frequencies(tokens: Tokens, words: Lexicon) -> Floats:
    counts = citation_counts(embedding_rows(tokens, words), tokens.ids, tokens.offsets, len(words))
    idf = np.log((len(tokens) + 1) / np.maximum(counts, 1)).astype(np.float32)
    idf[PADDING] = 0
    return idf


def keywords_of(tokens: Tokens, words: Lexicon, idf: Floats, count: int) -> Keywords:
    """Each citation's ``count`` words of highest tf-idf. A word in the title counts twice."""
    text = (embedding_rows(tokens, words), tokens.ids, tokens.offsets, tokens.title_lengths)
    return Keywords(*_top_tf_idf(*text, idf, count))


@kernel
def _top_tf_idf(
    word_rows: Ints, ids: Ints, offsets: Offsets, title_lengths: Ints, idf: Floats, count: int
) -> tuple[Ints, Floats]:
    words = np.full((len(title_lengths), count), PADDING, np.int32)
    weights = np.zeros((len(title_lengths), count), np.float32)
    counts = np.zeros(len(idf), np.float32)
    for row in range(len(words)):
        seen, size = np.empty(offsets[row + 1] - offsets[row], np.int32), 0
        for position in range(len(seen)):
            word = word_rows[ids[offsets[row] + position]]
            seen[size] = word
            size += counts[word] == 0
            counts[word] += _TITLE_COUNT if position < title_lengths[row] else 1
        negated = np.empty(size, np.float32)
        for place in range(size):
            negated[place] = -(1 + np.log(counts[seen[place]])) * idf[seen[place]]
            counts[seen[place]] = 0
        order, squares = np.argsort(negated)[:count], 1e-12
        for place in order:
            squares += negated[place] ** 2
        for rank, place in enumerate(order):
            words[row, rank], weights[row, rank] = seen[place], -negated[place] / np.sqrt(squares)
    return words, weights
