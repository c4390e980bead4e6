"""Evidence that comes from no member: the heading itself, the journal and the text."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from tasks.base.arrays import Array, Floats, SparseRows, offsets_of, require
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.lexicon import Lexicon
from tasks.io.arrays import load_array, save_arrays
from tasks.members.reranker.ages import AGE_GROUPS, age_spans
from tasks.members.terms.phrases import Phrases
from tasks.mesh.introduction import serial_numbers
from tasks.mesh.vocabulary import Vocabulary
from tasks.text.dataset import Dataset
from tasks.text.tokens import words_of

STATISTICS = (
    "frequency",
    "branch",
    "depth",
    "children",
    "places",
    "serial",
    "name_words",
    "named_share",
    "trend",
)
_JOURNAL_SMOOTHING = 10.0


@dataclass(frozen=True)
class Context:
    headings: Headings
    statistics: Floats
    """``STATISTICS`` × headings."""
    journals: Lexicon
    """The first, which is empty and has no size, stands for any that is missing or unknown."""
    journal_sizes: Floats
    journal_headings: SparseRows
    """Journals × headings: counts of training citations."""
    phrases: Phrases

    @classmethod
    def of(cls, data: Dataset) -> Self:
        gold, phrases = data.gold("train"), Phrases.of(data.vocabulary, stem=True)
        keys = _journal_keys(data.citations("train", "journal"))
        journals = Lexicon(sorted({"", *keys}))
        numbers = journals.lookup(keys)
        known = numbers > 0
        ones = np.ones(known.sum(), np.float32)
        published = SparseRows(offsets_of(known), numbers[known], ones, len(journals))
        counts = SparseRows.from_scipy(published.to_scipy().T @ gold.to_scipy())
        statistics = _statistics(data, gold, phrases)
        sizes = published.column_counts().astype(np.float32)
        sizes[0] = np.nan
        return cls(data.headings, statistics, journals, sizes, counts, phrases)

    @property
    def frequencies(self) -> Floats:
        """Each heading's share of the training citations."""
        shares: Floats = self.statistics[STATISTICS.index("frequency")]
        return shares

    @cached_property
    def _age_bounds(self) -> Floats:
        bounds = np.full((len(self.headings) + 1, 2), np.nan, np.float32)
        bounds[self.headings.lookup(AGE_GROUPS)] = list(AGE_GROUPS.values())
        return bounds

    def describe(self, batch: Batch, candidates: SparseRows) -> dict[str, Array]:
        rows, columns, tokens = candidates.entry_rows, candidates.columns, batch.tokens
        evidence: dict[str, Array] = dict(zip(STATISTICS, self.statistics[:, columns], strict=True))
        evidence["title_coverage"], evidence["coverage"] = self.phrases.coverage(tokens, candidates)
        evidence["abstract_length"] = (np.diff(tokens.offsets) - tokens.title_lengths)[rows]

        journals = np.maximum(self.journals.lookup(_journal_keys(batch.citations)), 0)
        sizes = self.journal_sizes[journals][rows]
        counts = self.journal_headings.take(journals).values_at(candidates.entry_keys)
        evidence["journal_share"] = (counts + _JOURNAL_SMOOTHING * evidence["frequency"]) / (
            sizes + _JOURNAL_SMOOTHING
        )
        evidence["journal_lift"] = (counts + 0.5) / (sizes * evidence["frequency"] + 0.5)

        texts = zip(
            *(batch.citations[name].to_pylist() for name in ("title", "abstract")), strict=True
        )
        youngest, oldest = age_spans([f"{title} {abstract}" for title, abstract in texts])[rows].T
        first, past = self._age_bounds[columns].T
        evidence["age_overlap"] = np.minimum(
            np.log1p(oldest) - np.log1p(first), np.log1p(past) - np.log1p(youngest)
        )
        return evidence

    def save(self, folder: Path) -> None:
        save_arrays(folder, statistics=self.statistics, journal_sizes=self.journal_sizes)
        self.journals.save(folder / "journals.txt")
        self.journal_headings.save(folder / "journal_headings")
        self.phrases.save(folder / "phrases")

    @classmethod
    def load(cls, folder: Path, headings: Headings) -> Self:
        journals = Lexicon.load(folder / "journals.txt")
        statistics, sizes = load_array(folder, "statistics"), load_array(folder, "journal_sizes")
        shapes = (len(STATISTICS), len(headings)), (len(journals),)
        require((statistics.shape, sizes.shape) == shapes, "its statistics have the wrong shape")
        counts = SparseRows.load(folder / "journal_headings", len(journals), len(headings))
        phrases = Phrases.load(folder / "phrases", len(headings))
        return cls(headings, statistics, journals, sizes, counts, phrases)


def _journal_keys(citations: pa.Table) -> list[str]:
    titles = citations["journal"].to_pylist()
    keys = {title: " ".join(words_of(title or "")).removeprefix("the ") for title in set(titles)}
    return [keys[title] for title in titles]


def branch_code(tree: str) -> int:
    """A tree number's first three characters as a number, the same in every year's vocabulary."""
    return int.from_bytes(tree.encode()[:3].ljust(3, b"\0"))


def vocabulary_statistics(vocabulary: Vocabulary) -> dict[str, Array | list[int]]:
    """Those of ``STATISTICS`` that need no citations."""
    trees = vocabulary.trees
    return {
        "branch": [branch_code(own[0]) if own else -1 for own in trees],
        "depth": [min((tree.count(".") for tree in own), default=-1) for own in trees],
        "children": vocabulary.parents.column_counts(),
        "places": [len(own) for own in trees],
        "name_words": [name.count(" ") + 1 for name in vocabulary.names],
    }


def _statistics(data: Dataset, gold: SparseRows, phrases: Phrases) -> Floats:
    counts = gold.column_counts()
    named = np.zeros(gold.width)
    for start, tokens in data.tokens("train").slices("reading headings' names"):
        part = gold.slice(start, start + len(tokens))
        coverage = phrases.coverage(tokens, part)[1]
        named += np.bincount(part.columns, coverage > 0.999, gold.width)
    newest = gold.slice(gold.height * 3 // 4, gold.height).column_counts()
    statistics = {
        "frequency": counts / gold.height,
        **vocabulary_statistics(data.vocabulary),
        # Hidden for an unseen heading, or the trees would learn that newer ones are never right.
        "serial": np.where(counts > 0, serial_numbers(data.headings.entries), -1),
        "named_share": (named + 0.5) / (counts + 1),
        "trend": (newest + 0.5) / (counts + 2),
    }
    return np.array([statistics[name] for name in STATISTICS], np.float32)
