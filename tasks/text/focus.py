"""The few headings that get a network or a baseline of their own."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tasks.text.dataset import Dataset
from tasks.text.settings import FocusSettings


class Slot(NamedTuple):
    """Room in the graph for one heading, planned before the corpus has been read."""

    heading: str | int
    """A descriptor's id or name, or its place from 0 in order of training frequency."""
    min_positives: int
    taken: tuple[str, ...] = ()
    """Headings that have slots of their own, so that none is trained twice."""

    @property
    def label(self) -> str:
        if isinstance(self.heading, int):
            return f"frequent-{self.heading + 1}"
        return "-".join("".join(c if c.isalnum() else " " for c in self.heading.lower()).split())


def slots_of(focus: FocusSettings) -> tuple[Slot, ...]:
    named = tuple(dict.fromkeys(name for group in focus.groups for name in group.headings))
    frequent = (Slot(rank, focus.min_positives, named) for rank in range(focus.most_frequent))
    return (*(Slot(name, focus.min_positives) for name in named), *frequent)


class Focus:
    """Finds the slots' headings in one corpus."""

    def __init__(self, data: Dataset) -> None:
        self.positives = data.gold("train").column_counts()
        self.by_frequency = np.argsort(-self.positives, kind="stable")
        labels = (data.vocabulary.names, data.headings.entries)
        self._columns = {
            label.casefold(): column for known in labels for column, label in enumerate(known)
        }

    def find(self, heading: str | int) -> int | None:
        """The column, or None when the vocabulary has no such heading."""
        if isinstance(heading, str):
            return self._columns.get(heading.casefold())
        return int(self.by_frequency[heading]) if heading < len(self.by_frequency) else None

    def columns(self, slots: Iterable[Slot]) -> list[int]:
        """The distinct columns to train, in the slots' order."""
        return [column for column in dict.fromkeys(map(self.column, slots)) if column is not None]

    def column(self, slot: Slot) -> int | None:
        """The column to train, or None when the slot is skipped."""
        column = self.find(slot.heading)
        if column is None or column in map(self.find, slot.taken):
            return None
        return column if self.positives[column] >= slot.min_positives else None
