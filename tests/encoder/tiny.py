"""A tiny random BERT for the invented corpus, and examples for it, made without Luigi."""

import numpy as np
import torch

from tasks.base.arrays import SparseRows
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.members.encoder.candidates import Candidates
from tasks.members.encoder.head import Head
from tasks.members.encoder.priors import Priors
from tasks.members.encoder.settings import TrainingSettings
from tasks.members.encoder.texts import Text
from tasks.members.encoder.trainer import Examples

SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
PIECES = [*SPECIAL, ".", *SYLLABLES, *(f"##{syllable}x" for syllable in SYLLABLES)]
WIDTH, POSITIONS, TOPICS = 32, 64, 6
SETTINGS = TrainingSettings(
    epochs=2, batch_size=8, dimensions=8, learning_rate=0.02, encoder_learning_rate=0.002
)


def bert(seed=0, width=WIDTH):
    from transformers import BertConfig, BertModel

    torch.manual_seed(seed)
    sizes = {"hidden_size": width, "intermediate_size": width, "num_attention_heads": 2}
    config = BertConfig(
        vocab_size=len(PIECES), num_hidden_layers=1, max_position_embeddings=POSITIONS, **sizes
    )
    return BertModel(config, add_pooling_layer=False)


def write_bert(folder, seed=0, width=WIDTH):
    bert(seed, width).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(PIECES))
    return folder


def examples(count, seed, training=True):
    """Token ids. Heading n is gold if the id 10 + n occurs; a member proposes all at random."""
    draw = np.random.default_rng(seed)
    texts = [Text(draw.integers(10, 24, draw.integers(3, 12), np.int32), 2) for _ in range(count)]
    labels = np.array([[10 + n in text.tokens for n in range(TOPICS)] for text in texts])
    rows, columns = np.nonzero(labels)
    headings, scores = Headings(map(str, range(TOPICS))), draw.random(labels.shape)
    ones = np.ones(len(rows))
    gold: SparseRows = Predictions.from_entries(headings, count, rows, columns, ones, ones).scores
    given = Predictions.from_scores(headings, np.arange(TOPICS), scores, 0.5)
    limit = TOPICS - 1 if training else TOPICS
    return Examples(texts, Candidates.of([given], limit, gold if training else None), gold)


def word_vectors():
    return np.random.default_rng(0).integers(-127, 128, (len(PIECES), WIDTH), np.int8)


def as_vectors(given):
    """The examples as a frozen encoder without context would give them."""
    table = word_vectors()
    return given._replace(texts=[text._replace(tokens=table[text.tokens]) for text in given.texts])


def head(names=None, counts=None, settings=SETTINGS):
    """Each heading is named by its own token."""
    torch.manual_seed(0)
    names = word_vectors()[10 : 10 + TOPICS] if names is None else names
    counts = np.full(TOPICS, 40) if counts is None else counts
    sample = [Text(word_vectors(), 2)]
    return Head.initial(
        Priors.of(names.astype("f4"), sample, counts, [["A01"]] * TOPICS), 1, settings
    )
