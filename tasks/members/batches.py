"""A saved member's predictions for a split, written and read a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path

import pyarrow.parquet as pq

from tasks.base.citation import SplitName
from tasks.base.predictions import Predictions
from tasks.members.loading import load_member
from tasks.text.dataset import Dataset


def write_batches(batches: Iterable[tuple[int, Predictions]], path: Path) -> None:
    """Each batch comes with its first row. With no batch, no file is written."""
    with ExitStack() as stack:
        writer = None
        for start, predictions in batches:
            table = predictions.to_table(start)
            writer = writer or stack.enter_context(pq.ParquetWriter(path, table.schema))
            writer.write_table(table)


def predict_split(
    member_folder: Path,
    data: Dataset,
    split: SplitName,
    inputs: Mapping[str, Path],
    shard: int = 0,
    shards: int = 1,
) -> Iterator[tuple[int, Predictions]]:
    """``inputs`` holds the stored predictions of the systems that the member may need.

    Each citation of the training split is predicted as if training had left it out.
    """
    member = load_member(member_folder, data.headings)
    if split == "train":
        gold = data.gold(split)
        for start, batch in data.batches(split, shard, shards):
            yield (
                start,
                member.predict_left_out(batch, start, gold.slice(start, start + len(batch))),
            )
        return
    for start, batch in data.batches(split, shard, shards):
        given = {
            name: Predictions.read(inputs[name], data.headings, start, start + len(batch))
            for name in member.needs
        }
        yield start, member.predict(batch, given)
