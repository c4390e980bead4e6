"""Collapsed Gibbs sampling for training, where a token may take only its citation's headings.

Tokens are visited a word at a time. That word's counts by topic are rebuilt from its tokens in one
dense row, so no words × topics table is ever held.
"""

from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Array, Floats, Ints, Offsets
from tasks.kernels.compiled import kernel
from tasks.kernels.intrinsics import prefetch

_AHEAD = 8


class Corpus(NamedTuple):
    """A *pair* is a citation with one of its headings."""

    word_offsets: Offsets
    """Where each word's tokens start."""
    citations: Ints
    """Each token's citation."""
    pair_offsets: Offsets
    """Where each citation's pairs start."""
    topics: Ints
    """Each pair's topic."""
    alpha: float
    beta: float


class State(NamedTuple):
    choices: Array
    """For each token, which of its citation's pairs it is assigned to."""
    pair_counts: Ints
    topic_counts: Ints


@kernel
def _fetch_ahead(citations: Ints, pair_offsets: Offsets, token: int, by_pair: Ints) -> None:
    """A word's citations lie far apart, so in a large corpus each would miss the cache."""
    last = len(citations) - 1
    prefetch(pair_offsets, citations[min(token + 2 * _AHEAD, last)])
    citation = citations[min(token + _AHEAD, last)]
    prefetch(by_pair, pair_offsets[citation])
    prefetch(by_pair, pair_offsets[citation + 1])


@kernel
def scatter(corpus: Corpus, state: State, seed: int) -> None:
    """Fill a zeroed state by assigning every token at random."""
    np.random.seed(seed)
    _, citations, pair_offsets, topics, _, _ = corpus
    choices, pair_counts, topic_counts = state
    for token, citation in enumerate(citations):
        _fetch_ahead(citations, pair_offsets, token, pair_counts)
        first, last = pair_offsets[citation], pair_offsets[citation + 1]
        choices[token] = int(np.random.random() * (last - first))
        pair_counts[first + choices[token]] += 1
    for pair, topic in enumerate(topics):
        topic_counts[topic] += pair_counts[pair]


@kernel
def sweep(corpus: Corpus, state: State, first_word: int, last_word: int, seed: int) -> None:
    """Draw the topic of each of these words' tokens again, given all the others."""
    np.random.seed(seed)
    word_offsets, citations, pair_offsets, topics, alpha, beta = corpus
    choices, pair_counts, topic_counts = state
    smoothing = beta * (len(word_offsets) - 1)
    word_counts = np.zeros(len(topic_counts), np.int32)
    cumulative = np.empty(len(topic_counts))
    for word in range(first_word, last_word):
        start, stop = word_offsets[word], word_offsets[word + 1]
        for token in range(start, stop):
            word_counts[topics[pair_offsets[citations[token]] + choices[token]]] += 1
        for token in range(start, stop):
            _fetch_ahead(citations, pair_offsets, token, topics)
            _fetch_ahead(citations, pair_offsets, token, pair_counts)
            first, last = pair_offsets[citations[token]], pair_offsets[citations[token] + 1]
            pair = first + choices[token]
            pair_counts[pair] -= 1
            word_counts[topics[pair]] -= 1
            topic_counts[topics[pair]] -= 1
            total = 0.0
            for pair in range(first, last):
                # Unsigned indices spare numba's test for negative ones.
                topic = np.uint32(topics[np.uint64(pair)])
                share = (word_counts[topic] + beta) / (topic_counts[topic] + smoothing)
                total += share * (pair_counts[np.uint64(pair)] + alpha)
                cumulative[np.uint64(pair - first)] = total
            target, choice = np.random.random() * total, 0
            for other in range(last - first - 1):
                choice += cumulative[other] <= target
            choices[token] = choice
            pair_counts[first + choice] += 1
            word_counts[topics[first + choice]] += 1
            topic_counts[topics[first + choice]] += 1
        for token in range(start, stop):
            word_counts[topics[pair_offsets[citations[token]] + choices[token]]] = 0


@kernel
def expected_counts(
    corpus: Corpus, samples: State, first_word: int, last_word: int, prune: float, totals: Array
) -> tuple[Offsets, Ints, Floats]:
    """CGS_p: these words' tokens' full conditionals, summed by topic and averaged over samples.

    Each array of ``samples`` has a row for each sample; ``choices`` starts at ``first_word``'s
    tokens. Gives words × topics in CSR form, and adds every count, pruned or not, to ``totals``.
    """
    word_offsets, citations, pair_offsets, topics, alpha, beta = corpus
    smoothing, origin = beta * (len(word_offsets) - 1), word_offsets[first_word]
    room = 0
    for token in range(origin, word_offsets[last_word]):
        room += pair_offsets[citations[token] + 1] - pair_offsets[citations[token]]
    offsets = np.zeros(last_word - first_word + 1, np.int64)
    columns, values, size = np.empty(room, np.int32), np.empty(room, np.float32), 0
    word_counts = np.zeros(len(totals), np.int32)
    weights, sums = np.empty(len(totals)), np.zeros(len(totals))
    for word in range(first_word, last_word):
        start, stop = word_offsets[word], word_offsets[word + 1]
        for sample in range(len(samples.choices)):
            choices = samples.choices[sample, start - origin : stop - origin]
            pair_counts, topic_counts = samples.pair_counts[sample], samples.topic_counts[sample]
            for token, choice in enumerate(choices, start):
                word_counts[topics[pair_offsets[citations[token]] + choice]] += 1
            for token, choice in enumerate(choices, start):
                _fetch_ahead(citations, pair_offsets, token, topics)
                _fetch_ahead(citations, pair_offsets, token, pair_counts)
                first, last = pair_offsets[citations[token]], pair_offsets[citations[token] + 1]
                total = 0.0
                for pair in range(first, last):
                    topic, own = topics[pair], pair == first + choice
                    weight = (word_counts[topic] - own + beta) * (pair_counts[pair] - own + alpha)
                    weights[pair - first] = weight / (topic_counts[topic] - own + smoothing)
                    total += weights[pair - first]
                scale = 1 / (total * len(samples.choices))
                for pair in range(first, last):
                    sums[topics[pair]] += weights[pair - first] * scale
            for token, choice in enumerate(choices, start):
                word_counts[topics[pair_offsets[citations[token]] + choice]] = 0
        for citation in citations[start:stop]:
            for topic in topics[pair_offsets[citation] : pair_offsets[citation + 1]]:
                if sums[topic] > prune:
                    columns[size], values[size] = topic, sums[topic]
                    size += 1
                totals[topic] += sums[topic]
                sums[topic] = 0
        offsets[word - first_word + 1] = size
    return offsets, columns[:size].copy(), values[:size].copy()
