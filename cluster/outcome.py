"""What two runs of the same goal must have in common, however they were disturbed."""

from pathlib import Path
from typing import Any

from tasks.io.files import file_digest, files_under, read_json
from tasks.model.folder import SCORES


def outcome(workdir: Path) -> dict[str, Any]:
    """The scores without their timings, and the digests of the predictions and the model."""
    latest = workdir / "latest"
    files = {"predictions": latest / "predictions.parquet", **files_under(latest / "model")}
    scores = {
        system: {name: value for name, value in measures.items() if not name.endswith("_s")}
        for system, measures in read_json(latest / "metrics.json")["systems"].items()
    }
    return {name: file_digest(path) for name, path in files.items() if name != SCORES} | scores
