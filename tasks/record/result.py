"""The predicted record of a batch of citations."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from tasks.base.arrays import Array, Flags
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN
from tasks.base.predictions import Predictions
from tasks.mesh.labels import CHECK_TAGS
from tasks.record.gold import ID_LISTS
from tasks.record.rows import greatest


def check_tags(headings: Headings, columns: Array) -> Flags:
    return np.isin(columns, headings.lookup(CHECK_TAGS))


@dataclass(frozen=True)
class Record:
    """A part that the model lacks is None. Scores are probabilities, but for ``headings``."""

    headings: Predictions
    """The assigned descriptors alone, with their system's scores."""
    major: Predictions | None = None
    """The same entries. Those assigned are the major topics."""
    subheadings: Predictions | None = None
    """The entries of ``headings`` × qualifiers: the assigned pairs alone."""
    starred: Flags | None = None
    """For each of those pairs, whether it carries its major topic's star."""
    publication_types: Predictions | None = None
    substances: Predictions | None = None
    """Those assigned alone, over the ids that occur."""
    names: Mapping[str, str] = field(default_factory=dict)
    """Of the supplementary concepts among the substances."""

    def _pair_ids(self, pairs: Predictions) -> list[str]:
        descriptors = self.headings.scores.columns[pairs.scores.entry_rows]
        ids = self.headings.headings.take(descriptors), pairs.headings.take(pairs.scores.columns)
        return [f"{descriptor}/{qualifier}" for descriptor, qualifier in zip(*ids, strict=True)]

    def combined(self, combinations: Mapping[str, str]) -> "Record":
        """With each of these pairs replaced by its descriptor or pair, which takes its star.

        The pair's own descriptor stays, since its system assigned it.
        """
        if self.subheadings is None or not combinations:
            return self
        pairs, old, labels = self.subheadings.scores, self.headings.scores, self.headings.headings
        ids = self._pair_ids(self.subheadings)
        moved = np.array([one in combinations for one in ids], bool)
        if not moved.any():
            return self
        targets = [combinations.get(one, one).partition("/") for one in ids]
        columns = labels.lookup([target[0] for target in targets])
        rows, keep = old.entry_rows[pairs.entry_rows], columns != UNKNOWN
        scores = np.append(old.values, old.values[pairs.entry_rows][keep])
        places = np.append(old.entry_rows, rows[keep]), np.append(old.columns, columns[keep])
        headings = Predictions.from_entries(
            labels, old.height, *places, scores, np.ones(len(scores), bool)
        )
        size = len(headings.assigned)
        entries = headings.scores.find(rows.astype(np.int64) * len(labels) + columns)
        qualifiers = self.subheadings.headings.union(target[2] for target in targets if target[2])
        which = qualifiers.lookup([target[2] for target in targets])
        order = np.argsort(-pairs.values, kind="stable")
        order = order[(keep & (which != UNKNOWN))[order]]
        kept = entries[order], which[order], pairs.values[order], np.ones(len(order), bool)
        subheadings = Predictions.from_entries(qualifiers, size, *kept)
        if self.major is None or self.starred is None:
            return replace(self, headings=headings, subheadings=subheadings)
        starred = self.starred & keep & ~check_tags(labels, columns)
        lost, left = (
            greatest(pairs.entry_rows, starred & own, len(old.values)) for own in (moved, ~moved)
        )
        every = np.append(headings.scores.find(old.entry_keys), entries[starred])
        probabilities = np.append(
            self.major.scores.values, self.major.scores.values[pairs.entry_rows][starred]
        )
        stars = np.append(self.major.assigned & (left >= lost), starred[starred])
        major = Predictions(
            labels,
            headings.scores._replace(values=greatest(every, probabilities, size)),
            greatest(every, stars, size) > 0,
        )
        keys = (entries * len(qualifiers) + which)[starred & (which != UNKNOWN)]
        return replace(
            self,
            headings=headings,
            major=major,
            subheadings=subheadings,
            starred=np.isin(subheadings.scores.entry_keys, keys),
        )

    def to_table(self) -> pa.Table:
        """``mesh`` and each part that there is, as lists of ids like an indexed citation's."""
        table, first = {"mesh": _id_lists(self.headings)}, self.headings.scores.offsets
        rows, starred = self.headings.scores.entry_rows, np.zeros(0, np.int64)
        pairs: list[str] = []
        if self.subheadings is not None:
            pairs, offsets = self._pair_ids(self.subheadings), self.subheadings.scores.offsets
            table["subheadings"] = _lists(offsets[first], pairs)
        if self.major is not None:
            lists: list[list[str]] = [[] for _ in first[1:]]
            bare = self.major.assigned.copy()
            if self.subheadings is not None and self.starred is not None:
                starred, entries = np.flatnonzero(self.starred), self.subheadings.scores.entry_rows
                bare[entries[starred]] = False
                for pair in starred.tolist():
                    lists[rows[entries[pair]]].append(pairs[pair])
            for row, one in zip(
                rows[bare], self.major.headings.take(self.major.scores.columns[bare]), strict=True
            ):
                lists[row].append(one)
            table["major"] = pa.array(lists, ID_LISTS)
        for name in "publication_types", "substances":
            if (part := getattr(self, name)) is not None:
                table[name] = _id_lists(part)
        return pa.table(table)


def _lists(offsets: Array, ids: list[str]) -> pa.Array:
    return pa.ListArray.from_arrays(offsets.astype(np.int32), pa.array(ids, pa.string()))


def _id_lists(part: Predictions) -> pa.Array:
    return _lists(part.scores.offsets, part.headings.take(part.scores.columns))
