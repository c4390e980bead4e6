"""Candidates marked right or wrong, for citations that the members have not learned from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import Array, Flags, SparseRows
from tasks.base.batch import FIELDS
from tasks.members.member import Member
from tasks.members.reranker.background import Background
from tasks.members.reranker.candidates import weigh_up
from tasks.members.reranker.relations import Relations
from tasks.members.reranker.settings import RerankerSettings
from tasks.members.reranker.trees import Evidence
from tasks.text.dataset import BATCH_SIZE, Dataset
from tasks.text.features import Vectoriser


def chosen(evidence: Evidence, keep: Flags) -> Evidence:
    return {name: values[keep] for name, values in evidence.items()}


def joined(parts: Sequence[Evidence]) -> Evidence:
    return {name: np.concatenate([part[name] for part in parts], dtype="f4") for name in parts[0]}


@dataclass(frozen=True)
class Lessons:
    candidates: SparseRows
    """A value is 1 for a right heading and 0 for a wrong one."""
    evidence: Evidence
    sources: Array
    """The validation row behind each row of candidates."""
    background: Background
    relations: Relations

    @classmethod
    def of(
        cls, data: Dataset, members: Mapping[str, Member], settings: RerankerSettings, seed: int
    ) -> Self:
        examples, rows = _examples(data, settings, seed)
        vectoriser, background = Vectoriser.load(data.vectoriser_folder), Background.of(data)
        marked, described = [], []
        for start in range(0, len(examples), BATCH_SIZE):
            part = examples.slice(start, BATCH_SIZE)
            batch = vectoriser.batch(part)
            inputs = {name: member.predict(batch, {}) for name, member in members.items()}
            candidates, evidence = weigh_up(batch, inputs, background, settings.candidates)
            right = data.headings.matrix(part["mesh"]).values_at(candidates.entry_keys)
            marked.append(candidates._replace(values=right))
            described.append(joined([evidence]))
        relations = Relations.of(data.vocabulary, data.gold("train"))
        return cls(SparseRows.stack(marked), joined(described), rows, background, relations)

    def only(self, rows: Flags) -> Self:
        keep = rows[self.candidates.entry_rows]
        return replace(
            self, candidates=self.candidates.where(keep), evidence=chosen(self.evidence, keep)
        )


def _without(citations: pa.Table, column: str, blank: Flags) -> pa.Table:
    emptied = pc.if_else(blank, "", citations[column])
    return citations.set_column(citations.column_names.index(column), column, emptied)


def _examples(data: Dataset, settings: RerankerSettings, seed: int) -> tuple[pa.Table, Array]:
    """Validation citations, and copies with only a title. Some of each lose their journal."""
    citations = data.citations("validation", *FIELDS, "mesh")
    draw = np.random.default_rng(seed)
    whole = draw.permutation(len(citations))[: settings.max_citations]
    rows = np.concatenate([whole, whole[: round(len(whole) * settings.title_only_share)]])
    examples = _without(citations.take(rows), "abstract", np.arange(len(rows)) >= len(whole))
    return _without(examples, "journal", draw.random(len(rows)) < settings.no_journal_share), rows
