"""Zoned tf-idf: ``(1 + ln(tf·z))·ln(N/df)``, scaled to unit length."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from tasks.base.arrays import Floats, Ints, Offsets, SparseRows, all_within, require
from tasks.base.batch import Batch, Tokens
from tasks.base.errors import InputError
from tasks.base.lexicon import Lexicon
from tasks.io.arrays import load_array, save_arrays
from tasks.io.files import read_json, write_json
from tasks.runtime.progress import track
from tasks.text import ngrams
from tasks.text.ngrams import EMPTY, SKIPPED
from tasks.text.settings import FeatureSettings
from tasks.text.stems import are_stop_words, stems_of
from tasks.text.tokens import tokenise, tokenise_texts

_TOKENS_PER_PASS = 40_000_000
_ARRAYS = ("term_columns", "pairs", "pair_columns", "idf", "zones")


@dataclass(frozen=True)
class Vectoriser:
    """Columns run from the commonest n-gram down, which keeps a model's hot weights together."""

    terms: Lexicon
    term_columns: Ints
    pairs: Offsets
    pair_columns: Ints
    idf: Floats
    zones: Floats
    title_zone: float
    stem: bool

    @property
    def width(self) -> int:
        return len(self.idf)

    @classmethod
    def fit(cls, tokens: Tokens, heading_names: Sequence[str], settings: FeatureSettings) -> Self:
        terms, term_counts = _frequent_terms(tokens, settings)
        numbers = _term_numbers(terms, tokens.words.entries, settings.stem)
        pairs, pair_counts = _frequent_pairs(tokens, numbers, settings)
        counts = np.concatenate([term_counts, pair_counts])
        kept = np.flatnonzero(counts <= settings.max_share * len(tokens))
        if not len(kept):
            raise InputError(
                f"No word is in at least {settings.min_citations} of the {len(tokens)} training "
                f"citations and at most {settings.max_share:.0%} of them; give a larger corpus or "
                "lower features.min_citations."
            )
        kept = kept[np.argsort(-counts[kept], kind="stable")]
        columns = np.full(len(counts), EMPTY, np.int32)
        columns[kept] = np.arange(len(kept))
        is_heading = _named_ngrams(terms, pairs, heading_names, settings.stem)
        weights = np.where(kept < len(terms), 1, settings.pair_weight)
        return cls(
            terms,
            columns[: len(terms)],
            pairs,
            columns[len(terms) :],
            (weights * np.log(len(tokens) / counts[kept])).astype(np.float32),
            np.where(is_heading[kept], settings.heading_zone, 1).astype(np.float32),
            settings.title_zone,
            settings.stem,
        )

    @cached_property
    def _pair_table(self) -> tuple[Offsets, Ints]:
        table, places = ngrams.key_table(self.pairs)
        return table, np.append(self.pair_columns, np.int32(EMPTY))[places]

    def transform(self, tokens: Tokens) -> SparseRows:
        """Citations × features. A row's columns are in order of first use, not ascending."""
        numbers = _term_numbers(self.terms, tokens.words.entries, self.stem)
        text = (numbers, tokens.ids, tokens.offsets, tokens.title_lengths)
        columns = (self.term_columns, *self._pair_table)
        rows = ngrams.weigh_citations(*text, *columns, self.idf, self.zones, self.title_zone)
        return SparseRows(*rows, self.width)

    def word_idf(self, words: Sequence[str]) -> Floats:
        """Each word's idf: 0 if it is too common to be a feature, and infinite if unknown."""
        numbers = self.terms.lookup_words(words, stems_of if self.stem else list)
        columns = self.term_columns[numbers]
        return np.select([numbers < 0, columns < 0], [np.float32("inf"), 0], self.idf[columns])

    def batch(self, citations: pa.Table) -> Batch:
        tokens = tokenise(citations)
        return Batch(citations, tokens, partial(self.transform, tokens))

    @cached_property
    def _ngram_of_column(self) -> Offsets:
        columns = np.concatenate([self.term_columns, self.pair_columns])
        return np.argsort(columns)[len(columns) - self.width :]

    def names(self, columns: Iterable[int] | Ints) -> list[str]:
        """The word, or two words, that each column counts; stems when ``stem`` is set."""
        return [
            self.terms.entries[ngram]
            if ngram < len(self.terms)
            else " ".join(self.terms.take(ngrams.pair_terms(self.pairs[ngram - len(self.terms)])))
            for ngram in self._ngram_of_column[list(columns)]
        ]

    def save(self, folder: Path) -> None:
        save_arrays(folder, **{name: getattr(self, name) for name in _ARRAYS})
        self.terms.save(folder / "terms.txt")
        write_json(folder / "vectoriser.json", {"title_zone": self.title_zone, "stem": self.stem})

    @classmethod
    def load(cls, folder: Path) -> Self:
        arrays = {name: load_array(folder, name) for name in _ARRAYS}
        options = read_json(folder / "vectoriser.json")
        terms = Lexicon.load(folder / "terms.txt")
        made = cls(terms, **arrays, title_zone=float(options["title_zone"]), stem=options["stem"])
        require(
            (len(terms),) == made.term_columns.shape
            and (len(made.pairs),) == made.pair_columns.shape
            and (made.width,) == made.idf.shape == made.zones.shape
            and all_within(made.pairs, 0, len(terms) << 32)
            and all_within(np.append(made.term_columns, made.pair_columns), EMPTY, made.width),
            "its n-grams and columns disagree",
        )
        return made


def _term_numbers(terms: Lexicon, words: Sequence[str], stem: bool) -> Ints:
    numbers = terms.lookup_words(words, stems_of if stem else list)
    numbers[are_stop_words(words)] = SKIPPED
    return numbers


def _frequent_terms(tokens: Tokens, settings: FeatureSettings) -> tuple[Lexicon, Offsets]:
    words = tokens.words.entries
    terms = Lexicon(dict.fromkeys(stems_of(words) if settings.stem else words))
    numbers = _term_numbers(terms, words, settings.stem)
    counts = ngrams.citation_counts(numbers, tokens.ids, tokens.offsets, len(terms))
    frequent = np.flatnonzero(counts >= settings.min_citations)
    return Lexicon(terms.take(frequent.tolist())), counts[frequent]


def _frequent_pairs(
    tokens: Tokens, numbers: Ints, settings: FeatureSettings
) -> tuple[Offsets, Offsets]:
    """Counted in several passes when the corpus is large, to bound memory."""
    pairs, counts = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    passes = 1 + len(tokens.ids) // _TOKENS_PER_PASS if settings.bigrams else 0
    for part in track(range(passes), "counting word pairs"):
        text = (numbers, tokens.ids, tokens.offsets, tokens.title_lengths)
        keys, seen = np.unique(ngrams.distinct_pairs(*text, part, passes), return_counts=True)
        pairs.append(keys[seen >= settings.min_pair_citations])
        counts.append(seen[seen >= settings.min_pair_citations])
    return np.concatenate(pairs), np.concatenate(counts)


def _named_ngrams(terms: Lexicon, pairs: Offsets, names: Sequence[str], stem: bool) -> Ints:
    """For the terms and then the pairs, whether each is a heading's whole name."""
    tokens = tokenise_texts(names, [""] * len(names))
    numbers = _term_numbers(terms, tokens.words.entries, stem)[tokens.ids]
    content = SparseRows(tokens.offsets, numbers, np.ones(len(numbers), "f4"), len(terms))
    content = content.where(numbers != SKIPPED)
    lengths, starts = np.diff(content.offsets), content.offsets[:-1]
    first, second = (content.columns[starts[lengths == 2] + step] for step in (0, 1))
    named_terms = np.isin(np.arange(len(terms)), content.columns[starts[lengths == 1]])
    named_pairs = np.isin(pairs, first.astype(np.int64) << 32 | second)
    return np.concatenate([named_terms, named_pairs])
