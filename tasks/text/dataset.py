"""The splits as members train on them and predict them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.arrays import SparseRows
from tasks.base.batch import Batch, Tokens
from tasks.base.citation import SplitName
from tasks.base.headings import Headings
from tasks.mesh.vocabulary import Vocabulary
from tasks.runtime.progress import report

BATCH_SIZE = 1024


@dataclass(frozen=True)
class Dataset:
    """Reads the folders of the split, tokens and features stages. Large arrays are mapped."""

    corpus_folder: Path
    tokens_folder: Path
    features_folder: Path | None = None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary.load(self.corpus_folder / "vocabulary.parquet")

    @property
    def headings(self) -> Headings:
        return self.vocabulary.headings

    def _file(self, split: SplitName) -> pq.ParquetFile:
        return pq.ParquetFile(self.corpus_folder / f"{split}.parquet")

    def size(self, split: SplitName) -> int:
        return int(self._file(split).metadata.num_rows)

    def citations(self, split: SplitName, *columns: str) -> pa.Table:
        return self._file(split).read(list(columns))

    def gold(self, split: SplitName) -> SparseRows:
        """Citations × ``headings``. Only the test split can have others, which are left out."""
        return self.headings.matrix(self.citations(split, "mesh")["mesh"])

    def tokens(self, split: SplitName) -> Tokens:
        return Tokens.load(self.tokens_folder / split)

    def for_networks(self) -> tuple[Tokens, SparseRows]:
        """The training split's tokens and gold, without the titles that networks gain little from.

        A title stays if the validation split has titles alone, or no abstract has its heading.
        """
        tokens, gold, validation = (
            self.tokens("train"),
            self.gold("train"),
            self.tokens("validation"),
        )
        kept = tokens.has_abstract
        if kept.all() or not validation.has_abstract.all():
            return tokens, gold
        lacking = gold.where(kept[gold.entry_rows]).column_counts() == 0
        kept[gold.entry_rows[lacking[gold.columns]]] = True
        return tokens.take(np.flatnonzero(kept)), gold.take(np.flatnonzero(kept))

    def _among_features(self, name: str) -> Path:
        if self.features_folder is None:
            raise LookupError("This stage reads features without requiring them.")
        return self.features_folder / name

    @property
    def vectoriser_folder(self) -> Path:
        return self._among_features("vectoriser")

    def features(self, split: SplitName) -> SparseRows:
        return SparseRows.mapped(self._among_features(split))

    def batches(
        self, split: SplitName, shard: int = 0, shards: int = 1
    ) -> Iterator[tuple[int, Batch]]:
        """One shard of the split's citations, in order, each batch with its first row."""
        tokens, start = self.tokens(split), 0
        first, last = (len(tokens) * part // shards for part in (shard, shard + 1))
        for rows in self._file(split).iter_batches(BATCH_SIZE):
            low, high = max(start, first), min(start + len(rows), last)
            if low < high:
                report((low - first) / (last - first))
                citations = pa.table(rows.slice(low - start, high - low))
                features = partial(self._feature_rows, split, low, high)
                yield low, Batch(citations, tokens.slice(low, high), features)
            start += len(rows)

    def _feature_rows(self, split: SplitName, start: int, stop: int) -> SparseRows:
        return self.features(split).slice(start, stop)
