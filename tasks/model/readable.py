"""Whether a model can read a text, judged by how many of its words the model knows."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from tasks.base.arrays import Array, Flags, owners
from tasks.base.batch import Tokens
from tasks.base.word_cache import WordCache, lengths_of
from tasks.text.features import Vectoriser
from tasks.text.stems import are_stop_words
from tasks.text.tokens import GREEK_LETTERS

_LEAST_KNOWN_SHARE = 0.5
_COMMON_IDF = math.log(100)
_SHORT_WORD = 3


class Readability:
    """Judges text against the words of one model.

    ``in_terms`` tells which words are in the vocabulary's terms, and ``titles`` gives some training
    titles. Both may have to load files, so they are called only when a text is in doubt.
    """

    def __init__(
        self,
        vectoriser: Vectoriser,
        in_terms: Callable[[Sequence[str]], Flags],
        titles: Callable[[], Tokens],
    ) -> None:
        self._vectoriser, self._in_terms, self._titles = vectoriser, in_terms, titles

    def of(self, tokens: Tokens) -> Flags:
        """Citations × (whole text, title, abstract): whether enough of its words are known."""
        shares = self._known_shares(tokens, with_terms=False)
        readable: Flags = shares >= _LEAST_KNOWN_SHARE
        if len(doubtful := np.flatnonzero((shares < _LEAST_KNOWN_SHARE).any(axis=1))):
            again = self._known_shares(tokens.take(doubtful), with_terms=True)
            readable[doubtful] = again >= self._least_share
        return readable

    @cached_property
    def _least_share(self) -> float:
        """A model of a small corpus knows few words even of its own language."""
        own = self._known_shares(self._titles(), with_terms=False)[:, 0]
        own = own[~np.isnan(own)]
        return min(_LEAST_KNOWN_SHARE, float(np.quantile(own, 0.05)) if len(own) else 1)

    def _known_shares(self, tokens: Tokens, with_terms: bool) -> Array:
        """NaN where there is no word to judge by."""
        words = tokens.words.entries
        idf = self._vectoriser.word_idf(words)
        familiar = (idf < _COMMON_IDF) | are_stop_words(words)
        seen = np.isfinite(idf) | (self._in_terms(words) if with_terms else False)
        with np.errstate(invalid="ignore"):
            shares: Array = np.divide(*_weigh(tokens, familiar, seen))
        return shares


@WordCache
def _kinds_of(words: Sequence[str]) -> Flags:
    tests = str.isascii, str.isalpha, str.isdigit, GREEK_LETTERS.__contains__
    return np.column_stack([np.fromiter(map(test, words), bool) for test in tests])


def _weigh(tokens: Tokens, familiar: Flags, seen: Flags) -> tuple[Array, Array]:
    """Citations × (whole text, title, abstract): the weights of the known words, and of all."""
    words, ids, rows = tokens.words.entries, tokens.ids, owners(tokens.offsets)
    lengths, (latin, letters, digits, greek) = lengths_of(words), _kinds_of(words).T
    # Numbers, codes and lone letters are in every language. Chinese has no spaces between words.
    counts = (letters | seen) & ~digits & ~greek & (lengths > 1)
    weights = np.where(latin, counts, lengths / 2)[ids]
    # One Greek letter is a symbol, but a run of them is a Greek word.
    weights[1:] += greek[ids[1:]] & greek[ids[:-1]] & (rows[1:] == rows[:-1])
    in_abstract = np.arange(len(ids)) >= (tokens.offsets[:-1] + tokens.title_lengths)[rows]

    def summed(chosen: Flags) -> Array:
        parts = np.bincount(2 * rows + in_abstract, weights * chosen[ids], 2 * len(tokens))
        return np.column_stack([parts[::2] + parts[1::2], parts.reshape(-1, 2)])

    # Other languages' "de" and "la" are rare English words too, so all such count as one.
    sure = ~greek & (familiar | seen & (lengths > _SHORT_WORD))
    known = summed(sure) + np.minimum(summed(seen & ~greek & ~sure), 1)
    return known, summed(np.ones(len(words), bool))
