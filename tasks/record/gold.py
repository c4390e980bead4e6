"""The known parts of indexed citations, as arrays. A part that is null or absent is unknown."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tasks.base.arrays import Flags, SparseRows, distinct, offsets_of
from tasks.base.counts import found_in
from tasks.base.headings import Headings
from tasks.base.lexicon import UNKNOWN

ID_LISTS = pa.list_(pa.string())


def part_of(citations: pa.Table, part: str) -> pa.Array:
    """A column of id lists, all null if the table lacks it."""
    if part not in citations.column_names:
        return pa.nulls(len(citations), ID_LISTS)
    return citations[part].cast(ID_LISTS).combine_chunks()


def known_in(lists: pa.Array) -> Flags:
    return np.array(lists.is_valid(), bool)


def descriptors_of(ids: pa.Array) -> pa.Array:
    """Each id, or the descriptor of each pair."""
    return pc.list_element(pc.split_pattern(ids, "/"), 0)


def qualifiers_of(pairs: pa.Array) -> pa.Array:
    """The qualifier of each pair, and an empty string for a descriptor."""
    return pc.replace_substring_regex(pairs, "^[^/]*/?", "")


def frequent_ids(ids: pa.Array, least: int = 1, most: int | None = None) -> Headings:
    """The ``most`` commonest ids among those that occur ``least`` times."""
    counted = pc.value_counts(ids)
    pairs = zip(
        counted.field("counts").to_pylist(), counted.field("values").to_pylist(), strict=True
    )
    ranked = sorted((-count, one) for count, one in pairs if one and count >= least)
    return Headings(one for _, one in ranked[:most])


@dataclass(frozen=True)
class GoldHeadings:
    """Citations' descriptors with their stars and subheadings. An entry is one of ``assigned``."""

    assigned: SparseRows
    """Citations × descriptors."""
    major: Flags
    """For each entry, whether it or one of its pairs has a star."""
    pairs: SparseRows
    """Entries × qualifiers."""
    starred: SparseRows
    """The pairs that have a star."""
    major_known: Flags
    pairs_known: Flags
    """For each entry, whether its citation's source tells."""

    @classmethod
    def of(cls, citations: pa.Table, headings: Headings, qualifiers: Headings) -> Self:
        """Citations that tell neither stars nor subheadings have no entries."""
        major, pairs = part_of(citations, "major"), part_of(citations, "subheadings")
        assigned = headings.matrix(citations["mesh"])
        assigned = assigned.where((known_in(major) | known_in(pairs))[assigned.entry_rows])
        size, width = len(assigned.columns), max(len(qualifiers), 1)

        def located(lists: pa.Array) -> tuple[Flags, SparseRows]:
            ids, rows = pc.list_flatten(lists), np.asarray(pc.list_parent_indices(lists), np.int64)
            columns = headings.columns_of(descriptors_of(ids))
            entries = np.where(
                columns != UNKNOWN, assigned.find(rows * len(headings) + columns), -1
            )
            which = qualifiers.columns_of(qualifiers_of(ids))
            keys = distinct((entries * width + which)[(entries >= 0) & (which != UNKNOWN)])
            offsets = offsets_of(np.bincount(keys // width, minlength=size))
            matrix = SparseRows(
                offsets, (keys % width).astype("i4"), np.ones(len(keys), "f4"), width
            )
            return np.bincount(entries[entries >= 0], minlength=size) > 0, matrix

        is_major, starred = located(major)
        known = (known_in(lists)[assigned.entry_rows] for lists in (major, pairs))
        return cls(assigned, is_major, located(pairs)[1], starred, *known)

    def has(self, pairs: SparseRows) -> Flags:
        """Whether each of these entries × qualifiers is a gold pair."""
        return found_in(pairs, self.pairs)
