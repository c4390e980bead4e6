"""Scores the rest of the record on a run's test split."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.citation import RECORD_PARTS
from tasks.base.predictions import Predictions
from tasks.io.files import write_json
from tasks.record.model import RecordModel
from tasks.record.scoring import RecordScores
from tasks.text.dataset import Dataset


def write_record_scores(data: Dataset, model: RecordModel, test: Path, folder: Path) -> None:
    """From the default system's ``test`` predictions: ``record.json``, and ``record.parquet``."""
    gold, scores = data.citations("test", "id", "mesh", *RECORD_PARTS), RecordScores()
    tables = []
    for start, batch in data.batches("test"):
        predictions = Predictions.read(test, data.headings, start, start + len(batch))
        own, made = gold.slice(start, len(batch)), model.predict(batch, predictions).to_table()
        given = model.predict(batch, predictions, data.headings.matrix(own["mesh"]))
        scores.add(own, made, given.to_table())
        tables.append(made.add_column(0, "id", own["id"]))
    pq.write_table(pa.concat_tables(tables), folder / "record.parquet", compression="zstd")
    write_json(folder / "record.json", scores.measures())
