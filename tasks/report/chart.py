"""Describes a chart, and draws it with matplotlib as an SVG whose text stays text."""

import io
import re
import warnings
from collections.abc import Sequence
from html import escape
from typing import Any, Literal, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

# Series differ in more than colour, for colour-blind readers and grey print. Each is thinner than
# the one before and its marks are hollow, so that one that lies under another still shows.
_LOOKS: tuple[dict[str, Any], ...] = tuple(
    {"color": colour, "linestyle": dashes, "linewidth": width, "marker": mark, "markersize": size}
    for colour, dashes, width, mark, size in (
        ("#0072b2", "-", 2.8, "o", 8),
        ("#d55e00", (0, (3, 1.5)), 2.2, "s", 6),
        ("#009e73", (0, (1, 1.2)), 2.0, "^", 7),
        ("#cc79a7", (0, (5, 2, 1, 2)), 1.7, "D", 5),
        ("#b88400", (0, (2.5, 3)), 1.4, "v", 6),
        ("#333333", (0, (1, 2.5)), 1.2, "x", 5),
    )
)
MOST_SERIES = len(_LOOKS)

# At this width, 10-point text is about 11 pixels high on a phone.
_WIDTH_INCHES, _HEIGHT_INCHES, _LEGEND_ROW_INCHES = 4.2, 2.8, 0.21
_LONGEST_NAME, _LONGEST_NAME_IN_TWO_COLUMNS = 40, 16
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "lines.markerfacecolor": "none",
    "lines.markeredgewidth": 1.4,
}
_PAGE_COLOURS = {
    "#ffffff": "paper",
    "#e6e6e6": "line",
    "#0072b2": "blue",
    **dict.fromkeys(("#000000", "#222222", "#333333"), "ink"),
}


class Series(NamedTuple):
    name: str
    x: Sequence[float]
    y: Sequence[float]
    style: Literal["line", "marked", "dots", "bars", "guide"] = "marked"
    intervals: Sequence[Sequence[float]] = ()
    point: tuple[float, float] | None = None
    """One place to mark."""


class Axis(NamedTuple):
    """An end that is not given follows the data."""

    label: str
    low: float | None = None
    high: float | None = None
    log: bool = False
    whole: bool = False
    names: Sequence[str] = ()
    """Labels for the ticks 0, 1, 2 and so on."""


class Chart(NamedTuple):
    title: str
    across: Axis
    up: Axis
    series: Sequence[Series]


def short(value: float) -> str:
    """A tick's label, such as 0.25, 300 or 10k."""
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{round(value, 9) + 0:g}".replace("-", "−")


def render_chart(chart: Chart) -> str:
    """An ``<svg>`` element for a page or a file. The same chart always gives the same bytes."""
    drawn = io.StringIO()
    # "default" sets aside the user's matplotlibrc. The salt fixes the ids of clip paths and marks.
    style = matplotlib.style.context(["default", _STYLE, {"svg.hashsalt": chart.title}])
    with style, warnings.catch_warnings():
        # The browser draws the text, in fonts of its own.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        _figure(chart).savefig(drawn, format="svg", metadata=no_metadata)
    # The groups' ids would repeat among a page's charts.
    body = re.sub(r'<g id="[^"]*"', "<g", drawn.getvalue().partition("<svg ")[2])
    return f'<svg role="img" aria-label="{escape(chart.title)}" {body}'


def themed(svg: str) -> str:
    """The chart in the colours of the page that holds it, which may be dark."""
    for colour, variable in _PAGE_COLOURS.items():
        svg = re.sub(f"(fill|stroke): {colour}", rf"\1: var(--{variable})", svg)
    return svg


def _figure(chart: Chart) -> Figure:
    figure = Figure(layout="constrained")
    axes = figure.subplots()
    legend = {}
    for number, series in enumerate(chart.series):
        look = _LOOKS[number % MOST_SERIES]
        _draw(axes, series, look)
        if series.name:
            cut = len(series.name) > _LONGEST_NAME
            legend[Line2D([], [], **look)] = series.name[:_LONGEST_NAME] + "…" * cut
    _set_axis(axes, "x", chart.across)
    _set_axis(axes, "y", chart.up)
    columns = 1 + all(len(name) <= _LONGEST_NAME_IN_TWO_COLUMNS for name in legend.values())
    if legend:
        options: dict[str, Any] = {"frameon": False, "handlelength": 3, "columnspacing": 1}
        figure.legend(legend, legend.values(), loc="outside lower center", ncols=columns, **options)
    rows = -(-len(legend) // columns)
    figure.set_size_inches(_WIDTH_INCHES, _HEIGHT_INCHES + rows * _LEGEND_ROW_INCHES)
    return figure


def _draw(axes: Axes, series: Series, look: dict[str, Any]) -> None:
    if series.style == "bars":
        axes.bar(series.x, series.y, color=look["color"])
        return
    changes: dict[str, dict[str, Any]] = {
        "marked": {},
        "line": {"marker": ""},
        "dots": {"linestyle": "", "marker": ".", "markersize": 3},
        "guide": {"marker": "", "color": "#222222", "linestyle": "--", "linewidth": 0.8},
    }
    # Unclipped, so that a mark on the frame is drawn whole.
    axes.plot(series.x, series.y, **look | changes[series.style], clip_on=False)
    if series.intervals:
        lows, highs = zip(*series.intervals, strict=True)
        axes.vlines(series.x, lows, highs, color=look["color"], linewidth=1)
    if series.point:
        axes.plot(*series.point, **look, clip_on=False, zorder=3)


def _set_axis(axes: Axes, letter: str, axis: Axis) -> None:
    axes.set(**{f"{letter}label": axis.label, f"{letter}scale": "log" if axis.log else "linear"})
    axes.set(**{f"{letter}lim": (axis.low, axis.high)})
    ticks = getattr(axes, f"{letter}axis")
    ticks.minorticks_off()
    if axis.names:
        ticks.set_ticks(range(len(axis.names)), axis.names)
        return
    ticks.set_major_formatter(lambda value, _: short(value))
    if not axis.log:
        ticks.set_major_locator(MaxNLocator(6, steps=[1, 2, 5], integer=axis.whole, min_n_ticks=1))
