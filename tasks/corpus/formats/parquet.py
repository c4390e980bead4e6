"""Parquet with the usual column names, such as a run's own splits."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.errors import InputError
from tasks.corpus.entries import Entry, ReadOptions
from tasks.corpus.formats.columns import names_text, record_of, roles_of
from tasks.io.streams import Content, unpacking


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    with content.seekable() as stream, unpacking(content.name):
        file = pq.ParquetFile(stream)
        columns = tuple(file.schema_arrow.names)
        if not names_text(columns):
            raise InputError(f"{content.name} has no column named title or abstract; rename one.")
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        content.allowance.check(sum(group.total_byte_size for group in groups))
        used = tuple(columns[at] for found in roles_of(columns).values() for at in found)
        names = columns if options.details else used
        number = 0
        for batch in file.iter_batches(64, columns=list(names), use_threads=False):
            # A value that is stored once may fill many rows.
            content.allowance.spend(batch.nbytes)
            for values in zip(*(_values(batch[name]) for name in names), strict=True):
                number += 1
                yield record_of(names, values, f"row {number}", options.details)


def _values(column: pa.Array) -> list[object]:
    """Python's own times have no nanoseconds."""
    is_time = pa.types.is_temporal(column.type)
    return list((column.cast(pa.string()) if is_time else column).to_pylist())
