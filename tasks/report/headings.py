"""The data of the report's table of headings, and of what each selection chose for them."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tasks.base.lexicon import Lexicon
from tasks.mesh.vocabulary import Vocabulary
from tasks.scoring.split import ScoredSplit

Json = dict[str, Any]

_MOST_MOVES_SHOWN = 15
_WORD = re.compile(r"[^\W_]+")


def heading_data(
    by_heading: Mapping[str, pa.Table],
    whole: Collection[str],
    chosen: Mapping[str, Json],
    vocabulary: Vocabulary,
) -> Json:
    """Columns for the page's script. ``whole`` are the systems that cover every heading."""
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
            "whole": name in whole,
            **{key: chosen[name][key] for key in ("best", "movers") if name in chosen},
        }
    columns = {
        name.removesuffix("_first"): headings[name].to_pylist() for name in headings.column_names
    }
    terms = vocabulary.table["terms"].take(vocabulary.headings.columns_of(headings["ui"]))
    columns["terms"] = list(map(_distinct_terms, columns["name"], terms.to_pylist()))
    return {**columns, "systems": list(systems.items())}


def _distinct_terms(name: str, terms: Sequence[str]) -> list[str]:
    """The search ignores the order of words, and about half of MeSH's terms differ only in that."""
    by_words: dict[frozenset[str], str] = {}
    for term in (name, *sorted(terms, key=lambda term: "," in term)):
        by_words.setdefault(frozenset(_WORD.findall(term.lower())), term)
    return list(by_words.values())[1:]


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
        "movers": dict(zip(moved["ui"].to_pylist(), movers.tolist(), strict=True)),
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
