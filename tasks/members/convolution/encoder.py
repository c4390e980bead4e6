"""A trained convolution as it is stored and run without torch."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import Array, Floats, Ints, Offsets, load_array
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.kernels.quantisation import rounded
from tasks.members.convolution.pooling import pool_widths, row_features

BLANK = 0
"""The number of every unknown word. Its vector is zero, like the padding's."""


def frequent_words(tokens: Tokens, min_count: int, max_words: int) -> Lexicon:
    """The words that get vectors, commonest first, after an empty one for ``BLANK``."""
    counts = tokens.word_counts()
    order = np.argsort(-counts, kind="stable")[:max_words]
    return Lexicon(["", *tokens.words.take(order[counts[order] >= min_count].tolist())])


def word_numbers(tokens: Tokens, words: Lexicon) -> Ints:
    """The number in ``words`` of each of the tokens' own words."""
    return np.maximum(words.lookup(tokens.words.entries), BLANK)


class Text(NamedTuple):
    """Citations as runs of ``ids``, which are places in their distinct ``words``."""

    words: Ints
    ids: Ints
    offsets: Offsets

    @classmethod
    def of(cls, tokens: Tokens, words: Lexicon) -> Self:
        used, places = np.unique(np.append(word_numbers(tokens, words), BLANK), return_inverse=True)
        return cls(used.astype(np.int32), places.astype(np.int32)[tokens.ids], tokens.offsets)


@dataclass(frozen=True)
class Encoder:
    """Word vectors and filters in 8 bits.

    Sums of their products are exact in float32, so they do not depend on how BLAS divides a batch.
    """

    embeddings: Array
    word_scales: Floats
    filters: Array
    feature_scales: Floats
    feature_biases: Floats
    widths: Offsets

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(load_array(folder, field.name) for field in fields(cls)))

    @staticmethod
    def rounding(
        embeddings: Floats, filters: Floats, biases: Floats, widths: tuple[int, ...]
    ) -> "Encoder":
        lengths = np.array(widths, np.int64)
        features = row_features(lengths, len(filters) // sum(widths))
        return Encoder(*rounded(embeddings), *rounded(filters, features), biases.copy(), lengths)

    @cached_property
    def _rows(self) -> Floats:
        return self.filters.astype(np.float32)

    def strongest_windows(self, text: Text) -> tuple[Floats, Floats]:
        """Citations × features: the pooled features, and the word at which each window ends."""
        vectors = self.embeddings[text.words].astype(np.float32)
        peaks, ends = pool_widths(
            lambda span: vectors @ self._rows[span].T,
            self.word_scales[text.words],
            text.ids,
            text.offsets,
            self.widths,
            len(self.filters),
        )
        return np.maximum(peaks * self.feature_scales + self.feature_biases, 0), ends
