"""Streams citations from files and uploads, for prediction and for conversion."""

import marshal
import tempfile
from array import array
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

import numpy as np

from tasks.base.citation import CITATION_SCHEMA, Citation
from tasks.base.errors import InputError
from tasks.corpus.duplicates import DELETION, id_key, standing_records
from tasks.corpus.entries import Deletion, ReadOptions, Record, RisTags, Unreadable
from tasks.corpus.formats.column_names import Columns, checked_columns
from tasks.corpus.formats.detect import read_entries
from tasks.corpus.formats.keywords import keywords_in_tags
from tasks.corpus.formats.reviews import read_keywords
from tasks.corpus.names import HeadingResolver, are_ids
from tasks.io.streams import Source, name_of, open_contents

__all__ = ["OnProblem", "Source", "read_citations", "read_current", "readable_entries"]

OnProblem = Callable[[str], None]

_values_of = attrgetter(
    *(name for name in Citation.__slots__ if name in CITATION_SCHEMA.names), "reviewed"
)


_MOST_UNREADABLE_IN_A_ROW = 1000


def readable_entries(
    source: Source,
    name: str | None,
    on_problem: OnProblem | None,
    max_bytes: int | None = None,
    options: ReadOptions | None = None,
    stop_at_damage: bool = False,
) -> Iterator[Record | Deletion]:
    options = options or ReadOptions()
    for content in open_contents(source, name, max_bytes):
        if content.path and not content.head:
            raise InputError(f"{content.name} is empty; download or export it again, or remove it.")
        in_a_row = 0
        for entry in read_entries(content, options):
            if not isinstance(entry, Unreadable):
                in_a_row = 0
                if isinstance(entry, Record) and isinstance(entry.citation.fields, RisTags):
                    _read_keywords(entry.citation, options)
                yield entry
                continue
            problem, in_a_row = entry.describe(content.name), in_a_row + 1
            if not on_problem or (entry.damaged and stop_at_damage):
                raise InputError(f"{problem}; correct or remove that record.")
            if in_a_row > _MOST_UNREADABLE_IN_A_ROW:
                raise InputError(
                    f"{problem}, and the {_MOST_UNREADABLE_IN_A_ROW:,} records before it cannot be "
                    "read either; check that the file holds citations."
                )
            on_problem(problem)


def _read_keywords(citation: Citation, options: ReadOptions) -> None:
    """For all the formats that are read as RIS tags."""
    if options.parts and citation.keywords is None:
        citation.keywords = keywords_in_tags(citation.fields)
    if citation.reviewed is None:
        read_keywords(citation, [value for tag, value in citation.fields if tag == "KW"])


def read_citations(
    source: Source,
    *,
    name: str | None = None,
    on_problem: OnProblem | None = None,
    resolver: HeadingResolver | None = None,
    max_bytes: int | None = None,
    details: bool = True,
    parts: bool | None = None,
    columns: Columns = (),
    on_notice: OnProblem | None = None,
) -> Iterator[Citation]:
    """Every record in order, revised or deleted ones too.

    An unreadable record goes to ``on_problem`` as one line, or without it raises. Without a
    ``resolver``, headings given by name are left out, and other parts so given are unknown.
    ``max_bytes`` limits the unpacked size.
    Reading is faster without ``details``, the ``fields`` that RIS and CSV output carry, and
    without ``parts``, the keywords and the rest of the record, which unless set follows it.
    ``columns`` names a table's columns, as in ``{"title": "Name"}``, and ``on_notice`` is told
    which were used. The text is as exported: ``Indexer`` cleans it.
    """
    options = _options(details, details if parts is None else parts, columns, on_notice)
    resolver, has_told = resolver or HeadingResolver(None), False
    for entry in readable_entries(source, name, on_problem, max_bytes, options):
        if isinstance(entry, Record):
            had_headings = bool(entry.citation.mesh)
            if entry.citation.reviewed and not options.parts and not has_told:
                has_told = True
                options.on_notice(
                    "The input has reviewed records, which new suggestions do not keep; "
                    "`meshline learn` takes them."
                )
            resolver.given_names.update(zip(entry.citation.mesh, entry.names, strict=False))
            if options.parts:
                resolver.resolve_record(entry.citation)
            elif entry.citation.mesh and not are_ids(entry.citation.mesh):
                entry.citation.mesh = resolver.resolve(entry.citation.mesh)
            if had_headings and entry.citation.reviewed and not entry.citation.mesh:
                # It must not pass for a record that a person emptied.
                entry.citation.reviewed = None
            yield entry.citation


def read_current(
    sources: Iterable[Source],
    *,
    on_problem: OnProblem | None = None,
    resolver: HeadingResolver | None = None,
    on_counted: Callable[[int], None] | None = None,
    columns: Columns = (),
    on_notice: OnProblem | None = None,
) -> Iterator[Citation]:
    """The citations that stand after revisions and deletions of PMIDs, without their ``fields``.

    Any record may be replaced by the very last, so they wait in a temporary file. ``on_counted``
    is told how many records do not stand.
    """
    ids, versions, sizes = array("q"), array("h"), array("L")
    names, options = [], _options(False, True, columns, on_notice)
    resolver = resolver or HeadingResolver(None)
    with tempfile.TemporaryFile(buffering=1 << 20) as spool:
        for source in sources:
            names.append(name_of(source))
            for entry in readable_entries(source, None, on_problem, None, options):
                if isinstance(entry, Record):
                    ids.append(id_key(entry.citation.pmid))
                    versions.append(entry.version)
                    sizes.append(spool.write(marshal.dumps(_values_of(entry.citation), 2)))
                else:
                    ids.append(id_key(entry.id))
                    versions.append(DELETION)
                    sizes.append(0)
        standing, _ = standing_records(np.asarray(ids), np.asarray(versions))
        if on_counted:
            on_counted(len(sizes) - sizes.count(0) - int(standing.sum()))
        spool.seek(0)
        for size, stands in zip(sizes, standing, strict=True):
            stored = spool.read(size)
            if stands:
                *values, reviewed = marshal.loads(stored)
                citation = Citation(*values)
                citation.reviewed = reviewed
                resolver.resolve_record(citation)
                yield citation
    resolver.check(names[0] if len(names) == 1 else "these files")


def _options(
    details: bool, parts: bool, columns: Columns, on_notice: OnProblem | None
) -> ReadOptions:
    options = ReadOptions(details, checked_columns(columns), parts=parts)
    return options._replace(on_notice=on_notice) if on_notice else options
