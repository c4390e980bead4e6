"""Tables of scores for a terminal."""

from collections.abc import Mapping, Sequence
from typing import Any

from tasks.runtime.terminal import counted

_COLUMNS = {
    "micro_p": "Precision",
    "micro_r": "Recall",
    "example_f": "Example-F",
    "lca_f": "LCA-F",
}
_HEADLINES = {"micro_f": "Micro-F", "macro_f": "Macro-F"}
_GROUPS = {"people": "Indexed by people", "automated": "Indexed automatically"}

RECORD_MEASURES = {
    "major": "Major topics",
    "subheadings": "Descriptor and subheading pairs",
    "stars": "Stars on the right descriptor or pair",
    "publication_types": "Publication types, but for Journal Article",
    "substances": "Substances",
    "supplementary_concepts": "Supplementary concepts alone",
}

Scores = Mapping[str, Any]


def ranked(systems: Mapping[str, Scores]) -> dict[str, Scores]:
    return dict(sorted(systems.items(), key=lambda system: -system[1]["micro_f"]))


def over_all_headings(result: Scores) -> dict[str, Scores]:
    """The systems that were scored on every heading, best first."""
    return ranked({name: s for name, s in result["systems"].items() if s["scored_on"] == "all"})


def format_scores(result: Scores) -> str:
    """``result`` is what ``evaluate`` returns, or a run's ``metrics.json``."""
    whole, default = over_all_headings(result), result.get("default")
    citations = counted(result["citations"], "citation")
    title = f"Scores on {citations}, with {result['confidence']:.0%} intervals"
    blocks = [_block(title, whole, _HEADLINES | _COLUMNS, default)]
    if not default:
        blocks.append(_differences(result))
    for group, title in _GROUPS.items():
        parts = {n: s["by_indexing"][group] for n, s in whole.items() if len(s["by_indexing"]) > 1}
        if parts:
            title += f": {counted(next(iter(parts.values()))['citations'], 'citation')}"
            blocks.append(_block(title, parts, _HEADLINES | _COLUMNS, default))
    for subset in result["subsets"]:
        count = len(subset["headings"])
        title = f"On the {count:,} heading{'s' * (count > 1)} that some systems are limited to"
        blocks.append(_block(title, ranked(subset["systems"]), _HEADLINES, default))
    if idle := [name for name, scores in result["systems"].items() if scores["scored_on"] == 0]:
        blocks.append(f"No heading had enough training citations for {', '.join(idle)}.\n")
    records = {name: one["record"] for name, one in result["systems"].items() if "record" in one}
    if default and "record" in result:
        records = {default: result["record"]}
    blocks += map(_record_block, records, records.values())
    if default:
        blocks.append("* the default system\n")
    return "\n".join(block for block in blocks if block)


def _block(
    title: str, systems: Mapping[str, Scores], columns: Mapping[str, str], default: str | None
) -> str:
    rows = [
        [name + " *" * (name == default), *(_cell(scores, measure) for measure in columns)]
        for name, scores in systems.items()
    ]
    return f"{title}\n{_aligned([['System', *columns.values()], *rows])}" if rows else ""


def _record_block(system: str, record: Scores) -> str:
    keys = "f", "precision", "recall", "f_given_gold"
    rows = [
        [
            name,
            f"{scores['citations']:,}",
            *(f"{scores[k]:.3f}" if k in scores else "" for k in keys),
        ]
        for measure, name in RECORD_MEASURES.items()
        if (scores := record.get(measure))
    ]
    header = ["Part", "Citations", "F", "Precision", "Recall", "F given the gold descriptors"]
    return f"The rest of the record, from {system}\n{_aligned([header, *rows])}"


def _differences(result: Scores) -> str:
    """Each system's paired test against the reference."""
    rows = [
        [name, *(cell for measure in _HEADLINES for cell in _test_cells(tests[measure]))]
        for name, scores in over_all_headings(result).items()
        if (tests := scores.get("against_reference"))
    ]
    header = ["System", "Micro-F", "p", "Macro-F", "p"]
    return f"Against {result['reference']}\n{_aligned([header, *rows])}" if rows else ""


def _test_cells(test: Scores) -> list[str]:
    # Results that an earlier release stored have no interval.
    span = " ({:+.3f} to {:+.3f})".format(*test["interval"]) if "interval" in test else ""
    p = "<0.001" if test["p"] < 0.001 else f"{test['p']:.3f}"
    return [f"{test['difference']:+.3f}{span}", p]


def _cell(scores: Scores, measure: str) -> str:
    if measure in _HEADLINES and "intervals" in scores:
        return _with_interval(scores[measure], scores["intervals"][measure])
    return f"{scores[measure]:.3f}"


def format_drift(drift: Scores) -> str:
    """Both studies for a terminal."""
    studies = {
        "One test split, and training that reaches further back": drift["reach"]["trainings"],
        "One training, and ever later slices": drift["later"]["slices"],
    }
    return "\n".join(
        f"{title}\n"
        + _aligned([["Citations", "Years", "Micro-F", "Macro-F"], *map(_drift_cells, points)])
        for title, points in studies.items()
    )


def _drift_cells(point: Scores) -> list[str]:
    scores = (_with_interval(point[name]["score"], point[name]["interval"]) for name in _HEADLINES)
    return [f"{point['citations']:,}", years_of(point), *scores]


def years_of(span: Scores) -> str:
    first, last = span["first_year"], span["last_year"]
    return "unknown" if first is None else str(first) if first == last else f"{first}-{last}"


def _with_interval(score: float, interval: Sequence[float]) -> str:
    return f"{score:.3f} ({interval[0]:.3f}-{interval[1]:.3f})"


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)
