"""Parquet: one row for each citation, with its headings as a list."""

from collections.abc import Iterable
from itertools import islice
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.suggestion import Suggestion

_HEADING = pa.struct([("ui", pa.string()), ("name", pa.string()), ("score", pa.float32())])
SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("title", pa.string()),
        ("headings", pa.list_(_HEADING)),
        ("doi", pa.string()),
    ]
)
_GROUP_SIZE = 8192


def write(suggestions: Iterable[Suggestion], stream: BinaryIO) -> None:
    rows = ((one.id, one.citation.title, one.headings, one.citation.doi) for one in suggestions)
    with pq.ParquetWriter(stream, SCHEMA, compression="zstd") as writer:
        while group := list(islice(rows, _GROUP_SIZE)):
            writer.write_table(pa.table(list(zip(*group, strict=True)), schema=SCHEMA))
