"""The one result type of every member and ensemble."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.arrays import (
    Array,
    Flags,
    Floats,
    Ints,
    SparseRows,
    is_first,
    offsets_of,
    owners,
    stable_order,
)
from tasks.base.counts import found_in
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN

PREDICTIONS_SCHEMA = pa.schema(
    [("row", pa.int32()), ("ui", pa.string()), ("score", pa.float32()), ("assigned", pa.bool_())]
)


@dataclass(frozen=True)
class Predictions:
    """Scores for each citation's candidate headings, and which of them are assigned.

    Each row's columns ascend. A heading that is not stored ranks below all that are.
    """

    headings: Headings
    scores: SparseRows
    assigned: Flags
    evidence: Mapping[str, Floats] = field(default_factory=dict)
    """Further named figures for each entry, from which the reranker learns."""

    def __len__(self) -> int:
        return self.scores.height

    @property
    def decisions(self) -> SparseRows:
        """The assigned headings alone, with their scores."""
        return self.scores.where(self.assigned)

    def ranks(self) -> Ints:
        return self.scores.ranks()

    def assigning_top(self, counts: Array) -> "Predictions":
        """The same scores, with the best ``counts[row]`` of each row assigned."""
        return replace(self, assigned=self.ranks() < counts[self.scores.entry_rows])

    def assigning(self, chosen: SparseRows) -> "Predictions":
        """With these places assigned instead. One that had no score gets its row's lowest, or 0."""
        scores, floor = self.scores, np.zeros(len(self), np.float32)
        np.minimum.at(floor, scores.entry_rows, scores.values)
        rows = np.append(scores.entry_rows, chosen.entry_rows)
        columns = np.append(scores.columns, chosen.columns)
        values = np.append(scores.values, floor[chosen.entry_rows])
        assigned = np.append(found_in(scores, chosen), np.ones(len(chosen.columns), bool))
        return self.from_entries(self.headings, len(self), rows, columns, values, assigned)

    def _with_entries(self, scores: SparseRows, entries: Array | slice) -> "Predictions":
        evidence = {name: values[entries] for name, values in self.evidence.items()}
        return Predictions(self.headings, scores, self.assigned[entries], evidence)

    def where(self, keep: Flags) -> "Predictions":
        return self._with_entries(self.scores.where(keep), np.flatnonzero(keep))

    def slice(self, start: int, stop: int) -> "Predictions":
        offsets = self.scores.offsets[start : stop + 1]
        return self._with_entries(self.scores.slice(start, stop), slice(offsets[0], offsets[-1]))

    def reindex(self, headings: Headings) -> "Predictions":
        """The same predictions over other columns, without the headings that those lack."""
        columns = headings.lookup(self.headings.entries)[self.scores.columns]
        scores = self.scores._replace(columns=columns, width=len(headings))
        return replace(self, headings=headings, scores=scores).where(columns != UNKNOWN)

    @classmethod
    def from_entries(
        cls,
        headings: Headings,
        height: int,
        rows: Array,
        columns: Array,
        scores: Array,
        assigned: Flags,
        **evidence: Array,
    ) -> Self:
        """From entries in any order. Of several in one place, the first counts."""
        keys = rows.astype(np.int64) * len(headings) + columns
        order = stable_order(keys)
        order = order[is_first(keys[order])]
        matrix = SparseRows(
            offsets_of(np.bincount(rows[order], minlength=height)),
            columns[order].astype(np.int32, copy=False),
            scores[order].astype(np.float32, copy=False),
            len(headings),
        )
        ordered = {name: values[order].astype(np.float32) for name, values in evidence.items()}
        return cls(headings, matrix, assigned[order], ordered)

    @classmethod
    def from_scores(
        cls,
        headings: Headings,
        columns: Array,
        scores: Iterable[Array],
        threshold: float,
        keep: int = 100,
    ) -> Self:
        """From each citation's scores for all of ``columns``: the best, and those to assign."""
        places, values = [np.zeros(0, np.int64)], [np.zeros(0, np.float32)]
        for row in scores:
            best = np.argsort(-row, kind="stable")[: max(keep, int((row >= threshold).sum()))]
            places.append(best)
            values.append(row[best])
        rows, kept = owners(offsets_of([len(best) for best in places[1:]])), np.concatenate(values)
        entries = rows, columns[np.concatenate(places)], kept, kept >= threshold
        return cls.from_entries(headings, len(places) - 1, *entries)

    @classmethod
    def of_probabilities(cls, headings: Headings, columns: Ints, probabilities: Array) -> Self:
        """From citations × a few ascending ``columns``, assigned where over a half."""
        offsets = np.arange(len(probabilities) + 1, dtype=np.int64) * len(columns)
        every = np.tile(columns, len(probabilities))
        matrix = SparseRows(offsets, every, probabilities.ravel(), len(headings))
        return cls(headings, matrix, matrix.values > 0.5)

    @classmethod
    def stack(cls, parts: Sequence["Predictions"]) -> Self:
        scores = SparseRows.stack([part.scores for part in parts])
        assigned = np.concatenate([part.assigned for part in parts])
        evidence = {
            name: np.concatenate([part.evidence[name] for part in parts])
            for name in parts[0].evidence
        }
        return cls(parts[0].headings, scores, assigned, evidence)

    def to_table(self, first_row: int = 0) -> pa.Table:
        ids = pa.array(self.headings.entries, pa.string()).take(self.scores.columns)
        columns = [self.scores.entry_rows + first_row, ids, self.scores.values, self.assigned]
        table = pa.table(columns, schema=PREDICTIONS_SCHEMA)
        for name, values in self.evidence.items():
            table = table.append_column(name, pa.array(values, pa.float32()))
        return table

    @classmethod
    def read(cls, path: Path, headings: Headings, start: int, stop: int) -> Self:
        """Rows ``start`` to ``stop`` of a Parquet file, or folder of them, made by ``to_table``."""
        tables = []
        for file in sorted(path.glob("*.parquet")) if path.is_dir() else [path]:
            parquet = pq.ParquetFile(file)
            tables.append(parquet.schema_arrow.empty_table())
            for group in range(parquet.num_row_groups):
                span = parquet.metadata.row_group(group).column(0).statistics
                if span is not None and span.has_min_max and span.min < stop and span.max >= start:
                    tables.append(parquet.read_row_group(group))
        table = pa.concat_tables(tables or [PREDICTIONS_SCHEMA.empty_table()])
        columns = headings.columns_of(table["ui"])
        rows, scores, assigned = (np.asarray(table[name]) for name in ("row", "score", "assigned"))
        keep = (rows >= start) & (rows < stop) & (columns != UNKNOWN)
        entries = (rows[keep] - start, columns[keep], scores[keep], assigned[keep])
        extra = table.column_names[len(PREDICTIONS_SCHEMA) :]
        evidence = {name: np.asarray(table[name])[keep] for name in extra}
        return cls.from_entries(headings, stop - start, *entries, **evidence)
