"""The ``neighbours`` member: headings of the most similar training citations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Ints, SparseRows, offsets_of, owners
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.member import Member
from tasks.members.neighbours import search
from tasks.members.neighbours.settings import NeighboursSettings
from tasks.members.reasons import Reasons

_CLOSEST = 8
_KEPT = 150


@dataclass
class Neighbours(Member):
    """Scores a heading by its share of a vote in which closer citations count for more."""

    kind = "neighbours"

    headings: Headings
    index: SparseRows
    """Features × training citations."""
    gold: SparseRows
    """Training citations × headings."""
    count: int
    threshold: float

    def __post_init__(self) -> None:
        self.covered = np.flatnonzero(self.gold.column_counts()).astype(np.int32)

    @classmethod
    def train(
        cls,
        headings: Headings,
        features: SparseRows,
        gold: SparseRows,
        settings: NeighboursSettings,
    ) -> Self:
        index = features.transpose()
        keep = np.ones(len(index.values), bool)
        for feature in np.flatnonzero(np.diff(index.offsets) > settings.postings).tolist():
            lightest = np.argsort(index.row(feature)[1], kind="stable")[: -settings.postings]
            keep[index.offsets[feature] + lightest] = False
        return cls(headings, index.where(keep), gold, settings.count, settings.threshold)

    def nearest(self, features: SparseRows, own: Ints | None = None) -> SparseRows:
        """Citations × training citations, by cosine, best first. None finds its ``own`` row."""
        skipped = np.full(features.height, -1, np.int32) if own is None else own
        rows, similarities = search.nearest_rows(features, self.index, self.count, skipped)
        found = similarities > 0
        return SparseRows(
            offsets_of(found.sum(1)), rows[found], similarities[found], self.gold.height
        )

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        return self.vote(self.nearest(batch.features))

    def explain(self, batch: Batch, columns: Sequence[int]) -> Mapping[int, Reasons]:
        rows, similarities = self.nearest(batch.features).row(0)
        gold = self.gold.take(rows)
        voters, found = (
            gold.entry_rows,
            list(zip(rows.tolist(), similarities.tolist(), strict=True)),
        )
        return {
            column: Reasons(
                similar=[found[voter] for voter in voters[gold.columns == column]],
                compared=len(rows),
            )
            for column in columns
        }

    def vote(self, nearest: SparseRows) -> Predictions:
        queries, similarities = nearest.entry_rows, nearest.values
        places = np.arange(len(queries)) - nearest.offsets[queries]
        ballots = similarities**3, similarities, similarities * (places < _CLOSEST)
        weights = np.stack([votes / np.bincount(queries, votes)[queries] for votes in ballots], 1)
        offsets, columns, figures = search.count_votes(nearest, self.gold, weights.astype("f4"))
        rows, (scores, broad, close, similarity) = owners(offsets), figures.T
        votes = Predictions.from_entries(
            self.headings,
            nearest.height,
            rows,
            columns,
            scores,
            scores >= self.threshold,
            broad_vote=broad,
            close_vote=close,
            similarity=similarity,
        )
        return votes.where((votes.ranks() < _KEPT) | votes.assigned)

    def write(self, folder: Path) -> None:
        self.index.save(folder / "index")
        self.gold.save(folder / "gold")
        write_json(folder / "neighbours.json", {"count": self.count, "threshold": self.threshold})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        matrices = SparseRows.load(folder / "index"), SparseRows.load(folder / "gold")
        return cls(headings, *matrices, **read_json(folder / "neighbours.json"))
