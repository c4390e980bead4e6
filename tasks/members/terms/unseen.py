"""Tells a heading that training never saw because it is new from one that indexers pass over."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from tasks.base.arrays import Array, Flags, Floats, require
from tasks.io.arrays import load_array, save_arrays
from tasks.mesh.change import VocabularyChange
from tasks.mesh.introduction import years_introduced
from tasks.text.dataset import Dataset

_SLACK_YEARS = 2
_MOST_OF_TRAINING = 0.8


@dataclass(frozen=True)
class UnseenHeadings:
    introduced: Floats
    """The year in which each heading entered MeSH, or 0 if training saw it or its id is silent."""
    training_year: float
    """Most training citations were published by then."""

    @classmethod
    def of(cls, data: Dataset, counts: Array) -> Self:
        """``counts`` are each heading's training citations."""
        years = np.minimum(_years(data.citations("train", "year")), 9999)
        introduced = years_introduced(data.headings.entries) * (counts == 0)
        return cls(introduced, float(np.quantile(years, _MOST_OF_TRAINING)))

    def premature(self, citations: pa.Table, rows: Array, columns: Array) -> Flags:
        """Which of these headings did not exist yet when their citation was published."""
        early: Flags = _years(citations)[rows] < self.introduced[columns] - _SLACK_YEARS
        return early

    def untried(self, citations: pa.Table, rows: Array, columns: Array) -> Flags:
        """Which exist for their citation, but were not there for most of training to get."""
        newer = self.introduced[columns] > self.training_year
        return newer & ~self.premature(citations, rows, columns)

    def upgraded(self, change: VocabularyChange) -> Self:
        kept, years = change.values(self.introduced, 0), years_introduced(change.headings.entries)
        return replace(self, introduced=np.where(change.sources < 0, years, kept))

    def save(self, folder: Path) -> None:
        save_arrays(folder, introduced=self.introduced, year=np.array([self.training_year]))

    @classmethod
    def load(cls, folder: Path, headings: int) -> Self:
        """A member that stored none treats all headings alike."""
        if not folder.exists():
            return cls(np.zeros(headings, np.float32), 0)
        introduced = load_array(folder, "introduced")
        require(introduced.shape == (headings,), "its years have the wrong shape")
        return cls(introduced, float(load_array(folder, "year")[0]))


def _years(citations: pa.Table) -> Array:
    """An undated citation counts as later than any heading."""
    years: Array = citations["year"].fill_null(0).to_numpy()
    return np.where(years > 0, years, np.inf)
