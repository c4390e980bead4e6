"""Parquet, and the Arrow table that it holds: one row for each citation, with nested lists."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from operator import attrgetter
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.suggestion import Suggestion, with_parts

_LABEL = [("ui", pa.string()), ("name", pa.string()), ("score", pa.float32())]
_GROUP_SIZE = 8192


def suggestion_schema(parts: Collection[str]) -> pa.Schema:
    """It has a column or a field for each of the model's ``record_parts``, and for no other."""
    major = [("major", pa.bool_())] if "major" in parts else []
    subheadings = pa.list_(pa.struct([*_LABEL, ("major", pa.bool_())]))
    heading = _LABEL + major + ([("subheadings", subheadings)] if "subheadings" in parts else [])
    lists = [part for part in ("publication_types", "substances") if part in parts]
    return pa.schema(
        [
            ("id", pa.string()),
            ("title", pa.string()),
            ("headings", pa.list_(pa.struct(heading))),
            ("doi", pa.string()),
            *((part, pa.list_(pa.struct(_LABEL))) for part in lists),
        ]
    )


def suggestion_table(
    suggestions: Iterable[Suggestion], parts: Collection[str] | None = None
) -> pa.Table:
    """What Parquet output holds. ``parts`` is as for ``write_suggestions``."""
    suggestions, parts = with_parts(suggestions, parts)
    schema = suggestion_schema(parts)
    return pa.Table.from_batches(_batches(suggestions, schema), schema)


def write(suggestions: Iterable[Suggestion], stream: BinaryIO, parts: Collection[str]) -> None:
    schema = suggestion_schema(parts)
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        for batch in _batches(suggestions, schema):
            writer.write_batch(batch)


def _batches(suggestions: Iterable[Suggestion], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    paths = (f"citation.{name}" if name in ("title", "doi") else name for name in schema.names)
    rows = map(attrgetter(*paths), suggestions)
    while group := list(islice(rows, _GROUP_SIZE)):
        columns = map(_array, zip(*group, strict=True), schema.types)
        yield pa.record_batch(list(columns), schema=schema)


def _array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """Lists of objects, with a field for each attribute. Arrow cannot read attributes itself."""
    if not pa.types.is_list(kind):
        return pa.array(values, kind)
    lists = [one or () for one in values]
    items, fields = list(chain.from_iterable(lists)), list(kind.value_type)
    columns = [_array(list(map(attrgetter(one.name), items)), one.type) for one in fields]
    offsets = pa.array(accumulate(map(len, lists), initial=0), pa.int32())
    return pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(columns, fields=fields))
