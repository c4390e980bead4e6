"""The ``reranker`` member: one calibrated probability from all the evidence."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tasks.base.arrays import Floats, Ints, SparseRows, load_array, save_arrays
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.member import Member, stored_covered, stored_needs
from tasks.members.reranker.background import Background
from tasks.members.reranker.candidates import weigh_up
from tasks.members.reranker.corrections import Corrections
from tasks.members.reranker.ranker import Ranker
from tasks.members.reranker.relations import Relations


def decide(headings: Headings, chances: SparseRows, thresholds: Floats) -> Predictions:
    """A citation always gets its best heading, since every indexed one has some."""
    assigned = (chances.values >= thresholds[chances.columns]) | (chances.ranks() == 0)
    return Predictions(headings, chances, assigned)


@dataclass
class Reranker(Member):
    kind = "reranker"
    calibrated = True

    headings: Headings
    covered: Ints
    background: Background
    relations: Relations
    ranker: Ranker
    corrections: Corrections | None
    candidates: int
    thresholds: Floats
    needs: tuple[str, ...] = ()

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        needed = {name: inputs[name] for name in self.needs}
        weighed = weigh_up(batch, needed, self.background, self.candidates)
        chances = self.ranker.rank(*weighed, self.relations)
        if self.corrections:
            chances = self.corrections.apply(batch.features, chances)
        return decide(self.headings, chances, self.thresholds)

    def write(self, folder: Path) -> None:
        self.background.save(folder / "background")
        self.relations.save(folder / "relations")
        self.ranker.save(folder)
        if self.corrections:
            self.corrections.save(folder / "corrections")
        save_arrays(folder, thresholds=self.thresholds)
        write_json(folder / "reranker.json", {"candidates": self.candidates})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        corrections = folder / "corrections"
        return cls(
            headings,
            stored_covered(folder, headings),
            Background.load(folder / "background", headings),
            Relations.load(folder / "relations"),
            Ranker.load(folder),
            Corrections.load(corrections, headings) if corrections.exists() else None,
            read_json(folder / "reranker.json")["candidates"],
            load_array(folder, "thresholds"),
            stored_needs(folder),
        )
