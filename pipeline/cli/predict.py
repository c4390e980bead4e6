"""``meshline predict``."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from pipeline.cli.destination import destination
from pipeline.cli.inputs import Inputs
from pipeline.cli.messages import Meter, tell, tell_unreadable_text, tell_which_model
from pipeline.indexer import Indexer
from pipeline.output import FORMATS, write_suggestions
from pipeline.suggestion import Suggestion
from tasks.base.citation import Citation
from tasks.base.errors import SettingsError
from tasks.corpus.cleaning import cleaned
from tasks.runtime.machine import usable_cores
from tasks.runtime.terminal import counted


def run(options: Namespace) -> int:
    options.format = options.format or _format_of(options.output)
    if FORMATS[options.format].binary and options.output is None and sys.stdout.isatty():
        raise SettingsError(
            f"The {options.format} format is not for a terminal; name a file with --output."
        )
    typed = _typed_citation(options)
    meter = Meter("Indexed", options.output, quiet=options.quiet or typed is not None)
    if typed:
        _predict(options, [typed], [], meter)
        return 0
    inputs = Inputs(options.files, meter, options.column)
    _predict(options, inputs.every_record(FORMATS[options.format].details), inputs.sources, meter)
    return inputs.exit_status()


def _predict(
    options: Namespace,
    citations: Iterable[Citation],
    sources: Sequence[Path | BinaryIO],
    meter: Meter,
) -> None:
    indexer = Indexer.load(options.model)
    suggestions = indexer.stream(
        citations,
        limit=options.limit,
        threshold=options.threshold,
        system=options.system,
        workers=options.workers or usable_cores(),
    )
    with destination(options.output, [*sources, *indexer.model.folder.rglob("*")]) as stream:
        written = meter.counting(_explaining(suggestions))
        write_suggestions(written, stream, options.format, indexer.model.record_parts)
    meter.finish()
    tell_which_model(indexer.name, options)


def _explaining(suggestions: Iterable[Suggestion]) -> Iterator[Suggestion]:
    """Passes them on, and then says how many records could get no headings, and why."""
    unreadable = textless = 0
    for one in suggestions:
        unreadable += one.unreadable
        if not one.headings:
            citation = cleaned(one.citation)
            textless += not (citation.title or citation.abstract)
        yield one
    if textless:
        tell(f"Found no title or abstract in {counted(textless, 'record')}, so no headings.")
    tell_unreadable_text(unreadable)


def _format_of(output: Path | None) -> str:
    if output is None:
        return "table"
    by_suffix = {format.suffix: name for name, format in FORMATS.items()}
    if output.suffix.lower() not in by_suffix:
        raise SettingsError(
            f"The name {output} does not say which format to write; end it in one of "
            f"{', '.join(by_suffix)}, or give --format."
        )
    return by_suffix[output.suffix.lower()]


def _typed_citation(options: Namespace) -> Citation | None:
    parts = (options.title, options.abstract, options.journal, options.year)
    if all(part is None for part in parts):
        return None
    if options.files:
        raise SettingsError(
            f"Both a typed citation and the file {options.files[0]!r} were given; give one or the "
            "other, and put quotes around a title of several words."
        )
    # Bytes that the terminal's encoding lacks arrive as surrogates, which no output can hold.
    title, abstract, journal = (
        os.fsencode(text or "").decode(errors="replace").strip() for text in parts[:3]
    )
    if not title and not abstract:
        raise SettingsError("The typed citation has no text; give a --title or an --abstract.")
    return Citation(title, abstract, journal=journal or None, year=options.year)
