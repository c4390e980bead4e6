"""One citation, and the table that holds many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

SplitName = Literal["train", "validation", "test", "unlabelled"]

CITATION_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("title", pa.string()),
        ("abstract", pa.string()),
        ("journal", pa.string()),
        ("year", pa.int32()),
        ("mesh", pa.list_(pa.string())),
        ("indexing", pa.string()),
    ]
)


@dataclass(slots=True)
class Citation:
    """An article to index, or to learn from when it has ``mesh``."""

    title: str = ""
    abstract: str = ""
    id: str | None = None
    journal: str | None = None
    """The journal's full title."""
    year: int | None = None
    mesh: Sequence[str] = ()
    """Descriptor ids."""
    indexing: str = "manual"
    """How NLM indexed it: ``manual``, ``curated`` or ``automated``."""
    doi: str | None = None
    """Bare, as ``10.1000/xyz``."""
    fields: Sequence[tuple[str, str]] = ()
    """The record as exported, as RIS tags or column names with their values."""


def citation_table(citations: Sequence[Citation]) -> pa.Table:
    columns = {name: [getattr(one, name) for one in citations] for name in CITATION_SCHEMA.names}
    return pa.table(columns, CITATION_SCHEMA)
