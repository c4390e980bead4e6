"""Writes a run's members as one self-contained model folder, and checks that it opens."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tasks.base.errors import SettingsError
from tasks.corpus.assemble import describe_years
from tasks.io.arrays import store_once
from tasks.io.files import write_json
from tasks.members.member import stored_covered, stored_needs, with_needs
from tasks.model.folder import RECORD, SETTINGS, SYSTEMS, TRAINING, VECTORISER, VOCABULARY, seal
from tasks.model.model import Model
from tasks.model.training import TrainingCitations
from tasks.text.dataset import Dataset

if TYPE_CHECKING:
    from tasks.record.model import RecordModel


def export_model(
    folder: Path,
    data: Dataset,
    members: Mapping[str, Path],
    *,
    systems: Sequence[str],
    default: str,
    settings_json: str,
    metrics: Mapping[str, Any],
    refitted: bool,
    record: "RecordModel | None" = None,
    record_needs: Sequence[str] = (),
) -> None:
    """``members`` holds the folders of ``systems`` and of all that those may need.

    Members are pruned and rounded as they are trained, so these copies are what was scored.
    """
    if absent := [name for name in (*systems, default) if name not in members]:
        raise SettingsError(
            f"The model cannot hold {absent[0]!r}, which this run does not train; choose among "
            f"{', '.join(members)}."
        )
    saved = with_needs([*systems, default], lambda name: stored_needs(members[name]))
    for name in saved:
        shutil.copytree(members[name], folder / SYSTEMS / name)
    if record:
        record.save(folder / RECORD)
    store_once(folder)
    shutil.copytree(data.vectoriser_folder, folder / VECTORISER)
    shutil.copyfile(data.corpus_folder / "vocabulary.parquet", folder / VOCABULARY)
    TrainingCitations.write(data.corpus_folder, folder / TRAINING)
    write_json(folder / SETTINGS, json.loads(settings_json))
    positives = data.gold("train").column_counts()
    covered = {name: positives[stored_covered(members[name], data.headings)] for name in saved}
    facts = {
        "mesh_year": data.vocabulary.year,
        "default": default,
        "systems": saved,
        "partial_systems": [name for name in saved if covered[name].sum() < positives.sum()],
        "record_parts": record.parts if record else (),
        "record_needs": record_needs if record else (),
        "refitted": refitted,
        "training": {
            **describe_years(data.citations("train", "year")["year"]),
            "commonest_heading": data.headings.entries[int(positives.argmax())],
        },
    }
    seal(folder, facts, _scores_of(saved, metrics))
    Model.open(folder).load_all()


def _scores_of(saved: Sequence[str], metrics: Mapping[str, Any]) -> dict[str, Any]:
    if not metrics:
        return {}
    systems = {name: scores for name, scores in metrics["systems"].items() if name in saved}
    kept = {key: metrics[key] for key in ("splits", "default", "record") if key in metrics}
    return kept | {"systems": systems}
