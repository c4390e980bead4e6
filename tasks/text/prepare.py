"""Tokens and features of whole splits, made a slice at a time."""

from pathlib import Path

import pyarrow.parquet as pq

from tasks.base.arrays import SparseRows
from tasks.base.batch import SLICE
from tasks.base.citation import SplitName
from tasks.io.arrays import save_mapped
from tasks.runtime.progress import report
from tasks.text.dataset import Dataset
from tasks.text.settings import FeatureSettings
from tasks.text.tokens import join_tokens, tokenise

LABELLED_SPLITS: tuple[SplitName, ...] = ("train", "validation", "test")


def write_tokens(corpus_folder: Path, folder: Path) -> None:
    for split in (*LABELLED_SPLITS, "unlabelled"):
        file = pq.ParquetFile(corpus_folder / f"{split}.parquet")
        parts = []
        for done, rows in enumerate(file.iter_batches(SLICE, columns=["title", "abstract"])):
            report(done * SLICE / file.metadata.num_rows, split)
            parts.append(tokenise(rows))
        join_tokens(parts).save(folder / split)


def write_features(data: Dataset, settings: FeatureSettings, folder: Path) -> None:
    from tasks.text.features import Vectoriser

    vectoriser = Vectoriser.fit(data.tokens("train"), data.vocabulary.names, settings)
    vectoriser.save(folder / "vectoriser")
    for split in LABELLED_SPLITS:
        parts = [vectoriser.transform(part) for _, part in data.tokens(split).slices(split)]
        SparseRows.stack(parts).save(folder / split, save_mapped)
