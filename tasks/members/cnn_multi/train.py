"""Trains the network for all headings on a dataset."""

import numpy as np
import torch

from tasks.base.arrays import Array, Floats, Ints
from tasks.base.lexicon import Lexicon
from tasks.members.cnn_multi.keywords import inverse_frequencies, keywords_of
from tasks.members.cnn_multi.network import MultiNetwork, weighted_sums
from tasks.members.cnn_multi.trainer import LabelledText, MultiTrainer
from tasks.members.convolution.device import train_in_groups
from tasks.members.convolution.embeddings import (
    centred_vectors,
    embeddings_from,
    spelling_vectors,
    unit_rows,
    whitened,
)
from tasks.members.convolution.epochs import Curve, run_epochs
from tasks.members.convolution.words import frequent_words
from tasks.members.training import Training
from tasks.mesh.vocabulary import Vocabulary
from tasks.text.tokens import tokenise_texts

_VALIDATION_CITATIONS = 5000
_NAME_TERMS = 5
_NAME_WORDS = 16
_INITIAL_ROW_NORM = 1.5


def _name_vectors(
    vocabulary: Vocabulary, columns: Ints, words: Lexicon, idf: Floats, embeddings: Floats
) -> Floats:
    """Initial output rows: the mean embedding of each heading's name and entry terms."""
    names = [vocabulary.names[column] for column in columns]
    terms = [" ".join(vocabulary.terms[column][:_NAME_TERMS]) for column in columns]
    keywords = keywords_of(tokenise_texts(names, terms), words, idf, _NAME_WORDS)
    return _INITIAL_ROW_NORM * unit_rows(weighted_sums(*keywords, embeddings))


def train_multi(training: Training) -> tuple[Ints, Lexicon, MultiNetwork]:
    """The columns that the network covers, its words, and the network."""
    data, settings, seed = training.data, training.settings, training.seed
    assert training.word2vec
    # Unlike the stage's own limit, this also binds the trainer's threads.
    torch.set_num_threads(1)
    tokens, gold = data.for_networks()
    covered = np.flatnonzero(gold.column_counts()).astype(np.int32)
    held_out = data.tokens("validation").slice(0, _VALIDATION_CITATIONS)
    words = frequent_words(tokens, settings.min_count, settings.max_words)
    idf = inverse_frequencies(tokens, words)
    known, vectors = centred_vectors(training.word2vec)
    spellings = spelling_vectors(words, vectors.shape[1], seed)
    meanings = embeddings_from(np.zeros_like(spellings), words, (known, whitened(vectors)))
    embeddings = unit_rows(meanings + spellings)
    start = embeddings, _name_vectors(data.vocabulary, covered, words, idf, embeddings)
    validation = LabelledText(held_out, data.gold("validation").slice(0, len(held_out)))
    splits, epochs = (LabelledText(tokens, gold), validation), settings.epochs

    def train(_: slice, chosen: torch.device) -> tuple[dict[str, Array], Curve]:
        trainer = MultiTrainer(words, idf, covered, start, *splits, settings, seed, chosen)
        return run_epochs(trainer, settings.step_size, epochs, epochs, [seed], training.scratch)[0]

    [(arrays, curve)] = train_in_groups(train, 1, training.device)
    subject = {"ui": None, "name": "All headings", "network": "multi"}
    training.store_facts(train_examples=epochs * len(tokens), curves=[subject | curve.facts()])
    return covered, words, MultiNetwork(**arrays).shortened()
