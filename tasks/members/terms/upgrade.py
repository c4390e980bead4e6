"""Moves what ``terms`` counted to the phrases of another vocabulary."""

from functools import lru_cache

import numpy as np

from tasks.base.arrays import Array, Flags, Ints, positions_in
from tasks.base.lexicon import UNKNOWN, Lexicon
from tasks.members.terms.phrases import Phrases
from tasks.members.terms.precision import PhrasePrecision
from tasks.mesh.change import VocabularyChange

_ASSUMED_MISSES = 3
"""For an untried term. Without counts it would pass for a rare one, and those are mostly right."""

# The reranker has the same phrases, which take seconds to make.
phrases_of = lru_cache(maxsize=1)(Phrases.of)


def upgraded_precision(old: PhrasePrecision, change: VocabularyChange) -> PhrasePrecision:
    """A phrase keeps its counts while it names the same heading, or that one's successor."""
    phrases = phrases_of(change.vocabulary, old.phrases.stem)
    keys = _keys(phrases, phrases.columns, phrases.words)
    order = np.argsort(keys)
    former = _keys(old.phrases, change.columns[old.phrases.columns], phrases.words)
    places, found = positions_in(former, keys[order])
    seen, right = np.zeros((2, len(phrases), old.seen.shape[1]), np.int32)
    np.add.at(seen, order[places[found]], old.seen[found])
    np.add.at(right, order[places[found]], old.right[found])
    seen[untried_terms(phrases, old.phrases, change)] = _ASSUMED_MISSES
    return PhrasePrecision(phrases, seen, right, old.usual)


def untried_terms(phrases: Phrases, old: Phrases, change: VocabularyChange) -> Flags:
    """Which phrases are further entry terms of a heading that the model had already."""
    former = _keys(old, change.columns[old.columns], phrases.words)
    is_new = ~np.isin(_keys(phrases, phrases.columns, phrases.words), former)
    is_term = np.arange(len(phrases)) != phrases.first[phrases.columns]
    untried: Flags = is_new & is_term & (change.sources[phrases.columns] != UNKNOWN)
    return untried


def _keys(phrases: Phrases, columns: Ints, words: Lexicon) -> Array:
    """A hash of each phrase's heading and its words, in any order. ``words`` numbers those."""
    codes = np.random.default_rng(0).integers(1 << 56, size=len(words) + 1)
    own = codes[words.lookup(phrases.words.entries)[phrases.parts.columns]]
    keys: Array = np.add.reduceat(own, phrases.parts.offsets[:-1]) + columns
    return keys
