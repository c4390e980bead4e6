"""Collapsed Gibbs sampling over all topics for one citation, with the topics held fixed.

A token's conditional, ``φ[word, topic]·(count[topic] + α[topic])``, is drawn exactly from three
parts: the topics of the citation's other tokens, the prior on the topics that know the word, and
the prior on the smoothing that every topic has. None costs a pass over the topics.
"""

from typing import NamedTuple

import numpy as np

from tasks.base.arrays import Array, Floats, Ints, SparseRows
from tasks.kernels.compiled import fast_kernel, kernel


class Topics(NamedTuple):
    """``φ[word, topic]`` is ``seen[word, topic] + floor[topic]``."""

    seen: SparseRows
    floor: Floats
    alpha: Floats


def topic_shares(
    topics: Topics, words: Ints, table: Floats, burn_in: int, lag: int, samples: int, seed: int
) -> Array:
    """The CGS_p estimate of θ. ``table`` is topics × words of zeros, and is left so."""
    floor, alpha = topics.floor.astype(np.float64), topics.alpha
    chain = burn_in, lag, samples, seed
    expected, scale_sums = _sample(topics, words, table, np.cumsum(floor * alpha), *chain)
    # The prior's part of a conditional changes between samples only by its scale.
    from_prior = floor * scale_sums.sum()
    _unload_words(topics.seen, words, table, scale_sums, from_prior)
    shares: Array = (expected + from_prior * alpha) / samples + alpha
    shares /= shares.sum()
    return shares


@kernel
def _sample(
    topics: Topics,
    words: Ints,
    table: Floats,
    smoothing: Array,
    burn_in: int,
    lag: int,
    samples: int,
    seed: int,
) -> tuple[Array, Array]:
    """Sums over the samples: each topic's mass from other tokens, and each token's normaliser."""
    np.random.seed(seed)
    seen, floor, _ = topics
    count = len(words)
    offsets, known = _load_words(topics, words, table)
    prior_mass = np.empty(count)
    for token in range(count):
        prior_mass[token] = smoothing[-1]
        if offsets[token + 1] > offsets[token]:
            prior_mass[token] += known[offsets[token + 1] - 1]

    # pull[token] sums the token's φ over the topics of all tokens, its own included.
    assigned, pull = np.full(count, -1, np.int32), np.zeros(count)
    expected, scales, scale_sums = np.zeros(len(floor)), np.empty(count), np.zeros(count)
    # Pass 0 starts the chain by drawing from the prior parts alone.
    for sweep in range(1 + burn_in + lag * samples):
        for token in range(count):
            old = assigned[token]
            others = pull[token] - table[old, token] - floor[old] if sweep else 0.0
            target = np.random.random() * (prior_mass[token] + others)
            if target < smoothing[-1]:
                new = np.searchsorted(smoothing, target)
            elif target < prior_mass[token]:
                place = np.searchsorted(
                    known[offsets[token] : offsets[token + 1] - 1], target - smoothing[-1]
                )
                new = seen.columns[seen.offsets[words[token]] + place]
            else:
                new = _topic_of_other(table, floor, assigned, token, target - prior_mass[token])
            if new != old:
                assigned[token] = new
                _add_topic(pull, table[new], floor[new], 1.0)
                if sweep:
                    _add_topic(pull, table[old], floor[old], -1.0)
        if sweep > burn_in and (sweep - burn_in) % lag == 0:
            for token, topic in enumerate(assigned):
                others = pull[token] - table[topic, token] - floor[topic]
                scales[token] = 1 / (prior_mass[token] + others)
                scale_sums[token] += scales[token]
            for token, topic in enumerate(assigned):
                own = (np.float64(table[topic, token]) + floor[topic]) * scales[token]
                expected[topic] += _weighted_sum(scales, table[topic], floor[topic]) - own
    return expected, scale_sums


@kernel
def _load_words(topics: Topics, words: Ints, table: Floats) -> tuple[Array, Array]:
    """Copy the words' rows to ``table``; gives each row's running sums of ``seen·α``, as runs."""
    seen, _, alpha = topics
    offsets = np.zeros(len(words) + 1, np.int64)
    for token, word in enumerate(words):
        offsets[token + 1] = offsets[token] + seen.offsets[word + 1] - seen.offsets[word]
    known = np.empty(offsets[-1])
    for token, word in enumerate(words):
        total = 0.0
        for place, entry in enumerate(range(seen.offsets[word], seen.offsets[word + 1])):
            topic = seen.columns[entry]
            table[topic, token] = seen.values[entry]
            total += seen.values[entry] * alpha[topic]
            known[offsets[token] + place] = total
    return offsets, known


@kernel
def _unload_words(seen: SparseRows, words: Ints, table: Floats, scales: Array, sums: Array) -> None:
    """Clear the words' rows from ``table``, and add them to ``sums``, each times its scale."""
    for token, word in enumerate(words):
        for entry in range(seen.offsets[word], seen.offsets[word + 1]):
            sums[seen.columns[entry]] += seen.values[entry] * scales[token]
            table[seen.columns[entry], token] = 0


@kernel
def _topic_of_other(table: Floats, floor: Floats, assigned: Ints, token: int, mass: float) -> int:
    """The topic of the other token at which the running sum of this token's φ passes ``mass``."""
    for other in range(len(assigned)):
        if other != token:
            topic = np.uint32(assigned[other])
            mass -= table[topic, np.uint64(token)] + floor[topic]
            if mass < 0:
                return int(topic)
    # Only rounding leads here.
    return int(assigned[token])


@kernel
def _add_topic(pull: Array, seen: Floats, floor: float, sign: float) -> None:
    for token in range(len(pull)):
        pull[token] += sign * (np.float64(seen[token]) + floor)


@fast_kernel
def _weighted_sum(scales: Array, seen: Floats, floor: float) -> float:
    total = 0.0
    for token in range(len(scales)):
        total += scales[token] * (np.float64(seen[token]) + floor)
    return total
