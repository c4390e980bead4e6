"""Training of Prior Labeled LDA. A citation's tokens are its distinct n-grams."""

import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from tasks.base.arrays import Array, Ints, SparseRows, spans_of
from tasks.members.llda.inference import Topics
from tasks.members.llda.labelled import Corpus, State, expected_counts, scatter, sweep
from tasks.members.llda.settings import LldaSettings
from tasks.runtime.progress import report
from tasks.runtime.threads import Threads

_BLOCK_TOKENS = 1 << 20
_SWEEPS_PER_AVERAGE = 2


def topics_of(gold: SparseRows) -> tuple[Ints, SparseRows]:
    """The headings that occur, and citations × topics, with a topic for each of them."""
    covered, topics = np.unique(gold.columns, return_inverse=True)
    return covered, gold._replace(columns=topics.astype(np.int32), width=len(covered))


def arrange(features: SparseRows, labels: SparseRows, settings: LldaSettings) -> Corpus:
    """``labels`` is citations × topics, with at least one topic for each citation."""
    by_word = features.transpose()
    priors = settings.alpha / labels.width, settings.beta
    return Corpus(by_word.offsets, by_word.columns, labels.offsets, labels.columns, *priors)


def random_state(corpus: Corpus, topics: int, seed: int) -> State:
    narrowest = np.min_scalar_type(np.diff(corpus.pair_offsets).max())
    state = State(
        np.zeros(len(corpus.citations), narrowest),
        np.zeros(len(corpus.topics), np.int32),
        np.zeros(topics, np.int32),
    )
    scatter(corpus, state, seed)
    return state


def sweep_in_parts(corpus: Corpus, state: State, parts: int, seed: int) -> None:
    """Each part of the words sees the other parts' tokens as they were before the sweep."""
    pairs_before, topics_before = state.pair_counts.copy(), state.topic_counts.copy()

    def swept(words: tuple[int, int]) -> State:
        own = State(state.choices, pairs_before.copy(), topics_before.copy())
        sweep(corpus, own, *words, (seed + words[0]) % 2**32)
        return own

    spans = spans_of(corpus.word_offsets, len(corpus.citations) // parts + 1)
    for own in Threads(parts).map(swept, spans):
        state.pair_counts[:] += own.pair_counts - pairs_before
        state.topic_counts[:] += own.topic_counts - topics_before


def train_topics(
    features: SparseRows, labels: SparseRows, settings: LldaSettings, seed: int, scratch: Path
) -> Topics:
    """The samples wait in ``scratch``, at a byte for each token, until they are averaged."""
    with TemporaryFile(dir=scratch) as spool:
        blocks, totals = _sample(features, labels, settings, seed, spool)
    scale = (1 / (totals + settings.beta * features.width)).astype(np.float32)
    for block in blocks:
        np.multiply(block.values, scale[block.columns], out=block.values)
    frequency = labels.column_counts() / len(labels.columns)
    alpha = settings.frequency_alpha * frequency + settings.even_alpha / labels.width
    floor = np.float32(settings.beta) * scale
    return Topics(SparseRows.stack(blocks), floor, alpha.astype(np.float32))


def _sample(
    features: SparseRows, labels: SparseRows, settings: LldaSettings, seed: int, spool: IO[bytes]
) -> tuple[list[SparseRows], Array]:
    """Expected counts of words × topics, in blocks of words, and each topic's total."""
    corpus, chain = arrange(features, labels, settings), settings.training
    seeds = np.random.SeedSequence(seed).generate_state(1 + chain.sweeps).tolist()
    state = random_state(corpus, labels.width, seeds[0])
    pair_counts = np.empty((chain.samples, len(corpus.topics)), np.int32)
    topic_counts = np.empty((chain.samples, labels.width), np.int32)
    work = chain.sweeps + _SWEEPS_PER_AVERAGE * chain.samples
    for done in range(1, chain.sweeps + 1):
        report(done / work, "sampling")
        sweep_in_parts(corpus, state, settings.parts, seeds[done])
        taken, since = divmod(done - chain.burn_in, chain.lag)
        if taken > 0 and not since:
            pair_counts[taken - 1], topic_counts[taken - 1] = state.pair_counts, state.topic_counts
            spool.write(state.choices.data)
    spool.flush()

    def average(words: tuple[int, int]) -> tuple[SparseRows, Array]:
        start, stop = corpus.word_offsets[list(words)] * state.choices.itemsize
        origins = start + state.choices.nbytes * np.arange(chain.samples)
        read = (os.pread(spool.fileno(), stop - start, origin) for origin in origins)
        choices = np.stack([np.frombuffer(part, state.choices.dtype) for part in read])
        samples, totals = State(choices, pair_counts, topic_counts), np.zeros(labels.width)
        rows = expected_counts(corpus, samples, *words, settings.prune, totals)
        return SparseRows(*rows, labels.width), totals

    spans, blocks, totals = spans_of(corpus.word_offsets, _BLOCK_TOKENS), [], np.zeros(labels.width)
    for block, added in Threads(settings.parts).map(average, spans):
        blocks.append(block)
        totals += added
        report(1 - (1 - chain.sweeps / work) * (1 - len(blocks) / len(spans)), "averaging samples")
    return blocks, totals
