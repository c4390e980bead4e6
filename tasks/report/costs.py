"""Time and memory, by system as ``metrics.json`` counts them, and by stage for the rest."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tasks.report.systems import System

Json = dict[str, Any]

_STAGE_OF_TASK = {
    r"(-shard)?-\d+-of-\d+$": "",
    r"-(validation|test)$": " predictions",
    r"^read-.*": "read",
    # A seed and a heading follow the name of a system that trains one network for each.
    r"-\d+-.*": "",
}


def costs(manifests: Mapping[str, Json], systems: Sequence[System], scores: Json) -> Json:
    """``manifests`` are the tasks' by checkpoint, each with its ``branch``. Slowest first.

    ``scores`` are the ``systems`` of ``metrics.json``.
    """

    def tasks(names: Iterable[str]) -> list[Json]:
        return [manifests[name] for name in names if name in manifests]

    rows = []
    for system in systems:
        name, own = system.files.name, set(system.training)
        shared = [
            other.files.name
            for other in systems
            if other is not system and not own.isdisjoint(other.training)
            if scores[other.files.name]["train_cpu_s"] <= scores[name]["train_cpu_s"]
        ]
        rows.append(
            {
                **_summed(name, tasks([*system.training, *system.predicting])),
                "training_s": scores[name]["train_cpu_s"],
                "predicting_s": sum(task["cpu_s"] for task in tasks(system.predicting)),
                "shared": shared,
                "retrains": any(task["branch"] for task in tasks(own)),
            }
        )
    counted = {name for system in systems for name in (*system.training, *system.predicting)}
    stages: dict[str, list[Json]] = {}
    for task in tasks(name for name in manifests if name not in counted):
        stages.setdefault(_stage_of(task, scores), []).append(task)
    return {
        "systems": sorted(rows, key=lambda row: -row["training_s"]),
        "stages": sorted(map(_summed, stages, stages.values()), key=lambda row: -row["cpu_s"]),
        "all": _summed("", tasks(manifests)),
    }


def _stage_of(task: Json, scores: Json) -> str:
    label = task["label"].removesuffix(task["branch"])
    for pattern, replacement in _STAGE_OF_TASK.items():
        label = re.sub(pattern, replacement, label)
    if task["branch"]:
        return f"{label} ({task['branch'].strip('-')})"
    return f"reading {label}" if "outside" in scores.get(label, ()) else str(label)


def _summed(label: str, tasks: Sequence[Json]) -> Json:
    return {
        "label": label,
        "tasks": len(tasks),
        "cpu_s": sum(task["cpu_s"] for task in tasks),
        "wall_s": sum(task["wall_s"] for task in tasks),
        "memory_mb": max((task["peak_memory_mb"] for task in tasks), default=0),
    }
