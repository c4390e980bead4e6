"""Copies chosen rows of many Parquet files into one, in a given order and in little memory."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.citation import CITATION_SCHEMA
from tasks.corpus.duplicates import Numbers
from tasks.corpus.parsed import ROW_GROUP
from tasks.runtime.progress import report

Finish = Callable[[pa.Table, Numbers], pa.Table]
"""Turns some rows, given with their positions, into a table of citations."""

_BUCKET_ROWS = 50_000
_MAX_BUCKETS = 128
_BUCKET_SCHEMA = CITATION_SCHEMA.append(pa.field("rank", pa.int64()))


def gather(
    files: Sequence[tuple[Path, int]], rows: Numbers, target: Path, finish: Finish | None = None
) -> None:
    """``rows`` are positions in the ``files``, each given with its length, laid end to end.

    One pass writes the rows to buckets on disk, each a stretch of the result. A second sorts them.
    """
    bucket_rows = max(_BUCKET_ROWS, -(-len(rows) // _MAX_BUCKETS))
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        paths = [Path(scratch) / str(start) for start in range(0, len(rows), bucket_rows)]
        with ExitStack() as stack:
            sinks = [stack.enter_context(path.open("wb")) for path in paths]
            buckets = [
                stack.enter_context(pa.ipc.new_stream(sink, _BUCKET_SCHEMA, options=options))
                for sink in sinks
            ]
            for table, ranks in _chosen(files, rows, target.stem):
                citations = finish(table, rows[ranks]) if finish else table
                ranked = citations.append_column("rank", pa.array(ranks))
                numbers, starts, sizes = np.unique(
                    ranks // bucket_rows, return_index=True, return_counts=True
                )
                for number, start, size in zip(numbers, starts, sizes, strict=True):
                    buckets[number].write_table(ranked.slice(start, size))
        with pq.ParquetWriter(target, CITATION_SCHEMA, compression="zstd") as writer:
            for done, path in enumerate(paths):
                report(0.5 + done / len(paths) / 2, target.stem)
                with pa.ipc.open_stream(pa.OSFile(str(path))) as bucket:
                    table = bucket.read_all().sort_by("rank").drop_columns("rank")
                writer.write_table(table.combine_chunks(), ROW_GROUP)
                path.unlink()


def _chosen(
    files: Sequence[tuple[Path, int]], rows: Numbers, note: str
) -> Iterator[tuple[pa.Table, Numbers]]:
    """Each row group's chosen rows with their ranks, ascending. Other row groups are not read."""
    by_position = np.argsort(rows)
    positions = rows[by_position]
    end = 0
    for path, length in files:
        start, end = end, end + length
        if np.searchsorted(positions, start) == np.searchsorted(positions, end):
            continue
        with pq.ParquetFile(path) as file:
            for group in range(file.num_row_groups):
                stop = start + file.metadata.row_group(group).num_rows
                first, last = np.searchsorted(positions, [start, stop])
                if first < last:
                    report(first / len(rows) / 2, note)
                    ranks = np.sort(by_position[first:last])
                    table = file.read_row_group(group, use_threads=False)
                    yield table.take(rows[ranks] - start), ranks
                start = stop
