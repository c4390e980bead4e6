"""What the training split teaches about publication types, and the evidence that it gives."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import Array, Ints, SparseRows, distinct, owners, require
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN, Lexicon
from tasks.io.arrays import load_array, save_arrays
from tasks.record.classifier import years_of
from tasks.record.examples import batches_of, has_part, latest, read_parts, with_known
from tasks.record.gold import frequent_ids, part_of
from tasks.record.linear import Linear
from tasks.record.rows import (
    from_keys,
    logit,
    narrowed,
    one_hot,
    scaled,
    side_by_side,
    unit_rows,
)
from tasks.text.dataset import Dataset

_FEATURES = 20_000
_WORDS = 1500
_JOURNALS = 6000
_LEAST_CITATIONS = 5
_MOST_TYPES = 64
_LEADING_TYPES = 8
_PRIOR_CITATIONS = 5
_LEAST_MARGIN = -1.1
_LOG_ODDS_PER_MARGIN = 3.5
_TITLE, _TEXT, _JOURNAL, _MARK = 0.2, 0.5, 0.3, 0.5


@dataclass(frozen=True)
class TypeInputs:
    words: Lexicon
    """The commonest words as written. Tf-idf drops "we" and "was", which tell a type."""
    journals: Lexicon

    def journals_of(self, batch: Batch) -> Ints:
        return self.journals.lookup(_journal_names(batch))

    def features(self, batch: Batch) -> SparseRows:
        tokens, width = batch.tokens, len(self.words)
        rows, words = (
            owners(tokens.offsets),
            self.words.lookup_words(tokens.words.entries)[tokens.ids],
        )
        keys, common = rows.astype(np.int64) * width + words, words != UNKNOWN
        in_title = np.arange(len(rows)) < (tokens.offsets[:-1] + tokens.title_lengths)[rows]
        title, text = (
            from_keys(own, np.ones(len(own)), len(batch), width)
            for own in (distinct(keys[common & in_title]), distinct(keys[common]))
        )
        parts = [
            narrowed(batch.features, _FEATURES),
            scaled(title, _TITLE),
            scaled(unit_rows(text), _TEXT),
            scaled(one_hot(self.journals_of(batch), len(self.journals)), _JOURNAL),
            scaled(one_hot(_translated(batch).astype(np.int32) - 1, 1), _MARK),
        ]
        return side_by_side(parts)


@dataclass(frozen=True)
class TypeModels:
    inputs: TypeInputs
    svms: Linear
    counts: Ints
    """Journals, and then all others, × the types and then all citations."""
    leading: Lexicon
    """The commonest types, whose margins are evidence for every type."""

    @property
    def types(self) -> Headings:
        return self.svms.labels

    @classmethod
    def train(cls, data: Dataset) -> Self | None:
        """From the training split, or None if it has no publication types."""
        citations = read_parts(data, "train")
        if not has_part(citations, "publication_types"):
            return None
        rows = latest(with_known(citations, "publication_types"), "train")
        citations, tokens = citations.take(rows), data.tokens("train")
        lists = part_of(citations, "publication_types")
        types = frequent_ids(pc.list_flatten(lists), _LEAST_CITATIONS, _MOST_TYPES)
        if not len(types):
            return None
        batches = [batch for _, batch in batches_of(data, "train", rows)]
        names = [name for batch in batches for name in _journal_names(batch)]
        inputs = TypeInputs(
            Lexicon(tokens.words.take(np.argsort(-tokens.word_counts(), kind="stable")[:_WORDS])),
            frequent_ids(pa.array(names), 2, _JOURNALS),
        )
        gold, journals = types.matrix(lists), inputs.journals.lookup(names)
        counts = np.zeros((len(inputs.journals) + 1, len(types) + 1), np.int32)
        np.add.at(counts, (journals[gold.entry_rows], gold.columns), 1)
        np.add.at(counts[:, -1], journals, 1)
        texts = SparseRows.stack([inputs.features(batch) for batch in batches])
        commonest = np.argsort(-gold.column_counts(), kind="stable")[:_LEADING_TYPES]
        return cls(inputs, Linear.train(texts, gold, types), counts, Lexicon(types.take(commonest)))

    def evidence(self, batch: Batch) -> tuple[SparseRows, dict[str, Array]]:
        """The candidates, as citations × types, and figures for trees."""
        margins = self.svms.margins(self.inputs.features(batch))
        totals, in_journal = self.counts.sum(axis=0), self.counts[self.inputs.journals_of(batch)]
        usual = totals[:-1] / totals[-1]
        shares = (in_journal[:, :-1] + _PRIOR_CITATIONS * usual) / (
            in_journal[:, -1:] + _PRIOR_CITATIONS
        )
        rows, columns = cells = np.nonzero(margins > _LEAST_MARGIN)
        candidates = from_keys(rows * len(self.types) + columns, margins[cells], *margins.shape)
        # The trees may have been fitted beside other types; one that is gone is never likely.
        padded = np.column_stack([margins, np.full(len(margins), _LEAST_MARGIN)])
        leading = zip(self.leading.entries, self.types.lookup(self.leading.entries), strict=True)
        return candidates, {
            "start": _LOG_ODDS_PER_MARGIN * candidates.values,
            "rank": candidates.ranks(),
            "usual": usual[columns],
            "journal": shares[cells],
            "journal.lift": logit(shares[cells]) - logit(usual[columns]),
            "journal.citations": in_journal[rows, -1],
            "translated": _translated(batch)[rows],
            "words": np.diff(batch.tokens.offsets)[rows],
            "year": years_of(batch)[rows],
            **{f"svm.{ui}": padded[rows, column] for ui, column in leading},
        }

    def save(self, folder: Path) -> None:
        save_arrays(folder, counts=self.counts)
        for name, lexicon in vars(self.inputs).items():
            lexicon.save(folder / f"{name}.txt")
        self.svms.save(folder / "svms")
        self.leading.save(folder / "leading.txt")

    @classmethod
    def load(cls, folder: Path) -> Self:
        inputs = TypeInputs(
            *(Lexicon.load(folder / f"{one.name}.txt") for one in fields(TypeInputs))
        )
        svms, counts = Linear.load(folder / "svms"), load_array(folder, "counts")
        sizes = len(inputs.journals) + 1, len(svms.labels) + 1
        require(counts.shape == sizes, "its counts have the wrong shape")
        return cls(inputs, svms, counts, Lexicon.load(folder / "leading.txt"))


def _journal_names(batch: Batch) -> list[str]:
    names = batch.citations["journal"].to_pylist()
    return [" ".join((name or "").casefold().split()) for name in names]


def _translated(batch: Batch) -> Array:
    """NLM puts a translated title in square brackets."""
    titles = batch.citations["title"].fill_null("")
    return np.asarray(pc.match_substring_regex(titles, r"^\[.*\]\W*$"))
