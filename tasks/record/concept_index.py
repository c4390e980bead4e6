"""The supplementary concepts, stored so that they load at once and are found by hashed name."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tasks.base.arrays import (
    Array,
    Flags,
    Ints,
    Offsets,
    SparseRows,
    all_within,
    distinct,
    offsets_of,
    owners,
    require,
)
from tasks.base.batch import Tokens
from tasks.base.errors import InputError
from tasks.base.headings import Headings
from tasks.io.arrays import load_array, save_arrays
from tasks.mesh.concepts import Concept
from tasks.record.gold import ID_LISTS
from tasks.record.hashes import PAYLOAD_BITS, Words, filter_of, filtered_runs, name_keys
from tasks.text.stems import STOP_WORDS
from tasks.text.tokens import tokenise_texts

ORGANISMS = {
    "human": "D006801",
    "mouse": "D051379",
    "rat": "D051381",
    "Drosophila": "D004330",
    "zebrafish": "D015027",
    "C elegans": "D017173",
    "S cerevisiae": "D012441",
    "S pombe": "D012568",
    "Arabidopsis": "D017360",
    "E coli": "D004926",
    "Xenopus": "D014981",
}
"""The descriptor for each ending of a concept's name, as in "TREM2 protein, mouse"."""
_SHORTENED = 1 << PAYLOAD_BITS - 1
"""A key's payload is this flag and the concept's number."""
_BLOCK = 8192
_OF_AN_ORGANISM = re.compile(rf"(.+?)(?: protein| microRNA)?, ({'|'.join(ORGANISMS)})")


class Found(NamedTuple):
    """Occurrences of names, in order of their first token."""

    names: Offsets
    """Places among the index's keys."""
    starts: Offsets
    """Places among all the tokens."""
    lengths: Offsets
    namesakes: Offsets
    """How many concepts have that name."""


@dataclass(frozen=True)
class ConceptIndex:
    """Concepts are numbered in order of id."""

    keys: Offsets
    """Ascending: one for each name of each concept."""
    descriptors: Headings
    mapped: SparseRows
    """Concepts × ``descriptors``."""
    organisms: Array
    """Each concept's place in ``ORGANISMS``, from 1, or 0."""
    labels: bytes
    """A Parquet file of ids and names, of which only the blocks in use are unpacked."""

    @classmethod
    def build(cls, concepts: Iterable[Concept]) -> Self:
        rows = sorted({concept.ui: concept for concept in concepts}.values())
        if len(rows) > _SHORTENED:
            raise InputError(
                f"There are {len(rows):,} supplementary concepts, and at most {_SHORTENED:,} are "
                "supported; give one year's file."
            )
        texts, payloads, organisms = [], [], np.zeros(len(rows), np.uint8)
        for number, concept in enumerate(rows):
            for name in concept.name, *concept.synonyms:
                texts.append(name)
                payloads.append(number)
                # Authors write "TREM2" for "TREM2 protein, human".
                if ", " in name and (parts := _OF_AN_ORGANISM.fullmatch(name)):
                    texts[-1] = parts[1] + " protein" * (parts[1].lower() in STOP_WORDS)
                    payloads[-1] = number | _SHORTENED
                    organisms[number] = list(ORGANISMS).index(parts[2]) + 1
        tokens = tokenise_texts(texts, [""] * len(texts))
        keys = name_keys(Words.of(tokens.words.entries), tokens.ids, tokens.offsets)
        distinctive = [
            len(w) > 1 and not w.isdigit() and w not in STOP_WORDS for w in tokens.words.entries
        ]
        distinctive_words = np.bincount(
            owners(tokens.offsets), np.array(distinctive, bool)[tokens.ids], len(keys)
        )
        keys = distinct(
            (keys | np.array(payloads, np.int64))[(keys >= 0) & (distinctive_words > 0)]
        )
        descriptors = Headings(one for concept in rows for one in concept.descriptors)
        mapped = descriptors.matrix(pa.array([concept.descriptors for concept in rows], ID_LISTS))
        # A concept whose names are all too long to be found needs none, and those are the longest.
        findable = np.bincount(keys & _SHORTENED - 1, minlength=len(rows)) > 0
        names = pa.array([row.name for row in rows], pa.string(), mask=~findable)
        table = pa.table({"ui": pa.array([row.ui for row in rows], pa.string()), "name": names})
        mapped = mapped.where(findable[mapped.entry_rows])
        return cls(keys, descriptors, mapped, organisms, _packed(table))

    def __len__(self) -> int:
        return len(self.organisms)

    @cached_property
    def _filter(self) -> Array:
        return filter_of(self.keys)

    @cached_property
    def _blocks(self) -> dict[int, pa.Table]:
        return {}

    def find(self, tokens: Tokens) -> Found:
        text = Words.of(tokens.words.entries), tokens.ids, tokens.offsets, tokens.title_lengths
        runs = np.empty((len(tokens.ids), 3), np.int64)
        while (count := filtered_runs(*text, self._filter, runs)) > len(runs):
            runs = np.empty((count, 3), np.int64)
        # In order, the searches stay in the cache.
        runs = runs[np.argsort(runs[:count, 0])]
        first = np.searchsorted(self.keys, runs[:, 0])
        near = self.keys[np.minimum(first, len(self.keys) - 1)]
        named = np.flatnonzero(near >> PAYLOAD_BITS == runs[:, 0] >> PAYLOAD_BITS)
        named = named[np.lexsort((runs[named, 2], runs[named, 1]))]
        (keys, starts, lengths), first = runs[named].T, first[named]
        sizes = np.searchsorted(self.keys, keys | (1 << PAYLOAD_BITS) - 1, "right") - first
        packed = offsets_of(sizes)
        names = np.repeat(first - packed[:-1], sizes) + np.arange(packed[-1])
        return Found(names, *(np.repeat(part, sizes) for part in (starts, lengths, sizes)))

    def concepts_of(self, names: Array) -> Ints:
        return (self.keys[names] & _SHORTENED - 1).astype(np.int32)

    def is_shortened(self, names: Array) -> Flags:
        """Whether each name has lost its organism."""
        shortened: Flags = self.keys[names] & _SHORTENED > 0
        return shortened

    def labels_of(self, concepts: Array) -> pa.Table:
        """The ``ui`` and ``name`` of each of these concepts."""
        blocks, which = np.unique(concepts // _BLOCK, return_inverse=True)
        file = pq.ParquetFile(pa.BufferReader(self.labels))
        for block in set(blocks.tolist()) - self._blocks.keys():
            self._blocks[block] = file.read_row_group(block, use_threads=False)
        parts = [
            self._blocks[block].take(concepts[which == at] % _BLOCK)
            for at, block in enumerate(blocks.tolist())
        ]
        table = pa.concat_tables([file.schema_arrow.empty_table(), *parts])
        return table.take(np.argsort(np.argsort(which, kind="stable")))

    def named(self) -> pa.Table:
        """The ``ui`` and ``name`` of those that keep their names."""
        return pq.ParquetFile(pa.BufferReader(self.labels)).read().drop_null()

    def concepts(self) -> list[Concept]:
        """Those that keep their names, without synonyms or descriptors."""
        table = self.named()
        return list(map(Concept, table["ui"].to_pylist(), table["name"].to_pylist()))

    def matrix(self, substances: pa.Array) -> SparseRows:
        """Citations × concepts ones, from a column of id lists. Other ids are left out."""
        ids = pq.ParquetFile(pa.BufferReader(self.labels)).read(["ui"], use_threads=False)["ui"]
        used = ids.filter(is_used := pc.is_in(ids, pc.list_flatten(substances)))
        matrix = Headings(used.to_pylist()).matrix(substances)
        columns = np.flatnonzero(is_used).astype(np.int32)[matrix.columns]
        return matrix._replace(columns=columns, width=len(self))

    def save(self, folder: Path) -> None:
        save_arrays(folder, keys=self.keys, organisms=self.organisms)
        self.descriptors.save(folder / "descriptors.txt")
        self.mapped.save(folder / "mapped")
        (folder / "labels.parquet").write_bytes(self.labels)

    @classmethod
    def load(cls, folder: Path) -> Self:
        keys, organisms = load_array(folder, "keys"), load_array(folder, "organisms")
        require(keys.ndim == 1 and all_within(keys, 0, 1 << 63), "its names are out of range")
        require(all_within(keys & _SHORTENED - 1, 0, len(organisms)), "a name has no concept")
        descriptors = Headings.load(folder / "descriptors.txt")
        mapped = SparseRows.load(folder / "mapped", len(organisms), len(descriptors))
        return cls(keys, descriptors, mapped, organisms, (folder / "labels.parquet").read_bytes())


def _packed(labels: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    encodings = {"ui": "DELTA_BYTE_ARRAY", "name": "DELTA_LENGTH_BYTE_ARRAY"}
    packing = {"compression": "zstd", "compression_level": 9, "use_dictionary": False}
    pq.write_table(labels, sink, _BLOCK, column_encoding=encodings, **packing)
    return bytes(sink.getvalue())
