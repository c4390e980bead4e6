"""What a member sees of the citations that it scores."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from tasks.base.arrays import Array, Flags, Ints, Offsets, SparseRows, counts_of, gather_runs
from tasks.base.lexicon import Lexicon
from tasks.io.arrays import load_mapped, save_mapped
from tasks.runtime.progress import track

SLICE = 20_000
FIELDS = ("id", "title", "abstract", "journal", "year")
"""What a member may see of a citation."""


@dataclass(frozen=True)
class Tokens:
    """Citations as runs of lower-case words, the title's first.

    ``ids`` number this object's own ``words``, so they carry nothing from any other text. A member
    maps them to its words with ``lexicon.lookup_words(tokens.words.entries)[tokens.ids]``.
    """

    words: Lexicon
    ids: Ints
    offsets: Offsets
    title_lengths: Ints

    def __len__(self) -> int:
        return len(self.title_lengths)

    @property
    def has_abstract(self) -> Flags:
        longer: Flags = np.diff(self.offsets) > self.title_lengths
        return longer

    def word_counts(self) -> Offsets:
        return counts_of(self.ids, len(self.words))

    def slices(self, note: str = "") -> Iterator[tuple[int, "Tokens"]]:
        """Runs of citations that bound a pass's memory, each with its first row."""
        for start in track(range(0, len(self), SLICE), note):
            yield start, self.slice(start, start + SLICE)

    def slice(self, start: int, stop: int) -> "Tokens":
        """These citations, with only the words that they use."""
        offsets = self.offsets[start : stop + 1]
        ids = self.ids[offsets[0] : offsets[-1]]
        used = np.zeros(len(self.words), bool)
        used[ids] = True
        return Tokens(
            Lexicon(self.words.take(np.flatnonzero(used).tolist())),
            (np.cumsum(used, dtype=np.int32) - 1)[ids],
            offsets - offsets[0],
            self.title_lengths[start:stop],
        )

    def take(self, rows: Array) -> "Tokens":
        """These citations, with only the words that they use."""
        offsets, entries = gather_runs(self.offsets, rows)
        taken = Tokens(self.words, self.ids[entries], offsets, self.title_lengths[rows])
        return taken.slice(0, len(rows))

    def save(self, folder: Path) -> None:
        save_mapped(folder, ids=self.ids, offsets=self.offsets, title_lengths=self.title_lengths)
        self.words.save(folder / "words.txt")

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = (load_mapped(folder, name) for name in ("ids", "offsets", "title_lengths"))
        return cls(Lexicon.load(folder / "words.txt"), *arrays)


class Batch:
    """Citations' ``FIELDS``, never their headings."""

    def __init__(
        self,
        citations: pa.Table,
        tokens: Tokens,
        vectorise: Callable[[], SparseRows],
        readable: Flags | None = None,
    ) -> None:
        self.citations = citations.select(list(FIELDS))
        self.tokens = tokens
        self.readable: Flags = np.diff(tokens.offsets) > 0 if readable is None else readable
        """Which citations may be given headings. The others' scores are only priors or noise."""
        self._vectorise = vectorise

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def unreadable(self) -> Flags:
        """Which citations have words, but are not ``readable``."""
        return ~self.readable & (np.diff(self.tokens.offsets) > 0)

    @cached_property
    def features(self) -> SparseRows:
        """Zoned tf-idf rows of unit length, made when the first member asks."""
        return self._vectorise()
