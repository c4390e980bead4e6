"""The headings of MeSH or of a user's own list: ids, names, entry terms, trees and qualifiers."""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.arrays import SparseRows
from tasks.base.headings import Headings
from tasks.mesh.ids import bare_id
from tasks.mesh.labels import QUALIFIER_NAMES

_SCHEMA = pa.schema(
    [
        ("ui", pa.string()),
        ("name", pa.string()),
        ("terms", pa.list_(pa.string())),
        ("trees", pa.list_(pa.string())),
        ("allowable", pa.list_(pa.string())),
        ("combinations", pa.map_(pa.string(), pa.string())),
    ]
)
_ENCODINGS = {
    "ui": "DELTA_BYTE_ARRAY",
    **dict.fromkeys(
        ("name", "terms.list.element", "trees.list.element"), "DELTA_LENGTH_BYTE_ARRAY"
    ),
}


class Descriptor(NamedTuple):
    ui: str
    name: str
    terms: Sequence[str] = ()
    """Entry terms, the name aside."""
    trees: Sequence[str] = ()
    allowable: Sequence[str] | None = None
    """The qualifiers that it may take. None if the source does not say."""
    combinations: Sequence[tuple[str, str]] | None = None
    """Pairs that are not to be used, each with the descriptor or pair that stands for it."""


class Vocabulary:
    """One row for each descriptor, in the order of ``headings``."""

    def __init__(
        self, table: pa.Table, year: int | None, qualifiers: Mapping[str, str] | None = None
    ) -> None:
        """``qualifiers`` are names by id, where the source has its own."""
        self.table = table
        self.year = year
        self.qualifier_names = {**QUALIFIER_NAMES, **(qualifiers or {})}
        self.headings = Headings(table["ui"].to_pylist())

    @classmethod
    def of(
        cls,
        descriptors: Iterable[Descriptor],
        year: int | None = None,
        qualifiers: Mapping[str, str] | None = None,
    ) -> Self:
        rows = {descriptor.ui: descriptor._asdict() for descriptor in descriptors}
        return cls(
            pa.Table.from_pylist(list(rows.values()), _SCHEMA).sort_by("ui"), year, qualifiers
        )

    def __len__(self) -> int:
        return len(self.headings)

    @cached_property
    def names(self) -> Sequence[str]:
        return list(self.table["name"].to_pylist())

    @cached_property
    def terms(self) -> Sequence[Sequence[str]]:
        return list(self.table["terms"].to_pylist())

    @cached_property
    def trees(self) -> Sequence[Sequence[str]]:
        return list(self.table["trees"].to_pylist())

    @cached_property
    def allowable(self) -> Mapping[str, Sequence[str]]:
        """The qualifiers that each descriptor may take, for those of which the source says."""
        rows = zip(self.headings.entries, self.table["allowable"].to_pylist(), strict=True)
        return {ui: qualifiers for ui, qualifiers in rows if qualifiers is not None}

    @cached_property
    def combinations(self) -> Mapping[str, str]:
        """NLM's entry combinations: for a pair ``D/Q``, the ``D`` or ``D/Q`` to use instead.

        Those that lead to a descriptor outside this vocabulary are left out.
        """
        known = self.headings.numbers
        return {
            pair: instead
            for own in self.table["combinations"].drop_null().to_pylist()
            for pair, instead in own
            if instead.partition("/")[0] in known
        }

    @cached_property
    def tree_columns(self) -> Mapping[str, int]:
        """The descriptor at each tree number."""
        return {tree: column for column, trees in enumerate(self.trees) for tree in trees}

    @cached_property
    def parents(self) -> SparseRows:
        """Headings × headings: row ``h`` holds the descriptors directly above ``h``."""
        ids, columns = self.headings.entries, self.tree_columns
        above = (
            {columns.get(tree.rpartition(".")[0], own) for tree in trees} - {own}
            for own, trees in enumerate(self.trees)
        )
        lists = [[ids[parent] for parent in parents] for parents in above]
        return self.headings.matrix(pa.array(lists, pa.list_(pa.string())))

    def descriptors(self) -> list[Descriptor]:
        return [Descriptor(**row) for row in self.table.to_pylist()]

    def find_id(self, text: str) -> str | None:
        """The id that this text spells, if the vocabulary has it."""
        ui = bare_id(text)
        return ui if ui in self.headings.numbers else None

    def extended(self, names: Mapping[str, str]) -> "Vocabulary":
        """With a descriptor added for each of these ids that it lacks."""
        known = self.headings.numbers
        added = Vocabulary.of(Descriptor(ui, name) for ui, name in names.items() if ui not in known)
        table = pa.concat_tables([self.table, added.table]).sort_by("ui")
        return Vocabulary(table, self.year, self.qualifier_names)

    def save(self, path: Path) -> None:
        facts = {"year": str(self.year or "")}
        if own := sorted(self.qualifier_names.items() - QUALIFIER_NAMES.items()):
            facts["qualifiers"] = json.dumps(dict(own))
        table = self.table.combine_chunks().replace_schema_metadata(facts)
        pq.write_table(
            table,
            path,
            compression="zstd",
            compression_level=9,
            use_dictionary=False,
            column_encoding=_ENCODINGS,
            data_page_size=1 << 24,
        )

    @classmethod
    def load(cls, path: Path) -> Self:
        table = pq.ParquetFile(path).read()
        year = table.schema.metadata[b"year"]
        qualifiers = json.loads(table.schema.metadata.get(b"qualifiers", "{}"))
        for field in _SCHEMA:
            if field.name in ("allowable", "combinations") and field.name not in table.column_names:
                table = table.append_column(field, pa.nulls(len(table), field.type))
        return cls(table.cast(_SCHEMA), int(year) if year else None, qualifiers)
