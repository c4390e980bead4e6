"""BioASQ's measures.

A ``Tally`` keeps what each citation adds to each measure. Weighting the citations then gives the
scores of the whole split, of a part of it and of a bootstrap resample in the same way.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from tasks.base.arrays import Array, Flags, SparseRows
from tasks.base.counts import Counts, found_in, ratio
from tasks.base.predictions import Predictions
from tasks.scoring.hierarchy import Hierarchy, overlap
from tasks.scoring.lca import lca_sets

HEADLINES = ("micro_f", "macro_f", "example_f", "hierarchical_f", "lca_f")
_CITATIONS_AT_ONCE = 1000


@dataclass(frozen=True)
class Tally:
    hits: SparseRows
    assigned: SparseRows
    gold: SparseRows
    by_citation: dict[str, Array] = field(default_factory=dict)
    """The measures that are means over citations; NaN for a citation that does not count."""

    @classmethod
    def of(cls, decisions: SparseRows, gold: SparseRows) -> Self:
        """For the micro and macro measures alone."""
        return cls(decisions.where(found_in(decisions, gold)), decisions, gold)

    @classmethod
    def in_full(
        cls, predictions: Predictions, gold: SparseRows, hierarchy: Hierarchy, ranks: Sequence[int]
    ) -> Self:
        """For every measure, with P@k and nDCG@k at these ``ranks``."""
        parts = []
        for start in range(0, gold.height, _CITATIONS_AT_ONCE):
            stop = start + _CITATIONS_AT_ONCE
            given, wanted = predictions.slice(start, stop), gold.slice(start, stop)
            sets = _set_measures(given.decisions, wanted, hierarchy)
            parts.append(sets | _ranking_measures(given, wanted, ranks))
        tally = cls.of(predictions.decisions, gold)
        by_citation = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return cls(tally.hits, tally.assigned, gold, by_citation)

    def within(self, columns: Flags) -> "Tally":
        """The micro and macro measures of the flagged headings alone."""
        parts = (self.hits, self.assigned, self.gold)
        hits, assigned, gold = (rows.where(columns[rows.columns]) for rows in parts)
        return Tally(hits, assigned, gold)

    @property
    def by_heading(self) -> Counts:
        return Counts(*(rows.column_counts() for rows in (self.hits, self.assigned, self.gold)))

    def scores(self, counted: Array | None = None) -> dict[str, float]:
        """Every measure, over the flagged citations or all of them."""
        weights = np.ones(self.gold.height) if counted is None else counted.astype(np.float64)
        counts = Counts(*(matrix @ weights for matrix in self._matrices))
        scores = {
            "micro_p": counts.pooled.precision,
            "micro_r": counts.pooled.recall,
            "micro_f": counts.pooled.f,
            "macro_p": ratio(counts.precision.sum(), (counts.assigned > 0).sum()),
            "macro_r": ratio(counts.recall.sum(), (counts.gold > 0).sum()),
            "macro_f": counts.macro_f,
            **{name: _mean(values, weights) for name, values in self.by_citation.items()},
        }
        return {name: float(score) for name, score in scores.items()}

    def headlines(self, weights: Array) -> dict[str, Array]:
        """The F measures under each column of the citations × resamples ``weights``."""
        counts = Counts(*(matrix @ weights for matrix in self._matrices))
        means = (name for name in HEADLINES if name in self.by_citation)
        return {
            "micro_f": counts.pooled.f,
            "macro_f": counts.macro_f,
            **{name: _mean(self.by_citation[name], weights) for name in means},
        }

    @cached_property
    def _matrices(self) -> list[Any]:
        """Hits, assigned and gold as 0/1 headings × citations, for the headings that occur."""
        occurring = np.flatnonzero(self.assigned.column_counts() + self.gold.column_counts())
        return [
            rows._replace(values=np.ones(len(rows.columns), "f4")).to_scipy().T.tocsr()[occurring]
            for rows in (self.hits, self.assigned, self.gold)
        ]


def _mean(values: Array, weights: Array) -> Array:
    counted = ~np.isnan(values)
    sums = np.stack([np.where(counted, values, 0), counted]).astype(weights.dtype) @ weights
    return ratio(sums[0], sums[1])


def _set_measures(
    decisions: SparseRows, gold: SparseRows, hierarchy: Hierarchy
) -> dict[str, Array]:
    assigned, wanted = hierarchy.keys_of(decisions), hierarchy.keys_of(gold)
    shape = (gold.height, hierarchy.width)
    flat = overlap(assigned, wanted, *shape)
    enlarged = (hierarchy.with_ancestors(assigned), hierarchy.with_ancestors(wanted))
    families = {
        "example": flat,
        "hierarchical": overlap(*enlarged, *shape),
        "lca": overlap(*lca_sets(hierarchy, assigned, wanted), *shape),
    }
    measures = {"example_accuracy": ratio(flat.hits, flat.assigned + flat.gold - flat.hits)}
    for family, counts in families.items():
        measures[f"{family}_p"] = counts.precision
        measures[f"{family}_r"] = counts.recall
        measures[f"{family}_f"] = counts.f
    counted = flat.assigned + flat.gold > 0
    return {name: np.where(counted, values, np.nan) for name, values in measures.items()}


def _ranking_measures(
    predictions: Predictions, gold: SparseRows, ranks: Sequence[int]
) -> dict[str, Array]:
    right = found_in(predictions.scores, gold)
    rows, places = predictions.scores.entry_rows[right], predictions.ranks()[right]
    wanted = np.diff(gold.offsets)
    ideal = np.append(0, np.cumsum(1 / np.log2(np.arange(wanted.max(initial=0)) + 2)))
    measures = {}
    for k in ranks:
        top = places < k
        gained = np.bincount(rows[top], 1 / np.log2(places[top] + 2), gold.height)
        measures[f"p_at_{k}"] = np.bincount(rows[top], minlength=gold.height) / k
        measures[f"ndcg_at_{k}"] = ratio(gained, ideal[np.minimum(wanted, k)])
    return {name: np.where(wanted > 0, values, np.nan) for name, values in measures.items()}
