"""The report's example citations, as plain values for its templates."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.parquet as pq

from tasks.base.arrays import SparseRows
from tasks.base.batch import FIELDS
from tasks.base.citation import RECORD_PARTS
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
