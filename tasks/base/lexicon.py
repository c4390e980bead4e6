"""Numbered strings: words, journals and descriptor ids."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Ints
from tasks.base.word_cache import WordCache
from tasks.io.arrays import load_text, save_text

UNKNOWN = -1
Form = Callable[[Sequence[str]], Sequence[str]]
"""Gives another form of each word, such as its stem."""


def _lookup(numbers: dict[str, int], entries: Collection[str]) -> Ints:
    return np.fromiter(map(numbers.get, entries, repeat(UNKNOWN)), np.int32, len(entries))


class Lexicon:
    """Distinct one-line strings, each numbered by its position."""

    def __init__(self, entries: Iterable[str]) -> None:
        self.entries: Sequence[str] = list(entries)

    def __len__(self) -> int:
        return len(self.entries)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lexicon) and (self is other or self.entries == other.entries)

    @cached_property
    def numbers(self) -> dict[str, int]:
        return dict(zip(self.entries, range(len(self)), strict=True))

    def lookup(self, entries: Collection[str]) -> Ints:
        """Each entry's number, or ``UNKNOWN``."""
        return _lookup(self.numbers, entries)

    @cached_property
    def _caches(self) -> dict[Form, WordCache]:
        return {}

    def lookup_words(self, words: Sequence[str], form: Form = list) -> Ints:
        """``lookup(form(words))`` for a batch's words, remembered for later batches."""
        if form not in self._caches:
            # The cache must not refer to this object, or only the collector could free them.
            numbers = self.numbers
            self._caches[form] = WordCache(lambda new: _lookup(numbers, form(new)))
        return self._caches[form](words)

    def take(self, numbers: Iterable[int] | Ints) -> list[str]:
        return [self.entries[number] for number in numbers]

    def save(self, path: Path) -> None:
        save_text(path, "".join(f"{entry}\n" for entry in self.entries))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(load_text(path).split("\n")[:-1])
