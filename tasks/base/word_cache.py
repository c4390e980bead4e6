"""Remembers results for each word, since a batch mostly repeats the words of earlier ones.

A batch's words are numbered once, among all that the process has lately seen, and every cache
keeps its results in an array by that number. Threads need no lock: at worst they repeat work.
"""

from collections.abc import Callable, Sequence
from itertools import count, repeat

import numpy as np

from tasks.base.arrays import Array, Flags

_MOST_WORDS = 300_000
_MOST_CHARACTERS = 4_000_000
_LARGEST_BATCH = 50_000
"""More words than this are a whole corpus's, which do not come again."""


class _SeenWords:
    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._counter, self._characters = count(), 0
        self._latest: tuple[Sequence[str], Array] = (), np.zeros(0, np.int64)

    def numbers_of(self, words: Sequence[str]) -> Array | None:
        """None if there is no room for them."""
        latest, numbers = self._latest
        if words is not latest:
            numbers = np.fromiter(map(self._numbers.get, words, repeat(-1)), np.int64, len(words))
            new = np.flatnonzero(numbers < 0)
            unseen = list(map(words.__getitem__, new.tolist()))
            numbers[new] = list(map(self._numbers.setdefault, unseen, self._counter))
            self._characters += sum(map(len, unseen))
            if numbers.max(initial=0) >= _MOST_WORDS or self._characters > _MOST_CHARACTERS:
                return None
            self._latest = words, numbers
        return numbers


_seen = _SeenWords()


class WordCache:
    """Wraps a function that gives an array with an item or row for each word, from it alone.

    A list of words must not change once it has been given.
    """

    def __init__(self, function: Callable[[Sequence[str]], Array]) -> None:
        self._function = function
        self._stored: tuple[_SeenWords, Flags, Array] | None = None

    def __call__(self, words: Sequence[str]) -> Array:
        global _seen
        seen, stored = _seen, self._stored
        if len(words) > _LARGEST_BATCH:
            return self._function(words)
        if (numbers := seen.numbers_of(words)) is None:
            _seen = _SeenWords()
            return self._function(words)
        if stored is None or stored[0] is not seen:
            first = self._function(words)
            room = np.empty((_MOST_WORDS, *first.shape[1:]), first.dtype)
            stored = seen, np.zeros(_MOST_WORDS, bool), room
            stored[2][numbers], stored[1][numbers] = first, True
            self._stored = stored
            return first
        _, known, results = stored
        if len(new := np.flatnonzero(~known[numbers])):
            results[numbers[new]] = self._function(list(map(words.__getitem__, new.tolist())))
            known[numbers[new]] = True
        return results.take(numbers, axis=0)


@WordCache
def lengths_of(words: Sequence[str]) -> Array:
    return np.fromiter(map(len, words), np.int32, len(words))
