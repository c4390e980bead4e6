"""The report's tables and examples, as plain values for its templates."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tasks.base.arrays import SparseRows
from tasks.base.batch import FIELDS
from tasks.base.citation import RECORD_PARTS
from tasks.base.lexicon import Lexicon
from tasks.mesh.labels import CHECK_TAGS
from tasks.scoring.hierarchy import overlap
from tasks.scoring.split import ScoredSplit

Json = dict[str, Any]

_PART_TITLES = {
    "major": "Major",
    "subheadings": "Pairs",
    "publication_types": "Types",
    "substances": "Substances",
}
_EXAMPLES = {
    "Among the best": 0.97,
    "Good": 0.75,
    "Typical": 0.5,
    "Weak": 0.25,
    "Among the worst": 0.03,
}
_MOST_MOVES_SHOWN = 15
_STAGE_OF_TASK = {
    r"(-shard)?-\d+-of-\d+$": "",
    r"-(validation|test)$": " predictions",
    r"^read-.*": "read",
    # A seed and a heading follow the name of a system that trains one network for each.
    r"-\d+-.*": "",
}


def examples(split: ScoredSplit, decisions: SparseRows, record: Path) -> list[Json]:
    """Five test citations with their hits, extras and misses, at fixed quantiles of F."""
    gold, names = split.gold.matrix, split.gold.vocabulary.names
    f = overlap(decisions.entry_keys, gold.entry_keys, gold.height, gold.width).f
    order = np.argsort(f, kind="stable")
    rows = {int(order[round(share * (len(f) - 1))]): label for label, share in _EXAMPLES.items()}
    citations = split.data.citations("test", *FIELDS)
    made = pq.ParquetFile(record).read().take(list(rows)).to_pylist() if record.exists() else []
    records = dict(zip(rows, made, strict=False))
    parts, ids = _compared_parts(split, records), split.gold.headings.entries
    shown = []
    for row, label in rows.items():
        (columns, scores), wanted = decisions.row(row), gold.row(row)[0]
        ranked = [(columns[place], scores[place]) for place in np.argsort(-scores, kind="stable")]
        if (stars := records.get(row, {}).get("major")) is not None:
            major = {one.partition("/")[0] for one in stars}
            ranked.sort(key=lambda one: (ids[one[0]] not in major, ids[one[0]] in CHECK_TAGS))
        shown.append(
            {
                **citations.slice(row, 1).to_pylist()[0],
                "label": label,
                "parts": parts.get(row),
                "f": f[row],
                "hits": [(names[column], score) for column, score in ranked if column in wanted],
                "extras": [(names[c], score) for c, score in ranked if c not in wanted],
                "misses": [(names[column], None) for column in wanted if column not in columns],
            }
        )
    return shown


def _compared_parts(split: ScoredSplit, made: dict[int, Json]) -> dict[int, Json]:
    """For each row's record, the hits, extras and misses of each part that both sides give."""
    gold = split.data.citations("test", *RECORD_PARTS).take(np.fromiter(made, int)).to_pylist()
    vocabulary = split.gold.vocabulary
    names = dict(zip(vocabulary.headings.entries, vocabulary.names, strict=True))
    names |= vocabulary.qualifier_names

    def compared(part: str, *sides: list[str]) -> Json:
        ours, theirs = (
            {one.split("/")[0] if part == "major" else one for one in ids} for ids in sides
        )
        kinds = {"hits": ours & theirs, "extras": ours - theirs, "misses": theirs - ours}
        return {
            kind: sorted("/".join(names.get(ui, ui) for ui in one.split("/")) for one in ids)
            for kind, ids in kinds.items()
        }

    return {
        row: {
            title: compared(part, ours[part], theirs[part])
            for part, title in _PART_TITLES.items()
            if part in ours and theirs[part] is not None and ours[part] + theirs[part]
        }
        for (row, ours), theirs in zip(made.items(), gold, strict=True)
    }


def heading_data(by_heading: Mapping[str, pa.Table]) -> Json:
    """The per-heading table's data, as columns for the page's script."""
    every = pa.concat_tables(by_heading.values())
    headings = every.group_by("ui", use_threads=False).aggregate(
        [(column, "first") for column in ("name", "training", "gold")]
    )
    systems = {}
    for name, table in by_heading.items():
        rows = np.asarray(pc.index_in(table["ui"], headings["ui"]))
        systems[name] = {
            # Steps between rows are mostly 1, so they take less room than the rows would.
            "steps": np.diff(rows, prepend=0).tolist(),
            **{column: np.asarray(table[column]).tolist() for column in ("assigned", "hits")},
        }
    columns = {name.removesuffix("_first"): headings[name] for name in headings.column_names}
    return {**pa.table(columns).to_pydict(), "systems": list(systems.items())}


def choices(path: Path, split: ScoredSplit, tested: Mapping[str, pa.Table]) -> Json:
    """How many headings a selection gave each member, and the test F of its largest changes."""
    comparisons = pq.ParquetFile(path).read()
    best, headings = comparisons.filter(comparisons["best_overall"]), split.gold.headings
    moved = comparisons.filter(pc.and_not(comparisons["chosen"], comparisons["best_overall"]))
    best_name, before = best["member"][0].as_py(), Lexicon(best["ui"].to_pylist())
    movers, columns = np.array(moved["member"].to_pylist()), headings.columns_of(moved["ui"])
    stayed = np.setdiff1d(np.flatnonzero(split.training), columns)
    won = {best_name: stayed} | {name: columns[movers == name] for name in sorted(set(movers))}

    def test_f(system: str, ui: str) -> float | None:
        rows = tested[system].filter(pc.field("ui") == ui)
        return rows["f"][0].as_py() if len(rows) and rows["gold"][0].as_py() else None

    moves = moved.sort_by([("gain", "descending")]).slice(0, _MOST_MOVES_SHOWN).to_pylist()
    return {
        "best": best_name,
        "members": pc.unique(comparisons["member"]).to_pylist(),
        "moved": len(moved),
        "won": [
            (name, len(own), split.training[own].mean()) for name, own in won.items() if len(own)
        ],
        "moves": [
            {
                **move,
                "name": split.gold.vocabulary.names[headings.numbers[move["ui"]]],
                "before": best.slice(before.numbers[move["ui"]], 1).to_pylist()[0],
                "test": [
                    test_f(s, move["ui"]) if s in tested else None for s in (best_name, path.stem)
                ],
            }
            for move in moves
        ],
    }


def costs(manifests: Iterable[Mapping[str, Any]]) -> Sequence[Json]:
    """Time and memory by stage, with its shards, networks or files as one, slowest first."""
    stages: dict[str, list[Mapping[str, Any]]] = {}
    for manifest in manifests:
        label = manifest["label"]
        for pattern, replacement in _STAGE_OF_TASK.items():
            label = re.sub(pattern, replacement, label)
        stages.setdefault(label, []).append(manifest)
    rows: list[Json] = [
        {
            "label": label,
            "tasks": len(tasks),
            "cpu_s": sum(task["cpu_s"] for task in tasks),
            "wall_s": sum(task["wall_s"] for task in tasks),
            "memory_mb": max(task["peak_memory_mb"] for task in tasks),
        }
        for label, tasks in stages.items()
    ]
    return sorted(rows, key=lambda row: -row["cpu_s"])
