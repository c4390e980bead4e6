"""The words that a network has embeddings for, and citations as indices of them."""

from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Ints, Offsets
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon

PADDING = 0
"""The embedding row of the padding and of every unknown word. It stays zero."""


def frequent_words(tokens: Tokens, min_count: int, max_words: int) -> Lexicon:
    """The words that get embeddings, commonest first, after an empty one for ``PADDING``."""
    counts = tokens.word_counts()
    order = np.argsort(-counts, kind="stable")[:max_words]
    return Lexicon(["", *tokens.words.take(order[counts[order] >= min_count].tolist())])


def embedding_rows(tokens: Tokens, words: Lexicon) -> Ints:
    """For each of ``tokens.words``, its index in ``words``, or ``PADDING``."""
    return np.maximum(words.lookup_words(tokens.words.entries), PADDING)


class IndexedText(NamedTuple):
    """Unpadded citations. Citation ``n`` reads ``words[ids[offsets[n] : offsets[n + 1]]]``."""

    words: Ints
    """The distinct embedding rows in use, ascending from ``PADDING``."""
    ids: Ints
    offsets: Offsets

    @classmethod
    def of(cls, tokens: Tokens, words: Lexicon) -> Self:
        rows = np.append(embedding_rows(tokens, words), PADDING)
        used, places = np.unique(rows, return_inverse=True)
        return cls(used.astype(np.int32), places.astype(np.int32)[tokens.ids], tokens.offsets)
