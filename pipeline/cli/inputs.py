"""The citations that a command line names, and the report of those that could not be read."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from pipeline.cli.messages import Meter, tell
from tasks.base.citation import Citation
from tasks.base.errors import DownloadError, InputError
from tasks.corpus.formats.column_names import parse_columns
from tasks.corpus.listing import list_files
from tasks.corpus.names import HeadingResolver
from tasks.corpus.reading import read_citations, read_current
from tasks.corpus.record_parts import LoadConcepts
from tasks.mesh.concepts import Concept, read_concepts
from tasks.mesh.vocabulary import Vocabulary
from tasks.runtime.progress import listening
from tasks.runtime.terminal import counted

SOME_UNREADABLE = 3
"""The exit status when the result is whole but for records that could not be read."""


class Inputs:
    """Arguments keep their order; the files of one folder or glob go by name."""

    def __init__(self, arguments: Sequence[str], meter: Meter, columns: Sequence[str]) -> None:
        self._columns = parse_columns(columns)
        if not arguments and sys.stdin.isatty():
            raise InputError("No citations were given; name a file, or pipe one to standard input.")
        self.sources: list[Path | BinaryIO] = []
        for argument in arguments or ["-"]:
            self.sources += [sys.stdin.buffer] if argument == "-" else list_files(argument)
        self._meter = meter
        self._unreadable = 0

    def every_record(
        self, details: bool, resolver: HeadingResolver | None = None
    ) -> Iterator[Citation]:
        """With a ``resolver``, they have their headings and the rest of the record as ids."""
        for source in self._tracked():
            yield from read_citations(
                source,
                on_problem=self._report,
                details=details,
                resolver=resolver,
                parts=resolver is not None,
                columns=self._columns,
                on_notice=tell,
            )

    def current(
        self, vocabulary: Callable[[], Vocabulary], concepts: LoadConcepts | None = None
    ) -> Iterator[Citation]:
        """After revisions and deletions, with headings and the rest of the record as ids."""
        resolver = HeadingResolver(vocabulary, concepts)
        yield from read_current(
            self._tracked(),
            on_problem=self._report,
            resolver=resolver,
            on_counted=_tell_replaced,
            columns=self._columns,
            on_notice=tell,
        )
        for warning in filter(None, [resolver.warning(), resolver.parts_warning()]):
            tell(warning)

    def exit_status(self) -> int:
        if self._unreadable:
            tell(f"Left out {counted(self._unreadable, 'unreadable record')}, listed above.")
        return SOME_UNREADABLE if self._unreadable else 0

    def _report(self, problem: str) -> None:
        self._unreadable += 1
        tell(problem)

    def _tracked(self) -> Iterator[Path | BinaryIO]:
        """Each source, with the meter following the bytes that are read from it."""
        sizes = [_size(source) for source in self.sources]
        before, total = 0, sum(sizes) if all(sizes) else 0
        for source, size in zip(self.sources, sizes, strict=True):
            with listening(partial(self._advance, before, size, total)):
                yield source
            before += size

    def _advance(self, before: int, size: int, total: int, fraction: float, note: str) -> None:
        if total:
            self._meter.fraction = (before + fraction * size) / total
            self._meter.tick()


def chosen_vocabulary(path: Path | None) -> Vocabulary:
    from tasks.corpus.sample import default_vocabulary
    from tasks.mesh.reading import read_vocabulary

    return read_vocabulary(path) if path else default_vocabulary()


def chosen_concepts(path: Path | None, vocabulary: Path | None) -> list[Concept]:
    """The built-in table goes with the built-in vocabulary. Headings do not depend on it."""
    from tasks.corpus.sample import CONCEPTS

    if path or vocabulary:
        return read_concepts(path) if path else []
    try:
        return read_concepts(CONCEPTS.path())
    except DownloadError as error:
        tell(f"{str(error).partition('; ')[0]}; going on without supplementary concepts.")
        return []


def _tell_replaced(count: int) -> None:
    if count:
        tell(f"Left out {counted(count, 'record')} deleted, or replaced by one of the same PMID.")


def _size(source: Path | BinaryIO) -> int:
    return source.stat().st_size if isinstance(source, Path) and source.is_file() else 0
