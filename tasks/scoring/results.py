"""The files in which a run leaves its test scores."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from tasks.base.arrays import Array, Ints
from tasks.base.predictions import Predictions
from tasks.io.files import write_json
from tasks.members.loading import load_member
from tasks.runtime.progress import track
from tasks.scoring.curves import calibration, precision_recall
from tasks.scoring.evaluate import Evaluation
from tasks.scoring.settings import ScoringSettings
from tasks.scoring.split import ScoredSplit, SystemFiles
from tasks.scoring.table import format_scores
from tasks.text.dataset import Dataset

_ASSIGNED_SCHEMA = pa.schema(
    [("system", pa.string()), ("id", pa.string()), ("ui", pa.string()), ("score", pa.float32())]
)


def write_results(
    data: Dataset,
    systems: Sequence[SystemFiles],
    default: str,
    settings: ScoringSettings,
    folder: Path,
    record: Mapping[str, Any] | None = None,
) -> None:
    split = ScoredSplit(data, systems)
    gold, ids = split.gold, data.citations("test", "id")["id"]
    headings, evaluation = gold.headings, Evaluation(gold, settings)
    training = split.training
    facts, by_heading = {}, []
    curves: dict[str, Any] = {"precision_recall": {}}
    with pq.ParquetWriter(folder / "predictions.parquet", _ASSIGNED_SCHEMA) as writer:
        for system in track(systems):
            name, covered = system.name, split.covered(system)
            predictions = split.predictions(system)
            covers_all = np.count_nonzero(training[covered]) == np.count_nonzero(training)
            evaluation.add(name, predictions, None if covers_all else headings.take(covered))
            writer.write_table(_assigned(name, predictions, ids))
            facts[name] = {"headings": len(covered), **_costs(system)}
            by_heading.append(_heading_rows(evaluation, name, training, covered, covers_all))
            if covers_all:
                curves["precision_recall"][name] = precision_recall(gold, predictions)
            if name == default:
                calibrated = load_member(system.member, data.headings).calibrated
                curves["calibration"] = {"calibrated": calibrated, **calibration(gold, predictions)}

    result = evaluation.result(default)
    metrics = {
        "splits": {split: data.size(split) for split in ("train", "validation", "test")},
        "default": default,
        **result,
        "systems": {name: facts[name] | scores for name, scores in result["systems"].items()},
        **({"record": record} if record else {}),
    }
    write_json(folder / "metrics.json", metrics)
    write_json(folder / "curves.json", curves)
    (folder / "scores.txt").write_text(format_scores(metrics), encoding="utf-8")
    pq.write_table(pa.concat_tables(by_heading), folder / "headings.parquet", compression="zstd")


def _costs(system: SystemFiles) -> dict[str, Any]:
    counted = {key: system.training[key] for key in ("train_examples",) if key in system.training}
    if system.outside:
        return {"train_cpu_s": 0.0, "outside": True, "missing": system.outside["missing"]}
    return {"train_cpu_s": system.train_cpu_s, **counted}


def _assigned(name: str, predictions: Predictions, ids: pa.ChunkedArray) -> pa.Table:
    """In the order of the citations, each one's best heading first."""
    table = predictions.where(predictions.assigned).to_table()
    table = table.sort_by([("row", "ascending"), ("score", "descending")])
    columns = [pa.repeat(name, len(table)), ids.take(table["row"]), table["ui"], table["score"]]
    return pa.table(columns, schema=_ASSIGNED_SCHEMA)


def _heading_rows(
    evaluation: Evaluation, name: str, training: Array, covered: Ints, covers_all: bool
) -> pa.Table:
    """A row for each heading that the system is scored on, unless it never occurs."""
    counts, vocabulary = evaluation.by_heading(name), evaluation.gold.vocabulary
    columns = np.flatnonzero(training + counts.gold + counts.assigned) if covers_all else covered
    counts = counts.take(columns)
    return pa.table(
        {
            "system": pa.repeat(name, len(columns)),
            "ui": vocabulary.table["ui"].take(columns),
            "name": vocabulary.table["name"].take(columns),
            "training": training[columns],
            **counts._asdict(),
            "f": counts.f,
        }
    )
