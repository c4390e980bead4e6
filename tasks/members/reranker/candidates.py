"""The headings worth considering for each citation, and what each member says of them."""

from collections.abc import Mapping

import numpy as np

from tasks.base.arrays import Array, SparseRows, distinct, offsets_of
from tasks.base.batch import Batch
from tasks.base.predictions import Predictions
from tasks.members.reranker.context import Context
from tasks.members.reranker.trees import Evidence

HELD_OUT = "held_out"
"""Marks examples from the training split, which are less like new citations than validation's."""


def describe_candidates(
    batch: Batch, inputs: Mapping[str, Predictions], context: Context, limit: int
) -> tuple[SparseRows, Evidence]:
    candidates, evidence = gather_candidates(inputs, limit)
    evidence[HELD_OUT] = np.zeros(len(candidates.columns), np.float32)
    return candidates, {**evidence, **context.describe(batch, candidates)}


def gather_candidates(
    inputs: Mapping[str, Predictions], limit: int
) -> tuple[SparseRows, dict[str, Array]]:
    """The union of the members' best headings. A member's silence is NaN in its evidence."""
    ranks = {name: given.ranks() for name, given in inputs.items()}
    best = [given.scores.entry_keys[ranks[name] < limit] for name, given in inputs.items()]
    keys = distinct(np.concatenate(best))
    any_input = next(iter(inputs.values()))
    rows, columns = np.divmod(keys, any_input.scores.width)
    offsets = offsets_of(np.bincount(rows, minlength=len(any_input)))
    ones = np.ones(len(keys), np.float32)
    candidates = SparseRows(offsets, columns.astype(np.int32), ones, any_input.scores.width)

    evidence: dict[str, Array] = {}
    for name, given in inputs.items():
        scores, entries = given.scores, given.scores.find(keys)
        leading = ranks[name] < 10
        level = np.bincount(scores.entry_rows[leading], scores.values[leading], len(given)) / 10
        figures = {"score": scores.values, "rank": ranks[name], **given.evidence}
        table = np.full((len(figures), len(scores.values) + 1), np.nan, np.float32)
        table[:, :-1] = list(figures.values())
        evidence |= zip(
            (f"{name}.{figure}" for figure in figures), table.take(entries, axis=1), strict=True
        )
        evidence[f"{name}.level"] = level[rows]
        evidence[f"{name}.lead"] = evidence[f"{name}.score"] - level[rows]
    return candidates, evidence
