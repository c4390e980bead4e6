"""Numbered strings: words, journals and descriptor ids."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Ints
from tasks.io.arrays import load_text, save_text

UNKNOWN = -1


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
        found = map(self.numbers.get, entries, repeat(UNKNOWN))
        return np.fromiter(found, np.int32, len(entries))

    def take(self, numbers: Iterable[int] | Ints) -> list[str]:
        return [self.entries[number] for number in numbers]

    def save(self, path: Path) -> None:
        save_text(path, "".join(f"{entry}\n" for entry in self.entries))

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(load_text(path).split("\n")[:-1])
