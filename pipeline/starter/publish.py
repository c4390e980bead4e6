"""Copies a model without its training citations' texts, and with fewer co-occurrences."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.arrays import SparseRows
from tasks.base.errors import ModelError
from tasks.io.arrays import save_arrays
from tasks.io.files import files_under
from tasks.model.folder import MANIFEST, SCORES, SYSTEMS, TRAINING, seal
from tasks.model.model import Model

MOST_BYTES = 30_000_000
_MOST_COOCCURRING = 30


def publish(model: Model, folder: Path) -> int:
    """Replaces ``folder`` with the copy, if that is small enough. Gives its size in bytes."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        left_out = shutil.ignore_patterns(MANIFEST, SCORES, "signatures.npy", "texts.*")
        draft = shutil.copytree(model.folder, Path(scratch) / "model", ignore=left_out)
        _blank_titles(draft / TRAINING / "citations.parquet")
        save_arrays(draft / TRAINING, texts=np.zeros(0, np.int64))
        for links in draft.glob(f"{SYSTEMS}/*/relations/cooccurrence"):
            _prune(links)
        facts = {k: v for k, v in model.files.manifest.items() if k not in ("format", "files")}
        seal(draft, facts, model.scores)
        Model.open(draft).load_all()
        size = sum(path.stat().st_size for path in files_under(draft).values())
        if size > MOST_BYTES:
            raise ModelError(
                f"The model has {size:,} bytes, over the package's {MOST_BYTES:,}; lower "
                "linear.tuned.max_weights in config/starter.toml."
            )
        if (folder / MANIFEST).exists():
            shutil.rmtree(folder)
        draft.rename(folder)
    return size


def _prune(folder: Path) -> None:
    rows = SparseRows.load(folder)
    shutil.rmtree(folder)
    rows.where(rows.ranks() < _MOST_COOCCURRING).save(folder)


def _blank_titles(path: Path) -> None:
    """The ids and years stay. Each heading stays only once, which tells that it was learned."""
    table = pq.read_table(path)
    last_rows = {ui: row for row, own in enumerate(table["mesh"].to_pylist()) for ui in own}
    headings: list[list[str]] = [[] for _ in range(len(table))]
    for ui, row in last_rows.items():
        headings[row].append(ui)
    blanked = {"title": [""] * len(table), "journal": [None] * len(table), "mesh": headings}
    columns = {name: table[name] for name in table.column_names} | blanked
    packing = {"compression": "zstd", "compression_level": 9, "use_dictionary": ["year"]}
    pq.write_table(pa.table(columns, table.schema), path, **packing)
