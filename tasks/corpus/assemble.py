"""Writes a corpus folder: four splits, their vocabulary, and a summary of what was dropped."""

import re
from collections import Counter
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tasks.base.arrays import offsets_of
from tasks.base.citation import CITATION_SCHEMA, RECORD_PARTS, Citation
from tasks.base.errors import InputError
from tasks.corpus.duplicates import DELETION, Numbers, id_key, text_key
from tasks.corpus.gather import gather
from tasks.corpus.names import HeadingResolver
from tasks.corpus.near_copies import load_signatures
from tasks.corpus.parsed import MAX_EXAMPLES, PROBLEMS, RECORDS, ROW_GROUP, Keys, load_keys
from tasks.corpus.record_parts import LoadConcepts
from tasks.corpus.settings import INDEXING_METHODS, CorpusSettings
from tasks.corpus.splits import choose_splits
from tasks.io.files import read_json, write_json
from tasks.io.streams import open_contents
from tasks.mesh.ids import CONCEPT_PATTERN, ID_PATTERN, QUALIFIER_PATTERN
from tasks.mesh.vocabulary import Vocabulary
from tasks.runtime.terminal import counted, say

VOCABULARY, SUMMARY = "vocabulary.parquet", "summary.json"


def read_id_list(path: Path) -> Numbers:
    ids = []
    for content in open_contents(path):
        with content.text() as text:
            ids += [id_key(found) for line in text for found in re.findall(r'[^\s,;"]+', line)]
    if not ids:
        raise InputError(f"{path} lists no ids; give one a line.")
    return np.array(ids, np.int64)


def write_corpus(
    parsed: list[Path],
    vocabulary: Vocabulary,
    settings: CorpusSettings,
    listed: Mapping[str, Numbers],
    folder: Path,
    *,
    by_last_digit: bool,
    add_headings: bool,
    concepts: LoadConcepts | None = None,
) -> None:
    """``parsed`` are the input files' checkpoints, in the order in which they apply.

    An id that the vocabulary lacks is added to it if ``add_headings``, and else taken off the
    training and validation citations. The test split keeps it either way, to be scored as missed.
    """
    resolver = HeadingResolver(lambda: vocabulary, concepts)
    keys, lengths = load_keys(parsed, resolver)
    if not keys["has_headings"].any():
        resolver.check("the corpus")
    unknown, warning = resolver.unknown.copy(), resolver.warning()
    files = [(source / RECORDS, length) for source, length in zip(parsed, lengths, strict=True)]
    known = pa.array(vocabulary.headings.entries, pa.string())
    if not add_headings:
        _require_known_heading(keys, files, known, resolver)
    signatures_of = partial(load_signatures, parsed)
    splits = choose_splits(keys, signatures_of, settings, listed, by_last_digit=by_last_digit)
    added: dict[str, str] = {}
    left_out: Counter[str] = Counter()

    def finish(learned: bool, records: pa.Table, rows: Numbers) -> pa.Table:
        citations = _as_citations(records, rows, keys, resolver)
        if learned and add_headings:
            _note_new_headings(records, known, added)
            if keys["has_names"][rows].any():
                _note_new_headings(citations, known, added)
        elif learned:
            return _with_known_headings(citations, known, left_out)
        return citations

    for split in ("validation", "test", "unlabelled", "train"):
        rows, learned = splits.rows[split], split in ("train", "validation")
        if split == "train" and settings.max_titles and settings.require_abstract:
            # A title alone may be another record of an article that is scored.
            repeated = np.isin(keys["text"][rows], _scored_titles(folder))
            splits.dropped["repeated_text"] += int(np.count_nonzero(repeated))
            rows = rows[~repeated]
        gather(files, rows, folder / f"{split}.parquet", partial(finish, learned))
    extended = vocabulary.extended(added)
    extended.save(folder / VOCABULARY)
    problems = [read_json(source / PROBLEMS) for source in parsed]
    summary = {
        "files": len(parsed),
        "records": int(np.count_nonzero(keys["version"] != DELETION)),
        "dropped": splits.dropped,
        "splits": {split: describe_split(folder / f"{split}.parquet") for split in splits.rows},
        "unreadable": {
            "count": sum(found["count"] for found in problems),
            "examples": [line for found in problems for line in found["examples"]][:MAX_EXAMPLES],
        },
        "unknown_headings": {
            "count": unknown.total(),
            "examples": dict(unknown.most_common(MAX_EXAMPLES)),
        },
        "unknown_in_parts": {
            "count": resolver.parts.unknown.total(),
            "examples": dict(resolver.parts.unknown.most_common(MAX_EXAMPLES)),
        },
        "added_headings": len(extended) - len(vocabulary),
        "withdrawn_headings": {
            "count": len(left_out),
            "examples": dict(left_out.most_common(MAX_EXAMPLES)),
        },
    }
    write_json(folder / SUMMARY, summary)
    _tell(summary, [warning, resolver.parts_warning()])


def _scored_titles(folder: Path) -> list[int]:
    """The text keys that the validation and test citations would have without their abstracts."""
    files = (pq.ParquetFile(folder / f"{split}.parquet") for split in ("validation", "test"))
    titles = (file.read(["title"], use_threads=False)["title"].to_pylist() for file in files)
    return [text_key(title, "") for own in titles for title in own]


def _require_known_heading(
    keys: Keys, files: list[tuple[Path, int]], known: pa.Array, resolver: HeadingResolver
) -> None:
    """Clears ``has_headings`` for each record that has none of the ``known`` headings."""
    start, had_any, ids = 0, keys["has_headings"].any(), set(known.to_pylist())
    for path, _ in files:
        with pq.ParquetFile(path) as file:
            for batch in file.iter_batches(ROW_GROUP, columns=["mesh"], use_threads=False):
                given = pc.list_flatten(batch["mesh"])
                usable = pc.is_in(given, known)
                others = pc.unique(given.filter(pc.invert(usable))).to_pylist()
                named = [one for one in others if not ids.isdisjoint(resolver.resolve([one]))]
                rows = pc.list_parent_indices(batch["mesh"]).filter(
                    pc.or_(usable, pc.is_in(given, pa.array(named, pa.string())))
                )
                counts = np.bincount(rows, minlength=len(batch))
                keys["has_headings"][start : start + len(batch)] = counts > 0
                start += len(batch)
    if had_any and not keys["has_headings"].any():
        raise InputError(
            f"No heading in the corpus is in the vocabulary, whose ids are like {known[0]}; give "
            "the --vocabulary that these citations were indexed with."
        )


def _with_known_headings(citations: pa.Table, known: pa.Array, left_out: Counter[str]) -> pa.Table:
    """The citations without any mention of other headings, which are counted in ``left_out``."""
    for name in ("mesh", "subheadings", "major", "substances"):
        lists = citations[name].combine_chunks()
        ids = lists.flatten()
        if name in ("subheadings", "major"):
            kept = pc.is_in(pc.replace_substring_regex(ids, f"/{QUALIFIER_PATTERN}$", ""), known)
        else:
            kept = pc.is_in(ids, known)
        if name == "substances":
            kept = pc.or_(kept, pc.match_substring_regex(ids, f"^{CONCEPT_PATTERN}$"))
        elif name == "mesh":
            left_out.update(ids.filter(pc.invert(kept)).to_pylist())
        counts = np.bincount(pc.list_parent_indices(lists).filter(kept), minlength=len(lists))
        offsets = offsets_of(counts).astype(np.int32)
        lists = pa.ListArray.from_arrays(offsets, ids.filter(kept), mask=lists.is_null())
        citations = citations.set_column(CITATION_SCHEMA.get_field_index(name), name, lists)
    return citations


def _as_citations(
    records: pa.Table, rows: Numbers, keys: Keys, resolver: HeadingResolver
) -> pa.Table:
    columns = {name: records[name] for name in CITATION_SCHEMA.names}
    if keys["has_names"][rows].any():
        names = ["mesh", *RECORD_PARTS]
        citations = [Citation(**row) for row in records.select(names).to_pylist()]
        for citation in citations:
            resolver.resolve_record(citation)
        columns |= {name: [getattr(one, name) for one in citations] for name in names}
    if records["id"].null_count:
        columns["id"] = pc.coalesce(records["id"], pa.array([f"record-{row + 1}" for row in rows]))
    return pa.table(columns, CITATION_SCHEMA)


def _note_new_headings(table: pa.Table, known: pa.Array, added: dict[str, str]) -> None:
    """Puts in ``added`` each MeSH id that is not ``known``, with its name if a record has one."""
    ids = pc.list_flatten(table["mesh"])
    is_id = pc.match_substring_regex(ids, f"^{ID_PATTERN}$")
    new = pc.and_not(is_id, pc.is_in(ids, known))
    rows = pc.unique(pc.filter(pc.list_parent_indices(table["mesh"]), new))
    names: dict[str, str] = {}
    if "names" in table.column_names:
        for row in table.select(["mesh", "names"]).take(rows).to_pylist():
            names |= dict(zip(row["mesh"], row["names"], strict=False))
    for ui in pc.unique(pc.filter(ids, new)).to_pylist():
        if added.get(ui, ui) == ui:
            added[ui] = " ".join(names.get(ui, "").split()) or ui


def describe_years(years: pa.ChunkedArray) -> dict[str, Any]:
    ends = pc.min_max(years).as_py()
    return {"citations": len(years), "first_year": ends["min"], "last_year": ends["max"]}


def describe_split(path: Path) -> dict[str, Any]:
    table = pq.ParquetFile(path).read(["year", "indexing"], use_threads=False)
    counts = {
        row["values"]: row["counts"] for row in pc.value_counts(table["indexing"]).to_pylist()
    }
    return {
        **describe_years(table["year"]),
        "indexing": {way: counts.get(way, 0) / max(len(table), 1) for way in INDEXING_METHODS},
    }


def _tell(summary: Mapping[str, Any], warnings: list[str | None]) -> None:
    sizes = [f"{facts['citations']:,} {split}" for split, facts in summary["splits"].items()]
    say(f"corpus: {summary['records']:,} records give {', '.join(sizes)}")
    rules = [f"{n:,} {rule.replace('_', ' ')}" for rule, n in summary["dropped"].items() if n]
    if rules:
        say(f"corpus: left out of the splits: {', '.join(rules)}")
    if count := summary["unreadable"]["count"]:
        say(f"corpus: {count:,} unreadable, the first at {summary['unreadable']['examples'][0]}")
    if count := summary["withdrawn_headings"]["count"]:
        examples = ", ".join(list(summary["withdrawn_headings"]["examples"])[:3])
        say(
            f"corpus: left out {counted(count, 'heading')} that the vocabulary lacks ({examples}); "
            "they are not learned or predicted, and count as missed in the test split"
        )
    for warning in filter(None, warnings):
        say(f"corpus: {warning}")
