"""Micro-averaged precision, recall and F of each part of the record."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from tasks.base.arrays import Array
from tasks.base.counts import Counts
from tasks.mesh.labels import JOURNAL_ARTICLE
from tasks.record.gold import part_of

# For each measure, the part that it reads and what it counts of that part's ids.
_MEASURES: dict[str, tuple[str, Callable[[list[str]], Iterable[str]]]] = {
    "major": ("major", lambda ids: (one.partition("/")[0] for one in ids)),
    "stars": ("major", iter),
    "subheadings": ("subheadings", iter),
    "publication_types": ("publication_types", lambda ids: set(ids) - {JOURNAL_ARTICLE}),
    "substances": ("substances", iter),
    "supplementary_concepts": ("substances", lambda ids: (one for one in ids if one[:1] == "C")),
}
_GIVEN_GOLD = ("major", "subheadings")


@dataclass
class RecordScores:
    """Adds up batches. A citation counts for a part only if both sides tell it."""

    totals: dict[tuple[str, str], Array] = field(default_factory=dict)
    """For a measure and a suffix: citations, hits, assignments and gold answers."""

    def add(self, gold: pa.Table, predicted: pa.Table, given_gold: pa.Table | None = None) -> None:
        """The same citations, with parts as lists of ids, as ``Record.to_table`` gives them.

        ``given_gold`` was predicted from the gold descriptors.
        """
        for measure, (part, counted) in _MEASURES.items():
            wanted, sides = part_of(gold, part).to_pylist(), {"": predicted}
            if given_gold is not None and part in _GIVEN_GOLD:
                sides["_given_gold"] = given_gold
            for suffix, table in sides.items():
                rows = zip(part_of(table, part).to_pylist(), wanted, strict=True)
                sets = [[set(counted(ids)) for ids in row] for row in rows if None not in row]
                if sets:
                    counts = [(1, len(mine & right), len(mine), len(right)) for mine, right in sets]
                    key = measure, suffix
                    self.totals[key] = self.totals.get(key, 0) + np.sum(counts, axis=0)

    def merge(self, other: "RecordScores") -> None:
        for key, counts in other.totals.items():
            self.totals[key] = self.totals.get(key, 0) + counts

    def measures(self) -> dict[str, dict[str, float]]:
        """For each measure that any citation told: ``f``, ``precision``, ``recall`` and counts."""
        measures: dict[str, dict[str, float]] = {}
        for (measure, suffix), totals in self.totals.items():
            counts, own = Counts(*totals[1:]), measures.setdefault(measure, {})
            for name in "f", "precision", "recall":
                own[name + suffix] = float(getattr(counts, name))
            own |= {"citations": int(totals[0]), "gold": int(counts.gold)}
        return measures
