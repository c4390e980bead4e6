"""``meshline headings``."""

from argparse import Namespace
from collections.abc import Sequence
from typing import BinaryIO

import orjson

from pipeline.cli.destination import destination
from pipeline.cli.inputs import Inputs
from pipeline.cli.messages import Meter, tell, tell_which_model
from pipeline.heading_counts import HeadingCount, HeadingCounts, OwnHeadings
from pipeline.indexer import Indexer
from pipeline.output.csv import write_rows
from pipeline.output.text import one_line
from pipeline.queries import QUERIES, QueryOptions
from tasks.base.errors import InputError, SettingsError
from tasks.mesh.labels import CHECK_TAGS
from tasks.model.model import Model
from tasks.runtime.machine import usable_cores
from tasks.runtime.terminal import counted

_SUFFIXES = {"": "table", ".txt": "table", ".csv": "csv", ".json": "json"}
_SOURCES = {"own": "the file's own MeSH", "reviewed": "reviews", "suggested": "suggestions"}


def run(options: Namespace) -> int:
    suffix = options.output.suffix.lower() if options.output else ""
    if not (format := options.format or _SUFFIXES.get(suffix)):
        raise SettingsError(
            f"headings writes no {suffix} file; end {options.output} in .txt, .csv or .json, or "
            "give --format."
        )
    meter = Meter("Counted", options.output, quiet=options.quiet, streams=False)
    inputs = Inputs(options.files, meter, options.column)
    indexer = Indexer.load(options.model)
    chosen = [_descriptor(indexer.model, name) for name in options.only]
    own = OwnHeadings(indexer.model)
    with destination(options.output, [*inputs.sources, *indexer.model.folder.rglob("*")]) as stream:
        citations = meter.counting(inputs.every_record(False, own.resolver))
        counts = HeadingCounts(indexer, own, citations, options.workers or usable_cores())
        rows = counts.rows()
        if chosen:
            found = {row.ui: row for row in rows}
            rows = list({one.ui: found.get(one.ui, one) for one in chosen}.values())
        elif options.no_check_tags or format in QUERIES:
            rows = [row for row in rows if row.ui not in CHECK_TAGS]
        _write(stream, format, rows[: options.top], counts, options)
    if warning := own.resolver.warning():
        tell(warning)
    sources = [
        f"{label} for {counted(counts.sources[source], 'citation')}"
        for source, label in _SOURCES.items()
        if counts.sources[source]
    ]
    tell(f"Counted {', '.join(sources)}." if sources else "The input holds no citations.")
    tell_which_model(indexer.name, options)
    return inputs.exit_status()


def _descriptor(model: Model, name: str) -> HeadingCount:
    """With no citations yet."""
    ui = model.vocabulary.find_id(name) or model.resolver().named(name)
    if not ui:
        raise SettingsError(
            f"The model's vocabulary has no heading {name!r}; give --only a name, an entry term or "
            "an id."
        )
    return HeadingCount(ui, model.name_of(ui))


def _write(
    stream: BinaryIO,
    format: str,
    rows: Sequence[HeadingCount],
    counts: HeadingCounts,
    options: Namespace,
) -> None:
    if format in QUERIES:
        if not rows:
            raise InputError("The citations have no headings to search for, check tags aside.")
        wanted = QueryOptions(options.all, not options.no_explode, options.major)
        stream.write(f"{QUERIES[format]([row.name for row in rows], wanted)}\n".encode())
    elif format == "table":
        lines = [("Citations", "Major", "ID", "Heading")]
        lines += [(f"{len(row.citations):,}", f"{row.major:,}", row.ui, row.name) for row in rows]
        for citations, major, ui, name in lines:
            stream.write(f"{citations:>9}  {major:>7}  {ui:<10}  {one_line(name)}\n".encode())
    else:
        keys = ("ui", "name", "citations", "major", "ids")
        ids = ([counts.ids[number - 1] or f"#{number}" for number in row.citations] for row in rows)
        values = [
            (r.ui, r.name, len(r.citations), r.major, own) for r, own in zip(rows, ids, strict=True)
        ]
        if format == "json":
            objects = [dict(zip(keys, row, strict=True)) for row in values]
            stream.write(orjson.dumps(objects, option=orjson.OPT_APPEND_NEWLINE))
        else:
            cells = [keys, *((*map(str, row[:-1]), "; ".join(row[-1])) for row in values)]
            write_rows(cells, stream)
