"""Parquet with the usual column names, such as a run's own splits."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.errors import InputError
from tasks.corpus.entries import MAX_RECORD_CHARACTERS, Entry, ReadOptions
from tasks.corpus.formats.cells import MAX_VALUES
from tasks.corpus.formats.column_names import lookalike_role, names_text, roles_of
from tasks.corpus.formats.column_notices import no_text_column
from tasks.corpus.formats.columns import Row, read_records
from tasks.corpus.formats.reviews import ReviewColumns
from tasks.io.streams import Content, unpacking

_BATCH_ROWS = 64
# Far above the average row of any real file.
_BYTES_A_ROW, _VALUES_A_ROW = 1 << 20, 20_000


def read(content: Content, options: ReadOptions) -> Iterator[Entry]:
    return read_records(_rows(content, options), content.name, options, is_table=False)


def _rows(content: Content, options: ReadOptions) -> Iterator[Row]:
    with content.seekable() as stream, unpacking(content.name):
        file = pq.ParquetFile(stream)
        names = _wanted(file.schema_arrow, content.name, options)
        groups = [file.metadata.row_group(at) for at in range(file.num_row_groups)]
        content.allowance.check(sum(group.total_byte_size for group in groups))
        if any(map(_has_vast_rows, groups)):
            raise InputError(
                f"{content.name} has rows of more than {MAX_RECORD_CHARACTERS:,} bytes or "
                f"{MAX_VALUES:,} values; check that the file holds citations."
            )
        number = 0
        for batch in file.iter_batches(_BATCH_ROWS, columns=list(names), use_threads=False):
            # A value that is stored once may fill many rows.
            content.allowance.spend(batch.nbytes)
            for values in zip(*(_values(batch[name]) for name in names), strict=True):
                number += 1
                yield f"row {number}", names, values


def _wanted(schema: pa.Schema, file_name: str, options: ReadOptions) -> tuple[str, ...]:
    """The columns to read: all, unless it is plain which hold the citation."""
    names = tuple(schema.names)
    if any(map(pa.types.is_struct, schema.types)):
        return names
    if not names_text(names, options.columns):
        raise no_text_column(file_name, names, options)
    roles = roles_of(names, options.columns)
    if options.details or not {"title", "abstract"} <= roles.keys():
        return names
    used = {at for positions in roles.values() for at in positions}
    used |= ReviewColumns(names).places
    return tuple(name for at, name in enumerate(names) if at in used or lookalike_role(name))


def _has_vast_rows(group: pq.RowGroupMetaData) -> bool:
    values = sum(group.column(at).num_values for at in range(group.num_columns))
    too_long = group.total_byte_size > MAX_RECORD_CHARACTERS + group.num_rows * _BYTES_A_ROW
    return bool(too_long or values > MAX_VALUES + group.num_rows * _VALUES_A_ROW)


def _values(column: pa.Array) -> list[object]:
    """Python's own times have no nanoseconds."""
    if pa.types.is_map(column.type):
        return list(column.to_pylist(maps_as_pydicts="lossy"))
    is_time = pa.types.is_temporal(column.type)
    return list((column.cast(pa.string()) if is_time else column).to_pylist())
