"""The ``taught`` system: the model's former default, corrected by the taught citations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from tasks.base.arrays import Flags, Ints, SparseRows, require
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.member import COVERED, HEADINGS, Member, stored_covered
from tasks.members.reasons import Reasons
from tasks.model.learning.correction import Correction, Guess, whole_citations
from tasks.model.learning.record import TaughtRecord
from tasks.model.learning.similar import TaughtIndex
from tasks.runtime.terminal import counted
from tasks.text.features import Vectoriser
from tasks.text.stems import stems_of


def guess_of(predictions: Predictions, calibrated: bool) -> Guess:
    """Scores on a scale of their own become probabilities by their ranks and the decisions."""
    scores, assigned = predictions.scores, predictions.assigned
    if not calibrated:
        ranks = predictions.ranks()
        chosen = predictions.decisions.lengths[scores.entry_rows]
        first = np.maximum(0.9 - 0.5 * ranks / np.maximum(chosen, 1), 0.4)
        rest = 0.8 / (4 + np.maximum(ranks - chosen, 0))
        scores = scores._replace(values=np.where(assigned, first, rest).astype(np.float32))
    return Guess(scores, assigned, whole_citations(np.ones(len(predictions), bool)))


@dataclass
class Taught(Member):
    """It is no declared member, since no run trains it: only ``learn`` makes it."""

    calibrated = True

    headings: Headings
    covered: Ints
    index: TaughtIndex
    correction: Correction
    record: TaughtRecord
    needs_calibrated: bool
    needs: tuple[str, ...] = ()

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        given, similar = inputs[self.needs[0]], self.index.similar(batch)
        scores, assigned, _ = self.correction.apply(guess_of(given, self.needs_calibrated), similar)
        # No citation loses its last heading.
        had_any = given.decisions.lengths > 0
        is_bare = had_any & (scores.where(assigned).lengths == 0)
        if is_bare.any():
            assigned = assigned | (is_bare[scores.entry_rows] & (scores.ranks() == 0))
        return Predictions(self.headings, scores, assigned)

    @property
    def gold(self) -> SparseRows:
        """Taught citations × headings."""
        return self.correction.past.where(self.correction.right)

    def explain(self, batch: Batch, columns: Sequence[int]) -> Mapping[int, Reasons]:
        similar = self.index.similar(batch)
        if (own := similar.same)[0] >= 0:
            note = Reasons(note="This citation was taught to the model with it.")
            return dict.fromkeys(
                np.intersect1d(self.gold.take(own).columns, columns).tolist(), note
            )
        rows = similar.neighbours.columns[: 5 * bool(similar.relevance[0])]
        counts, whole = self.gold.take(rows).column_counts(), counted(len(rows), "taught citation")
        return {
            column: Reasons(note=f"It is on {counts[column]} of the {whole} most like this one.")
            for column in columns
            if counts[column]
        }

    def knows(self, words: Sequence[str]) -> Flags:
        return self.index.stems.lookup(stems_of(words)) >= 0

    def write(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.headings.save(folder / HEADINGS)
        self.headings.save_columns(folder / COVERED, self.covered)
        self.index.save(folder / "similar")
        self.correction.save(folder / "headings")
        self.record.save(folder / "record")
        write_json(
            folder / "taught.json", {"needs": self.needs, "calibrated": self.needs_calibrated}
        )

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        raise TypeError("The taught system needs its model's vectoriser; use Taught.load.")

    @classmethod
    def load(cls, folder: Path, headings: Headings, vectoriser: Vectoriser) -> Self:
        require(Headings.load(folder / HEADINGS) == headings, "it has other headings")
        stored = read_json(folder / "taught.json")
        index = TaughtIndex.load(folder / "similar", vectoriser)
        correction = Correction.load(folder / "headings", len(index.texts))
        require(correction.past.width == len(headings), "its corrections have other headings")
        record = TaughtRecord.load(folder / "record", len(index.texts))
        parts = index, correction, record, stored["calibrated"], tuple(stored["needs"])
        return cls(headings, stored_covered(folder, headings), *parts)
