"""A corpus folder like another, with a different training split."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tasks.base.arrays import Array
from tasks.base.citation import SplitName
from tasks.corpus.assemble import SUMMARY, VOCABULARY, describe_split
from tasks.corpus.duplicates import id_key
from tasks.corpus.gather import gather
from tasks.corpus.splits import time_order
from tasks.io.files import link_file, read_json, write_json


def in_time_order(
    corpus: Path, pooled: Sequence[SplitName]
) -> tuple[list[tuple[Path, int]], Array]:
    """The splits' files with their lengths, and all their rows' positions, oldest first."""
    files, years, ids = [], [], []
    for split in pooled:
        file = pq.ParquetFile(corpus / f"{split}.parquet")
        files.append((corpus / f"{split}.parquet", file.metadata.num_rows))
        for batch in file.iter_batches(columns=["id", "year"]):
            years.append(batch["year"].fill_null(0).to_numpy())
            ids.append(np.fromiter(map(id_key, batch["id"].to_pylist()), np.int64))
    return files, time_order(np.concatenate(years), np.concatenate(ids))


def write_resplit(
    corpus: Path, pooled: Sequence[SplitName], newest: int, share: float, folder: Path
) -> None:
    """Train on the newest ``share`` of the ``pooled`` splits, and at most ``newest`` unless 0."""
    files, order = in_time_order(corpus, pooled)
    kept = min(max(round(share * len(order)), 1), newest or len(order))
    gather(files, order[-kept:], folder / "train.parquet")
    for name in ("validation.parquet", "test.parquet", "unlabelled.parquet", VOCABULARY):
        link_file(corpus / name, folder / name)
    summary = read_json(corpus / SUMMARY) if (corpus / SUMMARY).exists() else {}
    dropped = summary.setdefault("dropped", {})
    dropped["training_cap"] = dropped.get("training_cap", 0) + len(order) - kept
    summary.setdefault("splits", {})["train"] = describe_split(folder / "train.parquet")
    write_json(folder / SUMMARY, summary)


def write_held_out(corpus: Path, share: float, most: int, folder: Path) -> None:
    """An evenly spread part of the training split takes the validation split's place."""
    has_abstract = _has_abstract(corpus / "train.parquet")
    # Titles alone are held out only if the validation split has some too.
    like = np.flatnonzero(has_abstract | ~_has_abstract(corpus / "validation.parquet").all())
    size, count = len(has_abstract), min(max(int(share * len(like)), 1), most)
    held = np.zeros(size, bool)
    held[like[np.linspace(0, len(like) - 1, count, dtype=int)]] = True
    for split, rows in ("train", ~held), ("validation", held):
        gather(
            [(corpus / "train.parquet", size)], np.flatnonzero(rows), folder / f"{split}.parquet"
        )
    for name in ("test.parquet", "unlabelled.parquet", VOCABULARY):
        link_file(corpus / name, folder / name)


def _has_abstract(path: Path) -> Array:
    batches = pq.ParquetFile(path).iter_batches(columns=["abstract"], use_threads=False)
    return np.concatenate([pc.binary_length(rows["abstract"]).to_numpy() > 0 for rows in batches])
