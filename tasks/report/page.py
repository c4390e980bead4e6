"""Fills the templates of ``report.html`` and ``drift.html``."""

import re
import time
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pyarrow.compute as pc
import pyarrow.parquet as pq
from markupsafe import Markup, escape

from tasks.io.files import read_json
from tasks.report import plots
from tasks.report.chart import render_chart, themed
from tasks.report.costs import costs
from tasks.report.examples import examples
from tasks.report.headings import choices, heading_data
from tasks.report.systems import Origin, System, drawn, twins
from tasks.scoring.split import ScoredSplit
from tasks.scoring.table import RECORD_MEASURES, over_all_headings, ranked, years_of
from tasks.text.dataset import Dataset


def _score(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _labelled(rows: str, names: Sequence[str]) -> Markup:
    """A table's rows, with its column's name on each cell for screens that show no header."""

    def label(row: str) -> str:
        labels = (escape(name.rstrip("<|")) for name in names)
        return re.sub(r"<t[dh]\b", lambda cell: f'{cell[0]} data-label="{next(labels)}"', row)

    return Markup("</tr>".join(map(label, str(rows).split("</tr>"))))


def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        extensions=["jinja2.ext.do"],
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters |= {
        "score": _score,
        "number": lambda value: "–" if value is None else f"{value:,.0f}",
        "percent": lambda share: f"{share:.1%}" if 0 < share < 0.095 else f"{share:.0%}",
        "p": lambda p: "–" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
        "duration": _duration,
        "seconds": lambda seconds: f"{seconds:,.1f} s",
        "listed": _listed,
        "labelled": _labelled,
        "years": years_of,
        "ranked": ranked,
        "svg": lambda chart: Markup(themed(render_chart(chart))),
    }
    return templates


def render_report(
    origin: Origin,
    data: Dataset,
    systems: Sequence[System],
    scores: Path,
    manifests: Mapping[str, dict[str, Any]],
    papers: Mapping[str, Any] | None,
    drift: Mapping[str, Any] | None,
) -> str:
    """The text of ``report.html``. ``scores`` is the folder with ``metrics.json``."""
    files = {system.files.name: system.files for system in systems}
    split = ScoredSplit(data, list(files.values()))
    metrics, curves = (read_json(scores / name) for name in ("metrics.json", "curves.json"))
    default, whole = metrics["default"], over_all_headings(metrics)
    rows = pq.ParquetFile(scores / "headings.parquet").read()
    by_heading = {name: rows.filter(pc.field("system") == name) for name in [default, *files]}
    chosen = {
        name: choices(path, split, by_heading)
        for name in by_heading
        if (path := scores / "selections" / f"{name}.parquet").exists()
    }
    same = twins(by_heading)
    lines = drawn(list(whole), default, chosen, same)
    training, summary = data.gold("train"), data.corpus_folder / "summary.json"
    headings = heading_data(by_heading, whole, chosen, split.gold.vocabulary)

    return (
        _templates()
        .get_template("report.html")
        .render(
            origin=origin,
            finished=time.strftime("%Y-%m-%d %H:%M %Z"),
            version=version("meshline"),
            systems={system.files.name: system for system in systems},
            twins=same,
            metrics=metrics,
            whole=whole,
            names=dict(zip(headings["ui"], headings["name"], strict=True)),
            mesh_year=data.vocabulary.year,
            corpus=read_json(summary) if summary.exists() else None,
            trained=int((split.training > 0).sum()),
            per_citation=len(training.columns) / training.height,
            unseen_share=float((split.training[split.gold.matrix.columns] == 0).mean()),
            calibration=curves["calibration"],
            charts={
                "precision": plots.precision_against_recall(
                    curves["precision_recall"], whole, lines
                ),
                "calibration": plots.calibration(
                    {"": curves["calibration"]}, default, curves["calibration"]["calibrated"]
                ),
                "frequency": plots.f_against_frequency(
                    {lines[name]: by_heading[name] for name in lines}
                ),
                "per_citation": plots.headings_per_citation(training),
                "headings": plots.heading_frequency(training),
            },
            examples=examples(
                split, split.predictions(files[default]).decisions, scores / "record.parquet"
            ),
            record_measures=RECORD_MEASURES,
            headings=headings,
            choices=chosen,
            learning=plots.learning_curves(
                {name: system.training.get("curves", ()) for name, system in files.items()}
            ),
            costs=costs(manifests, systems, metrics["systems"]),
            papers=papers,
            drift=drift,
            drift_charts=plots.drift(drift) if drift else {},
        )
    )


def render_drift(drift: Mapping[str, Any]) -> dict[str, str]:
    """The page, and each plot as a file of its own, by file name."""
    charts = plots.drift(drift)
    page = _templates().get_template("drift.html").render(drift=drift, drift_charts=charts)
    return {"drift.html": page, **{name: render_chart(one) for name, one in charts.items()}}
