"""An ensemble in which each heading follows one member."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow.parquet as pq

from tasks.base.arrays import Array, Ints
from tasks.base.batch import Batch
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.io.files import read_json, write_json
from tasks.members.member import Member, stored_covered, stored_needs
from tasks.members.training import Training
from tasks.mesh.change import VocabularyChange


class Selection(Member):
    """Members' scores do not share a scale, so it shows those of the first in ``needs``, M1."""

    STATISTICS = "statistics.parquet"
    """Lies beside the member in its checkpoint: each heading's counts and p-values."""

    def __init__(
        self,
        headings: Headings,
        covered: Ints,
        needs: tuple[str, ...],
        chosen: Array,
        calibrated: bool,
    ) -> None:
        """``chosen`` holds each column's place in ``needs``."""
        self.headings = headings
        self.covered = covered
        self.needs = needs
        self.chosen = chosen
        self.calibrated = calibrated

    @classmethod
    def of(
        cls,
        headings: Headings,
        covered: Ints,
        members: Sequence[str],
        best: int,
        chosen: Array,
        calibrated: bool = False,
    ) -> Self:
        """From places in ``members``, of which it needs only the best and the chosen."""
        used = [best, *np.setdiff1d(chosen, [best]).tolist()]
        places = np.zeros(len(members), np.int32)
        places[used] = np.arange(len(used))
        needs = tuple(members[member] for member in used)
        return cls(headings, covered, needs, places[chosen], calibrated)

    @classmethod
    def train(cls, training: Training) -> Self:
        from tasks.ensemble.mule import Competitor, choose

        data, systems = training.data, training.systems
        competitors = {
            name: Competitor(training.validation_predictions(name).decisions, systems.covered(name))
            for name in training.needs
        }
        trained, method = data.gold("train").column_counts() > 0, training.options["method"]
        choice = choose(competitors, data.gold("validation"), trained, method, training.settings)
        statistics = choice.statistics(data.headings)
        pq.write_table(statistics, training.folder / cls.STATISTICS, compression="zstd")
        calibrated = systems.is_calibrated(choice.members[choice.best])
        return cls.of(
            data.headings, choice.covered, choice.members, choice.best, choice.chosen, calibrated
        )

    def upgraded(self, change: VocabularyChange) -> "Selection":
        """A new heading follows M1."""
        covered, chosen = change.covered(self.covered), change.values(self.chosen, 0)
        return Selection(change.headings, covered, self.needs, chosen, self.calibrated)

    def predict(self, batch: Batch, inputs: Mapping[str, Predictions]) -> Predictions:
        return self.combine(inputs)

    def combine(self, inputs: Mapping[str, Predictions]) -> Predictions:
        best = inputs[self.needs[0]]
        if len(self.needs) == 1:
            return best
        parts = []
        for place, name in enumerate(self.needs):
            given = inputs[name].decisions
            parts.append(given.entry_keys[self.chosen[given.columns] == place])
        keys = np.concatenate(parts)
        rows, columns = np.divmod(keys, len(self.headings))
        ones = np.ones(len(keys), bool)
        chosen = Predictions.from_entries(self.headings, len(best), rows, columns, ones, ones)
        return best.assigning(chosen.scores)

    def write(self, folder: Path) -> None:
        moved = {
            name: self.headings.take(np.flatnonzero(self.chosen == place).tolist())
            for place, name in enumerate(self.needs[1:], 1)
        }
        write_json(folder / "selection.json", {"calibrated": self.calibrated, "moved": moved})

    @classmethod
    def read(cls, folder: Path, headings: Headings) -> Self:
        stored, needs = read_json(folder / "selection.json"), stored_needs(folder)
        chosen = np.zeros(len(headings), np.int32)
        for name, ids in stored["moved"].items():
            chosen[headings.lookup(ids)] = needs.index(name)
        return cls(headings, stored_covered(folder, headings), needs, chosen, stored["calibrated"])
