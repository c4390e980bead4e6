"""Citations as callers give them, made into the batches that a model takes."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import pyarrow as pa

from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.corpus.cleaning import cleaned_table
from tasks.corpus.entries import ReadOptions
from tasks.corpus.formats.column_names import names_text, role_of
from tasks.corpus.formats.column_notices import ColumnNotices, shown_names
from tasks.corpus.formats.columns import flattened, layout_of
from tasks.corpus.formats.json_layouts import transposed
from tasks.corpus.formats.part_columns import PartColumns

CitationLike = Citation | Mapping[str, Any] | str

BATCH_SIZE = 256
_LONGEST_TITLE = 300


def citations_of(
    given: CitationLike | Iterable[CitationLike], on_notice: Callable[[str], None] | None = None
) -> Iterator[Citation]:
    """One citation, many, a data frame, or one of its columns or rows.

    ``on_notice`` is told of keys that were not read though they may hold a title or abstract.
    """
    notices = (
        ColumnNotices("Citations", ReadOptions(on_notice=on_notice), False) if on_notice else None
    )
    return (_citation(one, number, notices) for number, one in enumerate(_items(given), 1))


def indexed_citations_of(given: object) -> Iterator[Citation]:
    """As ``citations_of``, but copies, with their headings and records as they were given."""
    parts = PartColumns()
    for number, one in enumerate(_items(given), 1):
        yield replace(_citation(one, number, None, parts))


def _items(given: Any) -> Iterable[object]:
    if isinstance(given, Mapping):
        return transposed(given) or [given]
    if isinstance(given, Citation | str | bytes) or not isinstance(given, Iterable):
        return _rows(given) if hasattr(given, "__arrow_c_stream__") else [given]
    if hasattr(given, "columns") and hasattr(given, "__arrow_c_stream__"):
        return _rows(given)
    if hasattr(given, "isna") and hasattr(given, "items"):
        return _from_series(given)
    if isinstance(given, pa.Array | pa.ChunkedArray):
        return _cells(given.to_pylist(), None)
    if hasattr(given, "__arrow_c_stream__"):
        return _cells(list(given), getattr(given, "name", None))
    return given


def _from_series(series: Any) -> Iterable[object]:
    """A row of a pandas frame is labelled by the frame's columns. Any other is a column."""
    values = _without_gaps(series).tolist()
    if all(isinstance(label, str) for label in series.index) and names_text(series.index):
        return [dict(zip(series.index, values, strict=True))]
    return _cells(values, series.name)


def _without_gaps(frame: Any) -> Any:
    """pandas has several values for a gap. Each becomes None."""
    return frame.astype(object).where(frame.notna(), None)


def _rows(frame: Any) -> Iterable[object]:
    """Iterating a frame would give its columns."""
    if hasattr(frame, "isna"):
        # Arrow would refuse a column that mixes numbers and text.
        rows = _without_gaps(frame).itertuples(index=False, name=None)
        return (dict(zip(frame.columns, row, strict=True)) for row in rows)
    return (row for rows in pa.table(frame).to_batches(1024) for row in rows.to_pylist())


def _cells(values: Iterable[object], column: object) -> Iterator[object]:
    """A column's name says whether it holds titles or abstracts. A gap keeps its place."""
    role = role_of(column) if isinstance(column, str) and column.lower() != "text" else None
    for value in values:
        if value is None:
            yield Citation()
        else:
            yield {role: value} if role in ("title", "abstract") else value


def in_batches(citations: Iterable[Citation]) -> Iterator[tuple[list[Citation], pa.Table]]:
    citations, first = iter(citations), 1
    while batch := list(islice(citations, BATCH_SIZE)):
        yield batch, _table(batch, first)
        first += len(batch)


def _table(batch: list[Citation], first: int) -> pa.Table:
    try:
        return cleaned_table(batch)
    except (TypeError, ValueError, AttributeError, OverflowError) as error:
        if len(batch) > 1:
            return pa.concat_tables(_table([one], n) for n, one in enumerate(batch, first))
        raise InputError(
            f"Citation {first} has a field of the wrong type, or text that is not valid Unicode "
            f"({error})."
        ) from None


def _citation(
    given: object, number: int, notices: ColumnNotices | None, parts: PartColumns | None = None
) -> Citation:
    if isinstance(given, Citation):
        return given
    if hasattr(given, "as_citation"):
        return _citation(given.as_citation(), number, notices)
    if isinstance(given, str):
        return _from_text(given)
    # A gap in a pandas column that was made a list.
    if isinstance(given, float) and given != given:
        return Citation()
    if hasattr(given, "isna") and hasattr(given, "index"):
        given = _without_gaps(given).to_dict()
    elif hasattr(given, "_asdict"):
        given = given._asdict()
    if not isinstance(given, Mapping):
        raise InputError(
            f"Citation {number} is of type {type(given).__name__}; give a Citation, a dict or a "
            "string, or read a file with read_citations."
        )
    keys, values = flattened(tuple(map(str, given)), list(given.values()))
    layout = layout_of(keys)
    if not layout.roles.keys() & {"title", "abstract"}:
        shown = shown_names(keys) or "none"
        raise InputError(f"Citation {number} has no key 'title' or 'abstract'; its keys: {shown}.")
    if notices:
        notices.see(keys, values)
    # Its headings play no part in prediction, so their form must not stop it.
    for place in () if parts else layout.roles.get("mesh", ()):
        values[place] = None
    try:
        citation = layout.citation(values, trusts_id=True)
        if parts:
            parts.read(citation, layout.names, layout.roles, values)
            layout.review.read(citation, values)
        return citation
    except (ValueError, TypeError) as error:
        raise InputError(f"Citation {number} cannot be read: {error}.") from None


def _from_text(text: str) -> Citation:
    """The first of several lines is the title. So is a lone line, unless it is too long for one."""
    title, _, abstract = text.strip().partition("\n")
    if len(title) > _LONGEST_TITLE:
        return Citation(abstract=text.strip())
    return Citation(title.strip(), abstract.strip())
