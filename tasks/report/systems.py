"""What the report says of a run and its systems, beyond their scores."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from tasks.report.chart import MOST_SERIES
from tasks.scoring.split import SystemFiles

Json = Mapping[str, Any]


class Origin(NamedTuple):
    """Which run it is. Reports get shared, so files and folders are named without their paths."""

    workdir: str
    fingerprint: str
    """That of its scores, which changes with the corpus and the settings."""
    profile: str
    files: Sequence[str]
    is_sample: bool
    vocabulary: str


class System(NamedTuple):
    files: SystemFiles
    summary: str
    needs: Sequence[str]
    training: Sequence[str]
    """The checkpoints whose CPU time ``metrics.json`` counts as its training."""
    predicting: Sequence[str]


def twins(by_heading: Mapping[str, pa.Table]) -> list[list[str]]:
    """The groups of systems that have the same counts for every heading."""
    groups: list[list[str]] = []
    tables = {name: rows.select(["ui", "assigned", "hits"]) for name, rows in by_heading.items()}
    for name, table in tables.items():
        if group := next((one for one in groups if tables[one[0]].equals(table)), None):
            group.append(name)
        elif any(table["assigned"].to_pylist()):
            groups.append([name])
    return [group for group in groups if len(group) > 1]


def drawn(
    whole: Sequence[str], default: str, choices: Mapping[str, Json], same: Sequence[Sequence[str]]
) -> dict[str, str]:
    """The systems to plot, the default first, each with its name in the legend.

    A selection shows its best member's scores, so only one of the two gets a line.
    """
    legend, hidden = {}, set(choices) - {default}
    if choice := choices.get(default):
        hidden.add(choice["best"])
    for name in dict.fromkeys([default, *whole]):
        if name in whole and name not in hidden:
            legend[name] = name
            hidden.update(*(group for group in same if name in group))
    if choice and default in legend:
        legend[default] = f"{default} {'≈' if choice['moved'] else '='} {choice['best']}"
    return dict(list(legend.items())[:MOST_SERIES])
