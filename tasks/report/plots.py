"""The report's plots, from the files of a run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from tasks.base.arrays import Array, SparseRows
from tasks.report.chart import MOST_SERIES, Axis, Chart, Series, short

Json = Mapping[str, Any]

_FREQUENCY_BINS = np.array([0, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 100_000])


def precision_against_recall(curves: Json, systems: Json, legend: Mapping[str, str]) -> Chart:
    series = [
        Series(label, curves[name]["recall"], curves[name]["precision"], "line", point=point)
        for name, label in legend.items()
        for point in [(systems[name]["micro_r"], systems[name]["micro_p"])]
    ]
    return Chart("Precision against recall", Axis("Recall", 0, 1), Axis("Precision", 0, 1), series)


def calibration(lines: Mapping[str, Json], system: str, calibrated: bool) -> Chart:
    series = [Series(name, bins["score"], bins["right"]) for name, bins in lines.items()]
    across = Axis(f"Score from {system}")
    if calibrated:
        series.append(Series("", (0, 1), (0, 1), "guide"))
    return Chart("What a score means", across, Axis("Share that is right", 0, 1), series)


def f_against_frequency(by_heading: Mapping[str, pa.Table]) -> Chart:
    means = {}
    for name, table in by_heading.items():
        training, gold, f = (np.asarray(table[column]) for column in ("training", "gold", "f"))
        bins = np.digitize(training[gold > 0], _FREQUENCY_BINS) - 1
        means[name] = {int(bin): float(f[gold > 0][bins == bin].mean()) for bin in np.unique(bins)}
    used = sorted({bin for own in means.values() for bin in own})
    series = [
        Series(name, [used.index(bin) for bin in own], list(own.values()))
        for name, own in means.items()
    ]
    names = [short(_FREQUENCY_BINS[bin]) for bin in used]
    across = Axis("Training citations with the heading, at least", names=names)
    return Chart("F against heading frequency", across, Axis("Mean F", 0, 1), series)


def headings_per_citation(training: SparseRows) -> Chart:
    counts = np.bincount(np.diff(training.offsets))
    series = [Series("", range(len(counts)), counts.tolist(), "bars")]
    across = Axis("Headings", whole=True)
    return Chart("Headings per citation", across, Axis("Citations", 0, whole=True), series)


def heading_frequency(training: SparseRows) -> Chart:
    frequencies: Array = training.column_counts()
    citations, headings = np.unique(frequencies[frequencies > 0], return_counts=True)
    series = [Series("", citations.tolist(), headings.tolist(), "dots")]
    across, up = Axis("Training citations", 1, log=True), Axis("Headings", 1, log=True)
    return Chart("Heading frequency", across, up, series)


def learning_curves(curves: Mapping[str, Sequence[Json]]) -> list[Chart]:
    """One chart a heading, from each system's networks. A shared network is drawn once."""
    by_heading: dict[str, list[tuple[int, str, Json]]] = {}
    for system, networks in curves.items():
        places: Counter[str] = Counter()
        for network in networks:
            places[network["name"]] += 1
            entry = (places[network["name"]], f"{system}: {network['network']}", network)
            by_heading.setdefault(network["name"], []).append(entry)
    charts = []
    for heading, entries in by_heading.items():
        # Each system's first network comes first, so that further seeds are what is left out.
        series: dict[tuple[Any, ...], Series] = {}
        for _, name, network in sorted(entries, key=lambda entry: entry[:2]):
            identity = (network["network"], *network["validation_f"])
            series.setdefault(identity, _learning_curve(name, network))
        shown = list(series.values())[:MOST_SERIES]
        charts.append(Chart(heading, Axis("Epoch", whole=True), Axis("Validation F"), shown))
    return charts


def _learning_curve(name: str, network: Json) -> Series:
    f, best = network["validation_f"], network["best_epoch"]
    return Series(name, range(1, len(f) + 1), f, "line", point=(best, f[best - 1]))


def drift(studies: Json) -> dict[str, Chart]:
    """The two studies' charts, by file name."""
    trainings, slices = studies["reach"]["trainings"], studies["later"]["slices"]
    sizes = [point["citations"] for point in trainings]
    across = Axis("Newest training citations used", 0, whole=True)
    later = Axis("Slice, in order of time", whole=True)
    return {
        "drift-reach.svg": _drift("Training that reaches further back", across, sizes, trainings),
        "drift-later.svg": _drift("Ever later citations", later, range(1, len(slices) + 1), slices),
    }


def _drift(title: str, across: Axis, x: Sequence[float], points: Sequence[Json]) -> Chart:
    series = [
        Series(name, x, [s["score"] for s in scores], intervals=[s["interval"] for s in scores])
        for name, measure in (("Micro-F", "micro_f"), ("Macro-F", "macro_f"))
        for scores in [[point[measure] for point in points]]
    ]
    return Chart(title, across, Axis("F"), series)
