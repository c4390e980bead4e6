"""Trained embeddings and filters, stored in 8 bits and run without torch."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Array, Floats, Offsets, all_within, require
from tasks.io.arrays import load_array
from tasks.kernels.integer_products import IntegerRows
from tasks.kernels.quantisation import rounded
from tasks.members.convolution.pooling import pool_widths, row_features
from tasks.members.convolution.words import IndexedText


@dataclass(frozen=True)
class QuantisedConvolution:
    """Each field is stored as a file of its name. There is one feature for each filter.

    Sums of 8-bit products are exact in float32, so a citation scores the same in any batch.
    """

    embeddings: Array  # words × dimensions, int8
    word_scales: Floats
    filters: Array  # filter rows × dimensions, int8, in the order that `pooling` describes
    feature_scales: Floats
    feature_biases: Floats
    widths: Offsets

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(*(load_array(folder, field.name) for field in fields(cls)))

    def check(self, words: int) -> None:
        """Raises ``ValueError`` unless its arrays fit each other and this many words."""
        (_, dimensions), rows = self.embeddings.shape, len(self.filters)
        require(
            self.widths.size and all_within(self.widths, 1, rows + 1), "a width is out of range"
        )
        per_width, spare = divmod(rows, int(self.widths.sum()))
        require(
            (len(self.embeddings),) == self.word_scales.shape == (words,)
            and self.filters.shape == (rows - spare, dimensions)
            and self.feature_scales.shape == (per_width * len(self.widths),)
            and self.feature_scales.shape == self.feature_biases.shape,
            "a network's sizes disagree",
        )

    def vectors_of(self, text: IndexedText) -> IntegerRows:
        return IntegerRows(self.embeddings[text.words])

    @cached_property
    def _filters_from(self) -> dict[int, IntegerRows]:
        return {}

    def _filters_in(self, span: slice) -> IntegerRows:
        if span.start not in self._filters_from:
            self._filters_from[span.start] = IntegerRows(self.filters[span])
        return self._filters_from[span.start]

    def max_pool(
        self, text: IndexedText, vectors: IntegerRows | None = None
    ) -> tuple[Floats, Floats]:
        """Citations × features, twice: the maxima after ReLU, and where their windows end."""
        vectors = vectors or self.vectors_of(text)
        maxima, ends = pool_widths(
            lambda span: vectors.times(self._filters_in(span)),
            self.word_scales[text.words],
            text.ids,
            text.offsets,
            self.widths,
            len(self.filters),
        )
        return np.maximum(maxima * self.feature_scales + self.feature_biases, 0), ends


def quantise_convolution(
    embeddings: Floats, filters: Floats, biases: Floats, widths: tuple[int, ...]
) -> QuantisedConvolution:
    """An 8-bit copy of float32 weights, with a scale for each word and each feature."""
    sizes = np.array(widths, np.int64)
    by_feature = rounded(filters, row_features(sizes, len(filters) // sum(widths)))
    return QuantisedConvolution(*rounded(embeddings), *by_feature, biases.copy(), sizes)
