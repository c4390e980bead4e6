"""One citation, and the table that holds many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

SplitName = Literal["train", "validation", "test", "unlabelled"]

RECORD_PARTS = ("subheadings", "major", "publication_types", "substances")
"""What a MEDLINE record has besides its descriptors."""
OPTIONAL_LISTS = ("keywords", *RECORD_PARTS)
"""The fields in which None, or null, is unknown."""

CITATION_SCHEMA = pa.schema(
    [
        ("id", pa.string()),
        ("title", pa.string()),
        ("abstract", pa.string()),
        ("journal", pa.string()),
        ("year", pa.int32()),
        ("mesh", pa.list_(pa.string())),
        ("indexing", pa.string()),
        ("doi", pa.string()),
        ("id_is_local", pa.bool_()),
        *((name, pa.list_(pa.string())) for name in OPTIONAL_LISTS),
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
    id_is_local: bool = False
    """Whether ``id`` only looks like a PMID, as a row number does."""
    keywords: Sequence[str] | None = None
    """The authors' own. Here and in the next four, None is unknown, and not the same as none."""
    subheadings: Sequence[str] | None = None
    """Pairs of a descriptor and a qualifier, as ``D001249/Q000188``."""
    major: Sequence[str] | None = None
    """What carries a star: descriptor ids, and pairs."""
    publication_types: Sequence[str] | None = None
    """Descriptor ids."""
    substances: Sequence[str] | None = None
    """Descriptor and supplementary concept ids."""
    fields: Sequence[tuple[str, str]] = ()
    """The record as exported, as RIS tags or column names with their values."""
    reviewed: bool | None = None
    """Where ``mesh`` came from meshline's own output, whether a person went over it."""

    @property
    def pmid(self) -> str | None:
        """The id, if it is a PMID. No other id means the same article in another file."""
        return None if self.id_is_local or not could_be_pmid(self.id) else self.id


def could_be_pmid(text: str | None) -> bool:
    return bool(text and len(text) < 10 and text.isascii() and text.isdigit() and text[0] != "0")


def pmids_of(citations: pa.Table | pa.RecordBatch) -> list[str | None]:
    """``Citation.pmid`` for each row."""
    rows = zip(citations["id"].to_pylist(), citations["id_is_local"].to_pylist(), strict=True)
    return [id if not is_local and could_be_pmid(id) else None for id, is_local in rows]


def citation_table(citations: Sequence[Citation]) -> pa.Table:
    columns = {name: [getattr(one, name) for one in citations] for name in CITATION_SCHEMA.names}
    return pa.table(columns, CITATION_SCHEMA)
