"""Candidates marked right or wrong, for citations that the members have not learned from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import Array, Flags, SparseRows
from tasks.base.batch import FIELDS
from tasks.members.reranker.candidates import HELD_OUT, describe_candidates
from tasks.members.reranker.context import Context
from tasks.members.reranker.relations import Relations
from tasks.members.reranker.settings import RerankerSettings
from tasks.members.reranker.trees import Evidence
from tasks.members.training import TrainedSystems
from tasks.text.dataset import BATCH_SIZE, Dataset
from tasks.text.features import Vectoriser


def select_entries(evidence: Evidence, keep: Flags) -> Evidence:
    kept = np.flatnonzero(keep)
    return {name: values.take(kept) for name, values in evidence.items()}


def join_evidence(parts: Sequence[Evidence]) -> Evidence:
    return {name: np.concatenate([part[name] for part in parts], dtype="f4") for name in parts[0]}


@dataclass(frozen=True)
class Examples:
    candidates: SparseRows
    """A value is 1 for a right heading and 0 for a wrong one."""
    evidence: Evidence
    validation_rows: Array
    """The validation row behind each row of candidates."""
    context: Context
    relations: Relations

    @classmethod
    def of(
        cls, systems: TrainedSystems, names: Sequence[str], settings: RerankerSettings, seed: int
    ) -> Self:
        """From the named systems' predictions for the validation split of their own corpus."""
        data = systems.data
        citations, rows = _citations(data, settings, seed)
        vectoriser, context = Vectoriser.load(data.vectoriser_folder), Context.of(data)
        marked, described = [], []
        for start in range(0, len(citations), BATCH_SIZE):
            part = citations.slice(start, BATCH_SIZE)
            batch = vectoriser.batch(part)
            inputs = systems.predict(batch, names)
            candidates, evidence = describe_candidates(batch, inputs, context, settings.candidates)
            right = data.headings.matrix(part["mesh"]).values_at(candidates.entry_keys)
            marked.append(candidates._replace(values=right))
            described.append(join_evidence([evidence]))
        relations = Relations.of(data.vocabulary, data.gold("train"))
        return cls(SparseRows.stack(marked), join_evidence(described), rows, context, relations)

    def marked_held_out(self) -> Self:
        ones = np.ones_like(self.evidence[HELD_OUT])
        return replace(self, evidence={**self.evidence, HELD_OUT: ones})

    def only(self, rows: Flags) -> Self:
        keep = rows[self.candidates.entry_rows]
        return replace(
            self,
            candidates=self.candidates.where(keep),
            evidence=select_entries(self.evidence, keep),
        )


def _without(citations: pa.Table, column: str, blank: Flags) -> pa.Table:
    emptied = pc.if_else(blank, "", citations[column])
    return citations.set_column(citations.column_names.index(column), column, emptied)


def _citations(data: Dataset, settings: RerankerSettings, seed: int) -> tuple[pa.Table, Array]:
    """Validation citations, and copies with only a title. Some of each lose their journal."""
    citations = data.citations("validation", *FIELDS, "mesh")
    draw = np.random.default_rng(seed)
    whole = draw.permutation(len(citations))[: settings.max_citations]
    rows = np.concatenate([whole, whole[: round(len(whole) * settings.title_only_share)]])
    examples = _without(citations.take(rows), "abstract", np.arange(len(rows)) >= len(whole))
    return _without(examples, "journal", draw.random(len(rows)) < settings.no_journal_share), rows
