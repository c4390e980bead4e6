"""Gathers a run's members into one self-contained folder."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tasks.base.errors import SettingsError
from tasks.corpus.assemble import describe_years
from tasks.io.files import link_file, link_tree, write_json
from tasks.members.member import stored_covered, stored_needs
from tasks.model.folder import SETTINGS, SYSTEMS, TRAINING, VECTORISER, VOCABULARY, seal
from tasks.model.training import Training
from tasks.text.dataset import Dataset


def save_model(
    folder: Path,
    data: Dataset,
    members: Mapping[str, Path],
    *,
    systems: Sequence[str],
    default: str,
    settings_json: str,
    metrics: Mapping[str, Any],
    refitted: bool,
) -> None:
    """``members`` holds the folders of ``systems`` and of all that those may need.

    Files are hard-linked. Editing one shows in its checkpoint's date and hash, so that checkpoint
    is then rebuilt and never used as it is.
    """
    saved = _with_needs([*systems, default], members)
    for name in saved:
        link_tree(members[name], folder / SYSTEMS / name)
    link_tree(data.vectoriser_folder, folder / VECTORISER)
    link_file(data.corpus_folder / "vocabulary.parquet", folder / VOCABULARY)
    Training.write(data.corpus_folder, folder / TRAINING)
    write_json(folder / SETTINGS, json.loads(settings_json))
    positives = data.gold("train").column_counts()
    covered = {name: positives[stored_covered(members[name], data.headings)] for name in saved}
    facts = {
        "mesh_year": data.vocabulary.year,
        "default": default,
        "systems": saved,
        "partial_systems": [name for name in saved if covered[name].sum() < positives.sum()],
        "refitted": refitted,
        "training": {
            **describe_years(data.citations("train", "year")["year"]),
            "commonest_heading": data.headings.entries[int(positives.argmax())],
        },
    }
    seal(folder, facts, _scores_of(saved, metrics))


def _with_needs(names: Sequence[str], members: Mapping[str, Path]) -> list[str]:
    """The systems and all that they need, each after its needs."""
    found: dict[str, None] = {}
    for name in names:
        if name not in members:
            raise SettingsError(
                f"The model cannot hold {name!r}, which this run does not train; choose among "
                f"{', '.join(members)}."
            )
        found |= dict.fromkeys([*_with_needs(stored_needs(members[name]), members), name])
    return list(found)


def _scores_of(saved: Sequence[str], metrics: Mapping[str, Any]) -> dict[str, Any]:
    if not metrics:
        return {}
    systems = {name: scores for name, scores in metrics["systems"].items() if name in saved}
    return {"splits": metrics["splits"], "default": metrics["default"], "systems": systems}
