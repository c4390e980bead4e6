"""Another indexer's predictions, matched to citations by id."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tasks.base.arrays import Array, offsets_of, owners
from tasks.base.citation import RECORD_PARTS
from tasks.base.errors import InputError
from tasks.base.headings import Headings
from tasks.base.predictions import Predictions
from tasks.corpus.names import HeadingResolver
from tasks.ensemble.outside_formats import not_predictions, read_records
from tasks.ensemble.outside_parts import parts_of_object
from tasks.io.streams import Content, open_contents, unpacking
from tasks.mesh.vocabulary import Vocabulary
from tasks.runtime.terminal import say
from tasks.text.dataset import Dataset

_HEADING = pa.struct([("ui", pa.string()), ("score", pa.float32())])
_DESCRIPTORS = pa.schema(
    [("system", pa.string()), ("id", pa.string()), ("headings", pa.list_(_HEADING))]
)
_PARTS = pa.struct([(part, pa.list_(pa.string())) for part in RECORD_PARTS])
_RECORDS = _DESCRIPTORS.append(pa.field("parts", _PARTS))
_RECORDS_AT_ONCE = 4096


@dataclass(frozen=True)
class Outside:
    name: str
    records: pa.Table
    """One row for each system and citation, with the headings as the file spells them."""
    spellings: pa.Array
    columns: Array
    """Each spelling's column, or -1."""
    headings: Headings
    """The vocabulary's, and any other ids in the file."""
    unknown: list[str]
    """What the vocabulary lacks. Such ids are kept, and such names are left out."""

    @property
    def systems(self) -> list[str]:
        """A file that does not name its system has one, the empty string."""
        return list(pc.unique(self.records["system"]).to_pylist())

    def missing(self, ids: pa.Array | pa.ChunkedArray) -> int:
        """How many of these citations the file lacks."""
        return int(pc.index_in(ids, self.records["id"], skip_nulls=True).null_count)

    def predictions(
        self, ids: pa.Array | pa.ChunkedArray, system: str | None = None
    ) -> Predictions:
        """One row for each id."""
        lists = self._column("headings", ids, system)
        rows = owners(offsets_of(np.asarray(pc.list_value_length(lists).fill_null(0))))
        spelled, scores = pc.list_flatten(lists).flatten()
        columns = self.columns[np.asarray(pc.index_in(spelled, self.spellings), np.int64)]
        scores = np.asarray(scores)
        # A heading that is listed twice keeps its better score.
        kept = np.flatnonzero(columns >= 0)
        kept = kept[np.argsort(-scores[kept], kind="stable")]
        entries = (rows[kept], columns[kept], scores[kept], np.ones(len(kept), bool))
        return Predictions.from_entries(self.headings, len(ids), *entries)

    def parts(self, ids: pa.Array | pa.ChunkedArray, system: str | None = None) -> pa.Table:
        """One row for each id, and a column like a citation's for each part that the file has."""
        columns = zip(RECORD_PARTS, self._column("parts", ids, system).flatten(), strict=True)
        return pa.table(
            {part: lists.fill_null([]) for part, lists in columns if lists.null_count < len(lists)}
        )

    def _column(
        self, name: str, ids: pa.Array | pa.ChunkedArray, system: str | None
    ) -> pa.ChunkedArray:
        """Of a citation's several records, the last counts."""
        records = self.records.filter(pc.field("system") == self._system(system))[::-1]
        return records[name].take(pc.index_in(ids, records["id"], skip_nulls=True))

    def _system(self, wanted: str | None) -> str:
        if wanted in self.systems:
            return str(wanted)
        if self.systems == [""] or (wanted is None and len(self.systems) == 1):
            return self.systems[0]
        raise InputError(
            f"{self.name} holds the systems {', '.join(self.systems)}; name one of those"
            + (f", not {wanted!r}." if wanted else ".")
        )


def read_outside(path: Path, vocabulary: Vocabulary) -> Outside:
    """MTI's output, a BioASQ submission, or meshline's own; the content tells which."""
    tables = chain.from_iterable(map(_records, open_contents(path)))
    records = pa.concat_tables([_RECORDS.empty_table(), *tables])
    if not len(records):
        raise not_predictions(str(path))
    spelled, scores = pc.list_flatten(records["headings"]).flatten()
    if spelled.null_count or not np.isfinite(np.asarray(scores)).all():
        raise InputError(f"{path} has a heading with no id or no finite score; correct it.")
    spellings, resolver = pc.unique(spelled), HeadingResolver(lambda: vocabulary)
    known = vocabulary.headings.numbers
    found = [[one] if one in known else resolver.resolve([one]) for one in spellings.to_pylist()]
    if not any(found):
        resolver.check(str(path))
    foreign = sorted({ui for ids in found for ui in ids if ui not in known})
    headings = vocabulary.headings.union(foreign)
    columns = headings.lookup([ids[0] if ids else "" for ids in found])
    return Outside(str(path), records, spellings, columns, headings, [*foreign, *resolver.unknown])


def write_outside(
    path: Path, system: str | None, data: Dataset, folder: Path, member: str
) -> dict[str, Any]:
    """Store both splits' predictions, and in ``member`` that it covers the whole vocabulary."""
    outside, missing = read_outside(path, data.vocabulary), {}
    for split in ("validation", "test"):
        ids = data.citations(split, "id")["id"]
        missing[split] = outside.missing(ids)
        if split == "test" and missing[split] == len(ids):
            raise InputError(
                f"{path} has predictions for none of the test citations, such as {ids[0]}; run "
                f"that indexer on validation.parquet and test.parquet in {data.corpus_folder}."
            )
        if missing[split]:
            say(f"{path} has nothing for {missing[split]:,} of {len(ids):,} {split} citations")
        pq.write_table(outside.predictions(ids, system).to_table(), folder / f"{split}.parquet")
    if outside.unknown:
        say(f"{path} names {len(outside.unknown):,} headings that the vocabulary lacks")
    data.headings.save(folder / member / "covered.txt")
    foreign = [ui for ui in outside.unknown if ui in outside.headings.numbers]
    return {"missing": missing, "foreign": foreign}


def _records(content: Content) -> Iterator[pa.Table]:
    if content.head.startswith(b"PAR1"):
        yield _parquet_records(content)
        return
    records = read_records(content)
    while some := list(islice(records, _RECORDS_AT_ONCE)):
        yield pa.table([[""] * len(some), *zip(*some, strict=True)], schema=_RECORDS)


def _parquet_records(content: Content) -> pa.Table:
    """A row is one citation, as ``meshline predict`` writes, or one heading, as a run does."""
    with content.seekable() as file, unpacking(content.name):
        table = pq.ParquetFile(file).read()
    if "system" not in table.column_names:
        table = table.append_column("system", pa.repeat("", len(table)))
    try:
        if "headings" not in table.column_names:
            table = table.select(["system", "id", "ui", "score"]).cast(
                pa.schema([*list(_DESCRIPTORS)[:2], *_HEADING])
            )
            lists = table.group_by(["system", "id"], use_threads=False).aggregate(
                [("ui", "list"), ("score", "list")]
            )
            ids, scores = (lists[f"{name}_list"].combine_chunks() for name in ("ui", "score"))
            entries = pa.StructArray.from_arrays([ids.values, scores.values], fields=list(_HEADING))
            table = lists.append_column("headings", pa.ListArray.from_arrays(ids.offsets, entries))
        records = table.select(_DESCRIPTORS.names).cast(_DESCRIPTORS)
        rows = (row for batch in table.to_batches(_RECORDS_AT_ONCE) for row in batch.to_pylist())
        names = [*table.column_names, *table["headings"].type.value_type.names]
        has_parts = not set(RECORD_PARTS).isdisjoint(names)
        parts = map(parts_of_object, rows) if has_parts else [None] * len(table)
        return records.append_column("parts", pa.array(parts, _PARTS))
    except (KeyError, TypeError, AttributeError, pa.ArrowException) as error:
        raise InputError(
            f"{content.name} holds no predictions; give it the columns id, ui and score, or id "
            "and headings, as meshline writes them."
        ) from error
