"""Which taught citations are like a new one, and how far their corrections apply to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from tasks.base.arrays import Array, Floats, Ints, Offsets, SparseRows, positions_in, require
from tasks.base.batch import Batch, Tokens
from tasks.base.lexicon import UNKNOWN, Lexicon
from tasks.corpus.duplicates import text_key
from tasks.io.arrays import load_array, save_arrays
from tasks.members.neighbours.index import index_citations, nearest
from tasks.record.rows import from_keys, greatest, scaled, side_by_side
from tasks.text.features import Vectoriser
from tasks.text.stems import STOP_WORDS, stems_of

_ARRAYS = ("counts", "texts", "bounds", "reach")
_NEIGHBOURS, _CLOSEST, _POSTINGS = 30, 5, 4000
_NEW_WORD_WEIGHT = 0.15
"""About what the rarest known word weighs in a row of unit length."""
_PRIOR_CITATIONS = 200
_LEAST_USUAL_CLOSENESS = 0.08
_REACH, _REACH_SPAN = (0.2, 0.6), 0.2
"""The range of the cosine from which a taught citation counts alone, and how soon it does fully."""


class Similar(NamedTuple):
    """For each citation of a batch."""

    neighbours: SparseRows
    """Citations × taught citations: cosines, best first."""
    relevance: Floats
    """From 0, on another subject than all that was taught, to 1."""
    same: Ints
    """The taught citation that has its very text, or -1."""

    def take(self, rows: Array) -> "Similar":
        return Similar(self.neighbours.take(rows), self.relevance[rows], self.same[rows])


@dataclass(frozen=True)
class TaughtIndex:
    vectoriser: Vectoriser
    stems: Lexicon
    counts: Offsets
    """In how many taught citations each stem is."""
    index: SparseRows
    """The vectoriser's features and then the stems that it lacks × taught citations."""
    texts: Offsets
    """Each taught citation's hash, in whose order they are."""
    bounds: Floats
    """For closeness and for wording, the figures between which relevance rises from 0 to 1."""
    reach: Floats
    """For each taught citation. It is greater for one with close peers, which show its subject."""

    @classmethod
    def of(cls, vectoriser: Vectoriser, taught: Batch) -> tuple[Self, Similar]:
        """With what is similar to each taught citation among the others."""
        tokens = taught.tokens
        stems = Lexicon(sorted(set(stems_of(tokens.words.entries))))
        uses = _stem_uses(tokens, stems.lookup(stems_of(tokens.words.entries)), len(stems))
        # The index and the bounds come from features, which need only the rest.
        unset = np.zeros(0, np.float32)
        made = cls(vectoriser, stems, uses.column_counts(), uses, _hashes(taught), unset, unset)
        features, wording = made._describe(taught, left_out=True)
        index = index_citations(features, _POSTINGS)
        neighbours = nearest(index, features, _NEIGHBOURS, np.arange(len(taught), dtype=np.int32))
        usual = max(float(np.median(_closeness(neighbours))), _LEAST_USUAL_CLOSENESS)
        bounds = np.array([[0.45 * usual, 0.85 * usual], np.quantile(wording, [0.02, 0.3])], "f4")
        best = greatest(neighbours.entry_rows, neighbours.values, len(taught))
        made = replace(made, index=index, bounds=bounds, reach=np.clip(0.8 * best, *_REACH))
        others = np.full(len(taught), -1, np.int32)
        return made, Similar(neighbours, made._relevance(neighbours, wording), others)

    def similar(self, batch: Batch) -> Similar:
        """The headings and the rest of the record both ask, so it is kept while the batch lives."""
        if (found := self._found.get(batch)) is None:
            found = self._found[batch] = self._search(batch)
        return found

    @cached_property
    def _found(self) -> WeakKeyDictionary[Batch, Similar]:
        return WeakKeyDictionary()

    def _search(self, batch: Batch) -> Similar:
        features, wording = self._describe(batch, left_out=False)
        neighbours = nearest(self.index, features, _NEIGHBOURS)
        places, found = positions_in(_hashes(batch), self.texts)
        same = np.where(found, places, -1).astype(np.int32)
        return Similar(neighbours, self._relevance(neighbours, wording), same)

    def _describe(self, batch: Batch, left_out: bool) -> tuple[SparseRows, Array]:
        """Unit rows, and the mean log ratio of its words' rates in teaching and in training."""
        tokens, words = batch.tokens, batch.tokens.words.entries
        numbers, idf = self.stems.lookup(stems_of(words)), self.vectoriser.word_idf(words)
        idf[np.fromiter(map(STOP_WORDS.__contains__, words), bool, len(words))] = 0
        new = _stem_uses(tokens, np.where(np.isinf(idf), numbers, UNKNOWN), len(self.stems))
        new = new._replace(values=_NEW_WORD_WEIGHT * (1 + np.log(new.values)))
        features = side_by_side([batch.features, new])
        lengths = np.sqrt(np.bincount(features.entry_rows, features.values**2, len(batch)))

        taught = np.append(self.counts - left_out, 0)[numbers]
        trained = np.exp(-np.minimum(idf, self._rarest))
        size = len(self.texts) - left_out
        ratios = np.log((taught / trained + _PRIOR_CITATIONS) / (size + _PRIOR_CITATIONS))
        used = _stem_uses(tokens, np.where(idf > 0, np.arange(len(words)), UNKNOWN), len(words))
        wording = np.bincount(used.entry_rows, ratios[used.columns], len(batch))
        return scaled(features, 1 / np.maximum(lengths, 1e-9)), wording / np.maximum(
            used.lengths, 1
        )

    @cached_property
    def _rarest(self) -> float:
        return float(self.vectoriser.idf.max())

    def _relevance(self, neighbours: SparseRows, wording: Array) -> Floats:
        """It must be as typical of the taught citations as they are, or very like one of them."""
        typical = _rising(_closeness(neighbours), *self.bounds[0]) * _rising(
            wording, *self.bounds[1]
        )
        beyond = neighbours.values - self.reach[neighbours.columns]
        best = greatest(neighbours.entry_rows, beyond, neighbours.height)
        relevance: Floats = np.maximum(typical, _rising(best, 0, _REACH_SPAN)).astype(np.float32)
        return relevance

    def save(self, folder: Path) -> None:
        save_arrays(folder, **{name: getattr(self, name) for name in _ARRAYS})
        self.stems.save(folder / "stems.txt")
        self.index.save(folder / "index")

    @classmethod
    def load(cls, folder: Path, vectoriser: Vectoriser) -> Self:
        stems = Lexicon.load(folder / "stems.txt")
        counts, texts, bounds, reach = (load_array(folder, name) for name in _ARRAYS)
        shapes = (len(stems),), (2, 2), texts.shape
        require((counts.shape, bounds.shape, reach.shape) == shapes, "its sizes disagree")
        index = SparseRows.load(folder / "index", vectoriser.width + len(stems), len(texts))
        return cls(vectoriser, stems, counts, index, texts, bounds, reach)


def _stem_uses(tokens: Tokens, numbers: Array, width: int) -> SparseRows:
    """Citations × stems counts, from each word's number among the stems."""
    text = SparseRows(tokens.offsets, numbers[tokens.ids], np.ones(len(tokens.ids), "f4"), width)
    keys, counts = np.unique(text.entry_keys[text.columns != UNKNOWN], return_counts=True)
    return from_keys(keys, counts, len(tokens), width)


def _hashes(batch: Batch) -> Offsets:
    texts = (batch.citations[name].to_pylist() for name in ("title", "abstract"))
    return np.fromiter(map(text_key, *texts), np.int64, len(batch))


def _closeness(neighbours: SparseRows) -> Array:
    """The mean cosine of each citation's closest few."""
    closest = neighbours.where(neighbours.ranks() < _CLOSEST)
    return np.bincount(closest.entry_rows, closest.values, closest.height) / _CLOSEST


def _rising(figures: Array, low: float, high: float) -> Array:
    shares: Array = np.clip((figures - low) / max(high - low, 1e-6), 0, 1)
    return shares
