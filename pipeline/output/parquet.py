"""Parquet, and the Arrow table that it holds: one row for each citation, with nested lists."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from operator import attrgetter
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.suggestion import REVIEWED_FIELDS, Suggestion, with_parts
from tasks.base.citation import CITATION_SCHEMA

_LABEL = [("ui", pa.string()), ("name", pa.string()), ("score", pa.float32())]
_GROUP_SIZE = 8192


def suggestion_schema(parts: Collection[str], in_review: bool = False) -> pa.Schema:
    """It has a column or a field for each of the model's ``record_parts``, and for no other."""
    major = [("major", pa.bool_())] if "major" in parts else []
    subheadings = pa.list_(pa.struct([*_LABEL, ("major", pa.bool_())]))
    heading = _LABEL + major + ([("subheadings", subheadings)] if "subheadings" in parts else [])
    lists = [part for part in ("publication_types", "substances") if part in parts]
    review = [*map(CITATION_SCHEMA.field, REVIEWED_FIELDS[1:]), ("reviewed", pa.bool_())]
    return pa.schema(
        [
            ("id", pa.string()),
            ("title", pa.string()),
            ("headings", pa.list_(pa.struct(heading))),
            ("doi", pa.string()),
            *((part, pa.list_(pa.struct(_LABEL))) for part in lists),
            *(review if in_review else ()),
        ]
    )


def suggestion_table(
    suggestions: Iterable[Suggestion], parts: Collection[str] | None = None
) -> pa.Table:
    """What Parquet output holds. ``parts`` is as for ``write_suggestions``."""
    suggestions, schema = _with_schema(*with_parts(suggestions, parts))
    return pa.Table.from_batches(_batches(suggestions, schema), schema)


def write(suggestions: Iterable[Suggestion], stream: BinaryIO, parts: Collection[str]) -> None:
    suggestions, schema = _with_schema(suggestions, parts)
    with pq.ParquetWriter(stream, schema, compression="zstd") as writer:
        for batch in _batches(suggestions, schema):
            writer.write_batch(batch)


def _with_schema(
    suggestions: Iterable[Suggestion], parts: Collection[str]
) -> tuple[Iterable[Suggestion], pa.Schema]:
    """The first group of rows shows whether they come from a review."""
    rest = iter(suggestions)
    first = list(islice(rest, _GROUP_SIZE))
    in_review = any(one.reviewed is not None for one in first)
    return chain(iter(first), rest), suggestion_schema(parts, in_review)


def _batches(suggestions: Iterable[Suggestion], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    paths = (
        f"citation.{name}" if name in (*REVIEWED_FIELDS, "doi") else name for name in schema.names
    )
    row_of, rest = attrgetter(*paths), iter(suggestions)
    while group := list(islice(rest, _GROUP_SIZE)):
        if "reviewed" not in schema.names and any(one.reviewed for one in group):
            raise ValueError("For Parquet, set reviewed to True or False from the first row on.")
        columns = map(_array, zip(*map(row_of, group), strict=True), schema.types)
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
