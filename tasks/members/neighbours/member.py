"""The ``neighbours`` member: headings of the most similar training citations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import SparseRows, owners
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.member import Member
from tasks.members.neighbours import search
from tasks.members.neighbours.index import index_citations, nearest
from tasks.members.neighbours.settings import NeighboursSettings
from tasks.members.reasons import Reasons
from tasks.members.training import Training

_CLOSEST = 8
_KEPT = 150


@dataclass
class Neighbours(Member):
    """Scores a heading by its share of a vote in which closer citations count for more."""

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
    def train(cls, training: Training) -> Self:
        data, settings = training.data, training.settings
        index = index_citations(data.features("train"), settings.postings)
        return cls(data.headings, index, data.gold("train"), settings.count, settings.threshold)

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        return self._vote(nearest(self.index, batch.features, self.count))

    def predict_left_out(self, batch: Batch, first_row: int, gold: SparseRows) -> Predictions:
        own = first_row + np.arange(len(batch), dtype=np.int32)
        return self._vote(nearest(self.index, batch.features, self.count, own))

    def explain(self, batch: Batch, columns: Sequence[int]) -> Mapping[int, Reasons]:
        rows, similarities = nearest(self.index, batch.features, self.count).row(0)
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

    def _vote(self, found: SparseRows) -> Predictions:
        queries, similarities = found.entry_rows, found.values
        places = np.arange(len(queries)) - found.offsets[queries]
        ballots = similarities**3, similarities, similarities * (places < _CLOSEST)
        weights = np.stack([votes / np.bincount(queries, votes)[queries] for votes in ballots], 1)
        offsets, columns, figures = search.count_votes(found, self.gold, weights.astype("f4"))
        rows, (scores, broad, close, similarity) = owners(offsets), figures.T
        votes = Predictions.from_entries(
            self.headings,
            found.height,
            rows,
            columns,
            scores,
            scores >= self.threshold,
            broad_vote=broad,
            close_vote=close,
            similarity=similarity,
        )
        return votes.where((votes.ranks() < _KEPT) | votes.assigned)

    @property
    def feature_count(self) -> int:
        return self.index.height

    def write(self, folder: Path) -> None:
        self.index.save(folder / "index")
        self.gold.save(folder / "gold")
        write_json(folder / "neighbours.json", {"count": self.count, "threshold": self.threshold})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        gold = SparseRows.load(folder / "gold", width=len(headings))
        index = SparseRows.load(folder / "index", width=gold.height)
        settings = NeighboursSettings.model_validate(read_json(folder / "neighbours.json"))
        return cls(headings, index, gold, settings.count, settings.threshold)
