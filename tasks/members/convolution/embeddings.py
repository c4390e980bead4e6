"""The word vectors that networks start from."""

from pathlib import Path

import numpy as np

from tasks.base.arrays import Floats
from tasks.base.errors import SettingsError
from tasks.base.lexicon import UNKNOWN, Lexicon
from tasks.members.convolution import MAX_DIMENSIONS
from tasks.members.convolution.words import PADDING
from tasks.text.word2vec import WordVectors

_BUCKETS = 1 << 17


def unit_rows(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return unit


def centred_vectors(folder: Path) -> WordVectors:
    """Word2Vec's vectors, centred and of unit length.

    Their own lengths grow twentyfold with frequency, so stop words would win every max-pooling.
    """
    words, vectors = WordVectors.load(folder)
    if vectors.shape[1] > MAX_DIMENSIONS:
        raise SettingsError(
            f"The networks take word vectors of at most {MAX_DIMENSIONS} dimensions, not "
            f"{vectors.shape[1]}; lower word2vec.dimensions."
        )
    return WordVectors(words, unit_rows(vectors - vectors.mean(axis=0)))


def whitened(vectors: Floats) -> Floats:
    """The vectors (words × dimensions) with equal variance in every direction, and unit length.

    On a small corpus Word2Vec uses few directions, and leaves rare words nearly parallel.
    """
    centred = vectors - vectors.mean(axis=0)
    variances, axes = np.linalg.eigh((centred.T @ centred).astype(np.float64))
    scales = np.maximum(variances, 1e-7 * variances.max() + 1e-30) ** -0.5
    return unit_rows(centred @ (axes * scales).astype(np.float32))


def spelling_vectors(words: Lexicon, dimensions: int, seed: int) -> Floats:
    """Words × dimensions: random unit vectors, close for words that share character n-grams."""
    from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

    ngrams = HashingVectorizer(
        analyzer="char_wb", ngram_range=(4, 5), n_features=_BUCKETS, norm=None, alternate_sign=False
    )
    weights = TfidfTransformer().fit_transform(ngrams.transform(words.entries)).astype(np.float32)
    rng = np.random.default_rng(seed)
    return unit_rows(weights @ rng.standard_normal((_BUCKETS, dimensions), np.float32))


def embeddings_from(
    fallback: Floats, words: Lexicon, pretrained: tuple[Lexicon, Floats] | None
) -> Floats:
    """Overwrite ``fallback`` (words × dimensions) with any pretrained vectors; zero the padding."""
    if pretrained:
        rows = pretrained[0].lookup(words.entries)
        fallback[rows != UNKNOWN] = pretrained[1][rows[rows != UNKNOWN]]
    fallback[PADDING] = 0
    return fallback
