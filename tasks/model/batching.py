"""Citations as callers give them, made into the batches that a model takes."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import pyarrow as pa

from tasks.base.citation import Citation
from tasks.base.errors import InputError
from tasks.corpus.cleaning import cleaned_table
from tasks.corpus.entries import Unreadable
from tasks.corpus.formats.columns import names_text, record_of, roles_of

CitationLike = Citation | Mapping[str, Any] | str

BATCH_SIZE = 256
_LONGEST_TITLE = 300


def citations_of(given: CitationLike | Iterable[CitationLike]) -> Iterator[Citation]:
    """One citation, many, or a data frame, which would otherwise iterate as its column names."""
    if hasattr(given, "__arrow_c_stream__") and hasattr(given, "columns"):
        given = (row for rows in pa.table(given).to_batches(1024) for row in rows.to_pylist())
    elif isinstance(given, Citation | Mapping | str | bytes) or not isinstance(given, Iterable):
        given = [given]
    return (_citation(one, number) for number, one in enumerate(given, 1))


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


def _citation(given: object, number: int) -> Citation:
    if isinstance(given, Citation):
        return given
    if isinstance(given, str):
        return _from_text(given)
    if not isinstance(given, Mapping):
        raise InputError(
            f"Citation {number} is of type {type(given).__name__}; give a Citation, a dict or a "
            "string, or read a file with read_citations."
        )
    keys = tuple(map(str, given))
    if not names_text(keys):
        shown = ", ".join(map(repr, keys)) or "none"
        raise InputError(f"Citation {number} has no key 'title' or 'abstract'; its keys: {shown}.")
    # Its headings play no part in prediction, so their form must not stop it.
    gold = roles_of(keys).get("mesh", ())
    values = [None if place in gold else value for place, value in enumerate(given.values())]
    record = record_of(keys, values, f"Citation {number}")
    if isinstance(record, Unreadable):
        raise InputError(f"{record.place} cannot be read: {record.cause}.")
    return record.citation


def _from_text(text: str) -> Citation:
    """The first of several lines is the title. So is a lone line, unless it is too long for one."""
    title, _, abstract = text.strip().partition("\n")
    if len(title) > _LONGEST_TITLE:
        return Citation(abstract=text.strip())
    return Citation(title.strip(), abstract.strip())
