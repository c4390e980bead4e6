"""The vocabulary's names and entry terms as sets of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tasks.base.arrays import (
    Flags,
    Floats,
    Ints,
    Offsets,
    SparseRows,
    all_within,
    offsets_of,
    owners,
    require,
    stable_order,
)
from tasks.base.batch import Tokens
from tasks.base.lexicon import Lexicon
from tasks.base.word_cache import WordCache
from tasks.io.arrays import load_array, save_arrays
from tasks.members.terms import search
from tasks.members.terms.forms import CONNECTIVES, form_numbers, forms_of
from tasks.members.terms.search import Anchored
from tasks.mesh.vocabulary import Vocabulary
from tasks.text.ngrams import SKIPPED
from tasks.text.tokens import tokenise_texts

# Longer entry terms are systematic chemical names, whose numbers match by chance.
_MOST_WORDS = 7


class Found(NamedTuple):
    """Occurrences of phrases, in order of citation. Spans count tokens from the title's first."""

    rows: Ints
    phrases: Ints
    kinds: Ints
    starts: Ints
    stops: Ints


@dataclass(frozen=True)
class Phrases:
    """A set has no order, so "Neoplasms, Breast" and "neoplasm of the breast" are one phrase."""

    stem: bool
    words: Lexicon
    parts: SparseRows
    """Phrases × words. A row sums to 1, and its rarer words weigh more."""
    anchored: Anchored
    columns: Ints
    """Each phrase's heading, ascending. A heading's name comes before its entry terms."""
    first: Offsets
    """Where each heading's phrases start."""

    @classmethod
    def of(cls, vocabulary: Vocabulary, stem: bool) -> Self:
        labels = [
            [name, *terms] for name, terms in zip(vocabulary.names, vocabulary.terms, strict=True)
        ]
        texts = [text for own in labels for text in own]
        tokens = tokenise_texts(texts, [""] * len(texts))
        words = Lexicon(dict.fromkeys(forms_of(tokens.words.entries, stem)))
        text, bounds = _numbers(words, tokens, stem).tolist(), tokens.offsets.tolist()
        label_columns = owners(offsets_of([len(own) for own in labels])).tolist()
        distinct = dict.fromkeys(
            (column, tuple(sorted(set(text[start:stop]) - {SKIPPED})))
            for column, start, stop in zip(label_columns, bounds, bounds[1:], strict=False)
        )
        kept = [(column, own) for column, own in distinct if 0 < len(own) <= _MOST_WORDS]
        columns = np.array([column for column, _ in kept], np.int32)
        offsets = offsets_of([len(own) for _, own in kept])
        members = np.array([word for _, own in kept for word in own], np.int32)
        return cls._indexed(stem, words, offsets, members, columns, len(vocabulary))

    @classmethod
    def _indexed(
        cls, stem: bool, words: Lexicon, offsets: Offsets, members: Ints, columns: Ints, width: int
    ) -> Self:
        """From each phrase's ``members``, ascending, and its column among ``width`` headings."""
        rows, uses = owners(offsets), np.bincount(members)[members]
        weights = np.log1p(len(columns) / uses)
        weights /= np.bincount(rows, weights)[rows]
        parts = SparseRows(offsets, members, weights.astype(np.float32), len(words))
        rarest = np.minimum.reduceat(uses << 32 | members, offsets[:-1]).astype(np.int32)
        others = np.where(members == rarest[rows], 1 << 30, uses)
        second = np.minimum.reduceat(others << 32 | members, offsets[:-1]).astype(np.int32)
        order = stable_order(rarest).astype(np.int32)
        anchored = Anchored(
            offsets_of(np.bincount(rarest, minlength=len(words))), order, second[order]
        )
        first = offsets_of(np.bincount(columns, minlength=width))
        return cls(stem, words, parts, anchored, columns, first)

    def __len__(self) -> int:
        return len(self.columns)

    def where(self, keep: Flags) -> Self:
        parts, width = self.parts.take(np.flatnonzero(keep)), len(self.first) - 1
        return self._indexed(
            self.stem, self.words, parts.offsets, parts.columns, self.columns[keep], width
        )

    def find(self, tokens: Tokens) -> Found:
        text = (_numbers(self.words, tokens, self.stem), tokens.offsets, tokens.title_lengths)
        return Found(*np.ascontiguousarray(search.find_phrases(*text, self.parts, self.anchored).T))

    def coverage(self, tokens: Tokens, asked: SparseRows) -> tuple[Floats, Floats]:
        """How much of each asked heading's best phrase is in the title, and in the whole text."""
        text = (_numbers(self.words, tokens, self.stem), tokens.offsets)
        title, whole = (
            search.phrase_coverage(*text, lengths, self.parts, self.first, asked)
            for lengths in (tokens.title_lengths.astype(np.int64), np.diff(tokens.offsets))
        )
        return title, whole

    def save(self, folder: Path) -> None:
        save_arrays(folder, columns=self.columns, stem=np.array([self.stem]))
        save_arrays(folder / "parts", offsets=self.parts.offsets, columns=self.parts.columns)
        self.words.save(folder / "words.txt")

    @classmethod
    def load(cls, folder: Path, headings: int) -> Self:
        words, columns = Lexicon.load(folder / "words.txt"), load_array(folder, "columns")
        offsets, members = (load_array(folder / "parts", name) for name in ("offsets", "columns"))
        require(
            SparseRows(offsets, members, np.ones(len(members), "f4"), len(words)).is_valid()
            and columns.shape == (len(offsets) - 1,)
            and np.diff(offsets).all()
            and all_within(columns, 0, headings)
            and (np.diff(columns) >= 0).all(),
            "its phrases are out of range",
        )
        stem = bool(load_array(folder, "stem")[0])
        return cls._indexed(stem, words, offsets, members, columns, headings)


@WordCache
def _are_connectives(words: Sequence[str]) -> Flags:
    return np.fromiter(map(CONNECTIVES.__contains__, words), bool, len(words))


def _numbers(words: Lexicon, tokens: Tokens, stem: bool) -> Ints:
    numbers = form_numbers(words, tokens.words.entries, stem)
    numbers[_are_connectives(tokens.words.entries)] = SKIPPED
    return numbers.take(tokens.ids)
