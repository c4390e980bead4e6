"""Writers of suggestions. Each is imported only when it is used."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

if TYPE_CHECKING:
    from pipeline.suggestion import Suggestion


class Format(NamedTuple):
    suffix: str
    media_type: str
    details: bool = False
    """Whether it carries the input's other fields."""


# Each has a module of its name in this package, with a function ``write``.
FORMATS = {
    "table": Format(".txt", "text/plain; charset=utf-8"),
    "jsonl": Format(".jsonl", "application/jsonl"),
    "csv": Format(".csv", "text/csv; charset=utf-8", details=True),
    "parquet": Format(".parquet", "application/vnd.apache.parquet"),
    "bioasq": Format(".json", "application/json"),
    "ris": Format(".ris", "application/x-research-info-systems", details=True),
}


def write_suggestions(suggestions: Iterable["Suggestion"], stream: BinaryIO, format: str) -> None:
    """Write one row for each, in order and in constant memory. The stream is left open."""
    if format not in FORMATS:
        raise ValueError(f"Unknown format {format!r}; choose among {', '.join(FORMATS)}.")
    import_module(f"{__name__}.{format}").write(suggestions, stream)
