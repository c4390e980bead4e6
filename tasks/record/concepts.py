"""Supplementary concepts that a text names, and how often each name was right in training."""

from collections import deque
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np

from tasks.base.arrays import Array, Floats, Ints, SparseRows, is_first, positions_in, require
from tasks.base.batch import Batch, Tokens
from tasks.base.counts import found_in
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN
from tasks.base.predictions import Predictions
from tasks.base.word_cache import lengths_of
from tasks.io.arrays import load_array, save_arrays
from tasks.record.classifier import Classifier, Descriptors, Examples, years_of
from tasks.record.concept_index import ORGANISMS, ConceptIndex
from tasks.record.examples import read_parts
from tasks.record.gold import known_in, part_of
from tasks.record.rows import from_keys, greatest, logit
from tasks.text.dataset import Dataset

_SEEN, _MAPPED, _KNOWN, _RIGHT = range(4)
"""Citations with a name: all, those with a mapped descriptor, with known substances, with it."""
_PRIOR_CITATIONS = 2
_LEAST_PROBABILITY = 0.002
_LEAST_DESCRIPTOR_PROBABILITY = 0.03
_SLICES_FOR_TREES = 3


class NamedConcepts(NamedTuple):
    """The concepts that citations name. An entry has its least ambiguous, longest name."""

    concepts: SparseRows
    names: Array
    figures: dict[str, Array]

    @classmethod
    def find(cls, index: ConceptIndex, tokens: Tokens) -> Self:
        names, starts, lengths, namesakes = index.find(tokens)
        rows = np.searchsorted(tokens.offsets, starts, "right") - 1
        places, shortened = starts - tokens.offsets[rows], index.is_shortened(names)
        keys, entries = np.unique(rows * len(index) + index.concepts_of(names), return_inverse=True)
        letters = lengths_of(tokens.words.entries)
        written = np.append(0, np.cumsum(letters[tokens.ids]))
        characters = written[starts + lengths] - written[starts]
        order = np.lexsort((-characters, namesakes, entries))
        best = order[is_first(entries[order])]
        ends = starts + lengths
        reach = greatest(starts, lengths, len(tokens.ids))[starts]
        earlier = np.append(0, np.maximum.accumulate(ends))[np.searchsorted(starts, starts)]
        whole = (lengths == reach) & (earlier < ends)
        mentions = np.bincount(entries, minlength=len(keys))
        concepts = from_keys(keys, mentions, len(tokens), len(index))
        figures = {
            "mentions": mentions,
            "whole_mentions": np.bincount(entries, whole, len(keys)),
            "title": greatest(entries, whole & (places < tokens.title_lengths[rows]), len(keys)),
            "earliness": greatest(entries, 1 - places / np.diff(tokens.offsets)[rows], len(keys)),
            "words": lengths[best],
            "characters": characters[best],
            "namesakes": namesakes[best],
            "shortened": shortened[best],
            "organism": index.organisms[concepts.columns],
        }
        return cls(concepts, names[best], figures)


@dataclass(frozen=True)
class ConceptModels:
    index: ConceptIndex
    names: Array
    """The ascending places, among the index's keys, of the names that training saw."""
    counts: Ints
    """Those names, and then a row of zeros, × the four counts."""
    listed: SparseRows
    """One row: the training citations that list each concept."""
    usual: Floats
    """The mean name's shares of mapped descriptors and of right concepts."""
    trees: Classifier | None
    """A first guess from the text, since a validation split may list only a few concepts.

    None if training listed no substances.
    """

    @classmethod
    def train(cls, data: Dataset, index: ConceptIndex, seed: int) -> Self:
        """From the training split. Descriptors alone suffice for ``descriptors``."""
        citations = read_parts(data, "train")
        substances = part_of(citations, "substances")
        listed, known = index.matrix(substances), known_in(substances)
        gold = index.descriptors.matrix(citations["mesh"])
        counts = np.zeros((len(index.keys), 4), np.int32)
        last: deque[tuple[NamedConcepts, Array]] = deque(maxlen=_SLICES_FOR_TREES)
        for start, tokens in data.tokens("train").slices("finding concepts"):
            named, span = NamedConcepts.find(index, tokens), (start, start + len(tokens))
            rows, mapped = named.concepts.entry_rows, index.mapped.take(named.concepts.columns)
            hits = gold.slice(*span).values_at(_places(mapped, rows))
            own = np.ones((len(rows), 4), np.int32)
            own[:, _MAPPED] = greatest(mapped.entry_rows, hits, len(rows))
            own[:, _KNOWN] = known[start + rows]
            own[:, _RIGHT] = found_in(named.concepts, listed.slice(*span))
            np.add.at(counts, named.names, own)
            if own[:, _KNOWN].any():
                last.append((named, own))
        names = np.flatnonzero(counts[:, _SEEN])
        seen = np.vstack([counts[names], np.zeros(4, np.int32)])
        shares = seen[:, 1::2] / np.maximum(seen[:, ::2], 1)
        usual = (shares.sum(axis=0) + 0.5) / (np.count_nonzero(seen[:, ::2], axis=0) + 1)
        uses = np.unique(listed.columns, return_counts=True)
        made = cls(index, names, seen, from_keys(*uses, 1, len(index)), usual.astype("f4"), None)
        if not last:
            return made
        parts = []
        for named, own in last:
            evidence = made._rate(named, own)
            keep = (own[:, _KNOWN] > 0) & (evidence["share"] >= _LEAST_PROBABILITY)
            parts.append(Examples(evidence, own[:, _RIGHT] > 0, 0).where(keep))
        return replace(made, trees=Classifier.fit([Examples.join(parts)], 80, 5, seed))

    @cached_property
    def _found(self) -> WeakKeyDictionary[Batch, NamedConcepts]:
        return WeakKeyDictionary()

    def _find(self, batch: Batch) -> NamedConcepts:
        """Once for a batch, which is asked first for descriptors and then for concepts."""
        if batch not in self._found:
            self._found[batch] = NamedConcepts.find(self.index, batch.tokens)
        return self._found[batch]

    def _rate(self, named: NamedConcepts, own: Array | None = None) -> dict[str, Array]:
        """Training citations give their ``own`` counts, which are left out."""
        places, seen = positions_in(named.names, self.names)
        counts = self.counts[np.where(seen, places, -1)]
        listed = self.listed.values_at(named.concepts.columns.astype(np.int64))
        if own is not None:
            counts, listed = counts - own, listed - own[:, _RIGHT]
        shares = (counts[:, 1::2] + _PRIOR_CITATIONS * self.usual) / (
            counts[:, ::2] + _PRIOR_CITATIONS
        )
        return {
            **named.figures,
            "start": logit(shares[:, 1]),
            "share": shares[:, 1],
            "mapped_share": shares[:, 0],
            "seen": counts[:, _SEEN],
            "right": counts[:, _RIGHT],
            "listed": listed,
        }

    def _mapped(self, concepts: SparseRows, headings: Headings) -> SparseRows:
        """These entries × their descriptors among ``headings``."""
        mapped = self.index.mapped.take(concepts.columns)
        used, which = np.unique(mapped.columns, return_inverse=True)
        columns = headings.lookup(self.index.descriptors.take(used))[which]
        return mapped._replace(columns=columns, width=len(headings)).where(columns != UNKNOWN)

    def descriptors(self, batch: Batch, headings: Headings) -> Predictions:
        """The descriptors that the named concepts map to, each scored by its best name's share."""
        named = self._find(batch)
        evidence, mapped = self._rate(named), self._mapped(named.concepts, headings)
        shares = evidence["mapped_share"][mapped.entry_rows]
        order = np.argsort(-shares, kind="stable")[
            : np.sum(shares >= _LEAST_DESCRIPTOR_PROBABILITY)
        ]
        entries, scores = mapped.entry_rows[order], shares[order]
        figures = (
            "whole_mentions",
            "title",
            "characters",
            "namesakes",
            "organism",
            "seen",
            "share",
        )
        return Predictions.from_entries(
            headings,
            len(batch),
            named.concepts.entry_rows[entries],
            mapped.columns[order],
            scores,
            scores >= 0.5,
            siblings=np.diff(mapped.offsets)[entries],
            **{name: evidence[name][entries] for name in figures},
        )

    def evidence(
        self, batch: Batch, descriptors: Descriptors, headings: Headings
    ) -> tuple[SparseRows, dict[str, Array]]:
        """The candidates, as citations × concepts, and figures for trees."""
        named = self._find(batch)
        evidence = self._rate(named)
        keep = evidence["share"] >= _LEAST_PROBABILITY
        evidence = {name: values[keep] for name, values in evidence.items()}
        probabilities = self.trees.probabilities(evidence) if self.trees else evidence["share"]
        concepts = named.concepts.where(keep)._replace(values=probabilities.astype(np.float32))
        rows, mapped = concepts.entry_rows, self._mapped(concepts, headings)
        of_mapped = descriptors.candidates.values_at(_places(mapped, rows))
        organisms = headings.lookup(["", *ORGANISMS.values()])[evidence["organism"]]
        of_organism = descriptors.candidates.values_at(
            rows.astype(np.int64) * len(headings) + organisms
        )
        sizes = np.maximum(np.diff(mapped.offsets), 1)
        return concepts, {
            **evidence,
            "start": logit(probabilities),
            "rank": concepts.ranks(),
            "others": np.bincount(rows, probabilities)[rows] - probabilities,
            "mapped.best": greatest(mapped.entry_rows, of_mapped, len(rows)),
            "mapped.mean": np.bincount(mapped.entry_rows, of_mapped, len(rows)) / sizes,
            "organism.probability": np.where(organisms == UNKNOWN, 1, of_organism),
            "year": years_of(batch)[rows],
        }

    def save(self, folder: Path) -> None:
        self.index.save(folder / "index")
        save_arrays(folder, names=self.names, counts=self.counts, usual=self.usual)
        self.listed.save(folder / "listed")
        if self.trees:
            self.trees.save(folder / "trees")

    @classmethod
    def load(cls, folder: Path) -> Self:
        index = ConceptIndex.load(folder / "index")
        names, counts, usual = (load_array(folder, name) for name in ("names", "counts", "usual"))
        require((counts.shape, usual.shape) == ((len(names) + 1, 4), (2,)), "its counts disagree")
        listed = SparseRows.load(folder / "listed", 1, len(index))
        trees = Classifier.load(folder / "trees") if (folder / "trees").exists() else None
        return cls(index, names, counts, listed, usual, trees)


def _places(mapped: SparseRows, rows: Array) -> Array:
    """The place in citations × descriptors of each mapped descriptor of entries in these rows."""
    places: Array = rows[mapped.entry_rows].astype(np.int64) * mapped.width + mapped.columns
    return places
